"""The points log. Notes and actors are in the staff's view alone."""

from sqlalchemy import Connection, func

from lumbung.core import db, paging, sql
from lumbung.core.paging import Listing
from lumbung.loyalty.points.errors import InvalidReason
from lumbung.loyalty.points.schemas import (
    LogQuery,
    PointEntry,
    PointLog,
    PointReason,
    PointSearch,
    ReasonTotal,
    SourceTotal,
    StaffPointEntry,
)
from lumbung.staff import scope
from lumbung.staff.admins import Admin

_ENTRIES = "SELECT * FROM point_entries"


def read_log(conn: Connection, user_id: int, query: LogQuery) -> PointLog:
    if query.reason not in ("", *PointReason):
        raise InvalidReason
    log = sql.select(
        "SELECT * FROM point_entries WHERE user_id = %(user_id)s",
        sql.given("id < %(before_id)s", before_id=query.before_id or None),
        sql.equal(reason=query.reason or None),
    )
    found = db.fetch_all(
        conn, PointEntry, log.order_by(sql.column("id").desc()).limit(query.limit + 1), user_id=user_id
    )
    return PointLog(items=found[: query.limit], has_more=len(found) > query.limit)


def search(conn: Connection, admin: Admin, query: PointSearch) -> Listing[StaffPointEntry]:
    return paging.fetch_listing(conn, StaffPointEntry, _ENTRIES, query, *_filters(admin, query))


def totals_by_reason(conn: Connection, admin: Admin, query: PointSearch) -> Listing[ReasonTotal]:
    return paging.fetch_listing(conn, ReasonTotal, _totals(admin, query, "reason"), query, order_by="reason")


def totals_by_source(conn: Connection, admin: Admin, query: PointSearch) -> Listing[SourceTotal]:
    return paging.fetch_listing(conn, SourceTotal, _totals(admin, query, "source_app"), query, order_by="source_app")


def _totals(admin: Admin, query: PointSearch, by: str) -> sql.Select:
    delta = sql.column("delta")
    return (
        sql.select(_ENTRIES, *_filters(admin, query), columns=(by,))
        .add_columns(
            func.count().label("entries"),
            func.sum(func.greatest(delta, 0)).label("added"),
            func.sum(func.greatest(-delta, 0)).label("taken"),
            func.sum(delta).label("net"),
        )
        .group_by(sql.column(by))
    )


def _filters(admin: Admin, query: PointSearch) -> list[sql.Condition]:
    return [
        scope.visible(admin),
        sql.equal(user_id=query.user_id, reason=query.reason, source_app=query.source_app),
        sql.period("created_at", query.since, query.until),
    ]
