from datetime import timedelta
from decimal import Decimal
from enum import auto

from lumbung.core import refs
from lumbung.core.held import HeldCause
from lumbung.core.money import ZERO, Amount, Coin
from lumbung.core.records import Choice, Record, UnixTime

# These are promises to holders, so none is a setting.
WATCHED_AFTER = timedelta(days=1)
LONG_AFTER = timedelta(days=3)
OVERDUE_AFTER = timedelta(days=7)
CLOCK_RESETS_AFTER = timedelta(days=30)
TOTAL_AGE_MAX = timedelta(hours=1)
# Parts of what is owed.
OVERDUE_SHARE_MAX = Decimal("0.02")
ONE_HOLDER_SHARE_MAX = Decimal("0.005")
LONG_SHARE_MAX = Decimal("0.2")

BLOCKS = (HeldCause.BLOCK, HeldCause.LEGAL_HOLD)


class Age(Choice):
    """What the holder's clock shows. Each ends where the next begins."""

    UP_TO_1_DAY = auto()
    OVER_1_DAY = auto()
    OVER_3_DAYS = auto()
    OVER_7_DAYS = auto()

    def reaches(self, other: "Age") -> bool:
        return list(Age).index(self) >= list(Age).index(other)


class HeldPart(Record):
    cause: HeldCause
    age: Age
    amount: Coin


class Cell(HeldPart):
    # Each holder is in these two under one cause only, so they add up over causes.
    capped: Amount
    holders: int


class Total(Record):
    cells: list[Cell]
    as_of: UnixTime

    def amount(self, *causes: HeldCause) -> Decimal:
        return sum((cell.amount for cell in self.cells if cell.cause in (causes or HeldCause)), ZERO)

    def capped_from(self, age: Age) -> Decimal:
        """Legal holds aside, and with no holder counting for more than their share."""
        counted = (cell for cell in self.cells if cell.age.reaches(age) and cell.cause is not HeldCause.LEGAL_HOLD)
        return sum((cell.capped for cell in counted), ZERO)

    def blocked_or_from(self, age: Age) -> Decimal:
        return sum((cell.amount for cell in self.cells if cell.age.reaches(age) or cell.cause in BLOCKS), ZERO)


class Bound(Record):
    """Intake is closed while `amount` is above `limit`. Staff are warned while `coming` is above half of it."""

    name: str
    amount: Coin
    coming: Coin  # `amount`, and what joins it within days unless it is released
    limit: Coin

    @property
    def is_passed(self) -> bool:
        return self.amount > self.limit

    @property
    def is_near(self) -> bool:
        return self.coming > self.limit / 2


class HeldMoney(Record):
    amount: Coin
    legal_holds: Coin  # a part of `amount`
    holders: int
    parts: list[HeldPart]
    bounds: list[Bound]
    warnings: list[str]
    as_of: UnixTime


class HolderClock(Record):
    user_id: refs.User[int]
    amount: Coin
    by_cause: dict[HeldCause, Coin]
    clock_seconds: int
    resets_at: UnixTime | None  # if nothing is held until then; None while the clock runs or shows nothing

    @property
    def is_long_held(self) -> bool:
        return self.amount > 0 and self.clock_seconds > LONG_AFTER.total_seconds()
