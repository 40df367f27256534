from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, Nothing, needs
from lumbung.core import refs
from lumbung.core.paging import Listing
from lumbung.core.records import Id, Input
from lumbung.payments import queues
from lumbung.payments.order_numbers import OrderRef
from lumbung.payments.queues import Queues
from lumbung.payments.topups import corrections
from lumbung.payments.topups import queries as topup_queries
from lumbung.payments.topups.corrections import Reversal, SuspenseResolution
from lumbung.payments.topups.schemas import Payment, PaymentSearch, TopupDetail, TopupRow, TopupSearch
from lumbung.payments.withdrawals import queries as withdrawal_queries
from lumbung.payments.withdrawals import review
from lumbung.payments.withdrawals.review import Decision, Rejection
from lumbung.payments.withdrawals.schemas import Withdrawal, WithdrawalDetail, WithdrawalSearch
from lumbung.staff.approvals import ApprovalRequested
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin", tags=["payment"])

Reader = Annotated[AdminCall, needs(Permission.PAYMENT_READ)]
Reviewer = Annotated[AdminCall, needs(Permission.WITHDRAWAL_REVIEW)]
Treasurer = Annotated[AdminCall, needs(Permission.TREASURY_MANAGE)]


class PaymentRef(Input):
    payment_id: refs.Serial[Id]


@router.post("/topup/list")
def list_topups(body: TopupSearch, call: Reader) -> Listing[TopupRow]:
    with call.begin() as conn:
        return topup_queries.search_topups(conn, call.admin, body)


@router.post("/topup/detail")
def topup_detail(body: OrderRef, call: Reader) -> TopupDetail:
    with call.begin() as conn:
        return topup_queries.topup_detail(conn, call.admin, body.order_no)


@router.post("/withdrawal/list")
def list_withdrawals(body: WithdrawalSearch, call: Reader) -> Listing[Withdrawal]:
    """`status` REVIEW is the review queue, oldest first."""
    with call.begin() as conn:
        return withdrawal_queries.search_withdrawals(conn, call.admin, body)


@router.post("/withdrawal/detail")
def withdrawal_detail(body: OrderRef, call: Reader) -> WithdrawalDetail:
    with call.begin() as conn:
        return withdrawal_queries.withdrawal_detail(conn, call.runtime.keyring, call.admin, body.order_no)


@router.post("/withdrawal/approve")
def approve_withdrawal(body: Decision, call: Reviewer) -> Withdrawal:
    return review.approve(call.runtime, call.admin, body)


@router.post("/withdrawal/reject")
def reject_withdrawal(body: Rejection, call: Reviewer) -> Withdrawal:
    """Unfreezes any withdrawal that is not sent yet. It counts as held money for up to seven days."""
    return review.reject(call.runtime, call.admin, body)


@router.post("/payment/list")
def list_payments(body: PaymentSearch, call: Reader) -> Listing[Payment]:
    """`status` SUSPENDED is the suspense queue. CREDITED with `taken_back` waits for a reversal."""
    with call.begin() as conn:
        return topup_queries.search_payments(conn, call.admin, body)


@router.post("/payment/detail")
def payment_detail(body: PaymentRef, call: Reader) -> Payment:
    with call.begin() as conn:
        return topup_queries.payment_detail(conn, call.admin, body.payment_id)


@router.post("/payment/resolve")
def resolve_suspense(body: SuspenseResolution, call: Treasurer) -> ApprovalRequested:
    """Credits a payment in suspense to its payer, refunds it, or pays it out to them. A second admin approves."""
    return corrections.request_resolution(call.runtime, call.admin, body)


@router.post("/payment/reverse")
def reverse_payment(body: Reversal, call: Treasurer) -> ApprovalRequested:
    """Only once the provider confirms that it took the money back. A second admin approves."""
    return corrections.request_reversal(call.runtime, call.admin, body)


@router.post("/payment/queues")
def payment_queues(body: Nothing, call: Annotated[AdminCall, needs(Permission.TREASURY_READ)]) -> Queues:
    with call.begin() as conn:
        return queues.read(conn, call.clock)
