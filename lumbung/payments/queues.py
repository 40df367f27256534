"""What is waiting for a person or for the provider, and when that is worth an alert."""

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.findings import Finding
from lumbung.core.money import Coin, Rupiah
from lumbung.core.records import Record, UnixTime
from lumbung.payments.withdrawals import hold

OVERDUE_AFTER = timedelta(days=1)


class Queues(Record):
    reviews: int
    overdue_reviews: int
    overdue_reviews_amount: Coin
    waiting_funds: int
    waiting_funds_idr: Rupiah
    overdue_payouts: int
    in_suspense: int
    to_reverse: int
    on_hold: bool
    report_read_at: UnixTime


def read(conn: Connection, clock: Clock) -> Queues:
    return db.fetch_one(
        conn,
        Queues,
        """SELECT count(*) FILTER (WHERE status = 'REVIEW') AS reviews,
                  count(*) FILTER (WHERE status = 'REVIEW' AND created_at <= %(overdue)s) AS overdue_reviews,
                  coalesce(sum(amount) FILTER (WHERE status = 'REVIEW' AND created_at <= %(overdue)s), 0)
                    AS overdue_reviews_amount,
                  count(*) FILTER (WHERE status = 'WAITING_FUNDS') AS waiting_funds,
                  coalesce(sum(payout_idr) FILTER (WHERE status = 'WAITING_FUNDS'), 0) AS waiting_funds_idr,
                  count(*) FILTER (WHERE status = 'SENDING' AND sent_at <= %(overdue)s) AS overdue_payouts,
                  (SELECT count(*) FROM payments WHERE status = 'SUSPENDED') AS in_suspense,
                  (SELECT count(*) FROM payments WHERE status = 'CREDITED' AND taken_back_at IS NOT NULL) AS to_reverse,
                  %(on_hold)s AS on_hold, (SELECT report_read_at FROM payment_control)
           FROM withdrawals WHERE is_open""",
        overdue=clock.now() - OVERDUE_AFTER,
        on_hold=hold.is_on(conn),
    )


def alerts(queues: Queues) -> Iterator[Finding]:
    if queues.on_hold:
        yield Finding(subject="payouts", problem="are on hold until the books agree with the provider")
    for subject, count, problem in (
        ("withdrawal reviews", queues.overdue_reviews, "waiting for more than a day"),
        ("provider funds", queues.waiting_funds, "waiting for a deposit at the provider"),
        ("payouts sent", queues.overdue_payouts, "without an outcome after a day"),
        ("top-up reversals", queues.to_reverse, "taken back by the provider and still credited"),
    ):
        if count:
            yield Finding(subject=subject, problem=f"{count} {problem}")
