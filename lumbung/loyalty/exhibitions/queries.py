"""Hours, levels and exhibitions as users, partners and staff read them."""

from sqlalchemy import Connection

from lumbung.core import paging, sql
from lumbung.core.paging import Listing, Page, PageRequest
from lumbung.loyalty.exhibitions import seasons
from lumbung.loyalty.exhibitions.schemas import AssetHours, Exhibition, ExhibitionSearch, StarHours
from lumbung.loyalty.exhibitions.settings import ExhibitionSettings
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels import queries as level_views
from lumbung.loyalty.levels import rules
from lumbung.loyalty.levels.schemas import Holder
from lumbung.staff import scope
from lumbung.staff.admins import Admin

_EXHIBITIONS = "SELECT *, id AS exhibition_id FROM exhibitions"


def star_hours(conn: Connection, user_id: int, star_id: str) -> StarHours:
    progress = level_views.progress(conn, rules.current(conn, Ladder.USER_HOURS), Holder(user_id, star_id))
    return StarHours(star_id=star_id, hours=progress.total, **dict(progress))


def stars_of(conn: Connection, user_id: int, page: PageRequest) -> Page[StarHours]:
    ruleset = rules.current(conn, Ladder.USER_HOURS)
    found = level_views.standings_of(conn, user_id, Ladder.USER_HOURS, page)
    items = [
        StarHours(
            star_id=row.scope, hours=row.total, level=row.level, next_threshold=ruleset.threshold_after(row.level)
        )
        for row in found.items
    ]
    return Page(items=items, next_cursor=found.next_cursor)


def asset_hours(conn: Connection, settings: ExhibitionSettings, asset_id: str) -> AssetHours:
    """A season's level is worked out and not stored, so the setting can be changed either way and lose nothing."""
    ruleset, season_id = rules.current(conn, Ladder.ASSET_HOURS), seasons.open_id(conn)
    lifetime = level_views.progress(conn, ruleset, Holder(None, asset_id))
    season_hours = seasons.hours_of(conn, season_id, asset_id)
    level = ruleset.level_at(season_hours) if settings.level_follows_season else lifetime.level
    return AssetHours(
        asset_id=asset_id,
        season_id=season_id,
        season_hours=season_hours,
        lifetime_hours=lifetime.total,
        level=level,
        next_threshold=ruleset.threshold_after(level),
        level_follows_season=settings.level_follows_season,
    )


def history(conn: Connection, user_id: int, page: PageRequest) -> Page[Exhibition]:
    query = f"{_EXHIBITIONS} WHERE user_id = %(user_id)s"
    return paging.fetch_page(conn, Exhibition, query, page, key="exhibition_id", user_id=user_id)


def search(conn: Connection, admin: Admin, query: ExhibitionSearch) -> Listing[Exhibition]:
    chosen = sql.equal(user_id=query.user_id, source_id=query.source_id, star_id=query.star_id, asset_id=query.asset_id)
    return paging.fetch_listing(conn, Exhibition, _EXHIBITIONS, query, scope.visible(admin), chosen)
