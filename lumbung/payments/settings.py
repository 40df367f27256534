from datetime import timedelta
from decimal import Decimal
from operator import gt, lt
from typing import Annotated, Self

from pydantic import Field, model_validator

from lumbung.core.money import Coin, Share
from lumbung.core.settings.schemas import Setting, between
from lumbung.core.terms import NoticePeriod
from lumbung.payments.rupiah import WholeRupiah
from lumbung.providers.payment import TopupChannel

# Fixed, so that no setting can come between holders and their money.
ALWAYS_WITHDRAWABLE = Decimal(1000)
FEE_RATIO_MAX = Decimal("0.05")
_USUAL_CHANNELS = [
    TopupChannel.QRIS,
    *(TopupChannel(f"{bank}_VIRTUAL_ACCOUNT") for bank in ("BCA", "BNI", "BRI", "MANDIRI", "PERMATA")),
    TopupChannel.DANA,
    TopupChannel.OVO,
    TopupChannel.SHOPEEPAY,
]


class WithdrawalSettings(Setting):
    """The limits, fee and review of withdrawals."""

    key = "payments.withdrawal"
    needs_approval = True
    notice_period = NoticePeriod(
        timedelta(days=30),
        worse={"min_amount": gt, "max_amount": lt, "free_per_user_per_month": lt, "fee_ratio": gt, "review_above": lt},
    )

    min_amount: Annotated[Coin, between(0, ALWAYS_WITHDRAWABLE)] = Field(
        Decimal(10), description="COIN a request, at most 1,000. A whole balance is exempt."
    )
    max_amount: Annotated[Coin, between(ALWAYS_WITHDRAWABLE, 10**9)] | None = Field(
        Decimal(10_000), description="COIN a request, 1,000 or more."
    )
    free_per_user_per_month: int = Field(3, strict=True, ge=0, le=10_000)
    fee_ratio: Annotated[Share, between(0, FEE_RATIO_MAX)] = Field(
        Decimal("0.01"), description="A share of the amount, at most 0.05."
    )
    review_above: Annotated[Coin, between(100, 100_000)] = Field(
        Decimal(1000), description="A holder's withdrawals past this in one day wait for staff. From 100 to 100,000."
    )


class TopupSettings(Setting):
    """The limits of top-ups, the ways to pay, and how long an order stays open."""

    key = "payments.topup"
    needs_approval = True

    min_amount_idr: Annotated[WholeRupiah, between(1000, 10**6)] = Field(
        Decimal(10_000), description="From 1,000 to 1,000,000."
    )
    max_amount_idr: Annotated[WholeRupiah, between(100_000, 10**9)] = Field(
        Decimal(50_000_000), description="From 100,000 to 1,000,000,000."
    )
    checkout_minutes: int = Field(
        30, strict=True, ge=15, le=1440, description="How long an order stays open. Xendit may refuse more than 30."
    )
    channels: list[TopupChannel] = Field(
        _USUAL_CHANNELS, min_length=1, description="Each must be active at Xendit. CARDS invite chargebacks."
    )
    max_open_orders_per_user: int | None = Field(50, strict=True, ge=1, le=1000)
    max_unverified_balance_idr: Annotated[WholeRupiah, between(100_000, 10**9)] = Field(
        Decimal(2_000_000), description="Top-ups stop at this balance without KYC. 100,000 to 1,000,000,000."
    )
    max_verified_balance_idr: Annotated[WholeRupiah, between(10**6, 10**12)] | None = Field(
        None, description="The same with passed KYC, 1,000,000 or more. Bank Indonesia's figure is 20,000,000."
    )
    max_monthly_idr: Annotated[WholeRupiah, between(10**6, 10**12)] | None = Field(
        None, description="One holder's top-ups in a month, 1,000,000 or more. Bank Indonesia's figure is 40,000,000."
    )

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_amount_idr > self.max_amount_idr:
            raise ValueError("min_amount_idr cannot be above max_amount_idr")
        return self

    @property
    def in_app_channels(self) -> list[TopupChannel]:
        return [channel for channel in self.channels if channel.works_in_app]
