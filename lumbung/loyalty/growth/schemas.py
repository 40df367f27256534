from dataclasses import dataclass
from decimal import Decimal

from pydantic import Field

from lumbung.core.money import Amount
from lumbung.core.records import Record
from lumbung.loyalty.growth.tracks import TrackDisplay
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.rewards.groups import Group
from lumbung.loyalty.rewards.resources import Resource


@dataclass(frozen=True, slots=True)
class Fact:
    fact: str  # such as "gift:41"
    track: Ladder
    user_id: int
    amount: Decimal


class TrackLook(TrackDisplay):
    """What anyone may see of a user's track."""

    level: int
    level_name: str | None = Field(description="The level's name, if it has one.")
    tier_id: int | None
    tier: str | None
    frame: Resource | None
    badge: Resource | None


class TrackOverview(TrackLook):
    total: Amount
    current_threshold: Amount | None = Field(
        description="What the present level takes: 0 at level 0, and null if the rules no longer have the level."
    )
    next_threshold: Amount | None
    pending_rewards: int


class LevelGuide(Record):
    level: int
    name: str | None
    threshold: Amount
    reward: Group | None


class TierGuide(Record):
    tier_id: int
    name: str
    min_level: int
    max_level: int
    frame: Resource = Field(description="Blank, with `resource_id` 0, if the tier has no active frame.")
    badge: Resource = Field(description="Blank, with `resource_id` 0, if the tier has no active badge.")
    reward: Group | None


class TrackGuide(TrackDisplay):
    version: int
    levels: list[LevelGuide]
    tiers: list[TierGuide]
