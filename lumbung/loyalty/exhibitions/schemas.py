from decimal import Decimal
from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from lumbung.core import refs
from lumbung.core.money import Amount, NonNegativeAmount, PositiveAmount, Quantity
from lumbung.core.paging import Window
from lumbung.core.records import Id, Input, Name, Record, UnixTime


class StarHours(Record):
    star_id: str
    hours: Amount
    level: int
    next_threshold: Amount | None


class AssetHours(Record):
    asset_id: str
    season_id: int
    season_hours: Amount
    lifetime_hours: Amount
    level: int
    next_threshold: Amount | None
    level_follows_season: bool = Field(description="Whether the level goes by `season_hours` or by `lifetime_hours`.")


class Exhibition(Record):
    exhibition_id: refs.Serial[int]
    source_id: str
    user_id: refs.User[int]
    star_id: str
    asset_id: str
    hours: Quantity
    season_id: refs.Season[int] | None
    source_app: str | None
    recorded_at: UnixTime


class ExhibitionSearch(Window):
    user_id: refs.User[Id] | None = None
    source_id: Name | None = None
    star_id: Name | None = None
    asset_id: Name | None = None


HOURS_MAX = 10_000

OutsideId = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class FinishedExhibition(Input):
    source_id: OutsideId
    user_id: Id
    star_id: OutsideId
    asset_id: OutsideId
    hours: NonNegativeAmount

    @field_validator("hours")
    @classmethod
    def _within_limit(cls, hours: Decimal) -> Decimal:
        if hours > HOURS_MAX:
            raise ValueError(f"must be at most {HOURS_MAX} for one exhibition")
        return hours


class Report(FinishedExhibition):
    hours: PositiveAmount  # only a load takes zero


class Reported(Record):
    applied: bool
    star: StarHours
    asset: AssetHours
