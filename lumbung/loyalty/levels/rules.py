"""Each ladder's thresholds. A save adds a version, and old versions stay readable."""

from bisect import bisect_right
from datetime import datetime
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator
from sqlalchemy import Connection

from lumbung.core import db, paging, refs
from lumbung.core.clock import Clock
from lumbung.core.meanings import Unit
from lumbung.core.money import PositiveAmount
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input, Name, Record, UnixTime
from lumbung.loyalty.ladders import LEVEL_MAX, TRACKS, Ladder, Level
from lumbung.loyalty.levels.errors import RulesChanged, RulesNotFound
from lumbung.loyalty.points.schemas import DELTA_MAX
from lumbung.loyalty.rewards import groups
from lumbung.staff import audit
from lumbung.staff.admins import Admin

Version = Annotated[int, Field(strict=True, ge=0, lt=2**31)]


class Rule(Input):
    level: Level
    name: Name | None = None
    threshold: Annotated[PositiveAmount, Unit.NUMBER]
    group_id: refs.RewardGroup[Id] | None = Field(None, description="The level's reward, on a growth track.")
    points: int = Field(0, strict=True, ge=0, le=DELTA_MAX, description="The level's reward, on USER_HOURS.")


class Rules(Record):
    ladder: Ladder
    version: int = 0  # none saved yet
    levels: list[Rule] = Field(default_factory=list)
    saved_by: refs.Admin[int] | None = None
    saved_at: UnixTime | None = None

    def level_at(self, total: Decimal) -> int:
        """Zero below the first threshold. The last level is the cap."""
        return bisect_right(self.levels, total, key=lambda rule: rule.threshold)

    def rule_of(self, level: int) -> Rule | None:
        """None for level 0, and for a level that was reached under earlier rules with more levels."""
        return self.levels[level - 1] if 0 < level <= len(self.levels) else None

    def threshold_after(self, level: int) -> Decimal | None:
        return self.levels[level].threshold if level < len(self.levels) else None


class RulesEdit(Input):
    ladder: Ladder
    version: Version = Field(description="The version that you read, or 0 for a ladder's first rules.")
    levels: list[Rule] = Field(min_length=1, max_length=LEVEL_MAX)

    @model_validator(mode="after")
    def _rise_strictly(self) -> Self:
        if [rule.level for rule in self.levels] != list(range(1, len(self.levels) + 1)):
            raise ValueError("levels must run 1, 2, 3 and so on, in order and without gaps")
        for lower, higher in pairwise(self.levels):
            if higher.threshold <= lower.threshold:
                raise ValueError(f"the threshold of level {higher.level} must be above that of level {lower.level}")
        if self.ladder not in TRACKS and any(rule.group_id for rule in self.levels):
            raise ValueError("only the levels of a growth track grant resource groups")
        if self.ladder is not Ladder.USER_HOURS and any(rule.points for rule in self.levels):
            raise ValueError("only the levels of USER_HOURS pay points")
        return self


def lock(conn: Connection, ladder: Ladder, *, to_edit: bool = False) -> Rules:
    """The current rules. They and the ladder's tiers stay as they are until the transaction ends."""
    db.lock_name(conn, f"ladder:{ladder}", shared=not to_edit)
    return current(conn, ladder)


def current(conn: Connection, ladder: Ladder) -> Rules:
    sql = "SELECT * FROM level_rules WHERE ladder = %(ladder)s ORDER BY version DESC LIMIT 1"
    return db.fetch_optional(conn, Rules, sql, ladder=ladder) or Rules(ladder=ladder)


def as_of(conn: Connection, ladder: Ladder, moment: datetime) -> Rules:
    sql = "SELECT * FROM level_rules WHERE ladder = %(ladder)s AND saved_at <= %(moment)s ORDER BY version DESC LIMIT 1"
    return db.fetch_optional(conn, Rules, sql, ladder=ladder, moment=moment) or Rules(ladder=ladder)


def get(conn: Connection, ladder: Ladder, version: int | None) -> Rules:
    if version is None:
        return current(conn, ladder)
    sql = "SELECT * FROM level_rules WHERE ladder = %(ladder)s AND version = %(version)s"
    if (rules := db.fetch_optional(conn, Rules, sql, ladder=ladder, version=version)) is None:
        raise RulesNotFound
    return rules


def versions(conn: Connection, ladder: Ladder, window: Window) -> Listing[Rules]:
    sql = "SELECT * FROM level_rules WHERE ladder = %(ladder)s"
    return paging.fetch_listing(conn, Rules, sql, window, order_by="version DESC", ladder=ladder)


def save(conn: Connection, clock: Clock, admin: Admin, edit: RulesEdit) -> Rules:
    before = lock(conn, edit.ladder, to_edit=True)
    if before.version != edit.version:
        raise RulesChanged(version=before.version)
    groups.require(conn, [rule.group_id for rule in edit.levels])
    after = db.fetch_one(
        conn,
        Rules,
        "INSERT INTO level_rules VALUES (%(ladder)s, %(version)s, %(levels)s, %(admin_id)s, %(now)s) RETURNING *",
        ladder=edit.ladder,
        version=edit.version + 1,
        levels=db.jsonb(edit.levels),
        admin_id=admin.id,
        now=clock.now(),
    )
    audit.record(conn, clock, admin.id, "level.save_rules", f"ladder:{edit.ladder}", before=before, after=after)
    return after
