"""The figures follow the ledger with a cursor, so that posting an entry does no work for them.

A batch's sums and the cursor commit together, and the cursor passes only entries that are final. So each entry counts
exactly once, on the day that it bears, however late it commits.
"""

from datetime import timedelta

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.ledger.batches import end_of_batch
from lumbung.ledger.books import last_final_entry_id

BATCH_ENTRIES_MAX = 20_000

# A chargeback that was undone is repaid as a TOPUP, though the holder did nothing and no new payment came.
_BATCH = """
    SELECT *, %(first_day)s::date + width_bucket(created_at, %(midnights)s::timestamptz[]) - 1 AS day,
           biz_type = 'TOPUP' AND idempotency_key ~ ':repay-[0-9]+$' AS is_repayment
    FROM asset_ledgers WHERE id > %(after_id)s AND id <= %(through_id)s"""

# A figure is named as its field of `DayFigures` is. A leg that touches no wallet belongs to the holder of its sibling.
_SUMS = f"""
    SELECT coalesce(user_id, (
               SELECT sibling.user_id FROM asset_ledgers sibling
               WHERE sibling.idempotency_key = CASE entry.biz_type
                   WHEN 'GIFT_FEE' THEN entry.reference || ':out'
                   ELSE regexp_replace(entry.idempotency_key, ':loss[^:]*(:shortfall)?$', ':credit') END)) AS user_id,
           day, figure, count(*) AS count, sum(CASE WHEN is_repayment THEN -amount ELSE amount END) AS amount
    FROM (SELECT *, CASE WHEN is_repayment THEN 'topups_reversed'
                         WHEN biz_type = 'TOPUP' AND destination = 'WALLETS' THEN 'topups'
                         WHEN biz_type = 'TOPUP_REVERSAL' AND destination = 'PROVIDER' THEN 'topups_reversed'
                         WHEN biz_type = 'WITHDRAWAL' AND destination = 'PROVIDER' THEN 'withdrawals'
                         WHEN biz_type = 'WITHDRAWAL_REVERSAL' AND source = 'PROVIDER' THEN 'withdrawals_reversed'
                         WHEN biz_type = 'WITHDRAWAL_REVERSAL' THEN 'fees_refunded'
                         WHEN biz_type IN ('WITHDRAWAL_FEE', 'GIFT_FEE') THEN 'fees'
                         WHEN biz_type = 'TRANSFER_OUT' THEN 'transfers'
                         WHEN biz_type = 'HOLDING_PURCHASE' THEN 'savings_sold'
                         WHEN biz_type = 'HOLDING_REDEMPTION' THEN 'savings_redeemed' END AS figure
          FROM ({_BATCH}) batch) entry
    WHERE figure IS NOT NULL GROUP BY 1, 2, 3"""

_ADD = f"""
    WITH sums AS ({_SUMS}),
    of_holders AS (
        INSERT INTO holder_figures AS kept SELECT * FROM sums WHERE user_id IS NOT NULL
        ON CONFLICT (user_id, day, figure)
        DO UPDATE SET count = kept.count + excluded.count, amount = kept.amount + excluded.amount),
    newly_active AS (
        INSERT INTO holder_figures
        SELECT DISTINCT user_id, day, 'active_holders', 1, 0 FROM ({_BATCH}) batch
        WHERE biz_type IN ('TRANSFER_OUT', 'GIFT_OUT', 'GAME_SPEND', 'HOLDING_PURCHASE', 'HOLDING_REDEMPTION')
           OR ((biz_type, kind) IN (('TOPUP', 'INCOME'), ('WITHDRAWAL', 'FREEZE')) AND NOT is_repayment)
        ON CONFLICT DO NOTHING RETURNING *)
    INSERT INTO daily_figures AS kept
    SELECT day, figure, sum(count), sum(amount) FROM (TABLE sums UNION ALL TABLE newly_active) added GROUP BY 1, 2
    ON CONFLICT (day, figure)
    DO UPDATE SET count = kept.count + excluded.count, amount = kept.amount + excluded.amount"""


def follow_ledger(conn: Connection, clock: Clock) -> bool:
    """One batch. Returns whether more is waiting. The transaction must not have posted anything itself."""
    asked_at = clock.now()  # first, so that whatever had committed by then is at or below `final_id`
    final_id = last_final_entry_id(conn)
    if final_id is None:
        return False
    after_id = _lock_cursor(conn, clock)
    through_id = max(after_id, end_of_batch(conn, after_id, BATCH_ENTRIES_MAX, final_id))
    _add(conn, clock, after_id, through_id)
    more = through_id < final_id
    db.execute(
        conn,
        "UPDATE report_cursor SET after_entry_id = %(id)s, as_of = coalesce(%(as_of)s, as_of)",
        id=through_id,
        as_of=None if more else asked_at,
    )
    return more


def _lock_cursor(conn: Connection, clock: Clock) -> int:
    """Another business zone has other days, so the count then starts again."""
    [(after_id, zone)] = db.rows(conn, "SELECT after_entry_id, zone FROM report_cursor FOR UPDATE")
    if zone == clock.zone.key:
        return int(after_id)
    if after_id:
        db.execute(conn, "TRUNCATE daily_figures, holder_figures")
    db.execute(conn, "UPDATE report_cursor SET zone = %(zone)s, as_of = NULL", zone=clock.zone.key)
    return 0


def _add(conn: Connection, clock: Clock, after_id: int, through_id: int) -> None:
    batch = {"after_id": after_id, "through_id": through_id}
    span = "SELECT min(created_at), max(created_at) FROM asset_ledgers WHERE id > %(after_id)s AND id <= %(through_id)s"
    [(earliest, latest)] = db.rows(conn, span, **batch)
    if earliest is not None:
        first, last = clock.day_of(earliest), clock.day_of(latest)
        midnights = [clock.start_of(first + timedelta(days)) for days in range((last - first).days + 1)]
        db.execute(conn, _ADD, first_day=first, midnights=midnights, **batch)
