"""Booking what has gone back to a payer, or may: refunds, whoever made them, disputes and chargebacks."""

from collections.abc import Sequence
from decimal import Decimal

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.money import ZERO
from lumbung.core.records import Record
from lumbung.core.runtime import Runtime
from lumbung.ledger.mutations import Account, BizType, income, move
from lumbung.ledger.posting import apply_mutations
from lumbung.payments import claims
from lumbung.payments.rupiah import to_coin
from lumbung.payments.topups import queries
from lumbung.payments.topups.schemas import Payment, PaymentStatus
from lumbung.providers.payment import Dispute, Refund


class Evidence(Record):
    """What the provider has said of one payment, in its currency."""

    gone: Decimal
    pending: Decimal
    came_back: bool  # a payout bounced, or a dispute was won


def lock(conn: Connection, provider_id: str) -> None:
    """So that a payment which is being booked and news of its return cannot miss each other. Take it first."""
    db.lock_name(conn, f"payment:{provider_id}")


def record(conn: Connection, runtime: Runtime, provider_id: str, news: Sequence[Refund] = ()) -> Payment | None:
    """Keeps the news, unless later news is kept, and brings the payment up to it. None if it is not booked yet."""
    lock(conn, provider_id)
    for each in news:
        db.execute(
            conn,
            """INSERT INTO payment_returns AS kept
               VALUES (%(id)s, %(provider_id)s, %(is_dispute)s, %(outcome)s, %(amount)s, %(updated_at)s)
               ON CONFLICT (id) DO UPDATE
               SET outcome = excluded.outcome, amount = excluded.amount, updated_at = excluded.updated_at
               WHERE excluded.updated_at >= kept.updated_at""",
            provider_id=provider_id,
            is_dispute=isinstance(each, Dispute),
            **each.model_dump(include={"id", "outcome", "amount", "updated_at"}),
        )
    if (found := queries.find_payment(conn, provider_id)) is None:
        return None
    payment, said = queries.lock_payment(conn, found.payment_id), evidence(conn, provider_id)
    if payment.status in (PaymentStatus.CREDITED, PaymentStatus.REVERSED) and said.came_back:
        payment = _repay_holder(conn, runtime, payment, said)
    if payment.status is PaymentStatus.CREDITED:
        return _restate_credited(conn, runtime, payment, said)
    if payment.status is PaymentStatus.REVERSED or (payment.status is PaymentStatus.REFUNDED and not said.came_back):
        return payment
    return _restate_in_suspense(conn, runtime, payment, said)


def evidence(conn: Connection, provider_id: str) -> Evidence:
    """A refund or a dispute shows as an object, as a line of the report, or as both, and counts once.

    Where there are disputes they decide, since one that is won leaves its chargeback's line standing.
    """
    return db.fetch_one(
        conn,
        Evidence,
        """SELECT greatest(refunded, refund_lines, 0) + coalesce(reversed, 0)
                  + coalesce(CASE WHEN has_disputes THEN lost ELSE chargeback_lines END, 0) AS gone,
                  coalesce(pending, 0) AS pending, coalesce(came_back, false) AS came_back
           FROM (SELECT sum(amount) FILTER (WHERE outcome = 'SUCCEEDED' AND NOT is_dispute) AS refunded,
                        sum(amount) FILTER (WHERE outcome = 'SUCCEEDED' AND is_dispute) AS lost,
                        sum(amount) FILTER (WHERE outcome = 'PENDING') AS pending, bool_or(is_dispute) AS has_disputes,
                        bool_or(outcome = 'REVERSED' OR (is_dispute AND outcome = 'FAILED')) AS came_back
                 FROM payment_returns WHERE provider_id = %(id)s) objects,
                (SELECT sum(amount) FILTER (WHERE movement = 'REFUND') AS refund_lines,
                        sum(amount) FILTER (WHERE movement = 'CHARGEBACK') AS chargeback_lines
                 FROM provider_transactions WHERE payment_id = %(id)s AND outcome = 'SUCCEEDED') lines,
                (SELECT max(amount) AS reversed FROM provider_transactions
                 WHERE object_id = %(id)s AND movement = 'PAYMENT' AND outcome = 'REVERSED') own_line""",
        id=provider_id,
    )


def in_coin(runtime: Runtime, payment: Payment, part: Decimal) -> Decimal:
    return min(to_coin(part, runtime.config.coin_idr), payment.amount or ZERO)


def _repay_holder(conn: Connection, runtime: Runtime, payment: Payment, said: Evidence) -> Payment:
    """What a reversal took from the wallet for a return that was then undone. The operator's loss stays booked."""
    loss = db.scalar(
        conn,
        """SELECT coalesce(sum(amount), 0) FROM asset_ledgers
           WHERE idempotency_key >= %(prefix)s AND idempotency_key < %(prefix)s || '~'""",
        prefix=payment.purpose(BizType.TOPUP_REVERSAL, "loss")["key"],
    )
    overpaid = payment.returned - loss - in_coin(runtime, payment, said.gone)
    if overpaid <= 0 or payment.user_id is None:
        return payment
    purpose = payment.purpose(BizType.TOPUP, f"repay-{payment.postings}")
    repayment = income(payment.user_id, overpaid, source=Account.PROVIDER, **purpose)
    apply_mutations(conn, [repayment], at=runtime.clock.now())
    return queries.update_payment(
        conn,
        payment,
        status=PaymentStatus.CREDITED,
        returned=payment.returned - overpaid,
        postings=payment.postings + 1,
    )


def _restate_credited(conn: Connection, runtime: Runtime, payment: Payment, said: Evidence) -> Payment:
    """It is frozen at once, and leaves the wallet when two admins reverse it."""
    claims.lock_wallet(conn, payment.user_id)
    is_due = in_coin(runtime, payment, said.gone) > payment.returned
    queries.update_payment(
        conn,
        payment,
        taken_back_amount=min(said.gone, payment.paid_amount),
        claimed=max(ZERO, in_coin(runtime, payment, said.gone + said.pending) - payment.returned),
        taken_back_at=(payment.taken_back_at or runtime.clock.now()) if is_due else None,
    )
    if payment.user_id:
        claims.collect(conn, runtime.clock, payment.user_id)
    return queries.get_payment(conn, payment.payment_id)


def _restate_in_suspense(conn: Connection, runtime: Runtime, payment: Payment, said: Evidence) -> Payment:
    now, returned = runtime.clock.now(), in_coin(runtime, payment, said.gone)
    if change := returned - payment.returned:
        leg = f"return-{payment.postings}"
        ends = (Account.SUSPENSE, Account.PROVIDER) if change > 0 else (Account.PROVIDER, Account.SUSPENSE)
        purpose = payment.purpose(BizType.TOPUP_REFUND if change > 0 else BizType.TOPUP, leg)
        apply_mutations(conn, [move(abs(change), source=ends[0], destination=ends[1], **purpose)], at=now)
    was_refunded, is_refunded = payment.status is PaymentStatus.REFUNDED, said.gone >= payment.paid_amount
    ending: dict[str, object] = {}
    if is_refunded and not was_refunded:
        ending = {"status": PaymentStatus.REFUNDED, "taken_back_at": now, "resolved_at": now}
    if was_refunded and not is_refunded:
        ending = {"status": PaymentStatus.SUSPENDED, "taken_back_at": None, "resolved_at": None}
        ending["failure_code"] = "REVERSED"
    return queries.update_payment(
        conn,
        payment,
        taken_back_amount=min(said.gone, payment.paid_amount),
        returned=returned,
        claimed=in_coin(runtime, payment, said.gone + said.pending) - returned,
        postings=payment.postings + bool(change),
        **ending,
    )
