"""Values as text: exact amounts with their units, times in the business zone, and changes field by field."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel, JsonValue

from api.console.styles import NUMBER, Style, declared_alike, style_from, typed
from api.screens.declarations import Declared, every_field
from lumbung.core.meanings import Format, Refers, Unit, ValueOf
from lumbung.core.money import format_amount, spell_amount
from lumbung.dramas.texts import is_web_address

_SPACE = "\N{NO-BREAK SPACE}"
_KEYS = (Format.SERIAL, Format.SUBJECT, Format.LEDGER_REFERENCE)
_WITH_CENTS = (Unit.COIN, Unit.CONSUME)


class Difference(NamedTuple):
    path: tuple[str, ...]
    before: object
    after: object
    style: Style


def shape_of(value: object, style: Style | None = None) -> str:
    """Which branch of the `shown` macro shows it."""
    meaning = style.meaning if style else None
    if value is None or value in ("", [], (), {}) or (value == 0 and isinstance(meaning, Refers)):
        return "nothing"
    if isinstance(value, bool):
        return "truth"
    if isinstance(value, int | str) and (isinstance(meaning, Refers) or meaning in _KEYS):
        return "key"
    if isinstance(value, str) and meaning is Format.CHANNEL:
        return "channel"
    if isinstance(value, str) and meaning is Format.PICTURE:
        return "picture"
    if isinstance(value, str) and meaning is Format.URL and is_web_address(value):
        return "address"
    if isinstance(value, str) and meaning is Format.FIELD_NAME:
        return "field"
    if isinstance(value, str) and isinstance(meaning, Unit) and NUMBER.fullmatch(value):
        return "number"
    if isinstance(value, list | tuple) and isinstance(value[0], BaseModel):
        return "records"
    kinds = (Decimal | int | float, "number"), (datetime, "time"), (date, "day"), (Enum, "choice")
    others = (list | tuple | frozenset, "list"), (BaseModel, "record"), (Mapping, "mapping")
    return next((shape for kind, shape in (*kinds, *others) if isinstance(value, kind)), "text")


def places_for(values: Iterable[object]) -> int:
    """Enough decimals for each of a column's amounts, so that all are exact and their points line up."""
    texts = (format_amount(value) for value in values if isinstance(value, Decimal))
    return max((len(text.partition(".")[2]) for text in texts), default=0)


def number(value: Decimal | float | str, style: Style, coin_idr: int) -> str:
    """Without the currency that follows it."""
    exact = Decimal(str(round(value, 2)) if isinstance(value, float) else value)
    sign = "+" if style.is_signed and exact > 0 else ""
    match style.meaning:
        case Unit.COVERAGE:
            return percent(exact)
        case Unit.PERCENT:
            return f"{exact:,.{max(style.places, places_for([exact]))}f}%"
        case Unit.SHARE:
            return f"{format_amount(exact * 100)}%"
        case Unit.RUPIAH | Unit.BANKED:
            return sign + rupiah(exact * (coin_idr if style.is_banked else 1), style.places)
    return sign + amount(exact, max(style.places, 2 if style.meaning in _WITH_CENTS else 0))


def amount(value: Decimal, places: int = 2) -> str:
    return ("\N{MINUS SIGN}" if value < 0 else "") + spell_amount(abs(value), places)


def coin(value: Decimal, currency: str = "COIN", places: int = 2) -> str:
    return amount(value, max(places, 2)) + _SPACE + currency


def rupiah(value: Decimal | int, places: int = 0) -> str:
    digits = spell_amount(abs(Decimal(value)), max(places, 2) if places or value != int(value) else 0)
    return ("\N{MINUS SIGN}" if value < 0 else "") + f"Rp{_SPACE}{digits}"


def split_fine(text: str) -> tuple[str, str]:
    """An amount up to its second decimal, and the rest. Any other text stays whole."""
    found = re.fullmatch(rf"(.*\.[0-9]{{2}})([0-9]*(?:{_SPACE}[A-Z]+)?)", text)
    return (found[1], found[2]) if found else (text, "")


def count(value: float) -> str:
    return f"{round(value, 2):,}"


def percent(ratio: Decimal) -> str:
    """Rounded down, so that 99.999% covered never shows as 100%."""
    return f"{Decimal(int(ratio * 10_000)) / 100:,.2f}%"


def day(value: date) -> str:
    return f"{value.day} {value:%b %Y}"


def moment(value: datetime, zone: ZoneInfo) -> str:
    local = value.astimezone(zone)
    return f"{day(local)}, {local:%H:%M}"


def shown_fields(record: BaseModel) -> list[str]:
    model = type(record)
    computed = [name for name in model.model_computed_fields if name != "version"]  # a digest says nothing to a person
    return [*(name for name, field in model.model_fields.items() if not field.exclude), *computed]


def differences(before: JsonValue, after: JsonValue, models: Sequence[object]) -> list[Difference]:
    """JSON has lost the types. They come from the first of `models` that has the field, or holds one that has."""
    known: dict[str, Declared] = {}
    for _, name, each in every_field(models):
        known.setdefault(name, each)
    # Some subjects have no page to declare their fields, and nobody can read Unix time.
    known = {name: each for name, each in declared_alike().items() if each.is_a(datetime)} | known
    old, new = dict(_leaves(before, ())), dict(_leaves(after, ()))
    found = []
    for path in new | old:
        declaration = next((known[name] for name in reversed(path) if name in known), None)
        if declaration and isinstance(declaration.meaning, ValueOf):
            declaration = known.get(str((old | new).get((*path[:-1], declaration.meaning.field))))
        values = (typed(side.get(path), declaration) for side in (old, new))
        found.append(Difference(path, next(values), next(values), style_from(declaration)))
    return found


def _leaves(value: JsonValue, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(each, (*path, key))
    elif isinstance(value, list) and any(isinstance(each, dict) for each in value):
        for number, each in enumerate(value, 1):
            yield from _leaves(each, (*path, str(number)))
    elif value is not None:
        yield path, value
