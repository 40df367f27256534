"""Sets of resources that a reward hands over together."""

from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import Field, field_validator
from sqlalchemy import Connection

from lumbung.core import db, paging, refs
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input, Name, Record
from lumbung.core.versions import Edit
from lumbung.loyalty.rewards import resources
from lumbung.loyalty.rewards.errors import ResourceGroupNotFound
from lumbung.loyalty.rewards.resources import Resource
from lumbung.staff import audit
from lumbung.staff.admins import Admin

_GROUPS = """SELECT *, id AS group_id, ARRAY(
                 SELECT to_jsonb(resource) || to_jsonb(item) FROM resource_group_items item
                 JOIN resources resource ON resource.id = resource_id WHERE group_id = g.id ORDER BY resource_id
             ) AS items FROM resource_groups g"""


class GroupItem(Resource):
    days: int | None


class Group(Record):
    group_id: refs.Serial[int]
    name: str
    items: list[GroupItem]


class ItemFields(Input):
    resource_id: refs.Resource[Id]
    days: Annotated[int, Field(strict=True, ge=1, le=3650)] | None = Field(None, description="Null: permanent.")


class NewGroup(Input):
    name: Name
    items: list[ItemFields] = Field(min_length=1, max_length=20)

    @field_validator("items")
    @classmethod
    def _each_once(cls, items: list[ItemFields]) -> list[ItemFields]:
        if len({item.resource_id for item in items}) < len(items):
            raise ValueError("must name each resource once")
        return items


class GroupEdit(NewGroup, Edit):
    group_id: refs.RewardGroup[Id]


def create(conn: Connection, clock: Clock, admin: Admin, new: NewGroup) -> Group:
    group_id = db.scalar(conn, "INSERT INTO resource_groups (name) VALUES (%(name)s) RETURNING id", name=new.name)
    group = _fill(conn, group_id, new.items)
    audit.record(conn, clock, admin.id, "resource_group.create", f"resource_group:{group_id}", after=group)
    return group


def update(conn: Connection, clock: Clock, admin: Admin, edit: GroupEdit) -> Group:
    """Rewards that have not been delivered get the new contents. Nothing leaves an inventory."""
    db.execute(conn, "SELECT FROM resource_groups WHERE id = %(id)s FOR NO KEY UPDATE", id=edit.group_id)
    before = get(conn, edit.group_id)
    edit.require_current(before)
    db.execute(conn, "UPDATE resource_groups SET name = %(name)s WHERE id = %(id)s", name=edit.name, id=edit.group_id)
    db.execute(conn, "DELETE FROM resource_group_items WHERE group_id = %(id)s", id=edit.group_id)
    after = _fill(conn, edit.group_id, edit.items)
    subject = f"resource_group:{edit.group_id}"
    audit.record(conn, clock, admin.id, "resource_group.update", subject, before=before, after=after)
    return after


def by_id(conn: Connection, group_ids: Collection[int | None]) -> dict[int | None, Group]:
    found = db.fetch_all(conn, Group, f"{_GROUPS} WHERE id = ANY (%(ids)s::bigint[])", ids=list(group_ids))
    return {group.group_id: group for group in found}


def get(conn: Connection, group_id: int) -> Group:
    require(conn, [group_id])
    return by_id(conn, [group_id])[group_id]


def require(conn: Connection, group_ids: Collection[int | None]) -> None:
    """None stands for no group, and passes."""
    found = by_id(conn, group_ids)
    for group_id in group_ids:
        if group_id is not None and group_id not in found:
            raise ResourceGroupNotFound(group_id=group_id)


def search(conn: Connection, window: Window) -> Listing[Group]:
    return paging.fetch_listing(conn, Group, _GROUPS, window)


def _fill(conn: Connection, group_id: int, items: Sequence[ItemFields]) -> Group:
    for item in items:
        resources.get(conn, item.resource_id)
    values = [(group_id, item.resource_id, item.days) for item in items]
    db.copy_rows(conn, "resource_group_items (group_id, resource_id, days)", values)
    return get(conn, group_id)
