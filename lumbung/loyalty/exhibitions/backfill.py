"""Loading what an earlier system counted and paid. Totals are taken as they are: a repair can recount them later."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Self, TypeVar

from pydantic import Field, ValidationError, model_validator
from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.money import NonNegativeAmount
from lumbung.core.records import Id, Input, Record, describe_invalid
from lumbung.core.tables.reading import Column, Line
from lumbung.loyalty.exhibitions import deletions, reward_levels, seasons, service
from lumbung.loyalty.exhibitions.errors import LoadRefused
from lumbung.loyalty.exhibitions.schemas import FinishedExhibition, OutsideId
from lumbung.loyalty.ladders import Ladder, Level
from lumbung.loyalty.levels import rules
from lumbung.loyalty.levels import service as levels
from lumbung.loyalty.levels.schemas import Gain, Holder
from lumbung.loyalty.points.schemas import DELTA_MAX
from lumbung.loyalty.rewards import service as rewards
from lumbung.loyalty.rewards.schemas import Earned, RewardSource
from lumbung.staff import audit

_USER = Column("user_id", "integer", aliases=("user", "uid"))
_STAR = Column("star_id", aliases=("star",))
_ASSET = Column("asset_id", aliases=("asset",))
_HOURS = Column("hours", "number", aliases=("total_hours",))

USER_TOTAL_COLUMNS = [_USER, _STAR, _HOURS]
ASSET_TOTAL_COLUMNS = [_ASSET, Column("season_hours", "number"), Column("lifetime_hours", "number")]
REWARD_COLUMNS = [_USER, _STAR, Column("level", "integer", required=False), Column("points", "integer")]
EXHIBITION_COLUMNS = [Column("source_id"), _USER, _STAR, _ASSET, _HOURS, *deletions.COLUMNS]


class UserTotal(Input):
    user_id: Id
    star_id: OutsideId
    hours: NonNegativeAmount


class AssetTotal(Input):
    asset_id: OutsideId
    season_hours: NonNegativeAmount
    lifetime_hours: NonNegativeAmount

    @model_validator(mode="after")
    def _season_is_part_of_lifetime(self) -> Self:
        if self.season_hours > self.lifetime_hours:
            raise ValueError("season_hours must not be above lifetime_hours")
        return self


class PaidReward(Input):
    user_id: Id
    star_id: OutsideId
    level: Level
    points: int = Field(ge=0, le=DELTA_MAX)


Fields = TypeVar("Fields", UserTotal, AssetTotal, PaidReward, FinishedExhibition)


@dataclass(frozen=True)
class OldRecords:
    user_totals: Sequence[Line] = ()
    asset_totals: Sequence[Line] = ()
    rewards: Sequence[Line] = ()
    exhibitions: Sequence[Line] = ()  # of the open season
    past_exhibitions: Sequence[Line] = ()


class Loaded(Record):
    """How many were new."""

    user_totals: int
    asset_totals: int
    rewards: int
    exhibitions: int
    deleted: int  # exhibitions that were left out


def load(conn: Connection, clock: Clock, old: OldRecords) -> Loaded:
    """Pays nothing. What was loaded before is passed over."""
    season_id = seasons.lock_open(conn, alone=True)
    (current, deleted), (past, past_deleted) = map(deletions.split, (old.exhibitions, old.past_exhibitions))
    _require_users(conn, [*old.user_totals, *old.rewards, *current, *past])
    _require_not_stored(conn, [*deleted, *past_deleted], [*current, *past])

    user_totals = _not_loaded_before(conn, UserTotal, old.user_totals, "user_id", "star_id")
    _add(conn, clock, Ladder.USER_HOURS, {Holder(row.user_id, row.star_id): row.hours for row in user_totals})
    asset_totals = _not_loaded_before(conn, AssetTotal, old.asset_totals, "asset_id")
    _add(conn, clock, Ladder.ASSET_HOURS, {Holder(None, row.asset_id): row.lifetime_hours for row in asset_totals})
    seasons.add_hours(conn, season_id, {row.asset_id: row.season_hours for row in asset_totals})
    paid = [
        Earned(row.user_id, RewardSource.EXHIBITION_LEVEL, row.level, row.star_id, points=row.points)
        for row in _not_loaded_before(
            conn, PaidReward, reward_levels.fill_in(conn, old.rewards), "user_id", "star_id", "level"
        )
    ]
    loaded = Loaded(
        user_totals=len(user_totals),
        asset_totals=len(asset_totals),
        rewards=rewards.record_paid_elsewhere(conn, clock, paid),
        exhibitions=_store_exhibitions(conn, clock, current, season_id) + _store_exhibitions(conn, clock, past, None),
        deleted=len(deleted) + len(past_deleted),
    )
    audit.record(conn, clock, None, "exhibition.load", f"season:{season_id}", after=loaded)
    return loaded


def _require_users(conn: Connection, lines: Sequence[Line]) -> None:
    unknown = users.unknown_ids(conn, {line.values["user_id"] for line in lines})
    for place, values in lines:
        if values["user_id"] in unknown:
            raise LoadRefused(f"{place}: there is no user {values['user_id']} ({len(unknown)} unknown in all).")


def _require_not_stored(conn: Connection, deleted: Sequence[Line], kept: Sequence[Line]) -> None:
    """An exhibition that was deleted and made again has a row of each kind, and is kept."""
    places = {values["source_id"]: place for place, values in deleted}
    gone = places.keys() - {line.values["source_id"] for line in kept}
    for stored in service.already_reported(conn, sorted(gone)):
        raise LoadRefused(
            f"{places[stored.source_id]}: '{stored.source_id}' is marked as deleted, but is stored already, "
            "and a stored exhibition stays. Remove the row."
        )


def _parse(model: type[Fields], line: Line) -> Fields:
    try:
        return model.model_validate(line.values)
    except ValidationError as error:
        raise LoadRefused(f"{line.place}: {describe_invalid(error)}.") from None


def _not_loaded_before(conn: Connection, model: type[Fields], lines: Sequence[Line], *key: str) -> list[Fields]:
    """Also records these as loaded. The stored text is the rows' JSON, so the models' fields must keep their names."""
    given: dict[str, tuple[str, Fields]] = {}
    for line in lines:
        row = _parse(model, line)
        if (subject := row.model_dump_json(include=set(key))) in given:
            raise LoadRefused(f"{line.place} has the same {' and '.join(key)} as {given[subject][0]}. Keep one.")
        given[subject] = line.place, row
    sql = "SELECT subject, figures FROM exhibition_loads WHERE subject = ANY (%(subjects)s::text[])"
    for subject, figures in db.rows(conn, sql, subjects=list(given)):
        place, row = given.pop(subject)
        if figures != row.model_dump_json():
            raise LoadRefused(f"{place} was loaded before with other figures: {figures}.")
    db.copy_rows(conn, "exhibition_loads", ((subject, row.model_dump_json()) for subject, (_, row) in given.items()))
    return [row for _, row in given.values()]


def _add(conn: Connection, clock: Clock, ladder: Ladder, hours: dict[Holder, Decimal]) -> None:
    if not hours:
        return
    # With no rules everyone would stay at level 0, and later be paid again for the levels that they already had.
    if not rules.current(conn, ladder).version:
        raise LoadRefused(f"Save the rules of {ladder} before you load its totals.")
    gains = [Gain(holder, amount, "load") for holder, amount in hours.items()]
    levels.climb(conn, clock, ladder, gains, rewarded=False)


def _store_exhibitions(conn: Connection, clock: Clock, lines: Sequence[Line], season_id: int | None) -> int:
    """Their hours are in the loaded totals already. A row that only repeats another is the same exhibition."""
    given = [(line.place, _parse(FinishedExhibition, line)) for line in lines]
    known = {row.source_id: row for row in service.already_reported(conn, [row.source_id for _, row in given])}
    new = []
    for place, row in given:
        if row.source_id not in known:
            new.append(known.setdefault(row.source_id, row))
        elif known[row.source_id] != row:
            raise LoadRefused(f"{place}: the source_id '{row.source_id}' already has other content.")
    now = clock.now()
    db.copy_rows(
        conn,
        f"exhibitions ({', '.join(FinishedExhibition.model_fields)}, season_id, recorded_at)",
        ((*dict(row).values(), season_id, now) for row in new),
    )
    # Even with no loaded total, each needs a standing for a repair to find.
    levels.lock(conn, Ladder.USER_HOURS, [Holder(row.user_id, row.star_id) for row in new])
    levels.lock(conn, Ladder.ASSET_HOURS, [Holder(None, row.asset_id) for row in new])
    return len(new)
