"""Cosmetic items. They are retired and never deleted, since users keep what they were given."""

from collections.abc import Collection
from enum import auto
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection

from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.meanings import Format
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Choice, Id, Input, Name, Record, Url
from lumbung.core.versions import Edit
from lumbung.loyalty.rewards.errors import ResourceNotFound, WrongResourceType
from lumbung.staff import audit
from lumbung.staff.admins import Admin

ImageUrl = Annotated[str, Field(max_length=500, pattern=r"^https?://[^\s]+$"), Format.URL]

_RESOURCES = "SELECT *, id AS resource_id FROM resources"


class ResourceType(Choice):
    AVATAR_FRAME = auto()
    BADGE = auto()
    CHAT_BUBBLE = auto()
    ENTRY_EFFECT = auto()
    NAMEPLATE = auto()


class Resource(Record):
    resource_id: refs.Serial[int]
    type: ResourceType
    name: str
    image_url: Url | None
    active: bool


class ResourceFields(Input):
    name: Name
    image_url: ImageUrl | None = None
    active: bool = Field(
        True, description="While it is not, tiers go on without it, and other rewards that hold it wait."
    )


class NewResource(ResourceFields):
    type: ResourceType


class ResourceEdit(ResourceFields, Edit):
    resource_id: refs.Resource[Id]


class ResourceSearch(Window):
    type: ResourceType | None = None


def create(conn: Connection, clock: Clock, admin: Admin, new: NewResource) -> Resource:
    resource = db.fetch_one(
        conn,
        Resource,
        """INSERT INTO resources (type, name, image_url, active) VALUES (%(type)s, %(name)s, %(image_url)s, %(active)s)
           RETURNING *, id AS resource_id""",
        **dict(new),
    )
    audit.record(conn, clock, admin.id, "resource.create", f"resource:{resource.resource_id}", after=resource)
    return resource


def update(conn: Connection, clock: Clock, admin: Admin, edit: ResourceEdit) -> Resource:
    """A field that is left out stays as it is."""
    db.execute(conn, "SELECT FROM resources WHERE id = %(id)s FOR NO KEY UPDATE", id=edit.resource_id)
    before = get(conn, edit.resource_id)
    edit.require_current(before)
    after = db.fetch_one(
        conn,
        Resource,
        """UPDATE resources SET name = %(name)s, image_url = %(image_url)s, active = %(active)s
           WHERE id = %(resource_id)s RETURNING *, id AS resource_id""",
        **dict(before) | edit.model_dump(exclude_unset=True),
    )
    audit.record(conn, clock, admin.id, "resource.update", f"resource:{edit.resource_id}", before=before, after=after)
    return after


def by_id(conn: Connection, resource_ids: Collection[int]) -> dict[int, Resource]:
    found = db.fetch_all(conn, Resource, f"{_RESOURCES} WHERE id = ANY (%(ids)s::bigint[])", ids=list(resource_ids))
    return {resource.resource_id: resource for resource in found}


def get(conn: Connection, resource_id: int, of_type: ResourceType | None = None) -> Resource:
    resource = by_id(conn, [resource_id]).get(resource_id)
    if resource is None:
        raise ResourceNotFound(resource_id=resource_id)
    if of_type not in (None, resource.type):
        message = f"Resource {resource_id} has the type {resource.type}, and this place needs {of_type}."
        raise WrongResourceType(message, resource_id=resource_id)
    return resource


def search(conn: Connection, query: ResourceSearch) -> Listing[Resource]:
    return paging.fetch_listing(conn, Resource, _RESOURCES, query, sql.equal(type=query.type))
