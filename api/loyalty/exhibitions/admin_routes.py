from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core import refs
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input
from lumbung.loyalty.exhibitions import queries, repairs, seasons
from lumbung.loyalty.exhibitions.differences import Difference
from lumbung.loyalty.exhibitions.repairs import Repair, RepairRef, RepairRequest, RepairWindow
from lumbung.loyalty.exhibitions.schemas import Exhibition, ExhibitionSearch
from lumbung.loyalty.exhibitions.seasons import Season, SeasonTotal, SeasonWindow
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin", tags=["exhibition"])

Reader = Annotated[AdminCall, needs(Permission.LOYALTY_READ)]
Manager = Annotated[AdminCall, needs(Permission.LOYALTY_MANAGE)]


class SeasonRef(Input):
    season_id: refs.Season[Id]


@router.post("/exhibition/list")
def list_exhibitions(body: ExhibitionSearch, call: Reader) -> Listing[Exhibition]:
    with call.begin() as conn:
        return queries.search(conn, call.admin, body)


@router.post("/season/list")
def list_seasons(body: Window, call: Manager) -> Listing[Season]:
    with call.begin() as conn:
        return seasons.search(conn, body)


@router.post("/season/totals")
def season_totals(body: SeasonWindow, call: Manager) -> Listing[SeasonTotal]:
    """Most hours first."""
    with call.begin() as conn:
        return seasons.totals(conn, body)


@router.post("/season/close")
def close_season(body: SeasonRef, call: Manager) -> Season:
    """Opens the next one. Closing a closed season changes nothing."""
    with call.begin() as conn:
        return seasons.close(conn, call.clock, call.admin, body.season_id)


@router.post("/repair/start")
def start_repair(body: RepairRequest, call: Manager) -> Repair:
    """Recounts in the background, and asks a second admin if anything differs."""
    return call.idempotent(body, Repair, lambda conn, _: repairs.start(conn, call.clock, call.admin, body))


@router.post("/repair/list")
def list_repairs(body: Window, call: Manager) -> Listing[Repair]:
    with call.begin() as conn:
        return repairs.search(conn, body)


@router.post("/repair/detail")
def repair_detail(body: RepairRef, call: Manager) -> Repair:
    with call.begin() as conn:
        return repairs.get(conn, body.repair_id)


@router.post("/repair/preview")
def repair_preview(body: RepairWindow, call: Manager) -> Listing[Difference]:
    """What it would change or, once applied, what it did."""
    with call.begin() as conn:
        return repairs.preview(conn, body)
