"""Workbooks are read in a process of their own, since the reader can take gigabytes for a sparse sheet of 5 KB."""

import io
import json
import re
import sys
import zipfile
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from defusedxml import ElementTree
from python_calamine import CalamineWorkbook, PasswordError, SheetVisibleEnum

from lumbung.core import confinement
from lumbung.core.tables.errors import FileTooLarge, FileUnreadable

UNPACKED_BYTES_MAX = 50_000_000
PACKING_RATIO_MAX = 100
MEMORY_BYTES_MAX = 500_000_000
_DAMAGED, _LOCKED, _TOO_LARGE = 1, 3, 4  # exit statuses
_FILLED_CELL_STYLE = re.compile(rb'<(?:\w+:)?c\b[^<>]*? s="(\d+)"[^<>/]*><(?!/)')

Cell = str | Decimal | datetime  # a workbook's numbers and dates have no spelling to work out


class Workbook(NamedTuple):
    sheets: dict[str, list[list[Cell]]]  # the visible ones
    number_formats: list[str]  # that cells are shown in; those of .xls are not read


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(content: bytes) -> Workbook:
    status, output = confinement.run(__name__, content, memory_bytes=MEMORY_BYTES_MAX)
    if status == _LOCKED:
        raise FileUnreadable("The workbook has a password. Open it, and save a copy that has none.")
    if status == _DAMAGED:
        raise FileUnreadable("This is an archive, another kind of document or a damaged workbook. Save it as .xlsx.")
    if status:
        raise FileTooLarge("The workbook has too many cells, empty ones included. Split it, or save it as CSV.")
    sheets, formats = json.loads(output, parse_float=Decimal, parse_int=Decimal, object_hook=_moment)
    return Workbook(dict(sheets), formats)


def _moment(cell: dict[str, str]) -> datetime:
    return datetime.fromisoformat(cell["at"])


def _as_json(cell: object) -> object:
    if isinstance(cell, date):
        return {"at": cell.isoformat()}
    if type(cell) is float:
        return float(f"{cell:.15g}")  # the digits that a spreadsheet shows, without binary noise
    return cell if type(cell) is int else str(cell)


def _number_formats(archive: zipfile.ZipFile) -> list[str]:
    """The reader gives none. A workbook also keeps formats that no filled cell has, and those say nothing."""
    names = archive.namelist()
    if "content.xml" in names:
        currencies = set(re.findall(rb'office:currency="(\w+)"', archive.read("content.xml")))
        return [f"[${code.decode()}]" for code in sorted(currencies)]
    if "xl/styles.xml" not in names:
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    sheets = (archive.read(name) for name in names if name.startswith("xl/worksheets/"))
    used = {int(style) for sheet in sheets for style in set(_FILLED_CELL_STYLE.findall(sheet))}
    ids = {each.get("numFmtId") for at, each in enumerate(styles.iterfind("{*}cellXfs/*")) if at in used}
    return [code for key, code in codes.items() if key in ids]


def _print_sheets(content: bytes) -> int:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        parts = archive.infolist() if archive else []
        if sum(part.file_size for part in parts) > min(UNPACKED_BYTES_MAX, PACKING_RATIO_MAX * len(content)):
            return _TOO_LARGE
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = ((name, book.get_sheet_by_name(name).to_python(skip_empty_area=False)) for name in names)
        cells = [(name, [list(map(_as_json, row)) for row in rows]) for name, rows in sheets]
        output = json.dumps([cells, _number_formats(archive) if archive else []])
    except PasswordError:
        return _LOCKED
    except MemoryError:
        return _TOO_LARGE
    if len(output) > UNPACKED_BYTES_MAX:
        return _TOO_LARGE
    sys.stdout.write(output)
    return 0


if __name__ == "__main__":
    sys.exit(_print_sheets(sys.stdin.buffer.read()))
