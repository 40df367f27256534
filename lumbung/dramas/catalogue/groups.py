"""The shelves of the app's home screen. A drama is in one group at most."""

from sqlalchemy import Connection

from lumbung.core import db, paging, refs
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input, Record
from lumbung.core.versions import Edit, Versioned
from lumbung.dramas.shelf import GROUPS, SortWeight, Visibility
from lumbung.dramas.texts import PerLanguage, RequiredTitles
from lumbung.staff.admins import Admin

_GROUPS = "SELECT *, id AS group_id FROM drama_groups WHERE status <> 'DELETED'"


class NewGroup(Input):
    titles: RequiredTitles
    sort_weight: SortWeight = 0
    status: Visibility = Visibility.PUBLISHED


class GroupRef(Input):
    group_id: refs.DramaGroup[Id]


class GroupChange(GroupRef, Edit):
    titles: RequiredTitles | None = None
    sort_weight: SortWeight | None = None
    status: Visibility | None = None


class Group(Record):
    group_id: refs.Serial[int]
    titles: PerLanguage


class StaffGroup(Group, Versioned):
    edit_type = GroupChange

    sort_weight: int
    status: Visibility


def published(conn: Connection) -> list[Group]:
    return db.fetch_all(conn, Group, f"{_GROUPS} AND status = 'PUBLISHED' ORDER BY sort_weight DESC, id")


def search(conn: Connection, window: Window) -> Listing[StaffGroup]:
    return paging.fetch_listing(conn, StaffGroup, _GROUPS, window, order_by="sort_weight DESC, id")


def detail(conn: Connection, group_id: int) -> StaffGroup:
    GROUPS.require(conn, group_id)
    return db.fetch_one(conn, StaffGroup, f"{_GROUPS} AND id = %(id)s", id=group_id)


def create(conn: Connection, clock: Clock, admin: Admin, group: NewGroup) -> StaffGroup:
    return detail(conn, GROUPS.add(conn, clock, admin, group.model_dump()))


def update(conn: Connection, clock: Clock, admin: Admin, change: GroupChange) -> StaffGroup:
    GROUPS.lock(conn, change.group_id)
    change.require_current(detail(conn, change.group_id))
    GROUPS.change(
        conn, clock, admin, change.group_id, change.model_dump(exclude={"group_id", "version"}, exclude_none=True)
    )
    return detail(conn, change.group_id)


def delete(conn: Connection, clock: Clock, admin: Admin, group_id: int) -> None:
    """Its dramas stay, in no group."""
    GROUPS.delete(conn, clock, admin, group_id)
    db.execute(conn, "UPDATE dramas SET group_id = NULL WHERE group_id = %(id)s", id=group_id)
