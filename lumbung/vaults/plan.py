import math
from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, model_validator

from lumbung.core.meanings import Unit
from lumbung.core.money import ZERO, NonNegativeAmount, PositiveAmount, format_amount
from lumbung.core.records import Input, Name, Reason

PERIODS_MAX = 400
DAYS_MAX = 730


def count_periods(first_ratio: Decimal, step_ratio: Decimal) -> int:
    """The period in which the ratios reach 1."""
    return 1 if first_ratio >= 1 else 1 + math.ceil((1 - first_ratio) / step_ratio)


class Plan(Input):
    name: Name
    basis: Reason = Field(description="Why the money is on a schedule. The holder sees it.")
    first_wait_days: int = Field(strict=True, ge=0, le=DAYS_MAX)
    first_ratio: Annotated[PositiveAmount, Unit.SHARE]
    period_days: int = Field(30, strict=True, ge=1, le=DAYS_MAX)
    step_ratio: Annotated[NonNegativeAmount, Unit.SHARE] = ZERO

    @model_validator(mode="after")
    def _ends_in_time(self) -> Self:
        if self.first_ratio > 1 or self.step_ratio > 1:
            raise ValueError("a ratio is a part of 1, such as 0.05 for 5%")
        if self.first_ratio < 1 and not self.step_ratio:
            raise ValueError("step_ratio must be above 0, or the plan never ends")
        periods = count_periods(self.first_ratio, self.step_ratio)
        if periods > PERIODS_MAX:
            raise ValueError(f"the plan has {periods} periods; at most {PERIODS_MAX} are allowed")
        if (last_day := self.first_wait_days + (periods - 1) * self.period_days) > DAYS_MAX:
            raise ValueError(f"the plan ends on day {last_day}; it must end by day {DAYS_MAX}")
        return self

    def describe(self) -> str:
        first = f"{format_amount(self.first_ratio * 100)}% on day {self.first_wait_days}"
        later = f", then {format_amount(self.step_ratio * 100)}% every {self.period_days} days"
        return f"The plan {self.name} pays {first}{later if self.first_ratio < 1 else ''}."

    def ratio_by(self, day: int) -> Decimal:
        if day < self.first_wait_days:
            return ZERO
        return min(Decimal(1), self.first_ratio + (day - self.first_wait_days) // self.period_days * self.step_ratio)

    def first_day_behind(self, other: "Plan") -> int | None:
        days = range(other.first_wait_days, DAYS_MAX + 1, other.period_days)
        return next((day for day in days if self.ratio_by(day) < other.ratio_by(day)), None)
