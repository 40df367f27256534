"""What a form holds, as text, to and from the values of a JSON body.

An entry's name is its field's path: `plan.name`, `levels.0.threshold`. The entry `levels` lists the rows in order.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Protocol
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from api.console import numbers
from api.console.names import is_id
from api.screens import words
from api.screens.fields import Field, Kind
from lumbung.core.meanings import Format, Unit
from lumbung.core.money import format_amount

Entries = dict[str, list[str]]


class Reader(Protocol):
    """Who fills in the form."""

    @property
    def zone(self) -> ZoneInfo: ...
    @property
    def coin_idr(self) -> int: ...


class Unreadable(str):
    """Advice, in place of a number, a time or a mapping. The request's model refuses it along with all else."""

    __slots__ = ()


def entries_of(pairs: Iterable[tuple[str, object]]) -> Entries:
    entries: Entries = {}
    for name, text in pairs:
        if isinstance(text, str):
            entries.setdefault(name, []).append(text)
    return entries


def write(fields: Sequence[Field], values: Mapping[str, Any], reader: Reader, prefix: str = "") -> Entries:
    """A field that `values` lacks gets its default."""
    entries: Entries = {}
    for field in fields:
        name, value = prefix + field.name, values.get(field.name, field.default)
        match field.kind:
            case Kind.GROUP:
                entries |= write(field.parts, value or {}, reader, f"{name}.")
            case Kind.ROWS | Kind.PAIRS:
                is_mapping = isinstance(value, Mapping)
                rows = [{"key": key, "value": each} for key, each in value.items()] if is_mapping else value
                rows = rows or ([{}] if field.required or (field.parts[0].kind is Kind.LANGUAGE and is_mapping) else [])
                entries[name] = [str(number) for number in range(len(rows))]
                for number, row in enumerate(rows):
                    entries |= write(field.parts, row, reader, f"{name}.{number}.")
            case Kind.SOME_OF:
                entries[name] = [str(each) for each in value or ()]
            case Kind.LINES:
                entries[name] = ["\n".join(_text(field.parts[0], each, reader) for each in value or ())]
            case _:
                entries[name] = ["" if value is None else _text(field, value, reader)]
    return entries


def read(fields: Sequence[Field], entries: Entries, reader: Reader, prefix: str = "") -> dict[str, Any]:
    values = {field.name: _read(field, entries, reader, prefix + field.name) for field in fields}
    return {field.name: values[field.name] for field in fields if values[field.name] is not None or field.nullable}


def filled_rows(field: Field, entries: Entries, name: str) -> list[str]:
    """The prefixes of the rows that hold more than their defaults."""

    def is_filled(part: Field, prefix: str) -> bool:
        if part.kind in (Kind.ROWS, Kind.PAIRS):
            return bool(filled_rows(part, entries, prefix + part.name))
        if part.kind is Kind.GROUP:
            return any(is_filled(each, f"{prefix}{part.name}.") for each in part.parts)
        return any(text.strip() not in ("", str(part.default)) for text in entries.get(prefix + part.name, ()))

    prefixes = [f"{name}.{number}." for number in entries.get(name, ())]
    return [prefix for prefix in prefixes if any(is_filled(part, prefix) for part in field.parts)]


def lines_of(texts: Iterable[str]) -> list[str]:
    return [line.strip() for text in texts for line in text.splitlines() if line.strip()]


def _text(field: Field, value: Any, reader: Reader) -> str:
    if field.kind is Kind.TIME:
        return datetime.fromtimestamp(value, reader.zone).strftime("%Y-%m-%dT%H:%M:%S")
    if field.kind in (Kind.AMOUNT, Kind.NUMBER) or field.unit:
        return numbers.write(Decimal(str(value)) * _scale(field, reader), field.unit)
    return words.yes_or_no(value) if type(value) is bool else str(value)


def _read(field: Field, entries: Entries, reader: Reader, name: str) -> Any:
    texts = entries.get(name, [])
    match field.kind:
        case Kind.GROUP:
            return read(field.parts, entries, reader, f"{name}.")
        case Kind.ROWS | Kind.PAIRS:
            rows = [read(field.parts, entries, reader, prefix) for prefix in filled_rows(field, entries, name)]
            return rows if field.kind is Kind.ROWS else _mapping(field.parts[0], rows)
        case Kind.SOME_OF:
            return texts or (None if field.nullable else [])
        case Kind.LINES:
            return [_plain(field.parts[0], line, reader) for line in lines_of(texts)] or (
                None if field.nullable else []
            )
        case Kind.TICK:
            return texts == ["Yes"]
    return _plain(field, texts[0], reader) if texts and texts[0].strip() else None


def _mapping(key: Field, rows: list[dict[str, Any]]) -> dict[str, Any] | Unreadable:
    seen = set()
    for row in rows:
        spelt = row.get("key", "")
        with suppress(ValidationError):
            spelt = key.normalise(spelt)
        if spelt in seen:
            return Unreadable(f"Two rows have “{spelt}”. Keep one of them.")
        seen.add(spelt)
    return {row.get("key", ""): row.get("value", "") for row in rows}


def _plain(field: Field, entered: str, reader: Reader) -> object:
    text = entered.strip()
    match field.kind:
        case Kind.PASSWORD:
            return entered
        case Kind.LONG_TEXT:
            return entered.replace("\r\n", "\n")
        case Kind.INTEGER if field.refers or field.meaning is Format.SERIAL:
            return int(text) if is_id(text) else Unreadable("Choose one from the list, or write its number.")
        case Kind.AMOUNT | Kind.INTEGER | Kind.NUMBER:
            return _number(field, text, reader)
        case Kind.TIME | Kind.FIRST_DAY | Kind.LAST_DAY:
            return _time(field, text, reader.zone)
        case Kind.YES_OR_NO | Kind.TICK_OR_NOTHING:
            return {"Yes": True, "No": False}.get(text, text)
    return text.replace("\r\n", "\n")


def _number(field: Field, text: str, reader: Reader) -> int | str:
    try:
        number = numbers.read(text, field.unit, is_whole=field.kind is Kind.INTEGER)
    except ValueError as error:
        return Unreadable(error)
    return int(number) if field.kind is Kind.INTEGER else format_amount(number / _scale(field, reader))


def _scale(field: Field, reader: Reader) -> int:
    """What is typed, for one of the API's."""
    return reader.coin_idr if field.unit is Unit.BANKED else 100 if field.unit is Unit.SHARE else 1


def _time(field: Field, text: str, zone: ZoneInfo) -> int | Unreadable:
    with suppress(ValueError, OverflowError):
        if field.kind is Kind.TIME:
            return int(datetime.fromisoformat(text).replace(tzinfo=zone).timestamp())
        day = date.fromisoformat(text) + timedelta(days=field.kind is Kind.LAST_DAY)
        return int(datetime.combine(day, time(), zone).timestamp())
    return Unreadable("Choose a date.")
