from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import auto
from typing import Annotated

from pydantic import Field, StringConstraints

from lumbung.core.money import Rupiah
from lumbung.core.records import Choice, Input, Record
from lumbung.core.tables.errors import FileTooLarge
from lumbung.core.tables.grids import COLUMNS_MAX
from lumbung.core.tables.spellings import DateOrder, DecimalMark
from lumbung.treasury.cash.schemas import CashAccount

LINES_MAX = 100_000
TEXT_LENGTH_MAX = 500
WORD_LENGTH_MAX = 60
WORDS_MAX = 200

Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 1, 1))]
Word = Annotated[str, StringConstraints(max_length=WORD_LENGTH_MAX, pattern=r"^[^\x00]*$")]


class ColumnRole(Choice):
    DATE = auto()
    AMOUNT = auto()
    DEBIT = auto()
    CREDIT = auto()
    DIRECTION = auto()
    STATUS = auto()
    BALANCE = auto()
    BALANCE_BEFORE = auto()
    BALANCE_SIGN = auto()  # D or C, where D is an overdrawn account
    CURRENCY = auto()
    ACCOUNT = auto()
    REFERENCE = auto()
    DESCRIPTION = auto()
    IGNORE = auto()
    EMPTY = auto()  # so far: it is judged afresh in a file that fills it


class Flow(Choice):
    MONEY_IN = auto()
    MONEY_OUT = auto()


class Answer(Input):
    """What a table does not say about itself. It settles only what the file leaves open."""

    columns: list[ColumnRole] = Field([], max_length=COLUMNS_MAX, description="Each column's role, from the left.")
    money_in: list[Word] = Field([], max_length=WORDS_MAX, description="Words of a DIRECTION column.")
    money_out: list[Word] = Field([], max_length=WORDS_MAX, description="Words of a DIRECTION column.")
    booked: list[Word] = Field([], max_length=WORDS_MAX, description="Words of a STATUS column.")
    not_booked: list[Word] = Field([], max_length=WORDS_MAX, description="Words of a STATUS column.")
    unsigned_amounts: Flow | None = Field(None, description="What an amount with no sign or mark is.")
    negative_debits: Flow | None = Field(None, description="What a negative figure in the DEBIT column is.")
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None


class StatementOptions(Answer):
    account: CashAccount
    since: Day | None = Field(None, description="The first day covered. By default, that of the first line.")
    until: Day | None = Field(None, description="The last day covered. By default, that of the last line.")
    closing_balance_idr: Rupiah | None = Field(None, description="By default, the file's own.")


class Question(Record):
    """A refused table as far as it was understood. The refusal's `metadata.question` holds it as JSON."""

    headings: list[str]
    rows: list[list[str]]  # the first few
    columns: list[ColumnRole | None]  # None where it is not understood
    fixed_columns: list[int]  # from 0: what the checks rest on, which no answer changes
    direction_words: list[str]  # not understood
    status_words: list[str]
    answer: Answer  # so far, with what was remembered


@dataclass(frozen=True, slots=True)
class TheirLine:
    row: int
    day: date
    amount_idr: Decimal  # money in is positive
    reference: str | None
    description: str | None


@dataclass(frozen=True)
class Layout:
    headings: list[str]
    answer: Answer


@dataclass(frozen=True)
class Contents:
    lines: list[TheirLine]
    closing_balances: set[Decimal] = field(default_factory=set)  # several, if the file leaves it open
    period: tuple[date, date] | None = None
    closing_day: date | None = None  # if the closing balance has a date of its own
    answered: Layout | None = None  # if the upload added to what is known of its layout


@dataclass(frozen=True)
class StatementFile:
    lines: list[TheirLine]
    since: date
    until: date
    closing_balance_idr: Decimal | None
    sha256: str
    answered: Layout | None


def require_few_lines(count: int) -> None:
    if count > LINES_MAX:
        raise FileTooLarge(f"The file has over {LINES_MAX:,} lines. Split it.", max_rows=LINES_MAX)


def joined(*texts: str | None) -> str | None:
    return " ".join(dict.fromkeys(" ".join(text.split()) for text in texts if text))[:TEXT_LENGTH_MAX].strip() or None
