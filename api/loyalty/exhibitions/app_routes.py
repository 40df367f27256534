from fastapi import APIRouter

from api.calls import Nothing, SignedInUser
from lumbung.core.paging import Page, PageRequest
from lumbung.core.records import Input, Record
from lumbung.loyalty.exhibitions import queries
from lumbung.loyalty.exhibitions.schemas import AssetHours, Exhibition, OutsideId, StarHours
from lumbung.loyalty.exhibitions.settings import ExhibitionSettings
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels import queries as level_queries
from lumbung.loyalty.levels import rules
from lumbung.loyalty.levels.rules import Rule
from lumbung.loyalty.levels.schemas import LevelChange

router = APIRouter(prefix="/v1/exhibition", tags=["exhibition"])


class AssetRef(Input):
    asset_id: OutsideId


class ExhibitionRules(Record):
    user_levels: list[Rule]
    asset_levels: list[Rule]


@router.post("/stars")
def stars(body: PageRequest, call: SignedInUser) -> Page[StarHours]:
    """The user's hours and level for each star."""
    with call.begin() as conn:
        return queries.stars_of(conn, call.user_id, body)


@router.post("/asset")
def asset_hours(body: AssetRef, call: SignedInUser) -> AssetHours:
    settings = call.runtime.settings.get(ExhibitionSettings)
    with call.begin() as conn:
        return queries.asset_hours(conn, settings, body.asset_id)


@router.post("/list")
def list_exhibitions(body: PageRequest, call: SignedInUser) -> Page[Exhibition]:
    with call.begin() as conn:
        return queries.history(conn, call.user_id, body)


@router.post("/level-history")
def level_history(body: PageRequest, call: SignedInUser) -> Page[LevelChange]:
    with call.begin() as conn:
        return level_queries.changes_of(conn, call.user_id, [Ladder.USER_HOURS], body)


@router.post("/rules")
def exhibition_rules(body: Nothing, call: SignedInUser) -> ExhibitionRules:
    with call.begin() as conn:
        return ExhibitionRules(
            user_levels=rules.current(conn, Ladder.USER_HOURS).levels,
            asset_levels=rules.current(conn, Ladder.ASSET_HOURS).levels,
        )
