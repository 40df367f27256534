"""What a table's titles and footers say: its currency, its period, its balances and its totals."""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, islice, pairwise
from typing import Literal, NamedTuple

from lumbung.core.tables.conventions import as_text
from lumbung.core.tables.errors import FileTooLarge, FileUnreadable
from lumbung.core.tables.grids import TITLE_ROWS_MAX, RawRow, Table
from lumbung.core.tables.spellings import NOTHING, DateOrder, read_day
from lumbung.core.tables.workbooks import Cell
from lumbung.treasury.statements.reading.vocabulary import FOREIGN, RUPIAH, meanings, word_of

Label = Literal["opening", "closing", "balance", "in", "out", "total", "subtotal"]

FIGURES_MAX = 5000
_NOTE_LENGTH_MAX = 300
_OVERDRAWN = ("d", "db", "dr", "od", "debit", "debet")
_DAY = r"(?:\d{4}-\d\d-\d\d|\d\d?[-/. ](?:\d\d?|[a-z]{3,9})[-/. ]\d{2}(?:\d\d)?|[a-z]{3,9} \d\d?,? \d{4})"
_DATED = re.compile(rf"(?:\b(?:per|as (?:of|at)|on) )?(?<!\d){_DAY}(?![\d]|[.,]\d)", re.IGNORECASE)
_FIGURE = re.compile(r"[-+( ]{0,4}(?:(?:rp|idr)\.?)?[-+( ]{0,4}[.,]?\d.*", re.IGNORECASE)
_ENDS_IN_FIGURE = re.compile(rf"(\D+?) ({_FIGURE.pattern})", re.IGNORECASE)
_PERIOD = re.compile(
    r"\b(period|from\b|dari\b|start date|end date|to\W*$|sampai|s[/.]d\b|bulan|month|tahun|year)", re.IGNORECASE
)
_YEAR = re.compile(r"(?<![\d.,-])20\d\d(?![\d.,-])")
_SCALED = re.compile(r"\b(in|dalam) (thousands|millions|ribu(an)?|juta(an)?)\b", re.IGNORECASE)


class Figure(NamedTuple):
    row: int
    cells: list[Cell]  # a total may stand beside a count


@dataclass
class Notes:
    figures: dict[Label, list[Figure]] = field(default_factory=lambda: defaultdict(list))
    periods: dict[DateOrder, tuple[date, date]] = field(default_factory=dict)
    months: set[tuple[date, date]] = field(default_factory=set)  # named in a title, though not as its period
    has_date_cells: bool = False  # which a spreadsheet may have converted wrongly


def label_of(cell: Cell) -> Label | None:
    text = str(cell)[:_NOTE_LENGTH_MAX].casefold()
    if re.fullmatch(r"sub ?-?total\W*", text):
        return "subtotal"
    said = meanings(_DATED.sub("", text).replace("grand", ""))
    if said == {"balance"}:
        return "balance"
    if "balance" in said:
        named = said & {"opening", "closing", "available", "value"}
        return "opening" if named == {"opening"} else "closing" if named == {"closing"} else None
    if (side := said - {"total", "amount", "movement"}) in ({"in"}, {"out"}):
        return "in" if "in" in side else "out"
    return "total" if said and said <= {"total", "amount", "movement"} else None


def parts(cells: list[Cell]) -> Iterator[tuple[int, Cell]]:
    """Labels and values with their columns, whether they share a cell or not."""
    for position, cell in enumerate(cells):
        if not isinstance(cell, str):
            yield position, cell
        elif cell:
            for part in filter(None, map(str.strip, re.split(r"(?<!\d):|:(?!\d)|=", cell[:_NOTE_LENGTH_MAX]))):
                split = _ENDS_IN_FIGURE.fullmatch(" ".join(_DATED.sub("", part).split()))
                for each in split.groups() if split and label_of(split[1]) else [part]:
                    yield position, each


def is_figure(cell: Cell) -> bool:
    return isinstance(cell, Decimal) or (bool(_FIGURE.fullmatch(str(cell))) and not _DATED.match(str(cell)))


def heads_figures(row: RawRow) -> bool:
    """Whether it is a row of labels whose figures stand in the row beneath."""
    found = [part for _, part in parts(row.cells)]
    return sum(label_of(part) not in (None, "balance") for part in found) > 1 and not any(map(is_figure, found))


def require_rupiah(titles: Iterable[RawRow]) -> None:
    for row in titles:
        text = " ".join(map(as_text, row.cells))
        if found := FOREIGN.search(text) or _SCALED.search(text):
            raise _not_rupiah(row, found[0])


def require_rupiah_workbook(table: Table) -> None:
    """A workbook may name its currency away from the table."""
    for code in table.number_formats:
        # `[$€-407]` names a currency and `[$-407]` only a language. `_€` leaves a gap as wide as the sign.
        named = [each for each in re.findall(r"\[\$([^-\]]+)", code) if word_of(each) not in RUPIAH]
        if named or FOREIGN.search(re.sub(r'\[[^][]*\]|[_*].|[\\"]', "", code)):
            raise FileUnreadable(f"The statement is not in rupiah: cells have the number format '{code[:40]}'.")
    for name, sheet in table.sheets.items():
        if FOREIGN.search(name) or _SCALED.search(name):
            raise FileUnreadable(f"The statement is not in rupiah: a sheet is named '{name[:40]}'.")
        rows = iter(sheet)
        top = list(islice(rows, TITLE_ROWS_MAX))
        try:
            require_rupiah(chain(top, rows))
            for row, beneath in zip(top, [*top[1:], None], strict=False):
                _check_currency(row, list(parts(row.cells)), beneath)
        except FileUnreadable as refusal:
            cause = f"That is in the sheet '{name[:40]}'. Remove the sheet if it is not about this account."
            raise FileUnreadable(f"{refusal.message} {cause}") from None


def read_notes(
    above: list[RawRow], header: RawRow, among: list[RawRow], sums: dict[int, Label], balance: int | None
) -> Notes:
    """`sums` and `balance` are the columns in which a row of the table would give its totals and its balance."""
    notes = Notes()
    rows = [*above, *among]
    # What is left of a long description stands further right, and may well name another currency.
    require_rupiah([row for row in among if row.cells[0] != ""])
    accounts: set[str] = set()
    for row, beneath in zip(rows, [*rows[1:], None], strict=False):
        found_parts = list(parts(row.cells))
        _check_currency(row, found_parts, beneath)
        named = _account_numbers(found_parts) if row.cells[0] != "" else set()
        if accounts and named - accounts and row.number > header.number:
            raise FileUnreadable(f"Row {row.number} names another account. Upload each by itself.", row=row.number)
        accounts |= named
        if beneath and heads_figures(row):
            figures = _stacked(row, beneath)
        else:
            figures = _beside(found_parts, *((sums, balance) if row.number > header.number else ({}, None)))
        for label, cells in figures:
            notes.figures[label].append(Figure(row.number, cells))
        if sum(map(len, notes.figures.values())) > FIGURES_MAX:
            raise FileTooLarge(f"The file has over {FIGURES_MAX:,} totals. Split it.")
    _read_period(notes, [*above, *(row for row in among if "period" in _as_line(row).casefold())])
    return notes


def _not_rupiah(row: RawRow, said: Cell) -> FileUnreadable:
    return FileUnreadable(
        f"The statement is not in rupiah: row {row.number} says '{as_text(said)[:40]}'.", row=row.number
    )


def _account_numbers(found: list[tuple[int, Cell]]) -> set[str]:
    labelled = (value for (_, label), (_, value) in pairwise(found) if meanings(label) - {"number"} == {"account"})
    return {re.sub(r"\D", "", as_text(value)) for value in labelled} - {""}


def _check_currency(row: RawRow, found: list[tuple[int, Cell]], beneath: RawRow | None) -> None:
    """Its name stands beside its label or, in a row of labels, beneath it."""
    below = dict(enumerate(beneath.cells)) if beneath and beneath.number == row.number + 1 else {}
    for (position, label), (_, beside) in pairwise([*found, (0, "")]):
        if label_of(label) in ("opening", "closing"):
            require_rupiah([row])
        elif meanings(label) - {"label", "account"} == {"currency"} and "currency" not in meanings(beside):
            is_beside = beside != "" and meanings(beside) <= {"unknown"}
            words = set(word_of(value := beside if is_beside else below.get(position, "")).split())
            if words and not words & RUPIAH and (is_beside or len(str(value)) == len("IDR")):
                raise _not_rupiah(row, value)


def _stacked(labels: RawRow, values: RawRow) -> Iterator[tuple[Label, list[Cell]]]:
    for above, cell in zip(labels.cells, values.cells, strict=False):
        if (label := label_of(above)) and label not in ("total", "balance") and is_figure(cell):
            yield label, [cell]


def _beside(
    found: list[tuple[int, Cell]], sums: dict[int, Label], balance: int | None
) -> Iterator[tuple[Label, list[Cell]]]:
    groups: list[tuple[Label | None, dict[int, Cell]]] = [(None, {})]
    for (position, part), (_, following) in pairwise([*found, (0, "")]):
        is_balance = groups[-1][0] in ("opening", "closing", "balance") and groups[-1][1]
        if is_figure(part):
            groups[-1][1][position] = part
        elif is_balance and word_of(part) in _OVERDRAWN and not is_figure(following):
            at, cell = groups[-1][1].popitem()
            groups[-1][1][at] = -abs(cell) if isinstance(cell, Decimal) else f"{cell} DB"
        elif label := label_of(part):
            groups.append((label, {}))
        elif groups[-1][1] and part not in NOTHING and len(str(part)) > len("IDR"):
            groups.append((None, {}))  # the next field of the row
    if len(groups) == 2 and groups[1][0] in ("opening", "closing", "total"):  # its label may be in any column
        groups[1][1].update({at: cell for at, cell in groups[0][1].items() if at in sums or at == balance})
    for label, cells in groups:
        if label == "total":
            yield from ((sums[position], [cell]) for position, cell in cells.items() if position in sums)
        elif cells and (label in ("opening", "closing") or (label == "balance" and sums)):
            filled = [cell for cell in cells.values() if re.search("[1-9]", str(cell))] or list(cells.values())
            yield label, [cells[balance] if balance in cells else filled[0]]
        elif label in ("in", "out") and cells:
            yield label, list(cells.values())


def _as_line(row: RawRow) -> str:
    cells = (cell.date() if isinstance(cell, datetime) else cell for cell in row.cells if cell != "")
    return " ".join(map(as_text, cells))[:_NOTE_LENGTH_MAX]


def _read_period(notes: Notes, titles: list[RawRow]) -> None:
    named: list[str] = []
    notes.has_date_cells = any(isinstance(cell, datetime) for row in titles for cell in row.cells)
    for text in dict.fromkeys(map(_as_line, titles)):
        spelt = re.findall(rf"(?<!\d){_DAY}(?!\d)", text, re.IGNORECASE)
        is_dated = any(read_day(each, order) for each in spelt for order in DateOrder)
        ends = spelt if is_dated else _whole_months(text)
        if ends and not is_dated:
            notes.months.add((date.fromisoformat(ends[0]), date.fromisoformat(ends[1])))
        if _PERIOD.search(text) or (len(spelt) == 2 and re.search(r"\d ?(-|to|s[/.]d\.?) ", text)):
            named += ends[:2]
    for order in DateOrder:
        days = [day for each in named if (day := read_day(each, order))]
        if len(named) == len(days) == 2 and days[0] <= days[1]:
            notes.periods[order] = (days[0], days[1])


def _whole_months(text: str) -> list[str]:
    """The first and last day of `November 2025`, `11/2025` or `2025`."""
    months = re.findall(r"\b([a-z]{3,9}|\d\d?)[-/ ](20\d\d)\b", text, re.IGNORECASE)
    if firsts := [day for month, year in months if (day := read_day(f"1/{month}/{year}", DateOrder.DAY_FIRST))]:
        last = firsts[-1].replace(day=calendar.monthrange(firsts[-1].year, firsts[-1].month)[1])
        return [str(firsts[0].replace(month=1) if len(firsts) == 1 and " - " in text else firsts[0]), str(last)]
    year = _YEAR.search(text) if _PERIOD.search(text) else None
    return [f"{year[0]}-01-01", f"{year[0]}-12-31"] if year else []
