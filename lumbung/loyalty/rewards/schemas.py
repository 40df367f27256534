from dataclasses import dataclass
from datetime import datetime
from enum import auto

from pydantic import BaseModel, Field

from lumbung.core import refs
from lumbung.core.paging import PageRequest, Window
from lumbung.core.records import Choice, Id, Input, Record, UnixTime
from lumbung.loyalty.ladders import Level, Track


class RewardSource(Choice):
    GROWTH_LEVEL = auto()
    GROWTH_TIER = auto()
    EXHIBITION_LEVEL = auto()
    VIP_TIER = auto()


class RewardStatus(Choice):
    PENDING = auto()
    FAILED = auto()  # and will be tried again
    DELIVERED = auto()
    REVERSED = auto()


@dataclass(frozen=True, slots=True)
class Earned:
    """`Earned(user_id, RewardSource.VIP_TIER, 3, group_id=12)`. A user earns a milestone of a source and scope once."""

    user_id: int
    source: RewardSource
    milestone: int
    scope: str = ""  # the track or the star
    group_id: int | None = None
    resource_ids: tuple[int, ...] = ()  # permanent
    points: int = 0


class Job(BaseModel):
    id: int
    user_id: int
    source: RewardSource
    group_id: int | None
    resource_ids: list[int]
    points: int
    status: RewardStatus
    attempts: int
    problem: str | None
    next_attempt_at: datetime | None
    delivered_at: datetime | None


class Reward(Record):
    reward_id: refs.Serial[int]
    source: RewardSource
    scope: str
    milestone: int
    group_id: refs.RewardGroup[int] | None
    group_name: str | None
    resource_ids: list[refs.Resource[int]]
    points: int
    status: RewardStatus
    earned_at: UnixTime
    delivered_at: UnixTime | None


class RewardJob(Reward):
    user_id: refs.User[int]
    attempts: int
    problem: str | None
    next_attempt_at: UnixTime | None


class RewardFilter(Input):
    source: RewardSource | None = None
    track: Track | None = None
    level: Level | None = Field(None, description="The growth or exhibition level that earned it.")
    tier_id: refs.Tier[Id] | None = Field(None, description="The growth tier that earned it.")


class RewardRequest(PageRequest, RewardFilter):
    pass


class RewardSearch(Window, RewardFilter):
    user_id: refs.User[Id] | None = None
    status: RewardStatus | None = None
