"""The days of a table's lines. Their order and their year come from the lines, then from the titles."""

import re
from collections.abc import Mapping
from datetime import date, timedelta

from lumbung.core.clock import Clock
from lumbung.core.tables.conventions import Entry, settle
from lumbung.core.tables.errors import FileAmbiguous, FileUnreadable
from lumbung.core.tables.spellings import DateOrder, read_day
from lumbung.core.tables.workbooks import Cell
from lumbung.treasury.statements.reading.notes import Notes
from lumbung.treasury.statements.reading.schemas import StatementOptions

RECENT = timedelta(days=62)  # a file that names no year is this year's only if it is as fresh as this


def read_days(
    rows: Mapping[Entry, int],
    notes: Notes,
    options: StatementOptions,
    usual: DateOrder | None,
    day_first_bank: bool,
    clock: Clock,
) -> tuple[dict[Entry, date], tuple[date, date] | None]:
    """Each cell's day, and the period that the file states."""
    latest = options.until or (notes.last_day and min(notes.last_day, clock.today()))

    def periods(order: DateOrder) -> list[tuple[date, date]]:
        # A spreadsheet respells the dates and leaves the title as it was.
        return [notes.periods[each] for each in sorted(notes.periods, key=lambda each: each is not order)]

    def read(_: str, cell: Cell, order: DateOrder) -> date | None:
        return read_day(cell, order, clock.zone, next((end for _, end in periods(order)), latest or clock.today()))

    def period_around(order: DateOrder) -> tuple[date, date] | None:
        days = [read(*entry, order) for entry in rows] if notes.periods else []
        return next((each for each in periods(order) if all(day and each[0] <= day <= each[1] for day in days)), None)

    fitting = {order: period for order in DateOrder if (period := period_around(order))}
    # A spreadsheet that has put the month first drops the leading zeros too.
    if day_first_bank and not any(re.match(r"'?(\d\d?\D\d\b|\d\D)", str(cell)) for _, cell in rows):
        usual = usual or DateOrder.DAY_FIRST
    usual = next(iter(fitting)) if len(fitting) == 1 else usual
    orders = [options.date_order] if options.date_order else list(DateOrder)
    days = settle(rows, read, orders, lambda _: "a date", usual)
    stated = periods(options.date_order or usual or DateOrder.DAY_FIRST)
    period = next((each for each in stated if all(each[0] <= day <= each[1] for day in days.values())), None)
    if stated and not period:
        entry = next(entry for entry, day in days.items() if not stated[0][0] <= day <= stated[0][1])
        cause = f"is dated {days[entry]}, outside the file's own period, {stated[0][0]} to {stated[0][1]}"
        raise FileUnreadable(f"Row {rows[entry]} {cause}.", row=rows[entry])
    yearless = [entry for entry in rows if not any(read_day(entry[1], order) for order in DateOrder)]
    if yearless and period and period[1] - period[0] > timedelta(days=365):
        raise FileAmbiguous("The dates have no year, and the period is longer than one. Download a shorter period.")
    if yearless and not (period or latest):
        newest = max(map(days.__getitem__, yearless))
        if newest < clock.today() - RECENT or notes.years - {newest.year}:
            raise FileAmbiguous("The dates have no year. Give until, the last day covered.", option="until")
    return days, period if len(set(stated)) == 1 or days else None
