"""A request's model as the fields of a form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, auto
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, TypeAdapter
from pydantic.fields import FieldInfo

from api.screens import words
from api.screens.declarations import Declared, declarations, declared
from lumbung.core.meanings import Format, Meaning, Refers, Unit
from lumbung.core.records import Choice


class Kind(Choice):
    TEXT = auto()
    LONG_TEXT = auto()
    PASSWORD = auto()
    PICTURE = auto()
    LANGUAGE = auto()
    INTEGER = auto()
    NUMBER = auto()
    AMOUNT = auto()
    TIME = auto()
    DATE = auto()
    FIRST_DAY = auto()  # a time, chosen as the day that it starts
    LAST_DAY = auto()  # a time, chosen as the day that it ends
    TICK = auto()
    TICK_OR_NOTHING = auto()
    YES_OR_NO = auto()
    ONE_OF = auto()
    SOME_OF = auto()
    LINES = auto()  # a list of plain values
    GROUP = auto()
    ROWS = auto()  # a list of groups
    PAIRS = auto()  # a mapping


_KIND_OF_FORMAT: dict[Meaning | None, Kind] = {
    Format.FIRST_DAY: Kind.FIRST_DAY,
    Format.LAST_DAY: Kind.LAST_DAY,
    Format.PASSWORD: Kind.PASSWORD,
    Format.LONG_TEXT: Kind.LONG_TEXT,
    Format.PICTURE: Kind.PICTURE,
    Format.LANGUAGE: Kind.LANGUAGE,
}
_KIND_OF_TYPE = {Decimal: Kind.AMOUNT, int: Kind.INTEGER, float: Kind.NUMBER, datetime: Kind.TIME, date: Kind.DATE}


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    label: str = ""
    hint: str = ""
    required: bool = False
    nullable: bool = False
    default: Any = None
    meaning: Meaning | None = None
    options: tuple[tuple[str | int, str], ...] = ()
    parts: tuple["Field", ...] = ()  # of a group, a row or a pair; for LINES, the one field of a line
    hidden: bool = False
    normalise: Callable[[str], str] = str  # gives a pair's key its one spelling

    @property
    def unit(self) -> Unit | None:
        return self.meaning if isinstance(self.meaning, Unit) else None

    def options_around(self, ticked: Sequence[str]) -> list[tuple[str | int, str]]:
        """Those that are ticked keep their order, which a browser sends back and which may mean something."""
        by_key = {str(key): (key, label) for key, label in self.options}
        in_order = iter(dict.fromkeys(key for key in ticked if key in by_key))
        return [by_key[next(in_order) if key in ticked else key] for key in by_key]

    @property
    def refers(self) -> str:
        return self.meaning.kind if isinstance(self.meaning, Refers) else ""


@cache
def fields_of(model: type[BaseModel]) -> tuple[Field, ...]:
    return tuple(_of_model(name, info, declarations(model)[name]) for name, info in model.model_fields.items())


def _of_model(name: str, info: FieldInfo, declaration: Declared) -> Field:
    field = replace(_field(name, declaration), hint=words.hint(name, info.description or ""))
    if field.unit is Unit.SHARE:
        field = replace(field, hint=words.in_percent(field.hint))
    if info.is_required():
        return replace(field, required=True)
    default = info.get_default(call_default_factory=True)
    return replace(field, default=TypeAdapter(info.rebuild_annotation()).dump_python(default, mode="json"))


def _field(name: str, declaration: Declared) -> Field:
    meaning = declaration.meaning
    label = words.label(name) if isinstance(meaning, Refers) or meaning is Unit.RUPIAH else words.field_label(name)
    field = Field(name, Kind.TEXT, label, nullable=declaration.nullable, meaning=meaning)
    if declaration.bare == Literal[True]:
        return replace(field, kind=Kind.TICK_OR_NOTHING)
    if choices := [str(choice) for each in declaration.types for choice in _choices(each)]:
        return replace(field, kind=Kind.ONE_OF, options=tuple((choice, words.choice(choice)) for choice in choices))
    if declaration.is_a(BaseModel):
        return replace(field, kind=Kind.GROUP, parts=fields_of(declaration.bare))
    if declaration.is_a(bool):
        return replace(field, kind=Kind.YES_OR_NO if field.nullable else Kind.TICK)
    if not declaration.item:
        return replace(field, kind=_KIND_OF_FORMAT.get(meaning) or _KIND_OF_TYPE.get(declaration.bare, Kind.TEXT))
    item = _field(name, declaration.item)
    if declaration.is_a(Mapping):
        key_type, (key_label, value_label) = get_args(declaration.bare)[0], words.pair_labels(name)
        key = replace(
            _field("key", declared(key_type)), label=key_label, normalise=TypeAdapter(key_type).validate_python
        )
        if key.kind is Kind.LANGUAGE:
            key = replace(key, default=next(iter(words.LANGUAGES)))
        return replace(field, kind=Kind.PAIRS, parts=(key, replace(item, name="value", label=value_label)))
    if item.kind is Kind.ONE_OF:
        return replace(field, kind=Kind.SOME_OF, options=item.options)
    if item.kind is Kind.GROUP:
        return replace(field, kind=Kind.ROWS, parts=item.parts)
    return replace(field, kind=Kind.LINES, parts=(item,))


def _choices(bare: Any) -> tuple[object, ...]:
    if get_origin(bare) is Literal:
        return get_args(bare)
    return tuple(bare) if isinstance(bare, type) and issubclass(bare, Enum) else ()
