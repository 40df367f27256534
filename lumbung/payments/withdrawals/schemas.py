"""Withdrawals, and what holders and staff send about them."""

from datetime import datetime, timedelta
from enum import auto
from typing import Self

from pydantic import Field, computed_field, model_validator

from lumbung.accounts.safety.totp import OtpCode
from lumbung.core import refs
from lumbung.core.crypto import Keyring
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.money import Amount, Coin, NonNegativeAmount, PositiveAmount, Rupiah
from lumbung.core.records import Choice, Id, Name, Record, UnixTime
from lumbung.core.terms import TermsChange
from lumbung.ledger.mutations import BizType, Purpose
from lumbung.payments.callbacks import StoredCallback
from lumbung.payments.order_numbers import OrderRef
from lumbung.payments.search import OrderSearch
from lumbung.payments.withdrawals.destinations import AccountNumber, ChannelCode
from lumbung.providers.error_codes import explain_payment_failure

# Fixed, so that no setting can come between holders and their money.
REVIEW_TIME_MAX = timedelta(hours=72)


class Obstacle(Choice):
    """What keeps an open withdrawal from moving, beyond what its status says."""

    ON_HOLD = auto()  # all payouts are, after a restore
    BLOCKED = auto()  # its holder is, or has frozen the account
    BEHIND_OTHERS = auto()  # earlier ones wait for funds
    NO_FUNDS = auto()
    PROVIDER_ERROR = auto()  # the provider gives no usable answer


class WithdrawalStatus(Choice):
    REVIEW = auto()
    QUEUED = auto()
    WAITING_FUNDS = auto()
    SENDING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    REJECTED = auto()
    CANCELLED = auto()
    REVERSED = auto()


READY = (WithdrawalStatus.QUEUED, WithdrawalStatus.WAITING_FUNDS)

UNSENT = (WithdrawalStatus.REVIEW, *READY)


class ReviewCause(Choice):
    DAILY_TOTAL = auto()  # the holder's withdrawals that day are above `review_above`
    PAYEE_NAME = auto()  # is not the name that passed KYC


class RejectionReason(Choice):
    NOT_APPROVED = auto()
    SUSPECTED_FRAUD = auto()
    SUSPECTED_TAKEOVER = auto()
    NAME_MISMATCH = auto()
    ACCOUNT_DETAILS_WRONG = auto()
    LEGAL_ORDER = auto()
    HOLDER_REQUEST = auto()


class Price(Record):
    amount: Coin  # what leaves the wallet: the payout and the fee
    fee: Coin
    payout_idr: Rupiah


class WithdrawalView(Price):
    """As its holder sees it."""

    id: refs.Serial[int]
    order_no: str
    user_id: refs.User[int]
    status: WithdrawalStatus
    reason: str | None  # the fixed text of `reason_code`, or the provider's failure code
    reason_code: RejectionReason | None = None
    channel_code: refs.Channel[str]
    account_name: str
    account_tail: str
    created_at: UnixTime
    sent_at: UnixTime | None
    finished_at: UnixTime | None


class Withdrawal(WithdrawalView):
    is_open: bool
    attempts: int
    payout_id: str | None
    reviewed_by: refs.Admin[int] | None
    note: str | None = None  # the reviewer's own words
    payout_entry_id: refs.Entry[int] | None
    obstacle: Obstacle | None = None
    review_cause: ReviewCause | None = None
    review_ends_at: UnixTime | None = None
    waiting_for_funds_since: UnixTime | None = None
    refused_since: UnixTime | None = None

    @computed_field(description="Null once the whole amount has gone back to the holder.")  # type: ignore[prop-decorator]
    @property
    def fee_charged(self) -> Coin | None:
        return self.fee if self.is_open or self.status is WithdrawalStatus.SUCCEEDED else None

    @property
    def review_deadline(self) -> datetime:
        """The release before this one stores none, and may still be serving during an upgrade."""
        return self.review_ends_at or self.created_at + REVIEW_TIME_MAX

    @property
    def is_next(self) -> bool:
        """Only the provider can stop its payout from beginning."""
        return self.status in READY and self.obstacle in (None, Obstacle.NO_FUNDS, Obstacle.PROVIDER_ERROR)

    @property
    def is_to_send(self) -> bool:
        """An attempt has begun, and the provider is not known to have it."""
        return self.status is WithdrawalStatus.SENDING and not self.payout_id and self.obstacle is not Obstacle.ON_HOLD

    @property
    def is_with_provider(self) -> bool:
        return self.status is WithdrawalStatus.SENDING and self.payout_id is not None

    @property
    def view(self) -> WithdrawalView:
        return WithdrawalView.model_validate(self.model_dump())

    def purpose(self, biz_type: BizType, leg: str) -> Purpose:
        reference = f"withdrawal:{self.order_no}"
        return {"biz_type": biz_type, "key": f"{reference}:{leg}", "reference": reference}


class WithdrawalRequest(RepeatableRequest):
    """To a saved account, or to the one that `channel_code`, `account_number` and `account_name` give."""

    amount: PositiveAmount
    otp: OtpCode | None = None
    channel_code: ChannelCode | None = None
    account_number: AccountNumber | None = Field(None, repr=False)
    account_name: Name | None = None
    max_fee: NonNegativeAmount | None = Field(None, description="The fee that was quoted. A higher one is refused.")
    payout_account_id: Id | None = None
    save_account: bool = Field(False, description="Adds the account that is given here to the saved ones.")

    @model_validator(mode="after")
    def _names_one_account(self) -> Self:
        typed = (self.channel_code, self.account_number, self.account_name)
        if any(typed) if self.payout_account_id else not all(typed):
            raise ValueError("give payout_account_id, or else channel_code, account_number and account_name")
        return self

    def for_receipt(self, keyring: Keyring) -> Self:
        """A receipt's hash has no key, and the few digits of a number could be tried against it."""
        masked = self.account_number and keyring.fingerprint(self.account_number, "receipt").hex()
        return self.model_copy(update={"account_number": masked})


class Cancellation(RepeatableRequest, OrderRef):
    pass


class Quote(Price):
    remainder: Amount  # less than a rupiah, which stays in the wallet
    free_left: int  # this month, before this one
    needs_review: bool
    upcoming: list[TermsChange]  # announced changes of the withdrawal terms


class WithdrawalSearch(OrderSearch):
    status: WithdrawalStatus | None = None


class WithdrawalDetail(Withdrawal):
    workflow_id: str
    account_number: str | None  # for reviewers
    callbacks: list[StoredCallback]

    @computed_field(description="What the provider's code in `reason` means.")  # type: ignore[prop-decorator]
    @property
    def failure_meaning(self) -> str | None:
        return explain_payment_failure(self.reason)


class LostPayout(Record):
    """A payout that a restore made the books forget, and that its holder's wallet cannot cover now."""

    order_no: str
    user_id: int
    amount_idr: Amount
