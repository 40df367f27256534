from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung import stuck_workflows
from lumbung.paging import Listing, Window
from lumbung.staff.permissions import Permission
from lumbung.stuck_workflows import StuckWorkflow

router = APIRouter(prefix="/v1/admin/workflow", tags=["workflow"])


@router.post("/stuck")
def list_stuck(body: Window, call: Annotated[AdminCall, needs(Permission.TREASURY_READ)]) -> Listing[StuckWorkflow]:
    """Workflows whose code or activity keeps failing, longest first."""
    with call.begin() as conn:
        return stuck_workflows.list_stuck(conn, call.runtime.config, body)
