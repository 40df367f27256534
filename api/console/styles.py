"""How a value is to be shown, from what its field declares."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import Any, get_type_hints

from pydantic import BaseModel

from api.catalog import ADMIN_ROUTERS
from api.screens.declarations import Declared, declarations, every_field
from lumbung.catalog import FEATURES
from lumbung.core.meanings import CurrencyIn, Format, Meaning, Refers, Unit, ValueOf
from lumbung.core.records import UNIX_TIME_MAX

NUMBER = re.compile(r"-?[0-9]{1,22}(\.[0-9]{1,8})?")
_ISO_TIME = re.compile(r"[12][0-9-]{9}T[0-9:.]+(Z|[+-][0-9:]{5})")
_UNIT_OF_CURRENCY = {"COIN": Unit.COIN, "CONSUME": Unit.CONSUME, "IDR": Unit.RUPIAH}


@dataclass(frozen=True)
class Style:
    """How a value is shown."""

    meaning: Meaning | None = None
    is_signed: bool = False
    currency: str = ""  # written after an amount
    places: int = 0
    in_column: bool = False

    @property
    def refers(self) -> str:
        return self.meaning.kind if isinstance(self.meaning, Refers) else ""

    @property
    def is_banked(self) -> bool:
        return self.meaning is Unit.BANKED

    def with_places(self, places: int) -> "Style":
        return replace(self, places=places)


COIN = Style(Unit.COIN, currency="COIN")


def style_of(record: object, name: str) -> Style:
    declaration = declarations(type(record)).get(name) if isinstance(record, BaseModel) else None
    meaning = declaration.meaning if declaration else None
    if isinstance(meaning, ValueOf):
        return style_named(getattr(record, meaning.field))
    if isinstance(meaning, CurrencyIn):
        currency = str(getattr(record, meaning.field))
        unit = _UNIT_OF_CURRENCY.get(currency, Unit.COIN)
        return replace(style_from(declaration), meaning=unit, currency="" if unit is Unit.RUPIAH else currency)
    return style_from(declaration)


def style_named(name: str) -> Style:
    """For a value that a template has without its record: what all fields of this name declare alike."""
    return style_from(declared_alike().get(name))


def admin_models() -> list[Any]:
    """What the admin routes take and give, and the settings."""
    endpoints = [route.endpoint for router in ADMIN_ROUTERS for route in router.routes if hasattr(route, "endpoint")]
    settings = [setting for feature in FEATURES for setting in feature.settings]
    return [*(hint for endpoint in endpoints for hint in get_type_hints(endpoint).values()), *settings]


def style_from(declaration: Declared | None) -> Style:
    meaning = declaration.meaning if declaration else None
    currency = meaning.name if isinstance(meaning, Unit) and meaning in (Unit.COIN, Unit.CONSUME) else ""
    return Style(meaning, bool(declaration and declaration.is_signed), currency)


@cache
def declared_alike() -> dict[str, Declared]:
    """Where the fields of a name differ in meaning, only their type is known."""
    by_name: dict[str, list[Declared]] = {}
    for _, name, declaration in every_field(admin_models()):
        by_name.setdefault(name, []).append(declaration.leaf)
    alike = {}
    for name, found in by_name.items():
        if len({each.bare for each in found}) == 1:
            telling = [each for each in found if each.meaning is not Format.SERIAL] or found
            agree = len({each.meaning for each in telling}) == 1
            alike[name] = telling[0] if agree else Declared(found[0].types)
    return alike


def typed(value: object, declaration: Declared | None) -> object:
    if isinstance(value, str) and _ISO_TIME.fullmatch(value) and (not declaration or declaration.is_a(datetime)):
        with suppress(ValueError):
            return datetime.fromisoformat(value)
    if declaration is None:
        return value
    if isinstance(value, list):
        return [typed(each, declaration) for each in value]
    if declaration.leaf.is_a(Decimal) and isinstance(value, str) and NUMBER.fullmatch(value):
        return Decimal(value)
    if declaration.leaf.is_a(Enum) and value in list(declaration.leaf.bare):
        return declaration.leaf.bare(value)
    if declaration.leaf.is_a(datetime) and type(value) is int and 0 <= value <= UNIX_TIME_MAX:
        return datetime.fromtimestamp(value, UTC)
    return value
