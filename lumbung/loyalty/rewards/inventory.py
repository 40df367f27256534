"""What each user owns. An item is held once: more of a timed item makes it last longer."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Page, PageRequest, Window
from lumbung.core.records import Id, Input, Record, UnixTime, Url
from lumbung.loyalty.rewards.resources import ResourceType

_OWNED = """SELECT inventory.id AS item_id, resource_id, type, name, image_url, acquired_at, expires_at
            FROM inventory JOIN resources ON resources.id = resource_id WHERE user_id = %(user_id)s"""


class Grant(NamedTuple):
    user_id: int
    resource_id: int
    days: int | None


class Item(Record):
    item_id: refs.Serial[int]
    resource_id: refs.Resource[int]
    type: ResourceType
    name: str
    image_url: Url | None
    acquired_at: UnixTime
    expires_at: UnixTime | None


class _Filter(Input):
    type: ResourceType | None = None
    include_expired: bool = False


class InventoryRequest(PageRequest, _Filter):
    pass


class InventorySearch(Window, _Filter):
    user_id: refs.User[Id]


def add(conn: Connection, clock: Clock, grants: Sequence[Grant]) -> None:
    if not grants:
        return
    db.execute(
        conn,
        """INSERT INTO inventory AS held (user_id, resource_id, acquired_at, expires_at)
           SELECT user_id, resource_id, %(now)s,
                  CASE WHEN every(days IS NOT NULL) THEN %(now)s + sum(days) * interval '24 hours' END
           FROM unnest(%(users)s::bigint[], %(resources)s::bigint[], %(days)s::int[]) given (user_id, resource_id, days)
           GROUP BY 1, 2 ORDER BY 1, 2
           ON CONFLICT (user_id, resource_id) DO UPDATE SET expires_at = greatest(held.expires_at, %(now)s)
                                                                         + (excluded.expires_at - %(now)s)
           WHERE held.expires_at IS NOT NULL""",
        users=[grant.user_id for grant in grants],
        resources=[grant.resource_id for grant in grants],
        days=[grant.days for grant in grants],
        now=clock.now(),
    )


def page(conn: Connection, clock: Clock, user_id: int, request: InventoryRequest) -> Page[Item]:
    return paging.fetch_page(conn, Item, _OWNED, request, *_filters(clock, request), key="item_id", user_id=user_id)


def search(conn: Connection, clock: Clock, request: InventorySearch) -> Listing[Item]:
    return paging.fetch_listing(
        conn, Item, _OWNED, request, *_filters(clock, request), order_by="item_id DESC", user_id=request.user_id
    )


def _filters(clock: Clock, request: _Filter) -> list[sql.Condition]:
    now = None if request.include_expired else clock.now()
    return [sql.equal(type=request.type), sql.given("expires_at IS NULL OR expires_at > %(now)s", now=now)]
