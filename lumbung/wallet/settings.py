from decimal import Decimal
from typing import Annotated

from pydantic import Field

from lumbung.core.money import Coin
from lumbung.core.settings.schemas import Setting, between


class TransferSettings(Setting):
    """What may leave a wallet without an authenticator code."""

    key = "transfer"
    needs_approval = True

    max_daily_amount_without_otp: Annotated[Coin, between(1, 5000)] = Field(
        Decimal(500),
        description="COIN that one user may spend in a business day without an authenticator code: 1 to 5,000.",
    )
