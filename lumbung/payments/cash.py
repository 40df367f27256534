"""The provider's cash beside the books, for the treasury's readings and statement matching."""

from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.features import CashLine, ProviderBalance
from lumbung.core.money import ZERO
from lumbung.core.records import BIGINT_MAX, Record
from lumbung.core.runtime import Runtime
from lumbung.ledger.books import read_books, read_flows
from lumbung.ledger.mutations import Account
from lumbung.payments import queues, report
from lumbung.payments.provider import payment_provider
from lumbung.payments.rupiah import to_coin
from lumbung.payments.topups import chargebacks
from lumbung.providers.payment import RUPIAH
from lumbung.treasury.orders import operations

REPORT_LAG_MAX = timedelta(hours=1)


class _InFlight(Record):
    """What stands between the available balance and the books, in rupiah unless said."""

    unsettled: Decimal  # paid, and not yet available
    unreported: Decimal  # credited, and perhaps unsettled
    uncredited: Decimal  # paid or bounced back, and not yet in the books
    leaving: Decimal  # still in the books, and perhaps gone
    debited: dict[str, Decimal]  # the part of that which the report shows gone, by its line
    back: dict[str, Decimal]  # and the part which it shows failed or returned
    reserved: Decimal  # all that was ever held as a reserve
    released: Decimal
    claimed: Decimal  # in COIN: frozen or in suspense for a chargeback or a dispute, and perhaps gone
    charged_back: Decimal  # the part of that which the report shows gone
    booked_in: Decimal  # running totals, in COIN
    booked_out: Decimal


def measure(runtime: Runtime, *, thorough: bool = False) -> ProviderBalance:
    """Posts the provider's fees, then measures its cash. Call it outside any transaction.

    Payments go on meanwhile, so what is in flight is counted before and after the balance is asked for.
    Each doubt lowers `at_least` or raises `at_most`.
    """
    report.read(runtime, report.THOROUGH_OVERLAP if thorough else report.USUAL_OVERLAP, patient=thorough)
    report.post_fees(runtime)
    with runtime.engine.begin() as conn:
        db.use_one_snapshot(conn)
        booked = read_books(conn).provider
        flows = read_flows(conn, Account.PROVIDER, booked)
        checkpoint_id = db.scalar(conn, "SELECT coalesce(max(through_id), 0) FROM ledger_checkpoint")
        before = _in_flight(conn, runtime.clock, checkpoint_id)
        deposited, withdrawn = _own_transfers(conn)
        drawn = _drawings_reported(conn, runtime.config.coin_idr)
    available = payment_provider(runtime).available_idr()
    report.read(runtime, patient=thorough)
    chargebacks.follow(runtime)
    with runtime.engine.begin() as conn:
        after = _in_flight(conn, runtime.clock, checkpoint_id)
        stayed_out = db.column(
            conn,
            "SELECT id FROM provider_transactions WHERE id = ANY (%(ids)s) AND outcome IN ('PENDING', 'SUCCEEDED')",
            ids=list(before.debited),
        )
    at_least = available + after.unsettled - after.uncredited + max(ZERO, before.reserved - after.released)
    at_least += sum(before.debited[line_id] for line_id in stayed_out)
    at_most = available + before.unsettled + before.unreported - before.uncredited + after.leaving
    at_most -= sum(amount for line_id, amount in before.back.items() if line_id in after.back)
    at_most += max(ZERO, after.reserved - before.released)
    rate = runtime.config.coin_idr
    return ProviderBalance(
        booked=booked,
        at_least=to_coin(at_least, rate) + before.charged_back - (after.booked_in - before.booked_in),
        at_most=to_coin(at_most, rate) + after.claimed + (after.booked_out - before.booked_out),
        confirmed=flows.confirmed,
        moved_out=flows.moved_out,
        deposited=to_coin(deposited, rate),
        withdrawn=to_coin(withdrawn, rate),
        drawn=to_coin(drawn, rate),
    )


def overdue_reviews(conn: Connection, clock: Clock) -> tuple[int, Decimal]:
    waiting = queues.read(conn, clock)
    return waiting.overdue_reviews, waiting.overdue_reviews_amount


def lines_between(conn: Connection, since: datetime, until: datetime) -> list[CashLine]:
    """Top-ups, payouts, their returns and the provider's fees, by the time they were booked. `until` is exclusive."""
    return db.fetch_all(
        conn,
        CashLine,
        """SELECT coalesce(line.order_no, split_part(entry.reference, ':', 2)) AS reference, biz_type,
                  sum(CASE source WHEN 'PROVIDER' THEN entry.amount ELSE -entry.amount END) AS amount,
                  entry.created_at AS at, min(entry.id) AS entry_id
           FROM asset_ledgers entry
           LEFT JOIN provider_transactions line
             ON biz_type = 'PROVIDER_FEE' AND line.id = split_part(entry.reference, ':', 2)
           WHERE 'PROVIDER' IN (source, destination) AND entry.created_at >= %(since)s AND entry.created_at < %(until)s
             AND split_part(entry.reference, ':', 1) IN ('topup', 'withdrawal', 'provider_fee')
           GROUP BY entry.reference, line.order_no, biz_type, entry.created_at ORDER BY min(entry.id)""",
        since=since,
        until=until,
    )


def _own_transfers(conn: Connection) -> tuple[Decimal, Decimal]:
    """All that the operator has paid in, and all that they have taken out, in rupiah."""
    ((deposited, withdrawn),) = db.rows(
        conn,
        """SELECT coalesce(sum(amount) FILTER (WHERE movement = 'DEPOSIT' AND outcome = 'SUCCEEDED'), 0),
                  coalesce(sum(amount) FILTER (WHERE movement = 'WITHDRAWAL'), 0)
           FROM provider_transactions WHERE movement IN ('DEPOSIT', 'WITHDRAWAL') AND currency = %(idr)s
             AND outcome IN ('PENDING', 'SUCCEEDED')""",
        idr=RUPIAH,
    )
    return deposited, withdrawn


def _drawings_reported(conn: Connection, coin_idr: int) -> Decimal:
    """The drawings that the report shows gone, in rupiah. Each line stands for one drawing at most."""
    lines = db.column(
        conn,
        """SELECT amount FROM provider_transactions
           WHERE movement = 'WITHDRAWAL' AND currency = %(idr)s AND outcome IN ('PENDING', 'SUCCEEDED')""",
        idr=RUPIAH,
    )
    drawings = Counter(amount * coin_idr for amount in operations.drawn_at_provider(conn))
    return sum((drawings & Counter(lines)).elements(), ZERO)


def _in_flight(conn: Connection, clock: Clock, checkpoint_id: int) -> _InFlight:
    return db.fetch_one(
        conn,
        _InFlight,
        f"""WITH lines AS NOT MATERIALIZED (SELECT * FROM provider_transactions WHERE currency = '{RUPIAH}'),
                 paid AS NOT MATERIALIZED (SELECT * FROM lines WHERE movement = 'PAYMENT' AND outcome = 'SUCCEEDED')
            SELECT (SELECT coalesce(sum(amount - fee * fee_is_charged::int), 0) FROM paid WHERE NOT settled)
                     AS unsettled,
                   (SELECT coalesce(sum(paid_amount), 0) FROM payments
                    WHERE amount IS NOT NULL AND received_at > %(lately)s
                      AND NOT EXISTS (SELECT FROM lines WHERE object_id = provider_id AND outcome <> 'PENDING'))
                     AS unreported,
                   (SELECT coalesce(sum(amount), 0) FROM paid WHERE order_no IS NOT NULL AND NOT followed_up
                      AND NOT EXISTS (SELECT FROM payments WHERE provider_id = object_id))
                   + (SELECT coalesce(sum(payout_idr), 0) FROM lines JOIN withdrawals USING (order_no)
                      WHERE NOT followed_up AND object_id = payout_id AND outcome = 'REVERSED' AND status = 'SUCCEEDED')
                     AS uncredited,
                   (SELECT coalesce(sum(payout_idr), 0) FROM withdrawals WHERE is_open AND status = 'SENDING')
                   + (SELECT coalesce(sum(paid_amount), 0) FROM payments WHERE status = 'REFUNDING' AND amount > 0)
                   + (SELECT coalesce(sum(fee), 0) FROM provider_transactions WHERE {report.UNPOSTED_FEE}) AS leaving,
                   (SELECT coalesce(jsonb_object_agg(
                             lines.id, (payout_idr + lines.fee * (fee_posted IS NULL)::int)::text), '{{}}')
                    FROM withdrawals JOIN lines ON object_id = payout_id
                    WHERE is_open AND status = 'SENDING' AND outcome IN ('PENDING', 'SUCCEEDED')) AS debited,
                   (SELECT coalesce(jsonb_object_agg(lines.id, payout_idr::text), '{{}}')
                    FROM withdrawals JOIN lines ON object_id = payout_id
                    WHERE is_open AND status = 'SENDING' AND outcome IN ('FAILED', 'REVERSED')) AS back,
                   reserves.*, claims.*, booked.*
            FROM (SELECT coalesce(sum(amount) FILTER (WHERE movement = 'RESERVE_HOLD'), 0) AS reserved,
                         coalesce(sum(amount) FILTER (WHERE movement = 'RESERVE_RELEASE'), 0) AS released
                  FROM lines WHERE movement IN ('RESERVE_HOLD', 'RESERVE_RELEASE') AND outcome = 'SUCCEEDED') reserves,
                 (SELECT coalesce(sum(CASE status WHEN 'SUSPENDED' THEN claimed ELSE frozen END), 0) AS claimed,
                         coalesce(sum(greatest(0, least(frozen, debited / coin_idr - returned))), 0) AS charged_back
                  FROM payments, deployment,
                       LATERAL (SELECT coalesce(sum(amount), 0) AS debited FROM lines
                                WHERE (payment_id = provider_id AND outcome = 'SUCCEEDED')
                                   OR (object_id = provider_id AND movement = 'PAYMENT' AND outcome = 'REVERSED')) gone
                  WHERE claimed > 0) claims,
                 (SELECT coalesce(-sum(change) FILTER (WHERE change < 0), 0) AS booked_in,
                         coalesce(sum(change) FILTER (WHERE change > 0), 0) AS booked_out
                  FROM account_changes(%(checkpoint_id)s, %(last_id)s) WHERE account = 'PROVIDER') booked""",
        lately=clock.now() - REPORT_LAG_MAX,
        checkpoint_id=checkpoint_id,
        last_id=BIGINT_MAX,
    )
