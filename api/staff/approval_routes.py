from fastapi import APIRouter

from api.calls import AnyAdmin
from lumbung.core import refs
from lumbung.core.paging import Listing
from lumbung.core.records import Id, Input, Reason
from lumbung.staff import approvals
from lumbung.staff.approvals import Approval, ApprovalSearch

router = APIRouter(prefix="/v1/admin/approval", tags=["approval"])


class Approve(Input):
    approval_id: refs.Approval[Id]


class Reject(Approve):
    reason: Reason


@router.post("/list")
def list_approvals(body: ApprovalSearch, call: AnyAdmin) -> Listing[Approval]:
    with call.begin() as conn:
        return approvals.list_approvals(conn, call.admin, body)


@router.post("/approve")
def approve(body: Approve, call: AnyAdmin) -> Approval:
    """Needs the permission that the request needed. Approving twice acts once."""
    approvals.prepare(call.runtime, call.admin, body.approval_id)
    with call.begin() as conn:
        return approvals.approve(conn, call.runtime, call.admin, body.approval_id)


@router.post("/reject")
def reject(body: Reject, call: AnyAdmin) -> Approval:
    with call.begin() as conn:
        return approvals.reject(conn, call.runtime, call.admin, body.approval_id, body.reason)
