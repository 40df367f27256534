"""Reading standings and their history."""

from collections.abc import Sequence

from sqlalchemy import Connection

from lumbung.core import db, paging, sql
from lumbung.core.money import ZERO
from lumbung.core.paging import Listing, Page, PageRequest
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels.rules import Rules
from lumbung.loyalty.levels.schemas import Holder, LevelChange, Progress, StandingSearch, StandingView
from lumbung.staff import scope
from lumbung.staff.admins import Admin

_STANDING = "SELECT level, total FROM standings WHERE ladder = %(ladder)s AND scope = %(scope)s"
_CHANGES = """SELECT change.*, change.id AS change_id, ladder, user_id, scope
              FROM level_changes change JOIN standings ON standings.id = standing_id"""


def progress(conn: Connection, ruleset: Rules, holder: Holder) -> Progress:
    whose = f"{_STANDING} AND user_id IS NULL" if holder.user_id is None else f"{_STANDING} AND user_id = %(user_id)s"
    ((level, total),) = db.rows(conn, whose, ladder=ruleset.ladder, **holder._asdict()) or [(0, ZERO)]
    return Progress(level=level, total=total, next_threshold=ruleset.threshold_after(level))


def standings_of(conn: Connection, user_id: int, ladder: Ladder, page: PageRequest) -> Page[StandingView]:
    query = "SELECT *, id AS standing_id FROM standings WHERE user_id = %(user_id)s AND ladder = %(ladder)s"
    return paging.fetch_page(conn, StandingView, query, page, key="standing_id", user_id=user_id, ladder=ladder)


def changes_of(conn: Connection, user_id: int, ladders: Sequence[Ladder], page: PageRequest) -> Page[LevelChange]:
    query = f"{_CHANGES} WHERE user_id = %(user_id)s AND ladder = ANY (%(ladders)s::text[])"
    names = [ladder.value for ladder in ladders]
    return paging.fetch_page(conn, LevelChange, query, page, key="change_id", user_id=user_id, ladders=names)


def search_standings(conn: Connection, admin: Admin, query: StandingSearch) -> Listing[StandingView]:
    """Highest total first."""
    standings = "SELECT *, id AS standing_id FROM standings"
    return paging.fetch_listing(
        conn, StandingView, standings, query, *_filters(admin, query), order_by="total DESC, id"
    )


def search_changes(conn: Connection, admin: Admin, query: StandingSearch) -> Listing[LevelChange]:
    return paging.fetch_listing(conn, LevelChange, _CHANGES, query, *_filters(admin, query))


def _filters(admin: Admin, query: StandingSearch) -> list[sql.Condition]:
    return [scope.visible(admin), sql.equal(user_id=query.user_id, ladder=query.ladder, scope=query.scope)]
