from decimal import Decimal
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from lumbung.core import refs
from lumbung.core.money import Amount, Quantity
from lumbung.core.paging import Window
from lumbung.core.records import Id, Record, UnixTime
from lumbung.loyalty.ladders import Ladder


class Holder(NamedTuple):
    user_id: int | None  # None for an asset
    scope: str = ""  # the star or the asset


class Gain(NamedTuple):
    holder: Holder
    amount: Decimal
    cause: str


class Standing(BaseModel):
    id: int
    ladder: Ladder
    user_id: int | None
    scope: str
    total: Amount
    level: int


class Progress(Record):
    level: int
    total: Amount
    next_threshold: Amount | None  # None at the cap


class StandingView(Record):
    standing_id: refs.Serial[int]
    ladder: Ladder
    user_id: refs.User[int] | None
    scope: str
    total: Quantity
    level: int


class LevelChange(Record):
    change_id: refs.Serial[int]
    ladder: Ladder
    user_id: refs.User[int] | None
    scope: str
    from_level: int
    to_level: int
    total: Quantity
    rule_version: int
    cause: str
    created_at: UnixTime


class StandingSearch(Window):
    user_id: refs.User[Id] | None = None
    ladder: Ladder | None = None
    scope: Annotated[str, Field(max_length=100)] | None = Field(None, description="A star or an asset.")
