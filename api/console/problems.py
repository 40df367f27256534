"""A refusal in plain words, each beside the entry that it concerns."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from api.console import display, entries
from api.console.entries import Entries, Unreadable
from api.console.styles import style_from
from api.console.visits import Visit
from api.screens import words
from api.screens.declarations import Declared, declared
from api.screens.fields import Field, Kind
from lumbung.core.errors import Refusal
from lumbung.core.meanings import Format, Unit

_FILL_IN = "Fill this in."
_BY_TYPE = {
    "missing": _FILL_IN,
    "string_too_short": "Write at least {min_length:,} characters.",
    "string_too_long": "Write at most {max_length:,} characters.",
    "too_short": "Give at least {min_length:,}.",
    "too_long": "Give at most {max_length:,}.",
    "greater_than": "It must be more than {gt}.",
    "greater_than_equal": "It must be at least {ge}.",
    "less_than": "It must be less than {lt}.",
    "less_than_equal": "It must be at most {le}.",
    "amount_too_long": "It has too many digits.",
    **dict.fromkeys(("enum", "literal_error"), "Choose one from the list."),
    **dict.fromkeys(("date_from_datetime_parsing", "date_parsing", "time_type"), "Choose a date from 1970 on."),
}
# What a refusal tells programs, and its message tells people.
_FOR_PROGRAMS = ("rule", "limit")


class Problem(NamedTuple):
    name: str  # of its entry, or "" if it concerns the whole form
    message: str
    label: str = ""


class _Place(NamedTuple):
    field: Field
    name: str
    labels: tuple[str, ...]
    line: str = ""

    def part(self, name: object) -> "_Place | None":
        field = next((part for part in self.field.parts if part.name == name), None)
        if field is None or self.field.kind is not Kind.GROUP:
            return None
        return _Place(field, f"{self.name}.{field.name}".lstrip("."), (*self.labels, field.label))

    def row(self, prefix: str, number: int) -> "_Place":
        group = Field("", Kind.GROUP, parts=self.field.parts)
        return _Place(group, prefix.removesuffix("."), (*self.labels, f"row {number + 1}"))

    def problem(self, message: str) -> Problem:
        return Problem(
            "" if self.field.hidden else self.name, self.line + message, ", ".join(filter(None, self.labels))
        )


def of_error(error: ValidationError, fields: Sequence[Field], entered: Entries) -> list[Problem]:
    found = []
    for details in error.errors():
        place = _find(_whole(fields), list(details["loc"]), entered)
        if details["type"] == "value_error" and not isinstance(details["input"], Unreadable | None):
            found.append(_said_of(place, details["msg"].removeprefix("Value error, ")))
        else:
            found.append(place.problem(_message(details, place)))
    return list(dict.fromkeys(found))


def of_refusal(refusal: Refusal, fields: Sequence[Field], visit: Visit) -> list[Problem]:
    whole = _whole(fields)
    place = whole.part(refusal.metadata.get("field", words.field_refused(refusal.name))) or whole
    needless = (place.name, "field", *(_FOR_PROGRAMS if "rule" in refusal.metadata else ()))
    facts = [
        f"{words.label(name)}: {_fact(text, declared(refusal.details.get(name, str)), place.field, visit)}."
        for name, text in refusal.metadata.items()
        if name not in needless
    ]
    problem = _said_of(place, refusal.message)
    return [problem._replace(message=" ".join([problem.message, *facts]))]


def _fact(text: str, declaration: Declared, field: Field, visit: Visit) -> str:
    style = style_from(declaration)
    if style.refers:
        return visit.names.of(style.refers, text)
    if style.meaning is Unit.COIN:
        # In the unit that the refused amount was typed in.
        coins = Decimal(text)
        return display.rupiah(coins * visit.coin_idr) if field.unit is Unit.BANKED else display.coin(coins)
    if declaration.is_a(datetime):
        return display.moment(datetime.fromtimestamp(int(text), UTC), visit.zone)
    return words.choice(text) if re.fullmatch("[A-Z_]+", text) else text


def _whole(fields: Sequence[Field]) -> _Place:
    return _Place(Field("", Kind.GROUP, parts=tuple(fields)), "", ())


def _find(place: _Place, path: list[str | int], entered: Entries) -> _Place:
    """From a path in the JSON body to the entry that it was read from."""
    if not path:
        return place
    step, *rest = path
    kind, inner = place.field.kind, place.part(step)
    if kind is Kind.LINES and isinstance(step, int):
        return place._replace(line=f"Number {step + 1}: ")
    if kind in (Kind.ROWS, Kind.PAIRS):
        for number, prefix in enumerate(entries.filled_rows(place.field, entered, place.name)):
            if kind is Kind.ROWS and step == number:
                inner = place.row(prefix, number)
            elif kind is Kind.PAIRS and step == entered.get(f"{prefix}key", [""])[0].strip():
                inner = place.row(prefix, number).part("key" if rest == ["[key]"] else "value")
    return _find(inner, rest, entered) if inner else place


def _said_of(place: _Place, message: str) -> Problem:
    """A rule over several fields goes beside the one that it begins with."""
    first, rest = re.split(r"(?=[: ]|$)", message, maxsplit=1)
    if first == place.field.name or place.part(first):
        place, message = place.part(first) or place, rest.lstrip(": ")
    if place.name and message.startswith(("must ", "is ", "cannot ", "applies ", "lists ")):
        message = f"it {message}"
    if place.field.unit is Unit.SHARE:
        message = words.in_percent(message)
    if place.field.kind is Kind.GROUP and place.name and not place.field.label:
        place = place._replace(name="")
    return place.problem(words.sentence(message))


def _message(details: ErrorDetails, place: _Place) -> str:
    given, kind = details["input"], details["type"]
    if isinstance(given, Unreadable):
        return str(given)
    if given in (None, ""):
        return _FILL_IN
    if kind == "string_pattern_mismatch":
        return words.shape_advice("url" if place.field.meaning is Format.URL else place.name)
    limits: Mapping[str, object] = {
        name: display.count(limit) if name in ("gt", "ge", "lt", "le") and isinstance(limit, int | float) else limit
        for name, limit in details.get("ctx", {}).items()
    }
    with suppress(KeyError):
        return _BY_TYPE[kind].format_map(limits)
    if kind == "whole_rupiah":
        return "Write whole rupiah, more than zero."
    return words.sentence(details["msg"].replace("Input should", "It must"))
