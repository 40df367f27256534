from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core import refs
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input
from lumbung.core.versions import Versioned
from lumbung.staff.permissions import Permission
from lumbung.treasury.webhooks import service as webhooks
from lumbung.treasury.webhooks.service import (
    Delivery,
    DeliveryDetail,
    DeliverySearch,
    NewWebhook,
    Webhook,
    WebhookChange,
    WebhookRef,
    WebhookSecret,
)

router = APIRouter(prefix="/v1/admin/webhook", tags=["webhook"])

# Reading needs it too: a target's URL often holds a token.
Manager = Annotated[AdminCall, needs(Permission.TREASURY_MANAGE)]


class DeliveryRef(Input):
    delivery_id: refs.Serial[Id]


class EditableWebhook(Webhook, Versioned):
    edit_type = WebhookChange


@router.post("/create")
def create(body: NewWebhook, call: Manager) -> WebhookSecret:
    """The secret is shown this once."""
    webhooks.require_public(call.runtime.config, body.url)
    with call.begin() as conn:
        return webhooks.create(conn, call.clock, call.runtime.keyring, call.admin, body)


@router.post("/update")
def update(body: WebhookChange, call: Manager) -> EditableWebhook:
    if body.url is not None:
        webhooks.require_public(call.runtime.config, body.url)
    with call.begin() as conn:
        return EditableWebhook.of(webhooks.update(conn, call.clock, call.admin, body))


@router.post("/rotate-secret")
def rotate_secret(body: WebhookRef, call: Manager) -> WebhookSecret:
    with call.begin() as conn:
        return webhooks.rotate_secret(conn, call.clock, call.runtime.keyring, call.admin, body.webhook_id)


@router.post("/retry")
def retry(body: WebhookRef, call: Manager) -> Webhook:
    """Makes the next attempt now."""
    with call.begin() as conn:
        return webhooks.retry(conn, call.clock, call.admin, body.webhook_id)


@router.post("/test")
def send_test(body: WebhookRef, call: Manager) -> Webhook:
    """Posts one signed event of the type TEST, and waits for the answer. It is not repeated."""
    return webhooks.send_test(call.runtime, call.admin, body.webhook_id)


@router.post("/list")
def list_webhooks(body: Window, call: Manager) -> Listing[Webhook]:
    with call.begin() as conn:
        return webhooks.list_webhooks(conn, body)


@router.post("/detail")
def read_webhook(body: WebhookRef, call: Manager) -> EditableWebhook:
    with call.begin() as conn:
        return EditableWebhook.of(webhooks.get(conn, body.webhook_id))


@router.post("/deliveries")
def list_deliveries(body: DeliverySearch, call: Manager) -> Listing[Delivery]:
    with call.begin() as conn:
        return webhooks.list_deliveries(conn, body)


@router.post("/delivery")
def read_delivery(body: DeliveryRef, call: Manager) -> DeliveryDetail:
    with call.begin() as conn:
        return webhooks.get_delivery(conn, body.delivery_id)
