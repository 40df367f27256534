from typing import Annotated, ClassVar

from pydantic import Field

from lumbung.core.meanings import Format
from lumbung.core.money import Coin
from lumbung.core.settings.schemas import Setting, between
from lumbung.savings.products.terms import SHARES_MAX

_Instructions = Annotated[str, Field(max_length=20_000), Format.LONG_TEXT]


class SavingsSettings(Setting):
    """Limits across all savings products, and the text shown beside them."""

    key: ClassVar[str] = "savings"
    needs_approval = True

    max_shares_per_order: int | None = Field(None, strict=True, ge=1, le=SHARES_MAX)
    max_amount_per_user: Annotated[Coin, between(1, 10**12)] | None = Field(
        None, description="Principal in one user's live holdings."
    )
    claim_cutoff_hour: int | None = Field(
        None, strict=True, ge=12, le=23, description="Claims close from this hour until the business day ends."
    )
    instructions: dict[Annotated[str, Field(min_length=2, max_length=35)], _Instructions] = Field(
        {}, description="How savings work, by language."
    )
