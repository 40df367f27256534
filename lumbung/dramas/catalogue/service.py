"""The staff's side of dramas, drafts included."""

from sqlalchemy import Connection

from lumbung.core import db, paging, sql
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing
from lumbung.dramas.catalogue.queries import DRAMA_COLUMNS, title_matches
from lumbung.dramas.catalogue.schemas import DramaChange, DramaSearch, NewDrama, StaffDrama
from lumbung.dramas.shelf import DRAMAS, GROUPS
from lumbung.dramas.texts import search_text
from lumbung.staff.admins import Admin

_DRAMAS = f"SELECT {DRAMA_COLUMNS}, d.status, d.legacy_id, d.search_text FROM dramas d WHERE d.status <> 'DELETED'"


def search(conn: Connection, request: DramaSearch) -> Listing[StaffDrama]:
    return paging.fetch_listing(
        conn,
        StaffDrama,
        _DRAMAS,
        request,
        title_matches(request.query),
        sql.equal(status=request.status, group_id=request.group_id),
        order_by="drama_id DESC",
    )


def detail(conn: Connection, drama_id: int) -> StaffDrama:
    DRAMAS.require(conn, drama_id)
    return db.fetch_one(conn, StaffDrama, f"{_DRAMAS} AND d.id = %(id)s", id=drama_id)


def create(conn: Connection, clock: Clock, admin: Admin, drama: NewDrama) -> StaffDrama:
    if drama.group_id:
        GROUPS.lock(conn, drama.group_id)
    values = drama.model_dump() | {"search_text": search_text(drama.titles), "created_at": clock.now()}
    return detail(conn, DRAMAS.add(conn, clock, admin, values))


def update(conn: Connection, clock: Clock, admin: Admin, change: DramaChange) -> StaffDrama:
    values = change.model_dump(exclude={"drama_id", "version"}, exclude_none=True)
    if change.titles:
        values["search_text"] = search_text(change.titles)
    if change.group_id:
        GROUPS.lock(conn, change.group_id)
    elif "group_id" in change.model_fields_set:
        values["group_id"] = None
    DRAMAS.lock(conn, change.drama_id)
    change.require_current(detail(conn, change.drama_id))
    DRAMAS.change(conn, clock, admin, change.drama_id, values)
    return detail(conn, change.drama_id)


def delete(conn: Connection, clock: Clock, admin: Admin, drama_id: int) -> None:
    """Its episodes go with it."""
    DRAMAS.delete(conn, clock, admin, drama_id)
    db.execute(conn, "UPDATE drama_episodes SET status = 'DELETED' WHERE drama_id = %(id)s", id=drama_id)
