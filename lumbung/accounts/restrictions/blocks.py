"""How long a restriction may last. A block is one that keeps a user from their money.

One admin's first block starts a period of 30 days, and every block set during it ends with it or sooner. After a
block has ended, one admin cannot start another period for 30 days. So lifting a block, setting it again or changing
its kind gains no time; only two admins can add any.
"""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from lumbung.accounts.errors import BlockNeedsRenewal
from lumbung.accounts.open_business import open_business
from lumbung.accounts.restrictions.schemas import BLOCK_DURATION_MAX, RestrictionKind
from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.runtime import Runtime

_ENDLESS = "user_id = %(id)s AND kind = 'DISABLED' AND expires_at IS NULL AND lifted_at IS NULL"


class Allowance(NamedTuple):
    """It has one or the other."""

    latest_end: datetime | None = None
    needs_renewal_until: datetime | None = None


def end_allowed_to_one_admin(conn: Connection, clock: Clock, user_id: int) -> datetime:
    """The caller has locked the user."""
    if latest_end := allowance_of_one_admin(conn, clock, user_id).latest_end:
        return latest_end
    raise BlockNeedsRenewal


def allowance_of_one_admin(conn: Connection, clock: Clock, user_id: int) -> Allowance:
    ends: list[tuple[datetime | None, datetime | None]] = db.rows(
        conn,
        """SELECT max(coalesce(period_ends_at, expires_at)), max(least(expires_at, lifted_at)) FROM user_restrictions
           WHERE user_id = %(id)s AND kind IN ('NO_WITHDRAWAL', 'DISABLED') AND expires_at IS NOT NULL""",
        id=user_id,
    )
    (period_ends_at, last_ended_at), now = ends[0], clock.now()
    if period_ends_at and period_ends_at > now:
        return Allowance(latest_end=period_ends_at)
    if last_ended_at and last_ended_at + BLOCK_DURATION_MAX > now:
        return Allowance(needs_renewal_until=last_ended_at + BLOCK_DURATION_MAX)
    return Allowance(latest_end=now + BLOCK_DURATION_MAX)


def is_block(conn: Connection, runtime: Runtime, user_id: int, kind: RestrictionKind, *, has_end: bool) -> bool:
    """Only a disabling without an end gets one when money arrives, so any other is a block from the start."""
    if kind is RestrictionKind.DISABLED:
        return has_end or bool(open_business(conn, runtime, user_id))
    return kind is RestrictionKind.NO_WITHDRAWAL


def end_disabling_if_money_came(conn: Connection, runtime: Runtime, user_id: int) -> None:
    """An empty account can be disabled for good, but a late payment or a returned payout may still reach it."""
    if db.rows(conn, f"SELECT 1 FROM user_restrictions WHERE {_ENDLESS}", id=user_id) and open_business(
        conn, runtime, user_id
    ):
        sql = f"UPDATE user_restrictions SET expires_at = set_at + %(duration)s WHERE {_ENDLESS}"
        db.execute(conn, sql, id=user_id, duration=BLOCK_DURATION_MAX)
