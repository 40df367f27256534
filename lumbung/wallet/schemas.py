from enum import auto
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from lumbung.accounts.safety.totp import OtpCode
from lumbung.core import refs
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.money import Amount, PositiveAmount
from lumbung.core.paging import Window
from lumbung.core.records import Choice, Id, Record
from lumbung.ledger.mutations import Account, BizType, Kind
from lumbung.ledger.numbers import TransactionNo
from lumbung.ledger.schemas import Entry, EntryFilter

# One line, without the marks that reverse the text around it.
Note = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, max_length=140, pattern="^[^\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]*$"
    ),
]


class Transfer(RepeatableRequest):
    to_user_id: Id
    amount: PositiveAmount
    note: Annotated[Note | None, AfterValidator(lambda note: note or None)] = Field(
        None, description="One line, which both parties see."
    )
    otp: OtpCode | None = None


class Transferred(Record):
    available: Amount
    transaction_no: TransactionNo


class Allowance(Record):
    sent_today: Amount
    left_without_otp: Amount


class Step(Choice):
    """Tells apart the entries that share a business type."""

    WITHDRAWAL_REQUESTED = auto()
    WITHDRAWAL_PAID_OUT = auto()
    WITHDRAWAL_GIVEN_BACK = auto()
    FROZEN_FOR_A_CHARGEBACK = auto()
    FREED_FROM_A_CHARGEBACK = auto()


_STEPS = {
    (BizType.WITHDRAWAL, Kind.FREEZE): Step.WITHDRAWAL_REQUESTED,
    (BizType.WITHDRAWAL, Kind.SETTLE_FROZEN): Step.WITHDRAWAL_PAID_OUT,
    (BizType.WITHDRAWAL, Kind.UNFREEZE): Step.WITHDRAWAL_GIVEN_BACK,
    (BizType.TOPUP_REVERSAL, Kind.FREEZE): Step.FROZEN_FOR_A_CHARGEBACK,
    (BizType.TOPUP_REVERSAL, Kind.UNFREEZE): Step.FREED_FROM_A_CHARGEBACK,
}


class BookedEntry(Entry):
    user_id: refs.User[int] | None  # None: a move between two of the operator's accounts
    source: Account
    destination: Account
    reverses_id: refs.Entry[int] | None

    @property
    def entry_id(self) -> int:
        """As requests name it."""
        return self.id

    @property
    def what(self) -> Step | BizType:
        return _STEPS.get((self.biz_type, self.kind), self.biz_type)


class EntrySearch(EntryFilter, Window):
    user_id: refs.User[Id] | None = None
    entry_id: refs.Entry[Id] | None = None
    transaction_no: TransactionNo | None = None
    reference: str | None = Field(None, max_length=200)


class StatementRequest(EntryFilter):
    user_id: refs.User[Id]
