"""Ranges of a track's levels, which may have an avatar frame and a badge for a profile to show."""

from typing import Annotated, Self

from pydantic import Field, model_validator
from sqlalchemy import Connection, text

from lumbung.core import db, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.records import BIGINT_MAX, Id, Input, Name, Record
from lumbung.core.versions import Edit
from lumbung.loyalty.ladders import Ladder, Level, Track
from lumbung.loyalty.levels import rules
from lumbung.loyalty.levels.errors import TierNotFound, TiersOverlap
from lumbung.loyalty.rewards import groups, resources
from lumbung.loyalty.rewards.errors import ResourceInactive
from lumbung.loyalty.rewards.resources import ResourceType
from lumbung.staff import audit
from lumbung.staff.admins import Admin

_TIERS = """SELECT tier.id AS tier_id, track, tier.name, min_level, max_level, group_id, tier.active,
                   coalesce(frame_id, 0) AS frame_id, frame.name AS frame_name, frame.active AS frame_active,
                   coalesce(badge_id, 0) AS badge_id, badge.name AS badge_name, badge.active AS badge_active
            FROM level_tiers tier LEFT JOIN resources frame ON frame.id = frame_id
                                  LEFT JOIN resources badge ON badge.id = badge_id"""

LookId = Annotated[int, Field(strict=True, ge=0, le=BIGINT_MAX)]


class Tier(Record):
    tier_id: refs.Serial[int]
    track: Ladder
    name: str
    min_level: int
    max_level: int
    active: bool
    frame_id: refs.Frame[int] = Field(description="0 for none.")
    frame_name: str | None
    frame_active: bool | None
    badge_id: refs.Badge[int] = Field(description="0 for none.")
    badge_name: str | None
    badge_active: bool | None
    group_id: refs.RewardGroup[int] | None

    @property
    def look(self) -> tuple[int, ...]:
        """The ids of its frame and its badge, as far as it has them and they are active."""
        return tuple(
            resource_id
            for resource_id, active in ((self.frame_id, self.frame_active), (self.badge_id, self.badge_active))
            if active
        )


class TierFields(Input):
    name: Name
    min_level: Level
    max_level: Level
    frame_id: refs.Frame[LookId] | None = Field(None, description="Null for none. It must be active.")
    badge_id: refs.Badge[LookId] | None = Field(None, description="Null for none. It must be active.")
    group_id: refs.RewardGroup[Id] | None = Field(
        None, description="Granted on first entry, along with the frame and the badge."
    )
    active: bool = Field(True, description="Switched off, it is hidden, grants nothing and holds no levels.")

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.max_level < self.min_level:
            raise ValueError("max_level must not be below min_level")
        return self


class NewTier(TierFields):
    track: Track


class TierEdit(TierFields, Edit):
    tier_id: refs.Serial[Id]


def create(conn: Connection, clock: Clock, admin: Admin, new: NewTier) -> Tier:
    rules.lock(conn, new.track, to_edit=True)
    _check(conn, new.track, new, None)
    tier_id = db.scalar(
        conn,
        """INSERT INTO level_tiers (track, name, min_level, max_level, frame_id, badge_id, group_id, active)
           VALUES (%(track)s, %(name)s, %(min_level)s, %(max_level)s, nullif(%(frame_id)s::bigint, 0),
                   nullif(%(badge_id)s::bigint, 0), %(group_id)s, %(active)s) RETURNING id""",
        **dict(new),
    )
    tier = get(conn, tier_id)
    audit.record(conn, clock, admin.id, "tier.create", f"tier:{tier_id}", after=tier)
    return tier


def update(conn: Connection, clock: Clock, admin: Admin, edit: TierEdit) -> Tier:
    """A field that is left out stays as it is."""
    before = _lock(conn, edit.tier_id)
    edit.require_current(before)
    edit = edit.model_copy(update=before.model_dump(include=TierEdit.model_fields.keys() - edit.model_fields_set))
    _check(conn, before.track, edit, before)
    db.execute(
        conn,
        """UPDATE level_tiers SET name = %(name)s, min_level = %(min_level)s, max_level = %(max_level)s,
                                  frame_id = nullif(%(frame_id)s::bigint, 0), group_id = %(group_id)s,
                                  badge_id = nullif(%(badge_id)s::bigint, 0), active = %(active)s
           WHERE id = %(tier_id)s""",
        **dict(edit),
    )
    after = get(conn, edit.tier_id)
    audit.record(conn, clock, admin.id, "tier.update", f"tier:{edit.tier_id}", before=before, after=after)
    return after


def delete(conn: Connection, clock: Clock, admin: Admin, tier_id: int) -> None:
    before = _lock(conn, tier_id)
    db.execute(conn, "DELETE FROM level_tiers WHERE id = %(id)s", id=tier_id)
    audit.record(conn, clock, admin.id, "tier.delete", f"tier:{tier_id}", before=before)


def get(conn: Connection, tier_id: int) -> Tier:
    if (tier := db.fetch_optional(conn, Tier, f"{_TIERS} WHERE tier.id = %(id)s", id=tier_id)) is None:
        raise TierNotFound
    return tier


def search(conn: Connection, track: Ladder | None, *, active: bool | None = None) -> list[Tier]:
    """Lowest first. None gives those of every track."""
    chosen = sql.select(_TIERS, sql.equal(track=track, active=active))
    return db.fetch_all(conn, Tier, chosen.order_by(text("track, min_level, tier_id")))


def _lock(conn: Connection, tier_id: int) -> Tier:
    rules.lock(conn, get(conn, tier_id).track, to_edit=True)
    return get(conn, tier_id)


def _check(conn: Connection, track: Ladder, fields: TierFields, before: Tier | None) -> None:
    # A tier whose frame or badge was deactivated can still be switched off.
    kept = (before.frame_id, before.badge_id) if before and not fields.active else ()
    for resource_id, of_type in ((fields.frame_id, ResourceType.AVATAR_FRAME), (fields.badge_id, ResourceType.BADGE)):
        if resource_id and not (look := resources.get(conn, resource_id, of_type)).active and resource_id not in kept:
            message = f"'{look.name}' is not active. Activate it, choose another, or save the tier without it."
            raise ResourceInactive(message, resource_id=resource_id)
    groups.require(conn, [fields.group_id])
    if not fields.active:
        return
    own_id = before.tier_id if before else None
    for other in search(conn, track, active=True):
        if other.tier_id != own_id and other.min_level <= fields.max_level and fields.min_level <= other.max_level:
            message = f"The tier '{other.name}' already holds levels {other.min_level} to {other.max_level}."
            raise TiersOverlap(message, tier_id=other.tier_id)
