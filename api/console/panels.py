"""A page's operation, run: on its own with filters and paging, or as a short part of another page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from api.console import display, entries, links
from api.console.entries import Entries
from api.console.menu import page_named
from api.console.styles import Style, style_of
from api.console.visits import Visit
from api.screens import words
from api.screens.fields import Field, Kind
from api.screens.kinds import Page
from lumbung.core.errors import NotFound

ROWS_PER_PAGE = 50
ROWS_PER_PART = 10
_PAGING = ("offset", "limit", "cursor", "page_size")


class Column(NamedTuple):
    name: str
    label: str
    places: int
    is_number: bool
    currency: str  # of all its amounts

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.currency})" if self.currency not in self.label else self.label

    def style_in(self, row: Any) -> Style:
        style = style_of(row, self.name)
        return replace(style, places=self.places, in_column=True, currency="" if self.currency else style.currency)


@dataclass(frozen=True)
class Panel:
    page: Page
    entered: Entries
    values: Mapping[str, Any]
    reply: Any

    @cached_property
    def rows(self) -> list[Any] | None:
        is_list = self.page.is_list and self.reply is not None
        return self.reply.items if is_list else None

    @cached_property
    def record(self) -> Any:
        if self.page.is_list:
            return None
        return self.reply.items[0] if self.page.operation else self.reply

    @property
    def total(self) -> int:
        return getattr(self.reply, "total", len(self.rows or ()))

    @property
    def offset(self) -> int:
        return int(self.values.get("offset", 0))

    @property
    def known(self) -> dict[str, Any]:
        """What its buttons and parts are about."""
        return {**{name: texts[0] for name, texts in self.entered.items()}, **dict(self.record or {})}

    @property
    def title(self) -> str:
        return self.page.heading(self.record) if self.page.heading and self.record else self.page.title

    @property
    def subject_ids(self) -> tuple[str, ...]:
        """The keys that it was asked for, which would be the same in every row."""
        return tuple(name for name in self.entered if type(self.values.get(name)) is int)

    @property
    def lists(self) -> tuple[str, ...]:
        """The record's fields that are tables of their own."""
        return tuple(name for name, value in dict(self.record).items() if display.shape_of(value) == "records")

    @property
    def is_changing(self) -> bool:
        return bool(self.record and self.page.changing(self.record))

    @property
    def range_in_words(self) -> str:
        if not hasattr(self.reply, "total"):
            return ""
        return f"{self.offset + 1:,} to {self.offset + len(self.rows or ()):,} of {self.total:,}"

    @property
    def previous_url(self) -> str | None:
        return self.url(offset=max(0, self.offset - ROWS_PER_PAGE)) if self.offset else None

    @property
    def next_url(self) -> str | None:
        if cursor := getattr(self.reply, "next_cursor", None):
            return self.url(cursor=cursor)
        shown = self.offset + len(self.rows or ())
        return self.url(offset=shown) if shown < self.total else None

    def url(self, **changes: object) -> str:
        return links.url(self.page.name, dict.fromkeys(self.page.starts_with, "") | self.entered, **changes)

    def columns(self, leave_out: tuple[str, ...] = ()) -> list[Column]:
        return columns_of(self.rows or [], self.page.columns, leave_out)


def columns_of(rows: list[Any], wanted: str = "", leave_out: tuple[str, ...] = ()) -> list[Column]:
    """`wanted` is like "created_at as Time, amount". Without it, every field that all rows have is a column."""
    columns = []
    for each in wanted.split(", ") if wanted else _shared_fields(rows):
        name, _, label = each.partition(" as ")
        values, styles = [getattr(row, name) for row in rows], [style_of(row, name) for row in rows]
        is_number = "number" in map(display.shape_of, values, styles)
        currencies = {style.currency for style in styles}
        currency = currencies.pop() if len(currencies) == 1 else ""
        # In rupiah these have other decimals than in COIN.
        places = 0 if any(style.is_banked for style in styles) else display.places_for(values)
        if name not in leave_out:
            columns.append(Column(name, label or words.label(name), places, is_number, currency))
    return columns


def _shared_fields(rows: list[Any]) -> list[str]:
    first, *others = map(display.shown_fields, {type(row): row for row in rows}.values())
    return [name for name in first if all(name in other for other in others)]


def filters_of(visit: Visit, page: Page) -> list[Field]:
    return [field for field in visit.operation(page.name).fields if field.name not in _PAGING]


def load(visit: Visit, page: Page, entered: Entries, rows_max: int = ROWS_PER_PAGE) -> Panel:
    fields = visit.operation(page.name).fields
    entered = {field.name: entered[field.name] for field in fields if field.name in entered}
    asked = [field for field in fields if field.name in entered or field.kind is not Kind.TICK]
    sizes = {field.name: rows_max for field in fields if field.name in ("limit", "page_size")}
    values = entries.read(asked, entered, visit) | sizes
    reply = visit.ask(page.name, values)
    if page.operation and not page.is_list and not (reply.items and all(map(values.get, page.about.split()))):
        raise NotFound
    return Panel(page, entered, values, reply)


def load_parts(visit: Visit, names: str, known: Mapping[str, Any]) -> list[Panel]:
    """Those of the named pages that this admin may see."""
    return [
        load(visit, page, {name: [str(value)] for name, value in page.arguments(known).items()}, ROWS_PER_PART)
        for page in map(page_named, names.split())
        if visit.may(page.name)
    ]
