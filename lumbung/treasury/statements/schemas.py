from datetime import date
from decimal import Decimal
from enum import auto
from typing import Annotated, Self

from pydantic import Field, model_validator

from lumbung.core import refs
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.meanings import Unit
from lumbung.core.money import PositiveAmount, Rupiah
from lumbung.core.paging import Window
from lumbung.core.records import Choice, Id, Input, Name, Reason, Record, UnixTime
from lumbung.ledger.mutations import BizType
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.statements.matching import Outcome


class Statement(Record):
    statement_id: refs.Serial[int]
    account: CashAccount
    since: date
    until: date
    closing_balance_idr: Rupiah | None  # a bank's may lower its counted cash, until the feed has caught up
    counts: dict[Outcome, int]
    file_sha256: str
    uploaded_by: refs.Admin[int]
    uploaded_at: UnixTime

    @property
    def differences(self) -> int:
        return sum(lines for outcome, lines in self.counts.items() if outcome is not Outcome.MATCHED)


class StatementDetail(Statement):
    booked_balance_idr: Rupiah | None = Field(description="What the books had at the bank when the period ended.")
    superseded_by: refs.Serial[int] | None = Field(description="A later upload that has all its days.")


class Line(Record):
    outcome: Outcome
    day: date
    file_row: refs.Serial[int] | None
    their_reference: str | None
    description: str | None
    their_amount_idr: Rupiah | None
    our_reference: str | None
    our_amount_idr: Rupiah | None
    our_entry_ids: list[refs.Entry[int]]
    by_hand: bool

    @property
    def difference_idr(self) -> Decimal:
        """What the books lack."""
        return (self.their_amount_idr or Decimal(0)) - (self.our_amount_idr or Decimal(0))

    @property
    def likely_reference(self) -> str:
        """For an order that is made for it."""
        texts = (self.their_reference, self.our_reference, self.description)
        return next((text.strip()[:100] for text in texts if text and text.strip()), str(self.day))


class Remedy(Choice):
    """An order that explains a difference."""

    FUNDING = auto()
    FEE = auto()
    DRAWING = auto()
    MOVE = auto()
    LOSS = auto()
    CORRECTION = auto()  # our funding or move is reversed, and recorded again with their amount
    CANCELLATION = auto()  # what we recorded never happened


class OurRecord(Record):
    entry_id: refs.Entry[int]
    kind: BizType
    day: date
    amount_idr: Rupiah
    reference: str | None


class WaitingOrder(Record):
    approval_id: refs.Approval[int]
    summary: str
    requested_by: refs.Admin[int]
    for_line: bool = Field(description="False for one that was made elsewhere, and only fits the line.")


class OpenLine(Line):
    ours: list[OurRecord]
    candidates: list[OurRecord] = Field(description="The likeliest of our records that no line has matched.")
    remedies: list[Remedy]
    waiting: list[WaitingOrder]


class StatementSearch(Window):
    account: CashAccount | None = None


class DifferenceSearch(Window):
    statement_id: refs.Serial[Id]


class LineSearch(DifferenceSearch):
    outcome: Outcome | None = None


class LineRef(Input):
    statement_id: refs.Serial[Id]
    file_row: refs.Serial[Id]


class Pairing(LineRef):
    entry_ids: list[refs.Entry[Id]] = Field(min_length=1, max_length=20, description="All that the line stands for.")


class Explanation(RepeatableRequest):
    statement_id: refs.Serial[Id]
    file_row: refs.Serial[Id] | None = None
    entry_id: refs.Entry[Id] | None = Field(None, description="Names a line that is only ours.")
    remedy: Remedy
    amount: Annotated[PositiveAmount, Unit.BANKED] | None = Field(None, description="By default, the difference.")
    reference: Name | None = Field(None, description="By default, the line's.")
    reason: Reason | None = None

    @model_validator(mode="after")
    def _one_line(self) -> Self:
        if (self.file_row is None) == (self.entry_id is None):
            raise ValueError("give either file_row or entry_id")
        if self.amount and self.remedy in (Remedy.CORRECTION, Remedy.CANCELLATION):
            raise ValueError("a correction or a cancellation takes its amount from the line")
        return self


class OrdersRequested(Record):
    approval_ids: list[refs.Approval[int]]
