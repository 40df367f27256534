from fastapi import APIRouter

from api.calls import Nothing, SignedInUser
from lumbung.core.paging import Items, Page, PageRequest
from lumbung.core.records import Id, Input
from lumbung.loyalty.growth import queries
from lumbung.loyalty.growth.schemas import TrackGuide, TrackLook, TrackOverview
from lumbung.loyalty.ladders import Track
from lumbung.loyalty.levels.schemas import LevelChange

router = APIRouter(prefix="/v1/growth", tags=["growth"])


class TrackRef(Input):
    track: Track


class ProfileRef(Input):
    user_id: Id


class LevelHistoryRequest(PageRequest):
    track: Track | None = None


@router.post("/overview")
def overview(body: Nothing, call: SignedInUser) -> Items[TrackOverview]:
    """The tracks that are switched on, in the order to show. Levels follow a payment by a moment."""
    with call.begin() as conn:
        return Items(items=queries.overview(conn, call.user_id))


@router.post("/profile")
def growth_profile(body: ProfileRef, call: SignedInUser) -> Items[TrackLook]:
    """Anyone's levels, frames and badges, without their totals."""
    with call.begin() as conn:
        return Items(items=queries.profile(conn, body.user_id))


@router.post("/rules")
def track_rules(body: TrackRef, call: SignedInUser) -> TrackGuide:
    with call.begin() as conn:
        return queries.guide(conn, body.track)


@router.post("/history")
def level_history(body: LevelHistoryRequest, call: SignedInUser) -> Page[LevelChange]:
    with call.begin() as conn:
        return queries.history(conn, call.user_id, body.track, body)
