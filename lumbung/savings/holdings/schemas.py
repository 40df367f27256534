from dataclasses import dataclass, fields
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import auto

from pydantic import Field

from lumbung.accounts.safety.totp import OtpCode
from lumbung.core import refs, sql
from lumbung.core.clock import Clock
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.money import ZERO, Amount, Coin
from lumbung.core.paging import PageRequest, Window
from lumbung.core.records import Choice, Id, Input, Record, UnixTime
from lumbung.savings.products.terms import QuotedDay, SettleMode, Shares, Terms


class Status(Choice):
    WAIT = auto()  # bought; day 1 has not started
    EFFECTIVE = auto()
    ENDED = auto()
    REFUNDED = auto()


@dataclass(slots=True)
class Holding:
    """What moving its money needs. A plain dataclass, because a sweep reads these by the hundred thousand."""

    id: int
    user_id: int
    product_id: int
    terms_id: int
    price: Decimal
    principal: Decimal
    total_yield: Decimal
    starts_on: date
    next_due_at: datetime | None  # None once it is closed
    status: str = Status.WAIT
    settled_days: int = 0
    earned_yield: Decimal = ZERO
    paid_yield: Decimal = ZERO
    closed_at: datetime | None = None

    def end_of_day(self, clock: Clock, day: int) -> datetime:
        """Day 0 ends as day 1 starts."""
        return clock.start_of(self.starts_on + timedelta(days=day))

    def claimable(self, terms: Terms) -> Decimal:
        return terms.claimable(self.earned_yield - self.paid_yield)


HOLDING_FIELDS = tuple(field.name for field in fields(Holding))


class Order(RepeatableRequest):
    product_id: Id
    shares: Shares
    terms_id: Id | None = Field(None, description="From a quote. The order is refused if the terms have changed since.")
    otp: OtpCode | None = Field(None, description="For the first debit after a reset or a sign-in by code.")


class Payout(Record):
    amount: Amount  # all that this request paid into the wallet for this holding
    status: Status  # ENDED if the holding turned out to have matured, and was paid in full instead


class _Sold(Record):
    holding_id: refs.Holding[int]
    user_id: refs.User[int]
    product_id: refs.Product[int]
    terms_id: refs.Serial[int]
    title: str
    category: str
    trial: bool
    status: Status
    shares: int
    price: Coin
    principal: Coin
    total_yield: Coin
    settled_days: int
    earned_yield: Coin
    paid_yield: Coin
    bought_at: UnixTime
    next_due_at: UnixTime | None
    closed_at: UnixTime | None


class HoldingRow(_Sold):
    starts_on: date


class HoldingView(_Sold):
    duration_days: int
    settle_mode: SettleMode
    starts_at: UnixTime
    matures_at: UnixTime
    claimable: Coin
    redeemable: Coin  # what redeeming now would pay


class Day(QuotedDay):
    ends_at: UnixTime
    earned: bool


class HoldingDetail(HoldingView):
    terms: Terms
    days: list[Day]  # past and future; a redeemed holding has only the past


class Summary(Record):
    live_holdings: int
    live_principal: Coin
    claimable: Coin
    yield_to_come: Coin  # all that live holdings have still to pay, earned or not
    paid_yield: Coin  # ever
    purchase_count: int  # without trials, and without orders that were undone before they paid anything


class HoldingFilter(Input):
    status: Status | None = None
    live: bool | None = None
    product_id: refs.Product[Id] | None = None

    def conditions(self) -> list[sql.Condition]:
        live = sql.given("(closed_at IS NULL) = %(live)s", live=self.live)
        return [sql.equal(status=self.status, product_id=self.product_id), live]


class HoldingsRequest(HoldingFilter, PageRequest):
    pass


class HoldingSearch(HoldingFilter, Window):
    user_id: refs.User[Id] | None = None
