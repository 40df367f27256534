"""Holding a table's lines against every balance and total that the file states."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from lumbung.core.money import ZERO
from lumbung.core.tables.errors import FileUnreadable
from lumbung.staff.wording import rupiah
from lumbung.treasury.statements.reading.notes import Label

_TOTALS: dict[Label, str] = {"in": "total of credits", "out": "total of debits", "total": "total"}


class Movement(NamedTuple):
    row: int
    day: date | None  # None until it is booked
    amount: Decimal
    is_debit: bool  # the side on which the file shows it, which for a reversal is not its sign
    before: Decimal | None
    after: Decimal | None


class Stated(NamedTuple):
    row: int
    values: list[Decimal]


class Agreement(NamedTuple):
    closing_balances: set[Decimal]
    covers_every_line: bool  # the balances before the first line and after the last are both known


def check(movements: list[Movement], stated: Mapping[Label, Sequence[Stated]]) -> Agreement:
    """Following the balance shows which end of the file is the newest, and that no line is missing."""
    booked = [each for each in movements if each.day]
    days = [each.day for each in movements if each.day] or [date.min]
    pending = sum((each.amount for each in movements if not each.day), ZERO)
    orders = [booked] * (days[0] <= days[-1]) + [booked[::-1]] * (days[0] >= days[-1])
    agreements, refusals = [], []
    for order in orders:
        try:
            agreements.append(_follow(order, pending, stated))
        except FileUnreadable as refusal:
            refusals.append(refusal)
    if not agreements:
        raise refusals[0]
    _check_totals([booked, movements], stated)
    closing_balances = {balance for each in agreements for balance in each.closing_balances}
    return Agreement(closing_balances, all(each.covers_every_line for each in agreements))


def _follow(lines: list[Movement], pending: Decimal, stated: Mapping[Label, Sequence[Stated]]) -> Agreement:
    openings, closings = stated.get("opening", []), stated.get("closing", [])
    opening, moved, passed = None, ZERO, {ZERO}
    for line in lines:
        for balance, so_far in ((line.before, moved), (line.after, moved + line.amount)):
            if balance is not None:
                if opening not in (None, balance - so_far):
                    raise FileUnreadable(
                        f"The balance in row {line.row} does not follow from its amount, {rupiah(line.amount)}. "
                        "A line is missing, out of order or lacks its sign.",
                        row=line.row,
                    )
                opening = balance - so_far
        moved += line.amount
        passed.add(moved)
    has_start = bool(openings or (lines and lines[0].before is not None))
    has_end = bool(closings or (lines and lines[-1].after is not None))
    # Lines after the last balance may be pending, unless the file marks those. A closing balance may count them.
    rivals = [] if has_end or pending else [line.after for line in lines if line.after is not None][-1:]
    if opening is None and openings:
        opening = openings[0].values[0]
    if opening is None and closings:
        opening, rivals = closings[-1].values[0] - moved, [closings[-1].values[0] - pending]
    if opening is None:
        return Agreement(set(), covers_every_line=False)
    # A file of several pages states balances along the way.
    for name, figures, ends in (
        ("opening balance", openings, [ZERO]),
        ("closing balance", closings, [moved, moved + pending]),
        ("balance", stated.get("balance", []), [moved, moved + pending, *passed]),
    ):
        possible = passed.union(ends)
        astray = [each for each in figures if each.values[0] - opening not in possible]
        if figures and (astray or {each.values[0] - opening for each in figures}.isdisjoint(ends)):
            raise _contradiction(name, (astray or figures)[-1], opening + ends[0])
    return Agreement({opening + moved, *rivals}, has_start and has_end)


def _check_totals(groups: list[list[Movement]], stated: Mapping[Label, Sequence[Stated]]) -> None:
    """Banks differ in whether a total counts pending lines, and on which side it counts a reversal."""
    sums: dict[Label, list[Decimal]] = {"in": [], "out": [], "total": []}
    for lines in groups if any(stated.get(label) for label in sums) else []:
        net, gross = sum((each.amount for each in lines), ZERO), sum((abs(each.amount) for each in lines), ZERO)
        debits = sum((each.amount for each in lines if each.is_debit), ZERO)
        sums["in"] += [(gross + net) / 2, abs(net - debits)]
        sums["out"] += [(gross - net) / 2, abs(debits)]
        sums["total"] += [abs(net), gross]
    for label, name in _TOTALS.items():
        if figures := stated.get(label):
            pages = sum(abs(each.values[0]) for each in figures)
            if not {pages, *(abs(value) for each in figures for value in each.values)} & set(sums[label]):
                raise _contradiction(name, figures[-1], sums[label][0])


def _contradiction(name: str, stated: Stated, found: Decimal) -> FileUnreadable:
    return FileUnreadable(
        f"Row {stated.row} gives the {name} as {rupiah(stated.values[0])}, but the lines make it "
        f"{rupiah(found)}. A line is missing, changed or lacks its sign.",
        row=stated.row,
    )
