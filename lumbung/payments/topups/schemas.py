"""Top-up orders, and the payments that arrive for them."""

from decimal import Decimal
from enum import auto
from typing import Annotated, Self

from pydantic import Field, computed_field, model_validator

from lumbung.core import refs
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.meanings import CurrencyIn
from lumbung.core.money import Amount, Coin, Rupiah
from lumbung.core.records import Choice, Record, UnixTime, Url
from lumbung.ledger.mutations import BizType, Purpose
from lumbung.payments.callbacks import StoredCallback
from lumbung.payments.order_numbers import OrderRef
from lumbung.payments.rupiah import WholeRupiah
from lumbung.payments.search import OrderSearch
from lumbung.providers.error_codes import explain_payment_failure
from lumbung.providers.payment import TopupChannel


class TopupStatus(Choice):
    PENDING = auto()
    EXPIRED = auto()
    CANCELLED = auto()
    PAID = auto()
    REVIEW = auto()  # money arrived, and waits in suspense
    REFUNDED = auto()
    REVERSED = auto()


class Topup(Record):
    id: refs.Serial[int]
    order_no: str
    user_id: refs.User[int]
    amount_idr: Rupiah
    amount: Coin
    status: TopupStatus
    checkout_id: str | None
    channel_code: TopupChannel | None
    pay_url: Url | None
    created_at: UnixTime
    expires_at: UnixTime
    paid_at: UnixTime | None


class TopupRequest(RepeatableRequest):
    amount_idr: WholeRupiah
    return_url: Annotated[str, Field(max_length=255, pattern=r"^https://[!-~]+$")] | None = Field(
        None, description="An https address to which the payer is sent when they have paid or given up."
    )


class InAppTopupRequest(TopupRequest):
    channel_code: TopupChannel = Field(description="One of the terms' `in_app_channels`.")

    @model_validator(mode="after")
    def _has_way_back(self) -> Self:
        if self.channel_code.redirects and self.return_url is None:
            raise ValueError("an e-wallet needs a return_url")
        return self


class TopupCancellation(RepeatableRequest, OrderRef):
    pass


class TopupOrdered(Record):
    order_no: str
    pay_url: str
    amount: Amount
    expires_at: UnixTime


class PaymentStatus(Choice):
    CREDITED = auto()
    SUSPENDED = auto()
    REFUNDING = auto()
    REFUNDED = auto()
    REVERSED = auto()


class Problem(Choice):
    """Why a payment went to suspense."""

    WRONG_AMOUNT = auto()
    WRONG_CURRENCY = auto()
    PAID_TWICE = auto()
    ACCOUNT_CLOSED = auto()
    ORDER_LOST = auto()
    TAKEN_BACK = auto()


class Payment(Record):
    payment_id: refs.Serial[int]
    provider_id: str
    refund_handle: str
    order_no: str
    user_id: refs.User[int] | None
    paid_currency: str
    paid_amount: Annotated[Amount, CurrencyIn("paid_currency")]
    amount: Coin | None = Field(description="In COIN. Null for another currency, which is never posted.")
    problem: Problem | None
    status: PaymentStatus
    credit_entry_id: refs.Entry[int] | None
    refund_approval_id: refs.Approval[int] | None
    refund_attempts: int
    failure_code: str | None
    received_at: UnixTime
    taken_back_at: UnixTime | None
    resolved_at: UnixTime | None
    taken_back_amount: Annotated[Amount, CurrencyIn("paid_currency")] = Field(
        description="What the payer has again, in `paid_currency`."
    )
    returned: Coin = Field(description="The part of `amount` that has left the books again.")
    claimed: Coin = Field(description="The part that is still in the books, and is taken back or disputed.")
    frozen: Coin = Field(description="What is frozen for that in the payer's wallet.")
    postings: int
    refund_channel_code: refs.Channel[str] | None = Field(description="Set when the refund goes as a payout.")

    @computed_field(description="What `failure_code` means.")  # type: ignore[prop-decorator]
    @property
    def failure_meaning(self) -> str | None:
        return explain_payment_failure(self.failure_code)

    @property
    def kept(self) -> Decimal | None:
        return None if self.amount is None else self.amount - self.returned

    def purpose(self, biz_type: BizType, leg: str) -> Purpose:
        return {"biz_type": biz_type, "key": f"payment:{self.provider_id}:{leg}", "reference": f"topup:{self.order_no}"}


class TopupView(Record):
    id: int
    order_no: str
    amount_idr: Amount
    amount: Amount
    credited: Amount
    status: TopupStatus
    channel_code: TopupChannel | None = Field(description="Null when the payer chooses on the provider's page.")
    pay_url: str | None = Field(description="A page or an e-wallet to open. Like the next two, only while PENDING.")
    qr_string: str | None = Field(description="To show as a QR code.")
    virtual_account_number: str | None = Field(description="To transfer the exact amount to.")
    created_at: UnixTime
    expires_at: UnixTime
    paid_at: UnixTime | None


class TopupSearch(OrderSearch):
    status: TopupStatus | None = None


class PaymentSearch(OrderSearch):
    status: PaymentStatus | None = None
    taken_back: bool | None = None


class TopupRow(Topup):
    credited: Coin = Field(description="What its payments have added to the wallet, less what went back to the payer.")


class TopupDetail(TopupRow):
    workflow_id: str
    payments: list[Payment]
    callbacks: list[StoredCallback]
