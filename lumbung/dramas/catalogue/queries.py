"""What anyone may browse. Nothing here shows a draft."""

from datetime import timedelta

from sqlalchemy import Connection

from lumbung.core import db, paging, sql
from lumbung.core.clock import Clock
from lumbung.core.paging import Page
from lumbung.dramas.catalogue.schemas import (
    Browse,
    Drama,
    DramaOrder,
    DramaWithEpisodes,
    Episode,
    PlayableEpisode,
)
from lumbung.dramas.errors import DramaNotFound, EpisodeNotFound
from lumbung.dramas.texts import fold

POPULAR_DAYS = 7
POPULAR_COUNT = 20

# The columns of a `Drama`, for the table `dramas` under the name `d`.
DRAMA_COLUMNS = """
    d.id AS drama_id, d.group_id, d.titles, d.descriptions, d.covers, d.banner_covers, d.sort_weight, d.created_at,
    (SELECT count(*) FROM playable_episodes WHERE drama_id = d.id) AS episode_count,
    (SELECT coalesce(sum(views), 0) FROM drama_total_views WHERE drama_id = d.id) AS views"""
_LISTED = "d.status = 'PUBLISHED' AND EXISTS (SELECT FROM playable_episodes WHERE drama_id = d.id)"


def title_matches(query: str | None) -> sql.Condition:
    """Each word is somewhere in a title."""
    none_missing = "NOT EXISTS (SELECT FROM unnest(%(words)s::text[]) word WHERE strpos(search_text, word) = 0)"
    return sql.given(none_missing, words=fold(query or "").split() or None)


def browse(conn: Connection, request: Browse) -> Page[Drama]:
    return paging.fetch_page(
        conn,
        Drama,
        f"SELECT {DRAMA_COLUMNS}, d.search_text FROM dramas d WHERE {_LISTED}",
        request,
        title_matches(request.query),
        sql.equal(group_id=request.group_id),
        key=("sort_weight" if request.order is DramaOrder.FEATURED else "drama_id", "drama_id"),
    )


def popular(conn: Connection, clock: Clock) -> list[Drama]:
    return db.fetch_all(
        conn,
        Drama,
        f"""SELECT {DRAMA_COLUMNS} FROM dramas d
            JOIN (SELECT drama_id, sum(views) AS views FROM drama_daily_views WHERE day > %(since)s GROUP BY 1) recent
              ON recent.drama_id = d.id
            WHERE {_LISTED} ORDER BY recent.views DESC, d.id DESC LIMIT {POPULAR_COUNT}""",
        since=clock.today() - timedelta(days=POPULAR_DAYS),
    )


def detail(conn: Connection, drama_id: int) -> DramaWithEpisodes:
    query = f"SELECT {DRAMA_COLUMNS} FROM dramas d WHERE d.id = %(id)s AND d.status = 'PUBLISHED'"
    drama = db.fetch_optional(conn, Drama, query, id=drama_id)
    if drama is None:
        raise DramaNotFound
    query = "SELECT * FROM playable_episodes WHERE drama_id = %(id)s ORDER BY episode_no"
    return DramaWithEpisodes(**dict(drama), episodes=db.fetch_all(conn, Episode, query, id=drama_id))


def by_legacy_id(conn: Connection, legacy_id: int) -> DramaWithEpisodes:
    drama_id = db.scalar(conn, "SELECT id FROM dramas WHERE legacy_id = %(legacy_id)s", legacy_id=legacy_id)
    if drama_id is None:
        raise DramaNotFound
    return detail(conn, drama_id)


def require_published(conn: Connection, drama_id: int) -> None:
    if not db.scalar(conn, "SELECT status = 'PUBLISHED' FROM dramas WHERE id = %(id)s", id=drama_id):
        raise DramaNotFound


def playable(conn: Connection, episode_id: int) -> PlayableEpisode:
    query = "SELECT * FROM playable_episodes WHERE episode_id = %(id)s"
    episode = db.fetch_optional(conn, PlayableEpisode, query, id=episode_id)
    if episode is None:
        raise EpisodeNotFound
    return episode
