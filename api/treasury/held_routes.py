from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, Nothing, needs
from lumbung.core import refs
from lumbung.core.records import Id, Input
from lumbung.staff import scope
from lumbung.staff.permissions import Permission
from lumbung.treasury.held import bounds, service
from lumbung.treasury.held.schemas import HeldMoney, HolderClock

router = APIRouter(prefix="/v1/admin/held", tags=["treasury"])


class HolderRef(Input):
    user_id: refs.User[Id]


@router.post("/summary")
def summary(body: Nothing, call: Annotated[AdminCall, needs(Permission.TREASURY_READ)]) -> HeldMoney:
    """Money that holders cannot get out, by cause and age, and how near it is to closing intake."""
    with call.begin() as conn:
        return bounds.report(conn, call.runtime)


@router.post("/clock")
def holder_clock(body: HolderRef, call: Annotated[AdminCall, needs(Permission.USER_READ)]) -> HolderClock:
    """What is held of one user's money now, and for how long money of theirs has been held."""
    with call.begin() as conn:
        scope.require_user(conn, call.admin, body.user_id)
        return service.clock_of(conn, call.runtime, body.user_id)
