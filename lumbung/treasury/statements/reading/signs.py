"""Which way each line's money went. What a row leaves in doubt, the balances or an admin must settle."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from lumbung.core.money import ZERO
from lumbung.core.tables.errors import FileAmbiguous, FileUnreadable
from lumbung.core.tables.workbooks import Cell
from lumbung.treasury.statements.reading import balances
from lumbung.treasury.statements.reading.balances import Agreement, Movement, Stated
from lumbung.treasury.statements.reading.notes import Label
from lumbung.treasury.statements.reading.schemas import Answer, Flow

_MARK = re.compile(r"\+|(?<![a-z])(cr|db|dr|[cdk])\.?$", re.IGNORECASE)
_QUESTIONS = {
    "unsigned_amounts": "The amount in row {row} has no sign, and nothing in the file says which way it went.",
    "negative_debits": "The debit in row {row} is negative, and nothing in the file says whether it is money out or a "
    "debit that came back.",
}


class Figure(NamedTuple):
    value: Decimal
    is_marked: bool  # by CR, DB or a plus sign


class Written(NamedTuple):
    """A row's money as the file gives it."""

    row: int
    amount: Figure | None
    debit: Figure | None
    credit: Figure | None
    direction: int | None


@dataclass(frozen=True)
class Signs:
    amounts: list[Decimal]  # with whatever is in doubt taken as money in
    is_debit: list[bool]
    doubtful: list[Decimal]  # the part of each that may be money out instead
    option: str  # the field of `Answer` that would say


def figure(cell: Cell, value: Decimal) -> Figure:
    return Figure(value, isinstance(cell, str) and bool(_MARK.search(cell)))


def read(rows: list[Written], has_sides: bool) -> Signs:
    return _from_sides(rows) if has_sides else _from_amounts(rows)


def settle(
    signs: Signs, movements: list[Movement], stated: Mapping[Label, Sequence[Stated]], answer: Answer
) -> tuple[list[Movement], Agreement]:
    """`movements` hold `signs.amounts`. They come back with the doubt settled."""
    if not any(doubt and each.day for doubt, each in zip(signs.doubtful, movements, strict=True)):
        return movements, balances.check(movements, stated)
    turned = [
        each._replace(amount=each.amount - 2 * doubt, is_debit=True) if doubt else each
        for each, doubt in zip(movements, signs.doubtful, strict=True)
    ]
    agreeing, refusals = {}, {}
    for flow, reading in ((Flow.MONEY_IN, movements), (Flow.MONEY_OUT, turned)):
        try:
            agreeing[flow] = reading, balances.check(reading, stated)
        except FileUnreadable as refusal:
            refusals[flow] = refusal
    said: Flow | None = getattr(answer, signs.option)
    if not agreeing:
        raise refusals[said or Flow.MONEY_IN]
    # A bank writes all its debits one way, but one unsigned amount says nothing about the next.
    proven = [each for each in agreeing.values() if each[1].covers_every_line or signs.option == "negative_debits"]
    if said in agreeing:
        return agreeing[said]
    if len(proven) == 1:
        return proven[0]
    if said:
        raise refusals[said]
    row = next(each.row for each, doubt in zip(movements, signs.doubtful, strict=True) if doubt and each.day)
    question = _QUESTIONS[signs.option].format(row=row)
    raise FileAmbiguous(f"{question} Give {signs.option}: MONEY_IN or MONEY_OUT.", row=row, option=signs.option)


def _from_sides(rows: list[Written]) -> Signs:
    """A negative debit is one that came back, unless the bank writes its debits so."""
    plain = [row.debit.value for row in rows if row.debit and row.debit.value and not row.debit.is_marked]
    in_doubt = sum(value < 0 for value in plain) > sum(value > 0 for value in plain)
    amounts, doubtful = [], []
    for row in rows:
        debit, credit = row.debit or Figure(ZERO, False), row.credit or Figure(ZERO, False)
        amount = credit.value + (debit.value if debit.is_marked else -debit.value)
        if row.amount and abs(row.amount.value) != abs(amount):
            raise FileAmbiguous(f"In row {row.row}, the amount is neither the debit nor the credit.", row=row.row)
        is_reversal = min(debit.value, credit.value) < 0
        if row.direction and amount * row.direction < 0 and not is_reversal:
            raise _contradiction(row)
        amounts.append(amount)
        doubtful.append(-debit.value if in_doubt and not debit.is_marked else ZERO)
    return Signs(amounts, [bool(row.debit and row.debit.value) for row in rows], doubtful, "negative_debits")


def _from_amounts(rows: list[Written]) -> Signs:
    """An amount with no sign is money in where money out has one. Where money in is marked too, it is in doubt."""
    figures = [row.amount or Figure(ZERO, False) for row in rows]
    marks_out = any(each.value < 0 for each in figures)
    marks_in = any(each.value > 0 and each.is_marked for each in figures)
    amounts, doubtful = [], []
    for row, (value, is_marked) in zip(rows, figures, strict=True):
        is_bare = value > 0 and not is_marked
        if row.direction and value * row.direction < 0 and (marks_out or not is_bare):
            raise _contradiction(row)
        amounts.append(abs(value) * row.direction if row.direction else value)
        doubtful.append(value if is_bare and not row.direction and (marks_in or not marks_out) else ZERO)
    return Signs(amounts, [amount < 0 for amount in amounts], doubtful, "unsigned_amounts")


def _contradiction(row: Written) -> FileAmbiguous:
    return FileAmbiguous(f"In row {row.row}, the amount and the word for its direction disagree.", row=row.row)
