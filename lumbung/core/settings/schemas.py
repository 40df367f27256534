from decimal import Decimal
from typing import ClassVar, Self

from pydantic import AfterValidator
from sqlalchemy import Connection

from lumbung.core.records import Input
from lumbung.core.terms import NoticePeriod


class Setting(Input):
    """A group of settings under one key. Every field has a default."""

    key: ClassVar[str]
    needs_approval: ClassVar[bool] = False
    notice_period: ClassVar[NoticePeriod | None] = None

    def check_change(self, conn: Connection, old: Self) -> None:
        """Refuses what staff may not newly save. A validator would also refuse to read what is stored already."""


def between(lowest: Decimal | int, highest: Decimal | int) -> AfterValidator:
    """Fixed bounds for an amount. Tightening them takes a migration of what is stored."""

    def check(amount: Decimal) -> Decimal:
        if not lowest <= amount <= highest:
            raise ValueError(f"must be from {lowest:,} to {highest:,}")
        return amount

    return AfterValidator(check)
