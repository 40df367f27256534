from typing import Annotated

from fastapi import APIRouter, Response

from api.calls import AdminCall, needs
from api.downloads import RETURNS_CSV, StreamedCsv
from lumbung.core import refs
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input
from lumbung.proof import service, wind_down
from lumbung.proof.schemas import Snapshot, WindDown, WindDownRequest
from lumbung.staff.approvals import ApprovalRequested
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin", tags=["treasury"])

Reader = Annotated[AdminCall, needs(Permission.TREASURY_READ)]
Manager = Annotated[AdminCall, needs(Permission.TREASURY_MANAGE)]


class WindDownRef(Input):
    approval_id: refs.Approval[Id]


@router.post("/snapshot/list")
def list_snapshots(body: Window, call: Reader) -> Listing[Snapshot]:
    """What `/transparency` has published. Nobody can change or withdraw a snapshot."""
    with call.begin_on_replica() as conn:
        return service.list_published(conn, body)


@router.post("/wind-down/request")
def request_wind_down(body: WindDownRequest, call: Manager) -> ApprovalRequested:
    """Asks for a file of who is owed what and where to pay them. A second admin must approve."""
    with call.begin() as conn:
        return wind_down.request(conn, call.clock, call.admin, body)


@router.post("/wind-down/list")
def list_wind_downs(body: Window, call: Reader) -> Listing[WindDown]:
    """The wind-down files that have been approved."""
    with call.begin() as conn:
        return wind_down.list_approved(conn, body)


@router.post("/wind-down/download", **RETURNS_CSV)
def download_wind_down(body: WindDownRef, call: Manager) -> Response:
    """For the two admins who asked and approved, within a day. Each download is in the audit log."""
    with call.begin() as conn:
        tree = wind_down.open_file(conn, call.clock, call.admin, body.approval_id)
    name = f"wind-down-{call.clock.day_of(tree.as_of)}-snapshot-{tree.snapshot_id}.csv"
    lines = wind_down.lines(call.runtime, tree)
    return StreamedCsv(name, next(lines), lines)
