"""One season is always open. Totals are kept by season, so closing one archives them and the next starts at zero."""

from collections.abc import Mapping
from decimal import Decimal

from pydantic import Field
from sqlalchemy import Connection

from lumbung.core import db, paging, refs
from lumbung.core.clock import Clock
from lumbung.core.money import ZERO, Quantity
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Record, UnixTime
from lumbung.loyalty.exhibitions.errors import SeasonNotFound
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels import rules
from lumbung.staff import audit
from lumbung.staff.admins import Admin

_SEASONS = """SELECT *, id AS season_id FROM seasons, LATERAL (
                  SELECT count(*) AS assets, coalesce(sum(hours), 0) AS hours FROM season_totals WHERE season_id = id
              ) totals"""


class Season(Record):
    season_id: refs.Serial[int]
    opened_at: UnixTime | None
    closed_at: UnixTime | None
    assets: int
    hours: Quantity


class SeasonTotal(Record):
    asset_id: str
    hours: Quantity
    level: int = Field(
        0, description="The level that these hours reach. A closed season keeps the rules it closed under."
    )


class SeasonWindow(Window):
    season_id: refs.Season[Id]


def lock_open(conn: Connection, *, alone: bool = False) -> int:
    """The open season's id. Reports share this lock, and a close, a load or a repair takes it alone."""
    db.lock_name(conn, "exhibitions", shared=not alone)
    return open_id(conn)


def open_id(conn: Connection) -> int:
    season_id: int = db.scalar(conn, "SELECT id FROM seasons WHERE closed_at IS NULL")
    return season_id


def add_hours(conn: Connection, season_id: int, hours_by_asset: Mapping[str, Decimal]) -> None:
    db.execute(
        conn,
        """INSERT INTO season_totals SELECT %(season_id)s, * FROM unnest(%(assets)s::text[], %(hours)s::numeric[])
           ON CONFLICT (season_id, asset_id) DO UPDATE SET hours = season_totals.hours + excluded.hours""",
        season_id=season_id,
        assets=list(hours_by_asset),
        hours=list(hours_by_asset.values()),
    )


def hours_of(conn: Connection, season_id: int, asset_id: str) -> Decimal:
    sql = "SELECT hours FROM season_totals WHERE season_id = %(season_id)s AND asset_id = %(asset_id)s"
    return db.scalar(conn, sql, season_id=season_id, asset_id=asset_id) or ZERO


def close(conn: Connection, clock: Clock, admin: Admin, season_id: int) -> Season:
    """It names the season, so a repeat cannot close the next one."""
    if lock_open(conn, alone=True) != season_id:
        return get(conn, season_id)
    db.execute(conn, "UPDATE seasons SET closed_at = %(now)s WHERE id = %(id)s", id=season_id, now=clock.now())
    # People count seasons by this number, and a sequence jumps ahead whenever Postgres starts.
    open_next = "INSERT INTO seasons (id, opened_at) OVERRIDING SYSTEM VALUE VALUES (%(id)s, %(now)s)"
    db.execute(conn, open_next, id=season_id + 1, now=clock.now())
    closed = get(conn, season_id)
    audit.record(conn, clock, admin.id, "season.close", f"season:{season_id}", after=closed)
    return closed


def get(conn: Connection, season_id: int) -> Season:
    if (season := db.fetch_optional(conn, Season, f"{_SEASONS} WHERE id = %(id)s", id=season_id)) is None:
        raise SeasonNotFound
    return season


def search(conn: Connection, window: Window) -> Listing[Season]:
    return paging.fetch_listing(conn, Season, _SEASONS, window)


def totals(conn: Connection, query: SeasonWindow) -> Listing[SeasonTotal]:
    """Most hours first."""
    closed_at = get(conn, query.season_id).closed_at
    ruleset = rules.as_of(conn, Ladder.ASSET_HOURS, closed_at) if closed_at else rules.current(conn, Ladder.ASSET_HOURS)
    sql = "SELECT * FROM season_totals WHERE season_id = %(id)s"
    found = paging.fetch_listing(conn, SeasonTotal, sql, query, order_by="hours DESC, asset_id", id=query.season_id)
    items = [each.model_copy(update={"level": ruleset.level_at(each.hours)}) for each in found.items]
    return Listing(items=items, total=found.total)
