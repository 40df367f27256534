from fastapi import APIRouter

from api.loyalty.partners.calls import AnyPartner, Awarder
from lumbung.core.records import Id, Input
from lumbung.loyalty.exhibitions import service
from lumbung.loyalty.exhibitions.schemas import Report, Reported
from lumbung.loyalty.exhibitions.settings import ExhibitionSettings
from lumbung.loyalty.spending import games
from lumbung.loyalty.spending.games import Spend

router = APIRouter(prefix="/v1/partner", tags=["partner"])


class SpendRef(Input):
    spend_id: Id


@router.post("/report-exhibition")
def report_exhibition(body: Report, call: Awarder) -> Reported:
    """A repeat gives `applied: false` and the totals as they are now."""
    settings = call.runtime.settings.get(ExhibitionSettings)
    with call.begin() as conn:
        return service.report(conn, call.clock, settings, call.partner.name, body)


@router.post("/confirm-spend")
def confirm_spend(body: SpendRef, call: AnyPartner) -> Spend:
    """A game sees only what was spent in it."""
    with call.begin() as conn:
        return games.confirm(conn, call.partner.name, body.spend_id)
