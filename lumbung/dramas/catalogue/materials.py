"""A drama's promotional materials: trailers, posters and clips."""

from pydantic import Field
from sqlalchemy import Connection

from lumbung.core import db, paging, refs
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Page, PageRequest, Window
from lumbung.core.records import Id, Input, Record, Url
from lumbung.core.versions import Edit, Versioned
from lumbung.dramas.shelf import DRAMAS, MATERIALS, Visibility
from lumbung.dramas.texts import Descriptions, PerLanguage, Pictures, RequiredTitles, StoredPictures, WebAddress
from lumbung.staff.admins import Admin

_MATERIALS = """SELECT m.*, m.id AS material_id FROM drama_materials m JOIN dramas d ON d.id = m.drama_id
                WHERE 'DELETED' NOT IN (m.status, d.status)"""
_OF_DRAMA = "(%(drama_id)s::bigint IS NULL OR m.drama_id = %(drama_id)s)"


class NewMaterial(Input):
    drama_id: refs.Drama[Id]
    titles: RequiredTitles
    descriptions: Descriptions = Field(default_factory=dict)
    covers: Pictures = Field(default_factory=dict)
    url: WebAddress
    status: Visibility = Visibility.PUBLISHED


class MaterialRef(Input):
    material_id: refs.Serial[Id]


class MaterialChange(MaterialRef, Edit):
    titles: RequiredTitles | None = None
    descriptions: Descriptions | None = None
    covers: Pictures | None = None
    url: WebAddress | None = None
    status: Visibility | None = None


class MaterialPageRequest(PageRequest):
    drama_id: Id | None = None


class MaterialSearch(Window):
    drama_id: refs.Drama[Id] | None = None


class Material(Record):
    material_id: refs.Serial[int]
    drama_id: refs.Drama[int]
    titles: PerLanguage
    descriptions: PerLanguage
    covers: StoredPictures
    url: Url | None


class StaffMaterial(Material, Versioned):
    edit_type = MaterialChange

    status: Visibility


def published(conn: Connection, request: MaterialPageRequest) -> Page[Material]:
    sql = f"{_MATERIALS} AND m.status = 'PUBLISHED' AND d.status = 'PUBLISHED' AND {_OF_DRAMA}"
    return paging.fetch_page(conn, Material, sql, request, key="material_id", drama_id=request.drama_id)


def search(conn: Connection, request: MaterialSearch) -> Listing[StaffMaterial]:
    sql = f"{_MATERIALS} AND {_OF_DRAMA}"
    return paging.fetch_listing(conn, StaffMaterial, sql, request, drama_id=request.drama_id)


def detail(conn: Connection, material_id: int) -> StaffMaterial:
    material = db.fetch_optional(conn, StaffMaterial, f"{_MATERIALS} AND m.id = %(id)s", id=material_id)
    if material is None:
        raise MATERIALS.missing
    return material


def create(conn: Connection, clock: Clock, admin: Admin, material: NewMaterial) -> StaffMaterial:
    DRAMAS.require(conn, material.drama_id)
    return detail(conn, MATERIALS.add(conn, clock, admin, material.model_dump()))


def update(conn: Connection, clock: Clock, admin: Admin, change: MaterialChange) -> StaffMaterial:
    MATERIALS.lock(conn, change.material_id)
    change.require_current(detail(conn, change.material_id))
    values = change.model_dump(exclude={"material_id", "version"}, exclude_none=True)
    MATERIALS.change(conn, clock, admin, change.material_id, values)
    return detail(conn, change.material_id)


def delete(conn: Connection, clock: Clock, admin: Admin, material_id: int) -> None:
    MATERIALS.delete(conn, clock, admin, material_id)
