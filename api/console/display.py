"""Values as text: exact amounts, times in the business zone, and changes field by field."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel, JsonValue

from lumbung.core.money import format_amount
from lumbung.core.records import UNIX_TIME_MAX
from lumbung.dramas.texts import is_web_address

_NOT_MONEY = re.compile(r"(_idr|rate|rates|ratio|increment|share|threshold)$|hours")
_MONEY_IN_JSON = re.compile(r"(amount|amount_idr|price|fee|provider|bank|reserve|shortfall|gap|above|total|released)$")
_NUMBER = re.compile(r"-?\d{1,22}(\.\d{1,8})?")
_UNGROUPED = re.compile(r"(^|_)(id|ids|by|no|row|version)$")


class Difference(NamedTuple):
    path: tuple[str, ...]
    before: object
    after: object


def shape_of(name: str, value: object) -> str:
    """Which branch of the `value` macro shows it."""
    if value is None or value in ("", [], (), {}):
        return "nothing"
    if isinstance(value, bool):
        return "truth"
    if isinstance(value, int):
        return "id" if _UNGROUPED.search(name) else "count"
    if isinstance(value, str) and name.endswith(("url", "picture")) and is_web_address(value):
        return "address"
    if isinstance(value, list | tuple) and isinstance(value[0], BaseModel):
        return "records"
    kinds = (Decimal, "amount"), (datetime, "time"), (date, "day"), (Enum, "choice"), (float, "count")
    others = (list | tuple | frozenset, "list"), (BaseModel, "record"), (Mapping, "mapping")
    return next((shape for kind, shape in (*kinds, *others) if isinstance(value, kind)), "text")


def is_money(name: str) -> bool:
    return not _NOT_MONEY.search(name)


def places_for(name: str, values: Iterable[object]) -> int:
    """Enough decimals for each of a column's amounts, so that all are exact and their points line up."""
    needed = [len(format_amount(value).partition(".")[2]) for value in values if isinstance(value, Decimal)]
    if not is_money(name) and not (name.endswith("_idr") and any(needed)):
        return max(needed, default=0)
    places = max([2, *needed])
    return 4 if places == 3 else places  # in Indonesia, 12.500 reads as twelve and a half thousand


def amount(value: Decimal, name: str = "", places: int = 0) -> str:
    digits = f"{abs(value):,.{max(places, places_for(name, [value]))}f}"
    sign = "\N{MINUS SIGN}" if value < 0 else "+" if value and name.endswith(("delta", "change")) else ""
    return sign + _in_rupiah(name) + digits


def count(value: float, name: str = "") -> str:
    return _in_rupiah(name) + f"{round(value, 2):,}"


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


def differences(before: JsonValue, after: JsonValue) -> list[Difference]:
    old, new = dict(_leaves(before, ())), dict(_leaves(after, ()))
    return [Difference(path, old.get(path), new.get(path)) for path in new | old]


def _in_rupiah(name: str) -> str:
    return "Rp\N{NO-BREAK SPACE}" if name.endswith("_idr") else ""


def _leaves(value: JsonValue, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    """JSON has lost the types, so amounts and times are known by their names."""
    name = path[-1] if path else ""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(each, (*path, key))
    elif isinstance(value, list) and any(isinstance(each, dict) for each in value):
        for number, each in enumerate(value, 1):
            yield from _leaves(each, (*path, str(number)))
    elif isinstance(value, str) and _MONEY_IN_JSON.search(name) and _NUMBER.fullmatch(value):
        yield path, Decimal(value)
    elif type(value) is int and name.endswith(("_at", "until")) and 0 <= value <= UNIX_TIME_MAX:
        yield path, datetime.fromtimestamp(value, UTC)
    elif value is not None:
        yield path, value
