"""The staff's side of episodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import psycopg
from pydantic import Field
from sqlalchemy import Connection

from lumbung.core import db, paging, refs
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input
from lumbung.core.versions import Edit, Versioned
from lumbung.dramas.catalogue.schemas import Episode, EpisodeRef
from lumbung.dramas.errors import EpisodeNumberTaken
from lumbung.dramas.shelf import DRAMAS, EPISODES, Visibility
from lumbung.dramas.texts import Descriptions, Pictures, Titles
from lumbung.dramas.videos.schemas import VideoStatus
from lumbung.staff.admins import Admin

EpisodeNumber = Annotated[int, Field(strict=True, ge=0, le=100_000)]

_EPISODES = """
    SELECT e.*, e.id AS episode_id, v.duration_seconds, v.cover_url,
           latest.status AS latest_video_status, latest.error AS latest_video_error,
           ARRAY(SELECT language FROM drama_subtitles WHERE episode_id = e.id ORDER BY 1) AS subtitle_languages,
           EXISTS (SELECT FROM playable_episodes WHERE episode_id = e.id) AS playable,
           coalesce((SELECT views FROM drama_total_views WHERE (drama_id, episode_id) = (e.drama_id, e.id)), 0) AS views
    FROM drama_episodes e LEFT JOIN drama_videos v ON v.id = e.video_id
    LEFT JOIN LATERAL (SELECT * FROM drama_videos WHERE episode_id = e.id ORDER BY id DESC LIMIT 1) latest ON true
    WHERE e.status <> 'DELETED'"""


class NewEpisode(Input):
    drama_id: refs.Drama[Id]
    episode_no: EpisodeNumber | None = Field(None, description="By default, one after the last.")
    titles: Titles = Field(default_factory=dict)
    descriptions: Descriptions = Field(default_factory=dict)
    covers: Pictures = Field(default_factory=dict)
    status: Visibility = Visibility.PUBLISHED


class EpisodeChange(EpisodeRef, Edit):
    episode_no: EpisodeNumber | None = None
    titles: Titles | None = None
    descriptions: Descriptions | None = None
    covers: Pictures | None = None
    status: Visibility | None = None


class EpisodeSearch(Window):
    drama_id: refs.Drama[Id]


class StaffEpisode(Episode, Versioned):
    edit_type = EpisodeChange

    status: Visibility
    video_id: refs.Video[int] | None
    latest_video_status: VideoStatus | None
    latest_video_error: str | None
    subtitle_languages: list[str]
    playable: bool
    views: int


def search(conn: Connection, request: EpisodeSearch) -> Listing[StaffEpisode]:
    DRAMAS.require(conn, request.drama_id)
    sql = f"{_EPISODES} AND e.drama_id = %(drama_id)s"
    return paging.fetch_listing(conn, StaffEpisode, sql, request, order_by="episode_no", drama_id=request.drama_id)


def detail(conn: Connection, episode_id: int) -> StaffEpisode:
    EPISODES.require(conn, episode_id)
    return db.fetch_one(conn, StaffEpisode, f"{_EPISODES} AND e.id = %(id)s", id=episode_id)


def create(conn: Connection, clock: Clock, admin: Admin, episode: NewEpisode) -> StaffEpisode:
    DRAMAS.lock(conn, episode.drama_id)
    values = episode.model_dump()
    if episode.episode_no is None:
        values["episode_no"] = db.scalar(
            conn,
            """SELECT coalesce(max(episode_no), 0) + 1 FROM drama_episodes
               WHERE drama_id = %(id)s AND status <> 'DELETED'""",
            id=episode.drama_id,
        )
    with _unique_number():
        return detail(conn, EPISODES.add(conn, clock, admin, values))


def update(conn: Connection, clock: Clock, admin: Admin, change: EpisodeChange) -> StaffEpisode:
    EPISODES.lock(conn, change.episode_id)
    change.require_current(detail(conn, change.episode_id))
    values = change.model_dump(exclude={"episode_id", "version"}, exclude_none=True)
    with _unique_number():
        EPISODES.change(conn, clock, admin, change.episode_id, values)
    return detail(conn, change.episode_id)


def delete(conn: Connection, clock: Clock, admin: Admin, episode_id: int) -> None:
    EPISODES.delete(conn, clock, admin, episode_id)


@contextmanager
def _unique_number() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.UniqueViolation:
        raise EpisodeNumberTaken from None
