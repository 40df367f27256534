"""A file's decimal mark and date order are the ones under which all its cells make sense. Nothing is guessed."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from decimal import Decimal
from operator import itemgetter
from typing import TypeVar

from lumbung.core.money import format_amount
from lumbung.core.tables.errors import FileAmbiguous, FileUnreadable
from lumbung.core.tables.spellings import DateOrder, DecimalMark
from lumbung.core.tables.workbooks import Cell

Convention = TypeVar("Convention", DecimalMark, DateOrder)
Value = TypeVar("Value")
Entry = tuple[str, Cell]  # a column's name, and something written in it


def as_text(value: object) -> str:
    return format_amount(value) if isinstance(value, Decimal) else str(value)


def settle(
    rows: Mapping[Entry, int],
    read: Callable[[str, Cell, Convention], Value | None],
    conventions: list[Convention],
    expected: Callable[[str], str],
    usual: Convention | None = None,
) -> dict[Entry, Value]:
    """Each entry's value. `rows` says where each is found, and `usual` decides if the entries do not."""
    option = "decimal_mark" if isinstance(conventions[0], DecimalMark) else "date_order"
    rows = dict(sorted(rows.items(), key=itemgetter(1)))
    readings = {each: {entry: read(*entry, each) for entry in rows} for each in conventions}

    def place(entry: Entry) -> str:
        return f"row {rows[entry]}, {entry[0]} '{as_text(entry[1])[:40]}'"

    for entry, row in rows.items():
        if all(values[entry] is None for values in readings.values()):
            cause = f"is not {expected(entry[0])}" + (f" with {option} {conventions[0]}" if len(readings) == 1 else "")
            if re.fullmatch(r"[-+]?[0-9.,]{1,40}[eE][-+]?[0-9]+", str(entry[1])):
                cause = "has an exponent, so a spreadsheet may have cut its digits. Upload the workbook itself"
            raise FileUnreadable(f"In {place(entry)} {cause}.", row=row, column=entry[0])
    # A spreadsheet converts the cells that fit its own convention, rightly or not, and leaves the others as text.
    converted = {entry[0]: entry for entry in rows if _may_be_misconverted(entry[1])}
    for entry in (entry for entry in rows if entry[0] in converted):
        if len(values := {read(*entry, each) for each in type(conventions[0])}) > 1 and any(values):
            raise FileAmbiguous(
                f"The workbook mixes text, as in {place(entry)}, with cells that a spreadsheet has converted, perhaps "
                f"wrongly, as in {place(converted[entry[0]])}. Upload the file as it was downloaded."
            )
    whole = {each: {entry: value for entry, value in readings[each].items() if value is not None} for each in readings}
    if not (fitting := [each for each in conventions if len(whole[each]) == len(rows)]):
        first, second = (place(next(entry for entry in rows if entry not in values)) for values in whole.values())
        raise FileAmbiguous(f"The file mixes two spellings: {second} and {first}. Use one throughout.")
    if usual and usual in fitting:
        return whole[usual]
    for entry, row in rows.items():
        if (one := whole[fitting[0]][entry]) != (other := whole[fitting[-1]][entry]):
            raise FileAmbiguous(
                f"In {place(entry)} may be {as_text(one)} or {as_text(other)}, and nothing else in the file says "
                f"which. Give {option}: {fitting[0]} for the first, {fitting[1]} for the second.",
                row=row,
                option=option,
            )
    return whole[fitting[0]]


def _may_be_misconverted(cell: Cell) -> bool:
    if isinstance(cell, datetime):
        return cell.month != cell.day <= 12
    return isinstance(cell, Decimal) and 0 < abs(cell) < 1000  # 15.000 taken for 15
