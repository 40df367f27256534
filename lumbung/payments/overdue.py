from datetime import timedelta
from decimal import Decimal

from sqlalchemy import Connection

from lumbung import db
from lumbung.clock import Clock

REVIEW_WITHIN = timedelta(days=1)


def overdue_reviews(conn: Connection, clock: Clock) -> tuple[int, Decimal]:
    """How many withdrawals have waited too long for staff, and their sum."""
    ((count, amount),) = db.rows(
        conn,
        """SELECT count(*), coalesce(sum(amount), 0) FROM withdrawals
           WHERE is_open AND status = 'REVIEW' AND created_at <= %(asked_by)s""",
        asked_by=clock.now() - REVIEW_WITHIN,
    )
    return count, amount
