"""What a saver pays and earns. Quotes, previews and settlement all take their figures from here."""

from decimal import Decimal
from enum import auto
from typing import Annotated, Self

from pydantic import Field, model_validator

from lumbung.core.money import ZERO, Coin, NonNegativePercent, Percent, PositiveCoin, round_down
from lumbung.core.records import Choice, Input, Record
from lumbung.savings.products.errors import OrderTooLarge

DURATION_DAYS_MAX = 3650
SHARES_MAX = 10**9
DAYS_PER_YEAR = 365
AMOUNT_LIMIT = Decimal(10) ** 22
_PERCENT = Decimal("0.01")

Shares = Annotated[int, Field(strict=True, ge=1, le=SHARES_MAX)]


class YieldMode(Choice):
    FIXED = auto()
    LINEAR = auto()
    SCHEDULE = auto()


class SettleMode(Choice):
    CLAIMABLE = auto()  # earned yield can be taken at any time
    FROZEN = auto()  # it is paid at maturity


_MODE_OF_FIELD = {
    "min_rate": YieldMode.LINEAR,
    "daily_increment": YieldMode.LINEAR,
    "max_rate": YieldMode.LINEAR,
    "daily_rates": YieldMode.SCHEDULE,
}


class Terms(Input):
    """Rates are percent a day: "0.05" earns 5 a day on 10,000."""

    unit_price: PositiveCoin
    discounted_price: PositiveCoin | None = None
    duration_days: int = Field(strict=True, ge=1, le=DURATION_DAYS_MAX)
    settle_mode: SettleMode
    yield_mode: YieldMode
    default_rate: NonNegativePercent = Field(description="FIXED: every day. SCHEDULE: the days after the list.")
    min_rate: NonNegativePercent | None = Field(None, description="LINEAR: day 1.")
    daily_increment: NonNegativePercent | None = Field(None, description="LINEAR: added each day.")
    max_rate: NonNegativePercent | None = Field(None, description="LINEAR: the cap, if any.")
    daily_rates: Annotated[list[NonNegativePercent], Field(max_length=DURATION_DAYS_MAX)] | None = Field(
        None, description="SCHEDULE: from day 1 on."
    )

    @model_validator(mode="after")
    def _terms_agree(self) -> Self:
        if self.discounted_price is not None and self.discounted_price >= self.unit_price:
            raise ValueError("discounted_price must be below unit_price; leave it out for no discount")
        for name, mode in _MODE_OF_FIELD.items():
            if getattr(self, name) is not None and self.yield_mode is not mode:
                raise ValueError(f"{name} applies only when yield_mode is {mode}")
        if self.yield_mode is YieldMode.LINEAR:
            if self.min_rate is None or self.daily_increment is None:
                raise ValueError("a LINEAR product needs min_rate and daily_increment")
            if self.max_rate is not None and self.max_rate < self.min_rate:
                raise ValueError("max_rate must not be below min_rate")
        if len(self.daily_rates or ()) > self.duration_days:
            raise ValueError("daily_rates lists more days than duration_days")
        return self

    def rate_on(self, day: int) -> Decimal:
        """The first day is 1."""
        if self.min_rate is not None and self.daily_increment is not None:
            rate = self.min_rate + self.daily_increment * (day - 1)
            return rate if self.max_rate is None else min(rate, self.max_rate)
        if self.daily_rates and day <= len(self.daily_rates):
            return self.daily_rates[day - 1]
        return self.default_rate

    def yield_on(self, day: int, principal: Decimal) -> Decimal:
        return round_down(principal * self.rate_on(day) * _PERCENT)

    def claimable(self, unpaid_yield: Decimal) -> Decimal:
        """How much of the yield that is earned and unpaid may be taken before maturity."""
        return unpaid_yield if self.settle_mode is SettleMode.CLAIMABLE else ZERO

    @property
    def yearly_return(self) -> Decimal:
        """Percent of the price over 365 days, with the discount, and not compounded."""
        price = self.discounted_price or self.unit_price
        rates = sum(map(self.rate_on, range(1, self.duration_days + 1)), ZERO)
        gain = self.unit_price * (1 + rates * _PERCENT) - price
        return Decimal(round(gain * 10_000 * DAYS_PER_YEAR / (price * self.duration_days))) * _PERCENT


class QuotedDay(Record):
    day: int
    rate: Percent
    amount: Coin


class Quote(Record):
    shares: int
    price: Coin  # what the saver pays
    principal: Coin  # at list price: it earns the yield and is paid at maturity
    discount: Coin
    total_yield: Coin
    annualised_rate: Percent  # percent of principal over 365 days, not compounded
    days: list[QuotedDay]

    @property
    def reserve_needed(self) -> Decimal:
        return self.total_yield + self.discount


def quote(terms: Terms, shares: int) -> Quote:
    principal = terms.unit_price * shares
    price = (terms.discounted_price or terms.unit_price) * shares
    days = [
        QuotedDay(day=day, rate=terms.rate_on(day), amount=terms.yield_on(day, principal))
        for day in range(1, terms.duration_days + 1)
    ]
    total_yield = sum((day.amount for day in days), ZERO)
    if principal + total_yield >= AMOUNT_LIMIT:
        raise OrderTooLarge
    return Quote(
        shares=shares,
        price=price,
        principal=principal,
        discount=principal - price,
        total_yield=total_yield,
        annualised_rate=round_down(total_yield * 100 * DAYS_PER_YEAR / (principal * terms.duration_days)),
        days=days,
    )
