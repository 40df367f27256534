from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core import refs
from lumbung.core.paging import Listing
from lumbung.core.records import Id, Input
from lumbung.loyalty.points import queries, service
from lumbung.loyalty.points.schemas import (
    Adjustment,
    PointBalance,
    PointSearch,
    ReasonTotal,
    SourceTotal,
    StaffPointEntry,
)
from lumbung.staff import scope
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin/points", tags=["points"])

Reader = Annotated[AdminCall, needs(Permission.LOYALTY_READ)]
Manager = Annotated[AdminCall, needs(Permission.LOYALTY_MANAGE)]


class PointsHolder(Input):
    user_id: refs.User[Id]


@router.post("/balance")
def balance(body: PointsHolder, call: Reader) -> PointBalance:
    with call.begin() as conn:
        scope.require_user(conn, call.admin, body.user_id)
        return service.balance(conn, body.user_id)


@router.post("/log")
def log(body: PointSearch, call: Reader) -> Listing[StaffPointEntry]:
    """With notes and actors."""
    with call.begin() as conn:
        return queries.search(conn, call.admin, body)


@router.post("/by-reason")
def totals_by_reason(body: PointSearch, call: Reader) -> Listing[ReasonTotal]:
    """The sums of the entries that `log` lists for the same filters."""
    with call.begin_on_replica() as conn:
        return queries.totals_by_reason(conn, call.admin, body)


@router.post("/by-source")
def totals_by_source(body: PointSearch, call: Reader) -> Listing[SourceTotal]:
    """The sums of the entries that `log` lists for the same filters."""
    with call.begin_on_replica() as conn:
        return queries.totals_by_source(conn, call.admin, body)


@router.post("/adjust")
def adjust(body: Adjustment, call: Manager) -> PointBalance:
    return call.idempotent(
        body, PointBalance, lambda conn, id_: service.adjust(conn, call.clock, call.admin, id_, body)
    )
