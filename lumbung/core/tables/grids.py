"""Finding the table in a file: in one sheet of a workbook, or in text under one of the separators."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

from lumbung.core.tables.errors import FileAmbiguous, FileTooLarge, FileUnreadable
from lumbung.core.tables.workbooks import Cell, Workbook, is_workbook, read_workbook

BYTES_MAX = 10_000_000
LINE_BREAKS_MAX = 1_100_000  # a spreadsheet may save all its 1,048,576 rows
COLUMNS_MAX = 200
CELLS_MAX = 5_000_000
TITLE_ROWS_MAX = 50
SEPARATORS = ",;\t|"

_OTHER_FORMATS = {
    "a PDF": r"%PDF",
    "a picture": r".PNG|.{6}(JFIF|Exif)|GIF8",
    "an OFX or QIF file": r"OFXHEADER|<\?xml.{0,200}<\?OFX|!Type:",
    "a web page, whatever its name says": r"(?i)<(!doctype html|html|head|meta|style|div|table)",
    "XML": r"<[?\w]",
    "JSON": r'\[?\s*\{\s*"',
    "neither text nor a workbook, or it is damaged": r".*\x00",
}

# So that a stray byte spoils no other letter, and a file from Windows reads as it was typed.
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


class RawRow(NamedTuple):
    number: int  # as an editor or a spreadsheet shows it
    cells: list[Cell]


class Table(NamedTuple):
    above: list[RawRow]
    header: RawRow
    rows: list[RawRow]  # as wide as the header at least, and without empty ones or repeats of the header
    sheets: dict[str, Iterable[RawRow]]  # each visible one, with its rows unless it is the table's
    number_formats: list[str]


def text_of(content: bytes) -> str:
    if len(content) > BYTES_MAX:
        raise FileTooLarge(f"The file is over {BYTES_MAX:,} bytes. Split it.", max_bytes=BYTES_MAX)
    if max(map(content.count, b"\r\n")) > LINE_BREAKS_MAX:
        raise FileTooLarge(f"The file has over {LINE_BREAKS_MAX:,} lines, empty ones included. Split it.")
    encoding = json.detect_encoding(content)
    text = content.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    return text.translate(_STRAY_BYTES).rstrip("\0\x1a")


def find_table(content: bytes, score: Callable[[list[Cell]], int], rows_max: int, unique_from: int = 1) -> Table | None:
    """The header is the early row that scores best, above 0. Only one sheet may score `unique_from` or more."""
    found = []
    book = read_workbook(content) if len(content) <= BYTES_MAX and is_workbook(content) else Workbook({}, [])
    sheet_rows = [(name, _filled(enumerate(cells, 1))) for name, cells in book.sheets.items()]
    for sheet, rows in sheet_rows or _text_grids(content):
        top: list[RawRow] = []
        failure = None
        try:
            top.extend(islice(rows, TITLE_ROWS_MAX))
        except FileUnreadable as error:  # it matters only if this proves to be the file's separator
            failure = error
        if scores := [score(row.cells) for row in top]:
            found.append((max(scores), scores.index(max(scores)), sheet, top, rows, failure))
    if len(sheets := [sheet for best, _, sheet, *_ in found if sheet and best >= unique_from]) > 1:
        raise FileAmbiguous(f"The sheets '{sheets[0]}' and '{sheets[1]}' both hold such a table. Keep only one.")
    if not any(best for best, *_ in found):
        return None
    _, at, own, top, rows, failure = max(found, key=itemgetter(0))
    if failure:
        raise failure
    header = top[at].cells
    rows_max = min(rows_max, CELLS_MAX // len(header))
    below = list(islice((row for row in chain(top[at + 1 :], rows) if row.cells != header), rows_max + 1))
    if len(below) > rows_max:
        raise FileTooLarge(f"The file has over {rows_max:,} rows. Split it.", max_rows=rows_max)
    for row in below:
        row.cells.extend([""] * (len(header) - len(row.cells)))
    shapes = {_shape(row) for row in below[:TITLE_ROWS_MAX]}
    for best, _, sheet, start, *_ in found:
        if sheet and not best and _shape(start[0]) in shapes - {frozenset()}:
            raise FileAmbiguous(f"The table seems to go on in the sheet '{sheet}'. Put all its rows on one sheet.")
    around = {name: () if name == own else _filled(enumerate(cells, 1)) for name, cells in book.sheets.items()}
    return Table(top[:at], top[at], below, dict(around), book.number_formats)


def _shape(row: RawRow) -> frozenset[int]:
    """The columns that hold figures."""
    return frozenset(at for at, cell in enumerate(row.cells) if re.match(r"\W*\d", str(cell)))


def require_within_header(table: Table, row: RawRow) -> None:
    if any(row.cells[len(table.header.cells) :]):
        cause = "has more cells than the header. Put quotes around a value that holds the separator"
        raise FileUnreadable(f"Row {row.number} {cause}.", row=row.number)


def _text_grids(content: bytes) -> list[tuple[str, Iterator[RawRow]]]:
    text = text_of(content)
    for name, start in _OTHER_FORMATS.items():
        if re.match(start, text.lstrip(), re.DOTALL):
            raise FileUnreadable(f"This is {name}. Download or save it as .xlsx or CSV.")
    return [("", _filled(_separated(text, separator))) for separator in SEPARATORS]


def _separated(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            # A quote that never closes would swallow the following rows without a word.
            if reader.line_num > number and any(_holds_rows(cell, separator) for cell in cells):
                raise FileUnreadable(f"Row {number} opens a quotation mark and does not close it.", row=number)
            if any(cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise FileUnreadable(f"Row {number} is not CSV: {error}.", row=number) from None


def _holds_rows(cell: str, separator: str) -> bool:
    first, *later = cell.splitlines() or [""]
    return bool(later) and (cell.endswith("\n") or separator in first) and all(separator in line for line in later)


def _filled(rows: Iterable[tuple[int, list[Cell]] | tuple[int, list[str]]]) -> Iterator[RawRow]:
    for number, raw in rows:
        if any(raw[COLUMNS_MAX:]):
            raise FileTooLarge(f"Row {number} has over {COLUMNS_MAX} columns.", row=number)
        cells = [_trimmed(cell) if cell and isinstance(cell, str) else cell for cell in raw[:COLUMNS_MAX]]
        if cells.count("") < len(cells):
            yield RawRow(number, cells)


def _trimmed(cell: str) -> str:
    cell = cell.replace("\ufeff", "").replace("\u200b", "").replace("\0", "").strip()
    # ="007" is how exports keep a spreadsheet from dropping zeros.
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell
