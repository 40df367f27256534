"""The days of a table's lines. Their order and their year come from the lines, then from the titles."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime, timedelta

from lumbung.core.clock import Clock
from lumbung.core.tables.conventions import Entry, settle
from lumbung.core.tables.errors import FileAmbiguous, FileUnreadable
from lumbung.core.tables.spellings import DateOrder, read_day
from lumbung.core.tables.workbooks import Cell
from lumbung.treasury.statements.reading.notes import Notes
from lumbung.treasury.statements.reading.schemas import StatementOptions


def read_days(
    rows: Mapping[Entry, int],
    notes: Notes,
    options: StatementOptions,
    usual: DateOrder | None,
    heading: str,
    day_first_bank: bool,
    clock: Clock,
) -> tuple[dict[Entry, date], tuple[date, date] | None]:
    """Each cell's day, and the period that the file states."""
    yearless = [entry for entry in rows if not any(read_day(entry[1], order) for order in DateOrder)]
    if yearless and not (notes.periods or options.until):
        if len(notes.months) != 1:
            raise FileAmbiguous("The dates have no year, so say on which day it ends. Give until.", option="until")
        notes = replace(notes, periods=dict.fromkeys(DateOrder, min(notes.months)))
    is_utc = re.search(r"\b(UTC|GMT)\b(?! ?[-+])", heading)

    def periods(order: DateOrder) -> list[tuple[date, date]]:
        # A spreadsheet respells the dates and leaves the title as it was.
        return [notes.periods[each] for each in sorted(notes.periods, key=lambda each: each is not order)]

    def read(_: str, cell: Cell, order: DateOrder) -> date | None:
        latest = next((end for _, end in periods(order)), options.until)
        in_utc = read_day(f"{cell} UTC", order, clock.zone, latest) if is_utc else None
        return in_utc or read_day(cell, order, clock.zone, latest)

    def period_around(order: DateOrder) -> tuple[date, date] | None:
        days = [read(*entry, order) for entry in rows] if notes.periods else []
        return next((each for each in periods(order) if all(day and each[0] <= day <= each[1] for day in days)), None)

    fitting = {order: period for order in DateOrder if (period := period_around(order))}
    if spelt := re.search(r"(?<!y\W)\b(dd\W?mm|mm\W?dd)", heading.casefold()):
        usual = DateOrder.DAY_FIRST if spelt[0].startswith("d") else DateOrder.MONTH_FIRST
    elif day_first_bank and not usual:
        one, other = ([read(*entry, order) for entry in rows] for order in DateOrder)
        usual = None if _may_be_respelt(rows, one, other, clock.today()) else DateOrder.DAY_FIRST
    usual = next(iter(fitting)) if len(fitting) == 1 else usual
    orders = [options.date_order] if options.date_order else list(DateOrder)
    days = settle(rows, read, orders, lambda _: "a date", usual)
    stated = periods(options.date_order or usual or DateOrder.DAY_FIRST)
    period = next((each for each in stated if all(each[0] <= day <= each[1] for day in days.values())), None)
    if stated and not period:
        entry = next(entry for entry, day in days.items() if not stated[0][0] <= day <= stated[0][1])
        cause = f"is dated {days[entry]}, outside the file's own period, {stated[0][0]} to {stated[0][1]}"
        raise FileUnreadable(f"Row {rows[entry]} {cause}.", row=rows[entry])
    if yearless and period and period[1] - period[0] > timedelta(days=365):
        raise FileAmbiguous("The dates have no year, and the period is longer than one. Download a shorter period.")
    in_order = [days[entry] for entry in sorted(yearless, key=rows.__getitem__)]
    if not period and sorted(in_order) not in (in_order, in_order[::-1]):
        raise FileAmbiguous("The dates have no year and are out of order, so they may span more than one. Add it.")
    if all(isinstance(cell, datetime) for _, cell in rows):
        _require_unswapped(set(days.values()), notes, options, clock.today())
    return days, period if len(set(stated)) == 1 or days else None


def _require_unswapped(days: set[date], notes: Notes, options: StatementOptions, today: date) -> None:
    """Early in a month a spreadsheet can convert every date wrongly, and leave no text to betray it."""
    if len({day.day for day in days}) != 1 or min(days).day > 12:
        return
    swapped = {date(day.year, day.day, day.month) for day in days}
    if swapped == days or max(swapped) > today:
        return
    cause = f"A spreadsheet may have swapped day and month, so that {max(days)} is {max(swapped)}"
    if max(days) > today:
        raise FileUnreadable(f"{cause}: the first is still to come. Upload the file as it was downloaded.")
    periods = list(notes.periods.values())
    is_period_suspect = notes.has_date_cells and all(end.day <= 12 for period in periods for end in period)
    fits_file = not periods or is_period_suspect or any(a <= min(swapped) and max(swapped) <= b for a, b in periods)
    fits_options = (options.since or date.min) <= min(swapped) and max(swapped) <= (options.until or today)
    if fits_file and fits_options and options.since != min(days):
        raise FileAmbiguous(
            f"{cause}. Upload the file as it was downloaded or, if the dates are right, confirm the first line's "
            f"day, {min(days)}. Give since.",
            option="since",
        )


def _may_be_respelt(
    rows: Mapping[Entry, int], day_first: list[date | None], month_first: list[date | None], today: date
) -> bool:
    """A spreadsheet may have put a bank's month first, if zeros are dropped or that makes a shorter or fresher file."""
    one, other = ([day for day in days if day and day <= today] for days in (day_first, month_first))
    if not one or len(other) < len(rows):
        return False
    is_unpadded = any(re.match(r"'?(\d\d?\D\d\b|\d\D)", str(cell)) for _, cell in rows)
    return is_unpadded or (max(other) - min(other), max(one)) < (max(one) - min(one), max(other))
