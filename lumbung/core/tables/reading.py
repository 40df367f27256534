"""A table whose columns are known by name, as typed rows."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lumbung.core.errors import Refusal
from lumbung.core.tables.conventions import as_text, settle
from lumbung.core.tables.errors import FileAmbiguous, FileUnreadable
from lumbung.core.tables.grids import BYTES_MAX, TITLE_ROWS_MAX, find_table, require_within_header
from lumbung.core.tables.spellings import NOTHING, DecimalMark, read_number
from lumbung.core.tables.workbooks import Cell

ROWS_MAX = 200_000
_PLACES = {"integer": 0, "number": 8}

Row = dict[str, Any]


class Column(NamedTuple):
    """Its cells come back as str, int or Decimal, by `kind`, or as None when empty."""

    name: str
    kind: Literal["text", "integer", "number"] = "text"
    aliases: Sequence[str] = ()  # other headings, best first; case, spaces and punctuation do not matter
    required: bool = True  # the heading must be there, and each row must fill it


class Line(NamedTuple):
    place: str  # such as "forum.csv, row 12"
    values: Row


def read_files(paths: Sequence[Path], columns: Sequence[Column], decimal_mark: DecimalMark | None) -> list[Line]:
    """With several files at hand, a refusal must say which one it means."""
    lines = []
    for path in paths:
        with path.open("rb") as file:
            content = file.read(BYTES_MAX + 1)
        try:
            rows = read_table(content, columns, decimal_mark)
        except Refusal as refusal:
            message = refusal.message.replace("decimal_mark", "--decimal-mark")
            raise type(refusal)(f"{path.name}: {message}", **refusal.metadata) from None
        lines += [Line(f"{path.name}, row {number}", values) for number, values in rows.items()]
    return lines


def read_table(content: bytes, columns: Sequence[Column], decimal_mark: DecimalMark | None = None) -> dict[int, Row]:
    """The rows by their numbers. Other columns are ignored, and so is a row whose first column says "Total"."""
    required = {column.name: column for column in columns if column.required}
    lacking = [list(required)]

    def score(cells: list[Cell]) -> int:
        found = _positions(cells, columns)
        lacking.append([name for name in required if name not in found])
        return 0 if lacking[-1] else len(found)

    if not (table := find_table(content, score, ROWS_MAX)):
        wanted = "; ".join(" or ".join((name, *required[name].aliases)) for name in min(lacking, key=len))
        raise FileUnreadable(f"None of the first {TITLE_ROWS_MAX} rows is a whole header. It needs: {wanted}.")
    header = table.header.cells
    positions, headings = _positions(header, columns), list(map(_heading, header))
    for position in positions.values():
        if headings.count(headings[position]) > 1:
            raise FileAmbiguous(f"Two columns are headed '{header[position]}'. Rename or remove one.")
    rows: dict[int, Row] = {}
    for row in table.rows:
        require_within_header(table, row)
        cells = {column.name: "" for column in columns} | {name: row.cells[at] for name, at in positions.items()}
        if _heading(cells[columns[0].name]) not in ("total", "totals", "grandtotal", "jumlah"):
            rows[row.number] = cells
    places = {column.name: _PLACES[column.kind] for column in columns if column.kind != "text"}
    numbers = settle(
        {(name, row[name]): at for at, row in reversed(rows.items()) for name in places if row[name] not in NOTHING},
        lambda name, cell, mark: read_number(cell, mark, places[name]),
        [decimal_mark] if decimal_mark else list(DecimalMark),
        lambda name: f"a number with at most {places[name]} decimals" if places[name] else "a whole number",
    )
    for at, values in rows.items():
        for name, cell in values.items():
            value = numbers.get((name, cell)) if name in places else as_text(cell) or None
            if value is None and name in required:
                raise FileUnreadable(f"Row {at} has no {name}.", row=at, column=name)
            values[name] = int(value) if value is not None and places.get(name) == 0 else value
    return rows


def _heading(cell: Cell) -> str:
    """`Amount (IDR)` and `AMOUNT` are one heading."""
    return re.sub(r"[\W_]+", "", re.sub(r"\((idr|rp\.?)\)", "", str(cell).casefold()))


def _positions(cells: list[Cell], columns: Sequence[Column]) -> dict[str, int]:
    headings = [_heading(cell) for cell in cells]
    named = [(column.name, _heading(name)) for column in columns for name in (column.name, *column.aliases)]
    return {name: headings.index(heading) for name, heading in reversed(named) if heading in headings}
