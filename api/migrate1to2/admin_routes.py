from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from api.calls import AdminCall, Nothing, needs
from lumbung.core import refs
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input, Name
from lumbung.staff.approvals import ApprovalRequested
from lumbung.staff.permissions import Permission
from migrate1to2 import blocks, control, report
from migrate1to2.blocks import ImportedBlock, JointRenewal
from migrate1to2.inventory import service as inventory
from migrate1to2.inventory.schemas import Inventory
from migrate1to2.notes import Note
from migrate1to2.report import NoteSearch, Status, Summary
from migrate1to2.runs import RunView

router = APIRouter(prefix="/v1/admin/import", tags=["import"])

Manager = Annotated[AdminCall, needs(Permission.IMPORT_MANAGE)]


class RunRef(Input):
    run_id: refs.Serial[Id] | None = None


class SeenSettings(Input):
    settings_version: Name = Field(description="From the status that showed the settings.")


@router.post("/list")
def list_runs(body: Window, call: Manager) -> Listing[RunView]:
    with call.begin() as conn:
        return report.list_runs(conn, body)


@router.post("/status")
def status(body: RunRef, call: Manager) -> Status:
    """A run's progress by stage. Without `run_id`, the latest run's."""
    with call.begin() as conn:
        return report.status(conn, body.run_id)


@router.post("/report")
def summary(body: RunRef, call: Manager) -> Summary:
    """The progress, the number of rows for each reason, and the opening checklist. `notes` has the rows."""
    with call.begin() as conn:
        return report.summary(conn, call.clock, body.run_id)


@router.post("/inventory")
def read_inventory(body: RunRef, call: Manager) -> Inventory:
    """What S0 found in the source: tables, unread columns with their sums, and codes. Empty until S0 has run."""
    with call.begin() as conn:
        return inventory.of_run(conn, body.run_id)


@router.post("/notes")
def search_notes(body: NoteSearch, call: Manager) -> Listing[Note]:
    with call.begin() as conn:
        return report.search_notes(conn, body)


@router.post("/pause")
def pause(body: Nothing, call: Manager) -> Status:
    with call.begin() as conn:
        return report.status(conn, control.pause(conn, call.clock, call.admin).id)


@router.post("/resume")
def resume(body: Nothing, call: Manager) -> Status:
    with call.begin() as conn:
        return report.status(conn, control.resume(conn, call.clock, call.admin).id)


@router.post("/cancel")
def cancel(body: Nothing, call: Manager) -> Status:
    """Ends a run that has moved no money."""
    with call.begin() as conn:
        return report.status(conn, control.cancel(conn, call.clock, call.admin).id)


@router.post("/approve-settings")
def approve_settings(body: SeenSettings, call: Manager) -> Status:
    """Lets the running import write its translated settings, if they are still the ones that were shown."""
    with call.begin() as conn:
        return report.status(conn, control.approve_settings(conn, call.clock, call.admin, body.settings_version).id)


@router.post("/blocks")
def list_blocks(body: Window, call: Annotated[AdminCall, needs(Permission.USER_READ)]) -> Listing[ImportedBlock]:
    """Those from 1.0 that are in force and that staff have not changed. The first to lapse comes first."""
    with call.begin() as conn:
        return blocks.in_force(conn, call.clock, call.admin, body)


@router.post("/renew-blocks")
def renew_blocks(body: JointRenewal, call: Annotated[AdminCall, needs(Permission.USER_MANAGE)]) -> ApprovalRequested:
    """Asks another admin to renew the blocks from 1.0 that are in force, up to 5,000, for 30 days from approval."""
    with call.begin() as conn:
        return blocks.request_renewal(conn, call.clock, call.admin, body)


@router.post("/request-plan-approval")
def request_plan_approval(body: Nothing, call: Manager) -> ApprovalRequested:
    """In production, a run with a repayment plan waits until another admin approves this request."""
    with call.begin() as conn:
        return control.request_plan_approval(conn, call.clock, call.admin)
