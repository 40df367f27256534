"""How each track is named and shown, and whether it runs."""

from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection

from lumbung.core import db, sql
from lumbung.core.clock import Clock
from lumbung.core.meanings import Format
from lumbung.core.records import Name, Record, Url
from lumbung.core.versions import Edit
from lumbung.loyalty.ladders import Ladder, Track
from lumbung.loyalty.rewards.resources import ImageUrl
from lumbung.staff import audit
from lumbung.staff.admins import Admin


class TrackDisplay(Record):
    track: Ladder
    name: str
    description: str | None
    icon_url: Url | None = Field(description="The address of the track's icon.")
    color: str | None = Field(description="The track's colour, like #C8102E.")


class TrackSettings(TrackDisplay):
    sort_weight: int
    active: bool
    on_profile: bool


class TrackEdit(Edit):
    """A field that is left out stays as it is."""

    track: Track
    name: Name
    sort_weight: int = Field(0, strict=True, ge=-1_000_000, le=1_000_000, description="Heavier comes first.")
    description: Annotated[str, Field(max_length=1000), Format.LONG_TEXT] | None = None
    icon_url: ImageUrl | None = None
    color: Annotated[str, Field(pattern="^#[0-9A-Fa-f]{6}$")] | None = Field(None, description="Like #C8102E.")
    active: bool = Field(True, description="Switched off, it is hidden, and what is spent meanwhile never counts.")
    on_profile: bool = Field(True, description="Whether other users see it.")


def every(conn: Connection) -> list[TrackSettings]:
    """In the order that the app shows."""
    return db.fetch_all(conn, TrackSettings, "SELECT * FROM growth_tracks ORDER BY sort_weight DESC, track")


def active(conn: Connection) -> list[TrackSettings]:
    return [each for each in every(conn) if each.active]


def get(conn: Connection, track: Ladder) -> TrackSettings:
    return db.fetch_one(conn, TrackSettings, "SELECT * FROM growth_tracks WHERE track = %(track)s", track=track)


def update(conn: Connection, clock: Clock, admin: Admin, edit: TrackEdit) -> TrackSettings:
    db.execute(conn, "SELECT FROM growth_tracks WHERE track = %(track)s FOR NO KEY UPDATE", track=edit.track)
    before, changes = get(conn, edit.track), edit.model_dump(exclude={"version"}, exclude_unset=True)
    edit.require_current(before)
    after = db.fetch_one(conn, TrackSettings, sql.update("growth_tracks", changes, track=edit.track))
    audit.record(conn, clock, admin.id, "track.update", f"track:{edit.track}", before=before, after=after)
    return after
