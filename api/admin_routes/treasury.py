from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, Nothing, needs
from lumbung.staff.approvals import ApprovalRequested
from lumbung.staff.permissions import Permission
from lumbung.treasury import coverage, funding
from lumbung.treasury.coverage import Coverage
from lumbung.treasury.funding import Funding

router = APIRouter(prefix="/v1/admin/treasury", tags=["treasury"])

Reader = Annotated[AdminCall, needs(Permission.TREASURY_READ)]
Manager = Annotated[AdminCall, needs(Permission.TREASURY_MANAGE)]


@router.post("/coverage")
def read_coverage(body: Nothing, call: Reader) -> Coverage:
    with call.begin() as conn:
        return coverage.coverage(conn, call.clock)


@router.post("/fund")
def fund(body: Funding, call: Manager) -> ApprovalRequested:
    """Records the operator's own money, paid in. It closes the shortfall first; the rest goes to the reserve."""
    return call.once(
        body, ApprovalRequested, lambda conn, _: funding.request_funding(conn, call.clock, call.admin, body)
    )
