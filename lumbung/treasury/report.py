"""What staff see beside the coverage: money that users cannot reach, and what falls due."""

from datetime import date

from sqlalchemy import Connection

from lumbung import db, deployment
from lumbung.accounts.restrictions import RestrictionKind, in_force_sql
from lumbung.clock import Clock
from lumbung.holding import outlook as holdings
from lumbung.money import ZERO, Amount
from lumbung.payments import queues
from lumbung.records import Record
from lumbung.treasury import book_checks, gaps
from lumbung.treasury.book_checks import BookCheck
from lumbung.treasury.coverage import Coverage, coverage
from lumbung.treasury.gaps import Gap
from lumbung.vault import outlook as vaults


class Total(Record):
    count: int
    amount: Amount


class CoverageReport(Coverage):
    coin_idr: int
    blocked: Total  # wallets whose holders are disabled or may not withdraw
    overdue_reviews: Total  # withdrawals that have waited over a day for staff
    gaps: list[Gap]
    last_check: BookCheck | None


class DueOnDay(Record):
    day: date
    vault_releases: Amount
    maturities: Amount
    yield_due: Amount
    total: Amount


def coverage_report(conn: Connection, clock: Clock) -> CoverageReport:
    waiting = queues.read(conn, clock)
    return CoverageReport(
        **dict(coverage(conn, clock)),
        coin_idr=deployment.stored_rate(conn),
        blocked=_blocked(conn, clock),
        overdue_reviews=Total(count=waiting.overdue_reviews, amount=waiting.overdue_reviews_amount),
        gaps=gaps.open_gaps(conn),
        last_check=book_checks.last_whole_check(conn),
    )


def falling_due(conn: Connection, clock: Clock, days: int) -> list[DueOnDay]:
    """What becomes spendable on each business day from today. All of it counts as owed already."""
    releases = vaults.due_by_day(conn, clock, days)
    return [
        DueOnDay(
            **dict(savings),
            vault_releases=(released := releases.get(savings.day, ZERO)),
            total=released + savings.maturities + savings.yield_due,
        )
        for savings in holdings.due_by_day(conn, clock, days)
    ]


def _blocked(conn: Connection, clock: Clock) -> Total:
    # A union, not an OR, so that the few restrictions drive the query and not the many wallets.
    wallets = " UNION ".join(
        f"""SELECT user_id, available + frozen AS held FROM user_assets
            WHERE currency = 'COIN' AND {in_force_sql(kind, "user_assets.user_id")}"""
        for kind in (RestrictionKind.NO_WITHDRAWAL, RestrictionKind.DISABLED)
    )
    sql = f"SELECT count(*), coalesce(sum(held), 0) AS amount FROM ({wallets}) blocked WHERE held > 0"
    return db.fetch_one(conn, Total, sql, now=clock.now())
