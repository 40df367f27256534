"""What two admins can do with a payment: credit or refund one in suspense, or reverse one that was taken back."""

from collections.abc import Callable
from decimal import Decimal
from enum import auto
from typing import ClassVar

from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts.open_business import open_business
from lumbung.core import db, idempotency, outbox, refs
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.money import format_amount
from lumbung.core.records import Choice, Id, Input, Reason
from lumbung.core.runtime import Runtime
from lumbung.ledger import wallets
from lumbung.ledger.books import lock_books
from lumbung.ledger.mutations import Account, BizType, move, settle_frozen
from lumbung.ledger.posting import apply_mutations
from lumbung.payments import claims
from lumbung.payments.errors import MoneyStillHeld, NotInSuspense, NotTakenBack, RefundUnderWay
from lumbung.payments.provider import while_caller_waits
from lumbung.payments.topups import booking, queries, refunds, returns
from lumbung.payments.topups.schemas import Payment, PaymentStatus
from lumbung.payments.withdrawals import hold
from lumbung.payments.workflow_kinds import REFUND_WORKFLOW
from lumbung.providers.payment import Outcome, Refund
from lumbung.staff import wording
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested, Result
from lumbung.staff.permissions import Permission
from lumbung.treasury.costs import reserve_then_shortfall


class Resolution(Choice):
    CREDIT = auto()
    REFUND = auto()
    PAYOUT = auto()  # to the payer's own account, for a channel that takes no refunds


class Correction(RepeatableRequest):
    receipt_route: ClassVar[str]
    payment_id: refs.Serial[Id]
    reason: Reason


class SuspenseResolution(Correction):
    receipt_route = "payment-resolve"
    resolution: Resolution


class Reversal(Correction):
    receipt_route = "payment-reverse"
    accept_loss: bool = Field(False, description="Go ahead although the holder has money in savings or a withdrawal.")


class _Asked(Input):
    payment_id: int
    earlier_refunds: int
    accept_loss: bool = False
    as_payout: bool = False


def request_resolution(runtime: Runtime, admin: Admin, request: SuspenseResolution) -> ApprovalRequested:
    def check(conn: Connection, payment: Payment, known: list[Refund]) -> list[str]:
        _require_suspended(payment)
        if any(refund.outcome is Outcome.PENDING for refund in known):
            raise RefundUnderWay
        if request.resolution is Resolution.PAYOUT:
            refunds.payers_account(conn, runtime.keyring, payment)
        if request.resolution is Resolution.CREDIT:
            _, credited = booking.require_creditable(conn, payment)
            return [f"The payer's balance rises by {wording.coin(credited)}."]
        return ["The provider is asked to send the money back. No balance changes."]

    if request.resolution is Resolution.CREDIT:
        return _request(runtime, admin, request, CREDIT, check, "Credit {} from suspense to its payer")
    how = ", as a payout to its payer's own account" if request.resolution is Resolution.PAYOUT else ""
    return _request(runtime, admin, request, REFUND, check, "Refund {} from suspense" + how)


def request_reversal(runtime: Runtime, admin: Admin, request: Reversal) -> ApprovalRequested:
    def check(conn: Connection, payment: Payment, _known: list[Refund]) -> list[str]:
        _, from_wallet, lost = _split_reversal(conn, runtime, payment, request.accept_loss)
        loss = [f"The wallet lacks {wording.coin(lost)}, which is the operator's loss."] if lost else []
        return [f"{wording.coin(from_wallet)} is taken from the payer's wallet.", *loss]

    summary = "Reverse the credit of {}, which the provider took back"
    return _request(runtime, admin, request, REVERSE, check, summary)


def _request(
    runtime: Runtime,
    admin: Admin,
    request: Correction,
    action: Action[_Asked],
    check: Callable[[Connection, Payment, list[Refund]], list[str]],  # gives the effects
    summary: str,
) -> ApprovalRequested:
    admin.require(action.permission)
    with runtime.engine.begin() as conn:
        payment = queries.get_payment(conn, request.payment_id)
    with while_caller_waits():
        payment, known = refunds.ask_provider(runtime, payment)

    def ask(_receipt_id: int) -> ApprovalRequested:
        effects, at_stake = check(conn, payment, known), _at_stake(payment)
        is_rupiah = payment.paid_currency == "IDR"
        amount = wording.rupiah(at_stake) if is_rupiah else wording.coin(at_stake, payment.paid_currency)
        payer = wording.user(conn, payment.user_id) if payment.user_id else "an unknown payer"
        return action.request(
            conn,
            runtime.clock,
            admin,
            _Asked(
                payment_id=payment.payment_id,
                earlier_refunds=len(known),
                as_payout=isinstance(request, SuspenseResolution) and request.resolution is Resolution.PAYOUT,
                **request.model_dump(include={"accept_loss"}),
            ),
            subject=f"payment:{payment.payment_id}",
            summary=summary.format(f"{amount} paid by {payer}"),
            effects=effects,
            before=payment.model_dump(mode="json", include={"payment_id", "order_no", "status", "problem", "amount"}),
            after=request.model_dump(mode="json", exclude={"request_id"}),
            user_id=payment.user_id,
        )

    with runtime.engine.begin() as conn:
        return idempotency.run(conn, f"admin:{admin.id}", request.receipt_route, request, ApprovalRequested, ask)


def _at_stake(payment: Payment) -> Decimal:
    if payment.status is PaymentStatus.CREDITED:
        return payment.taken_back_amount
    return payment.paid_amount - payment.taken_back_amount


def _require_suspended(payment: Payment) -> None:
    if payment.status is not PaymentStatus.SUSPENDED:
        raise NotInSuspense(status=payment.status)
    if payment.claimed:
        raise RefundUnderWay


def _split_reversal(
    conn: Connection, runtime: Runtime, payment: Payment, accept_loss: bool
) -> tuple[int, Decimal, Decimal]:
    """The payer, what their wallet still has of what was taken back, and the rest."""
    is_due = payment.status is PaymentStatus.CREDITED and payment.taken_back_at is not None
    if not is_due or payment.user_id is None or payment.amount is None:
        raise NotTakenBack(status=payment.status)
    wallet = wallets.coin_balance(conn, payment.user_id)
    due = returns.in_coin(runtime, payment, payment.taken_back_amount) - payment.returned
    from_wallet = min(payment.frozen + wallet.available, due)
    lost = due - from_wallet
    has_more = wallet.frozen > payment.frozen or "HOLDING" in open_business(conn, runtime, payment.user_id)
    if lost and has_more and not accept_loss:
        raise MoneyStillHeld(loss=format_amount(lost))
    return payment.user_id, from_wallet, lost


def _credit(conn: Connection, runtime: Runtime, approval: Approval, asked: _Asked) -> None:
    payment = queries.lock_payment(conn, asked.payment_id)
    _require_suspended(payment)
    booking.credit(conn, runtime.clock, payment, Account.SUSPENSE)


def _refund(conn: Connection, runtime: Runtime, approval: Approval, asked: _Asked) -> Result:
    hold.require_off(conn)
    payment = queries.lock_payment(conn, asked.payment_id)
    _require_suspended(payment)
    to = refunds.payers_account(conn, runtime.keyring, payment) if asked.as_payout else None
    queries.update_payment(
        conn,
        payment,
        status=PaymentStatus.REFUNDING,
        refund_approval_id=approval.approval_id,
        refund_attempts=asked.earlier_refunds + 1,
        failure_code=None,
        resolved_at=runtime.clock.now(),
        **refunds.destination_columns(runtime.keyring, payment, to),
    )
    outbox.wake(conn, REFUND_WORKFLOW, [payment.payment_id])
    return Result("The refund is ordered. The payment's page shows when the provider has made it.")


def _reverse(conn: Connection, runtime: Runtime, approval: Approval, asked: _Asked) -> None:
    """Takes what is frozen for it. What the holder has spent is the operator's loss."""
    now, payment = runtime.clock.now(), queries.lock_payment(conn, asked.payment_id)
    lock_books(conn)
    claims.lock_wallet(conn, payment.user_id)
    if payment.user_id:
        claims.collect(conn, runtime.clock, payment.user_id)
    payment = queries.get_payment(conn, asked.payment_id)
    payer_id, from_wallet, lost = _split_reversal(conn, runtime, payment, asked.accept_loss)
    legs, returned = [], payment.returned + from_wallet + lost
    if from_wallet:
        purpose = payment.purpose(BizType.TOPUP_REVERSAL, f"reverse-{payment.postings}")
        legs.append(settle_frozen(payer_id, from_wallet, destination=Account.PROVIDER, **purpose))
    if lost:
        purpose = payment.purpose(BizType.TOPUP_REVERSAL, f"loss-{payment.postings}")
        legs += reserve_then_shortfall(
            conn, move(lost, source=Account.RESERVE, destination=Account.PROVIDER, **purpose)
        )
    is_whole = returned == payment.amount
    reversed_before = "SELECT true FROM asset_ledgers WHERE reverses_id = %(id)s"  # and since repaid
    if is_whole and not db.scalar(conn, reversed_before, id=payment.credit_entry_id):
        legs[0].reverses_id = payment.credit_entry_id
    apply_mutations(conn, legs, at=now)
    queries.update_payment(
        conn,
        payment,
        returned=returned,
        claimed=payment.claimed - from_wallet - lost,
        frozen=payment.frozen - from_wallet,
        postings=payment.postings + 1,
        **({"status": PaymentStatus.REVERSED, "resolved_at": now} if is_whole else {"taken_back_at": None}),
    )


CREDIT = Action("payment.credit", Permission.TREASURY_MANAGE, _Asked, _credit)
REFUND = Action("payment.refund", Permission.TREASURY_MANAGE, _Asked, _refund)
REVERSE = Action("payment.reverse", Permission.TREASURY_MANAGE, _Asked, _reverse)
