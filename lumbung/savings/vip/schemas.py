from datetime import datetime
from decimal import Decimal
from enum import auto
from typing import Annotated, NamedTuple

from lumbung.core import refs
from lumbung.core.meanings import Signed
from lumbung.core.money import ZERO, Coin
from lumbung.core.paging import Window
from lumbung.core.records import Choice, Id, Record, UnixTime
from lumbung.loyalty.rewards.groups import Group
from lumbung.loyalty.rewards.resources import Resource


class ValueCause(Choice):
    START = auto()
    MATURITY = auto()
    REDEMPTION = auto()


class ValueMove(NamedTuple):
    user_id: int
    at: datetime
    holding_id: int
    cause: ValueCause
    delta: Decimal


class Standing(Record):
    user_id: refs.User[int]
    active_value: Coin = ZERO
    tier: int = 1
    highest_tier: int = 1


class Tier(Record):
    tier: int
    threshold: Coin
    badge: Resource | None
    reward: Group | None


class Overview(Standing):
    badge: Resource | None
    next_threshold: Coin | None  # None in the top tier
    tiers: list[Tier]


class TierChange(Record):
    id: refs.Serial[int]
    user_id: refs.User[int]
    from_tier: int
    to_tier: int
    is_new_high: bool
    value_before: Coin
    value_after: Coin
    threshold: Coin
    rules_version: int
    at: UnixTime


class ValueEntry(Record):
    id: refs.Serial[int]
    user_id: refs.User[int]
    holding_id: refs.Holding[int]
    cause: ValueCause
    delta: Annotated[Coin, Signed()]
    at: UnixTime


class UserSearch(Window):
    user_id: refs.User[Id] | None = None


class MemberSearch(UserSearch):
    tier: Id | None = None
