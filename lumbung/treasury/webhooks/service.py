"""Registering targets, and seeing how their deliveries fare."""

import base64
import secrets
from typing import Annotated, Literal

import httpx
from pydantic import Field
from pydantic_core import to_json
from sqlalchemy import Connection

from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.config import Config
from lumbung.core.crypto import Keyring
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input, Record, UnixTime, Url
from lumbung.core.runtime import Runtime
from lumbung.core.throttle import Throttle
from lumbung.core.versions import Edit
from lumbung.ledger.mutations import BizType
from lumbung.staff import audit
from lumbung.staff.admins import Admin
from lumbung.treasury.errors import TooManyWebhooks, WebhookNotFound, WebhookTestFailed
from lumbung.treasury.webhooks import delivery, targets

ACTIVE_WEBHOOKS_MAX = 10
_TESTS = Throttle("webhook-tests", limit=10, seconds=60)

EventTypes = Annotated[list[BizType | Literal["CHECK_FAILED", "VIP_TIER_CHANGED"]], Field(min_length=1, max_length=200)]

_WEBHOOKS = """SELECT w.*, w.id AS webhook_id, waiting.last_error, waiting.created_at AS waiting_since
               FROM webhooks w LEFT JOIN LATERAL (
                   SELECT last_error, created_at FROM webhook_deliveries
                   WHERE webhook_id = w.id AND delivered_at IS NULL ORDER BY id LIMIT 1) waiting ON true"""


class NewWebhook(Input):
    url: str = Field(max_length=2000)
    event_types: EventTypes | None = Field(None, description="By default all, those of later releases included.")


class WebhookRef(Input):
    webhook_id: refs.Webhook[Id]


class WebhookChange(WebhookRef, Edit):
    """A field that is left out stays as it is."""

    url: str | None = Field(None, max_length=2000)
    event_types: EventTypes | None = Field(None, description="null means all.")
    active: bool | None = None


class Webhook(Record):
    webhook_id: refs.Webhook[int]
    url: Url
    event_types: list[str] | None
    active: bool
    after_entry_id: refs.Entry[int]
    waiting_since: UnixTime | None
    last_error: str | None
    created_at: UnixTime


class WebhookSecret(Record):
    webhook_id: refs.Webhook[int]
    secret: str  # shown this once


class DeliverySearch(Window):
    webhook_id: refs.Webhook[Id] | None = None
    delivered: bool | None = None


class Delivery(Record):
    delivery_id: refs.Serial[int]
    webhook_id: refs.Webhook[int]
    events: int
    attempts: int
    last_error: str | None
    next_attempt_at: UnixTime
    created_at: UnixTime
    delivered_at: UnixTime | None


class DeliveryDetail(Delivery):
    body: str


def require_public(config: Config, url: str) -> None:
    """Call it before `create` or `update`, and outside any transaction. Each delivery checks again."""
    targets.check_target(config, url)


def create(conn: Connection, clock: Clock, keyring: Keyring, admin: Admin, new: NewWebhook) -> WebhookSecret:
    """It gets the events that follow."""
    webhook_id = db.scalar(
        conn,
        """INSERT INTO webhooks (url, event_types, after_entry_id, created_at)
           SELECT %(url)s, %(event_types)s, coalesce(max(id), 0), %(now)s FROM asset_ledgers RETURNING id""",
        url=str(httpx.URL(new.url)),
        event_types=new.event_types and list(map(str, new.event_types)),
        now=clock.now(),
    )
    _require_room(conn)
    _audit(conn, clock, admin, "create", None, get(conn, webhook_id))
    return _new_secret(conn, keyring, webhook_id)


def update(conn: Connection, clock: Clock, admin: Admin, change: WebhookChange) -> Webhook:
    """Switched off, it keeps its place, and catches up when it is switched on."""
    db.execute(conn, "SELECT FROM webhooks WHERE id = %(id)s FOR NO KEY UPDATE", id=change.webhook_id)
    before = get(conn, change.webhook_id)
    change.require_current(before)
    event_types = change.event_types if "event_types" in change.model_fields_set else before.event_types
    db.execute(
        conn,
        "UPDATE webhooks SET url = %(url)s, event_types = %(event_types)s, active = %(active)s WHERE id = %(id)s",
        id=change.webhook_id,
        url=str(httpx.URL(change.url or before.url)),
        event_types=event_types and list(map(str, event_types)),
        active=before.active if change.active is None else change.active,
    )
    _require_room(conn)
    after = get(conn, change.webhook_id)
    _audit(conn, clock, admin, "update", before, after)
    delivery.retry_now(conn, clock, change.webhook_id)
    return after


def retry(conn: Connection, clock: Clock, admin: Admin, webhook_id: int) -> Webhook:
    webhook = get(conn, webhook_id)
    audit.record(conn, clock, admin.id, "webhook.retry", f"webhook:{webhook_id}")
    delivery.retry_now(conn, clock, webhook_id)
    return webhook


def send_test(runtime: Runtime, admin: Admin, webhook_id: int) -> Webhook:
    """One attempt, outside the queue, so that a test that fails holds no real event back."""
    clock = runtime.clock
    _TESTS.hit(runtime.redis)
    with runtime.engine.begin() as conn:
        webhook = get(conn, webhook_id)
        sealed = db.scalar(conn, "SELECT secret FROM webhooks WHERE id = %(id)s", id=webhook_id)
        audit.record(conn, clock, admin.id, "webhook.test", f"webhook:{webhook_id}")
    secret = runtime.keyring.decrypt(sealed, delivery.SECRET_FIELD, webhook_id)
    event_id = f"test-{secrets.token_hex(8)}"
    body = to_json({"events": [{"event_id": event_id, "type": "TEST", "created_at": int(clock.now().timestamp())}]})
    if error := targets.send(runtime.config, webhook.url, secret, event_id, int(clock.wall().timestamp()), body):
        raise WebhookTestFailed(error)
    return webhook


def rotate_secret(conn: Connection, clock: Clock, keyring: Keyring, admin: Admin, webhook_id: int) -> WebhookSecret:
    get(conn, webhook_id)
    audit.record(conn, clock, admin.id, "webhook.rotate_secret", f"webhook:{webhook_id}")
    return _new_secret(conn, keyring, webhook_id)


def get(conn: Connection, webhook_id: int) -> Webhook:
    if webhook := db.fetch_optional(conn, Webhook, f"{_WEBHOOKS} WHERE w.id = %(id)s", id=webhook_id):
        return webhook
    raise WebhookNotFound


def list_webhooks(conn: Connection, window: Window) -> Listing[Webhook]:
    return paging.fetch_listing(conn, Webhook, _WEBHOOKS, window)


def list_deliveries(conn: Connection, search: DeliverySearch) -> Listing[Delivery]:
    return paging.fetch_listing(
        conn,
        Delivery,
        "SELECT *, id AS delivery_id FROM webhook_deliveries",
        search,
        sql.equal(webhook_id=search.webhook_id),
        sql.given("(delivered_at IS NOT NULL) = %(delivered)s", delivered=search.delivered),
    )


def get_delivery(conn: Connection, delivery_id: int) -> DeliveryDetail:
    query = "SELECT *, id AS delivery_id FROM webhook_deliveries WHERE id = %(id)s"
    if found := db.fetch_optional(conn, DeliveryDetail, query, id=delivery_id):
        return found
    raise WebhookNotFound


def _require_room(conn: Connection) -> None:
    db.lock_name(conn, "webhooks")
    if db.scalar(conn, "SELECT count(*) FROM webhooks WHERE active") > ACTIVE_WEBHOOKS_MAX:
        raise TooManyWebhooks(max_webhooks=ACTIVE_WEBHOOKS_MAX)


def _new_secret(conn: Connection, keyring: Keyring, webhook_id: int) -> WebhookSecret:
    secret = targets.SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    sealed = keyring.encrypt(secret, delivery.SECRET_FIELD, webhook_id)
    db.execute(conn, "UPDATE webhooks SET secret = %(sealed)s WHERE id = %(id)s", sealed=sealed, id=webhook_id)
    return WebhookSecret(webhook_id=webhook_id, secret=secret)


def _audit(conn: Connection, clock: Clock, admin: Admin, verb: str, before: Webhook | None, after: Webhook) -> None:
    def shown(webhook: Webhook) -> dict[str, object]:
        # A URL's path often holds a token.
        return {"host": httpx.URL(webhook.url).host, **webhook.model_dump(include={"event_types", "active"})}

    subject = f"webhook:{after.webhook_id}"
    audit.record(conn, clock, admin.id, f"webhook.{verb}", subject, before=before and shown(before), after=shown(after))
