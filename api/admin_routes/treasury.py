from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, Nothing, needs
from lumbung.staff.permissions import Permission
from lumbung.treasury import coverage
from lumbung.treasury.coverage import Coverage

router = APIRouter(prefix="/v1/admin/treasury", tags=["treasury"])

Reader = Annotated[AdminCall, needs(Permission.TREASURY_READ)]


@router.post("/coverage")
def read_coverage(body: Nothing, call: Reader) -> Coverage:
    with call.begin() as conn:
        return coverage.coverage(conn, call.clock)
