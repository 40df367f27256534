"""Ranges of a track's levels, each with the avatar frame and the badge that a profile shows."""

from typing import Self

from pydantic import Field, model_validator
from sqlalchemy import Connection, text

from lumbung.core import db, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.records import Id, Input, Name, Record
from lumbung.loyalty.levels import rules
from lumbung.loyalty.levels.errors import TierNotFound, TiersOverlap
from lumbung.loyalty.levels.rules import Ladder, Level, Track
from lumbung.loyalty.rewards import groups, resources
from lumbung.loyalty.rewards.resources import ResourceType
from lumbung.staff import audit
from lumbung.staff.admins import Admin

_TIERS = "SELECT *, id AS tier_id FROM level_tiers"


class Tier(Record):
    tier_id: refs.Serial[int]
    track: Ladder
    name: str
    min_level: int
    max_level: int
    frame_id: refs.Frame[int]
    badge_id: refs.Badge[int]
    group_id: refs.RewardGroup[int] | None


class TierFields(Input):
    name: Name
    min_level: Level
    max_level: Level
    frame_id: refs.Frame[Id]
    badge_id: refs.Badge[Id]
    group_id: refs.RewardGroup[Id] | None = Field(
        None, description="Granted on first entry, along with the frame and the badge."
    )

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.max_level < self.min_level:
            raise ValueError("max_level must not be below min_level")
        return self


class NewTier(TierFields):
    track: Track


class TierEdit(TierFields):
    tier_id: refs.Serial[Id]


def create(conn: Connection, clock: Clock, admin: Admin, new: NewTier) -> Tier:
    _check(conn, new.track, new, None)
    tier = db.fetch_one(
        conn,
        Tier,
        """INSERT INTO level_tiers (track, name, min_level, max_level, frame_id, badge_id, group_id)
           VALUES (%(track)s, %(name)s, %(min_level)s, %(max_level)s, %(frame_id)s, %(badge_id)s, %(group_id)s)
           RETURNING *, id AS tier_id""",
        **dict(new),
    )
    audit.record(conn, clock, admin.id, "tier.create", f"tier:{tier.tier_id}", after=tier)
    return tier


def update(conn: Connection, clock: Clock, admin: Admin, edit: TierEdit) -> Tier:
    before = get(conn, edit.tier_id)
    if "group_id" not in edit.model_fields_set:
        edit = edit.model_copy(update={"group_id": before.group_id})
    _check(conn, before.track, edit, edit.tier_id)
    db.execute(
        conn,
        """UPDATE level_tiers SET name = %(name)s, min_level = %(min_level)s, max_level = %(max_level)s,
                                  frame_id = %(frame_id)s, badge_id = %(badge_id)s, group_id = %(group_id)s
           WHERE id = %(tier_id)s""",
        **dict(edit),
    )
    after = get(conn, edit.tier_id)
    audit.record(conn, clock, admin.id, "tier.update", f"tier:{edit.tier_id}", before=before, after=after)
    return after


def delete(conn: Connection, clock: Clock, admin: Admin, tier_id: int) -> None:
    before = get(conn, tier_id)
    rules.lock(conn, before.track, to_edit=True)
    db.execute(conn, "DELETE FROM level_tiers WHERE id = %(id)s", id=tier_id)
    audit.record(conn, clock, admin.id, "tier.delete", f"tier:{tier_id}", before=before)


def get(conn: Connection, tier_id: int) -> Tier:
    if (tier := db.fetch_optional(conn, Tier, f"{_TIERS} WHERE id = %(id)s", id=tier_id)) is None:
        raise TierNotFound
    return tier


def of_track(conn: Connection, track: Ladder | None) -> list[Tier]:
    """Lowest first. None gives those of every track."""
    return db.fetch_all(conn, Tier, sql.select(_TIERS, sql.equal(track=track)).order_by(text("track, min_level")))


def _check(conn: Connection, track: Ladder, fields: TierFields, own_id: int | None) -> None:
    resources.get(conn, fields.frame_id, ResourceType.AVATAR_FRAME)
    resources.get(conn, fields.badge_id, ResourceType.BADGE)
    groups.require(conn, [fields.group_id])
    rules.lock(conn, track, to_edit=True)
    for other in of_track(conn, track):
        if other.tier_id != own_id and other.min_level <= fields.max_level and fields.min_level <= other.max_level:
            message = f"The tier '{other.name}' already holds levels {other.min_level} to {other.max_level}."
            raise TiersOverlap(message, tier_id=other.tier_id)
