from bisect import bisect_right
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

from pydantic import Field, field_validator

from lumbung.core import refs
from lumbung.core.money import NonNegativeCoin
from lumbung.core.records import Id, Input
from lumbung.core.settings.schemas import Setting


class TierRule(Input):
    threshold: NonNegativeCoin = Field(description="The principal in force at which the tier begins.")
    badge_id: refs.Badge[Id] | None = Field(None, description="A resource of the type BADGE.")
    reward_group_id: refs.RewardGroup[Id] | None = Field(
        None, description="A resource group, given on first reaching the tier."
    )


class VipSettings(Setting):
    """The VIP tiers, from tier 1 up."""

    key: ClassVar[str] = "vip"

    tiers: list[TierRule] = Field(
        [TierRule(threshold=Decimal(threshold)) for threshold in (0, 50, 250, 500, 1_000, 5_000, 10_000)],
        min_length=1,
        max_length=50,
    )

    @field_validator("tiers")
    @classmethod
    def _rise_from_zero(cls, tiers: list[TierRule]) -> list[TierRule]:
        if tiers[0].threshold or tiers[0].reward_group_id:
            raise ValueError("everyone starts in tier 1, so its threshold is 0 and it has no reward")
        if any(lower.threshold >= higher.threshold for lower, higher in pairwise(tiers)):
            raise ValueError("each threshold must be above the one before")
        return tiers

    @cached_property
    def thresholds(self) -> list[Decimal]:
        return [tier.threshold for tier in self.tiers]

    def tier_at(self, active_value: Decimal) -> int:
        return bisect_right(self.thresholds, active_value)
