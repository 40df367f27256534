"""What support sees when a user asks why a code did not arrive. It never includes the code."""

from collections.abc import Sequence

from pydantic import computed_field
from sqlalchemy import Connection

from lumbung.core import db, paging, refs, sql
from lumbung.core.identities import Target, parse_identity
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id
from lumbung.messaging.errors import DeliveryNotFound
from lumbung.messaging.schemas import Attempt, Delivery, DeliveryStatus
from lumbung.providers.error_codes import explain_message_error
from lumbung.staff import scope
from lumbung.staff.admins import Admin

_DELIVERIES = "SELECT *, id AS delivery_id FROM deliveries"


class DeliverySearch(Window):
    user_id: refs.User[Id] | None = None
    target: Target | None = None
    status: DeliveryStatus | None = None


class AttemptView(Attempt):
    @computed_field(description="What `error` means, in plain words.")  # type: ignore[prop-decorator]
    @property
    def error_meaning(self) -> str | None:
        return explain_message_error(self.error)


class DeliveryView(Delivery):
    attempts: list[AttemptView]


def search(conn: Connection, admin: Admin, request: DeliverySearch) -> Listing[DeliveryView]:
    """Newest first. A target that no user holds is outside every scope."""
    target = request.target and parse_identity(request.target).value
    chosen = sql.equal(user_id=request.user_id, target=target, status=request.status)
    found = paging.fetch_listing(conn, Delivery, _DELIVERIES, request, scope.visible(admin), chosen)
    return Listing(items=_with_attempts(conn, found.items), total=found.total)


def detail(conn: Connection, admin: Admin, delivery_id: int) -> DeliveryView:
    found = db.fetch_all(
        conn, Delivery, sql.select(f"{_DELIVERIES} WHERE id = %(id)s", scope.visible(admin)), id=delivery_id
    )
    if not found:
        raise DeliveryNotFound
    return _with_attempts(conn, found)[0]


def _with_attempts(conn: Connection, deliveries: Sequence[Delivery]) -> list[DeliveryView]:
    attempts = db.fetch_all(
        conn,
        AttemptView,
        "SELECT *, id AS attempt_id FROM delivery_attempts WHERE delivery_id = ANY (%(ids)s::bigint[]) ORDER BY id",
        ids=[delivery.delivery_id for delivery in deliveries],
    )
    return [
        DeliveryView(**dict(delivery), attempts=[each for each in attempts if each.delivery_id == delivery.delivery_id])
        for delivery in deliveries
    ]
