"""Staff's decision on a large withdrawal."""

from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts import held
from lumbung.core import idempotency, outbox
from lumbung.core.clock import Clock
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.records import Reason
from lumbung.core.runtime import Runtime
from lumbung.payments.errors import WithdrawalNotInReview
from lumbung.payments.order_numbers import OrderRef
from lumbung.payments.withdrawals import booking, queries, sending, waiting
from lumbung.payments.withdrawals.schemas import RejectionReason, Withdrawal, WithdrawalStatus
from lumbung.payments.workflow_kinds import WITHDRAWAL_WORKFLOW
from lumbung.staff import audit
from lumbung.staff.admins import Admin
from lumbung.staff.permissions import Permission

# Staff choose among these and cannot add to them, so a rejection can never come with a demand.
_TOLD = {
    RejectionReason.NOT_APPROVED: "This withdrawal was not approved.",
    RejectionReason.SUSPECTED_FRAUD: "This withdrawal is being checked for fraud.",
    RejectionReason.SUSPECTED_TAKEOVER: "Someone else may have asked for this withdrawal.",
    RejectionReason.NAME_MISMATCH: "The payout account is not in your name.",
    RejectionReason.ACCOUNT_DETAILS_WRONG: "The payout account's details are wrong.",
    RejectionReason.LEGAL_ORDER: "A court or an authority has stopped this withdrawal.",
    RejectionReason.HOLDER_REQUEST: "You asked us to stop this withdrawal.",
}


class Decision(RepeatableRequest, OrderRef):
    pass


class Rejection(Decision):
    reason: Reason = Field(description="An internal note. The holder never sees it.")
    reason_code: RejectionReason = Field(RejectionReason.NOT_APPROVED, description="What the holder is told.")


def approve(runtime: Runtime, admin: Admin, request: Decision) -> Withdrawal:
    admin.require(Permission.WITHDRAWAL_REVIEW)

    def act(_receipt_id: int) -> Withdrawal:
        withdrawal = queries.get(conn, queries.find_in_scope(conn, admin, request.order_no).id, lock=True)
        if withdrawal.status is not WithdrawalStatus.REVIEW:
            raise WithdrawalNotInReview(status=withdrawal.status)
        approved = queries.update(conn, withdrawal, status=WithdrawalStatus.QUEUED)
        recorded = _record(conn, runtime.clock, admin, "approve", withdrawal, approved)
        return waiting.note_obstacle(conn, runtime.clock, recorded)

    with runtime.engine.begin() as conn:
        return idempotency.run(conn, f"admin:{admin.id}", "withdrawal-approve", request, Withdrawal, act)


def reject(runtime: Runtime, admin: Admin, request: Rejection) -> Withdrawal:
    """Any withdrawal that is not sent yet, such as one made from a stolen account. The money stays its holder's."""
    admin.require(Permission.WITHDRAWAL_REVIEW)
    with runtime.engine.begin() as conn:
        found = queries.find_in_scope(conn, admin, request.order_no)
    sending.confirm_with_provider(runtime, found)

    def act(_receipt_id: int) -> Withdrawal:
        withdrawal = queries.get(conn, found.id, lock=True)
        sending.require_unsent(conn, withdrawal)
        held.before_staff_change(conn, runtime.clock, withdrawal.user_id)
        told = f"{_TOLD[request.reason_code]} The money is back in your balance."
        rejected = booking.release(conn, runtime.clock, withdrawal, WithdrawalStatus.REJECTED, told)
        rejected = queries.update(conn, rejected, reason_code=request.reason_code, note=request.reason)
        return _record(conn, runtime.clock, admin, "reject", withdrawal, rejected)

    with runtime.engine.begin() as conn:
        return idempotency.run(conn, f"admin:{admin.id}", "withdrawal-reject", request, Withdrawal, act)


def _record(
    conn: Connection, clock: Clock, admin: Admin, verb: str, before: Withdrawal, after: Withdrawal
) -> Withdrawal:
    audit.record(
        conn,
        clock,
        admin.id,
        f"withdrawal.{verb}",
        f"withdrawal:{after.order_no}",
        user_id=after.user_id,
        reason=after.note,
        before={"status": before.status},
        after={"status": after.status},
    )
    outbox.wake(conn, WITHDRAWAL_WORKFLOW, [after.id])
    return queries.update(conn, after, reviewed_by=admin.id)
