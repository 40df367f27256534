from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, Nothing, needs
from api.loyalty.growth.app_routes import TrackRef
from lumbung.core.paging import Items
from lumbung.core.versions import Versioned
from lumbung.loyalty.growth import tracks
from lumbung.loyalty.growth.tracks import TrackEdit, TrackSettings
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin/track", tags=["level"])

Manager = Annotated[AdminCall, needs(Permission.LOYALTY_MANAGE)]


class EditableTrack(TrackSettings, Versioned):
    edit_type = TrackEdit


@router.post("/list")
def list_tracks(body: Nothing, call: Manager) -> Items[TrackSettings]:
    """In the order that the app shows."""
    with call.begin() as conn:
        return Items(items=tracks.every(conn))


@router.post("/detail")
def track_detail(body: TrackRef, call: Manager) -> EditableTrack:
    with call.begin() as conn:
        return EditableTrack.of(tracks.get(conn, body.track))


@router.post("/update")
def update_track(body: TrackEdit, call: Manager) -> EditableTrack:
    """Users keep their totals, levels and rewards while a track is switched off."""
    with call.begin() as conn:
        return EditableTrack.of(tracks.update(conn, call.clock, call.admin, body))
