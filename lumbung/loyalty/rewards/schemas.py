from dataclasses import dataclass
from datetime import datetime
from enum import auto

from pydantic import BaseModel

from lumbung.core import refs
from lumbung.core.paging import PageRequest, Window
from lumbung.core.records import Choice, Id, Record, UnixTime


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


class RewardRequest(PageRequest):
    source: RewardSource | None = None


class RewardSearch(Window):
    user_id: refs.User[Id] | None = None
    source: RewardSource | None = None
    status: RewardStatus | None = None
