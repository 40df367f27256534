"""Telling which rows of an export were deleted in the system that it came from."""

import re
from collections.abc import Sequence

from lumbung.core.tables.reading import Column, Line
from lumbung.loyalty.exhibitions.errors import LoadRefused

COLUMNS = [
    Column("deleted", aliases=("is_deleted",), required=False),
    Column("deleted_at", aliases=("delete_time", "deleted_time"), required=False),
]

# Databases write "never" as null, as zero, or as a day at either end of their calendar.
_END_YEARS = "(0001|1753|1899|1900|1969|1970|9999)"
_NEVER = re.compile(
    r"false|f|no|n|tidak|salah|null|\(null\)|<?nil>?|none|nan|nat|n/a|\\n|-1|[-0:/., ]*"
    r"|25569([.,][0-9]+)?"  # 1 January 1970, as a spreadsheet numbers it
    rf"|{_END_YEARS}[-/.].*|\w+[-/. ]\w+[-/., ]+{_END_YEARS}\b.*"
)
_DELETED = re.compile(r"true|t|yes|y|ya|benar|x|deleted|[0-9].*|[a-z]+\.? [0-9].*")  # a number or a date, too


def split(lines: Sequence[Line]) -> tuple[list[Line], list[Line]]:
    """The lines that stand, without the columns above, and those that were deleted."""
    kept: list[Line] = []
    deleted: list[Line] = []
    for place, values in lines:
        rest = dict(values)
        marks = [_says_deleted(place, column.name, rest.pop(column.name) or "") for column in COLUMNS]
        (deleted if any(marks) else kept).append(Line(place, rest))
    return kept, deleted


def _says_deleted(place: str, column: str, cell: str) -> bool:
    if _NEVER.fullmatch(cell.casefold()):
        return False
    if _DELETED.fullmatch(cell.casefold()):
        return True
    raise LoadRefused(f"{place}: {column} is '{cell[:40]}'. Write yes or the time of deletion, or leave it empty.")
