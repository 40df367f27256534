"""Staff only look: a holding is claimed or redeemed by its holder alone."""

from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core import refs
from lumbung.core.paging import Listing
from lumbung.core.records import Id, Input
from lumbung.savings.holdings import queries
from lumbung.savings.holdings.schemas import HoldingDetail, HoldingSearch, HoldingView, Summary
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin/holding", tags=["holding"])

Reader = Annotated[AdminCall, needs(Permission.HOLDING_READ)]


class HoldingRef(Input):
    holding_id: refs.Holding[Id]


class SaverRef(Input):
    user_id: refs.User[Id]


@router.post("/list")
def list_holdings(body: HoldingSearch, call: Reader) -> Listing[HoldingView]:
    with call.begin() as conn:
        return queries.search_holdings(conn, call.clock, call.admin, body)


@router.post("/detail")
def detail(body: HoldingRef, call: Reader) -> HoldingDetail:
    with call.begin() as conn:
        return queries.detail_for_admin(conn, call.clock, call.admin, body.holding_id)


@router.post("/summary")
def summary(body: SaverRef, call: Reader) -> Summary:
    with call.begin() as conn:
        return queries.summary_for_admin(conn, call.admin, body.user_id)
