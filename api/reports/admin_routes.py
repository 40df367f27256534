from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core import db
from lumbung.reports import queries
from lumbung.reports.schemas import DailyReport, DayRange
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin/report", tags=["report"])


@router.post("/daily")
def daily_figures(body: DayRange, call: Annotated[AdminCall, needs(Permission.REPORT_READ)]) -> DailyReport:
    """By business day, oldest first. An admin with a data scope gets those of the users who are in it now."""
    with call.begin_on_replica() as conn:
        db.use_one_snapshot(conn)
        return queries.daily(conn, call.clock, call.admin, body)
