"""Counting a finished exhibition once."""

from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.core import db, sql
from lumbung.core.clock import Clock
from lumbung.loyalty.exhibitions import queries, seasons
from lumbung.loyalty.exhibitions.errors import ExhibitionConflict
from lumbung.loyalty.exhibitions.schemas import FinishedExhibition, Report, Reported
from lumbung.loyalty.exhibitions.settings import ExhibitionSettings
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels import service as levels
from lumbung.loyalty.levels.schemas import Gain, Holder


def report(conn: Connection, clock: Clock, settings: ExhibitionSettings, source_app: str, finished: Report) -> Reported:
    users.require_active(conn, finished.user_id)
    season_id = seasons.lock_open(conn)
    exhibition_id = db.scalar(
        conn,
        """INSERT INTO exhibitions (source_id, user_id, star_id, asset_id, hours, season_id, source_app, recorded_at)
           VALUES (%(source_id)s, %(user_id)s, %(star_id)s, %(asset_id)s, %(hours)s, %(season_id)s, %(app)s, %(now)s)
           ON CONFLICT (source_id) DO NOTHING RETURNING id""",
        season_id=season_id,
        app=source_app,
        now=clock.now(),
        **dict(finished),
    )
    if exhibition_id is not None:
        for ladder, holder in (
            (Ladder.USER_HOURS, Holder(finished.user_id, finished.star_id)),
            (Ladder.ASSET_HOURS, Holder(None, finished.asset_id)),
        ):
            levels.climb(conn, clock, ladder, [Gain(holder, finished.hours, f"exhibition:{exhibition_id}")])
        seasons.add_hours(conn, season_id, {finished.asset_id: finished.hours})
    elif dict(already_reported(conn, [finished.source_id])[0]) != dict(finished):
        raise ExhibitionConflict
    return Reported(
        applied=exhibition_id is not None,
        star=queries.star_hours(conn, finished.user_id, finished.star_id),
        asset=queries.asset_hours(conn, settings, finished.asset_id),
    )


def already_reported(conn: Connection, source_ids: list[str]) -> list[FinishedExhibition]:
    known = "SELECT * FROM exhibitions WHERE source_id = ANY (%(ids)s::text[])"
    return db.fetch_all(
        conn, FinishedExhibition, sql.only(tuple(FinishedExhibition.model_fields), known), ids=source_ids
    )
