from functools import partial

from api.screens.kinds import NEW_SECRET, Action, Caution, Page, Screen, Table, status_in
from lumbung.treasury.orders.reversals import may_reverse
from lumbung.treasury.orders.schemas import OrderRequested
from lumbung.treasury.webhooks.service import Webhook

_to_user = partial(Action, about="user_id", subject="user/detail")
_on_webhook = partial(Action, about="webhook_id", subject="webhook/detail")


def _retried(webhook: Webhook) -> str:
    if not webhook.active:
        return Caution("Nothing is sent while the webhook is switched off.")
    return "It is being tried again." if webhook.waiting_since else Caution("No delivery is waiting to be tried again.")


def _requested(order: OrderRequested) -> str:
    if order.warning:
        return Caution(f"Requested. {order.warning}. If it is the same transfer, reject this request.")
    return str(Action.requested)


_cash_order = partial(Action, requested=_requested)

SCREENS: list[Screen] = [
    Page(
        "treasury/coverage",
        "Books",
        template="panels/books.html",
        buttons="treasury/fund treasury/draw treasury/move treasury/cover-shortfall treasury/loss",
        parts="treasury/seal",
    ),
    Page("held/summary", "Held money", template="panels/held.html"),
    Page("held/clock", "A user's held money", about="user_id"),
    Page("treasury/seal", "The ledger's seal", empty="The first check of the books makes the first seal."),
    _cash_order("treasury/fund", "Record funding"),
    _cash_order("treasury/draw", "Draw"),
    _cash_order("treasury/move", "Move cash"),
    Action("treasury/cover-shortfall", "Cover shortfall"),
    _cash_order("treasury/loss", "Write off a loss", grave=True),
    Action("treasury/reverse", "Reverse", about="entry_id", offered=may_reverse, grave=True),
    _to_user("treasury/goodwill", "Credit goodwill"),
    _to_user("treasury/grant-vault", "Grant a vault"),
    _to_user("treasury/grant-consume", "Grant CONSUME"),
    Table(
        "treasury/operations",
        "Operations",
        columns="operation_id, kind, amount, bank_change as Bank, provider_change as Provider, reference, user_id, "
        "created_at as Time",
        opens="treasury/operation",
        buttons="treasury/goodwill treasury/grant-vault treasury/grant-consume",
    ),
    Page(
        "treasury/operation",
        "Operation",
        about="operation_id",
        heading=lambda operation: f"Operation {operation.operation_id}",
    ),
    Table("treasury/falling-due", "Falling due", intro="What becomes spendable each day. All of it is owed already."),
    Table("treasury/coverage-history", "History", columns="as_of, ratio, cash, owed, reserve, shortfall, intake_open"),
    Table(
        "treasury/checks",
        "Checks",
        columns="check_id, status, cause, requested_at, finished_at",
        opens="treasury/check",
        buttons="treasury/run-check",
        empty="No checks to show.",
    ),
    Page(
        "treasury/check",
        "Check",
        about="check_id",
        heading=lambda check: f"Check {check.check_id}",
        columns="status, cause, requested_at, finished_at, seal_head",
        template="panels/check.html",
        changing=status_in("PENDING"),
    ),
    Action(
        "treasury/run-check",
        "Check the books now",
        at_once=True,
        then="treasury/check",
        done="The books are being checked.",
    ),
    Table(
        "webhook/list",
        "Webhooks",
        columns="webhook_id, url, active, waiting_since, last_error",
        opens="webhook/detail",
        buttons="webhook/create",
    ),
    Page(
        "webhook/detail",
        "Webhook",
        about="webhook_id",
        heading=lambda webhook: f"Webhook {webhook.webhook_id}",
        buttons="webhook/update webhook/test webhook/retry webhook/rotate-secret",
        parts="webhook/deliveries",
        workflow="webhook-{webhook_id}",
    ),
    Action("webhook/create", "New webhook", reveals="secret", then="webhook/detail", done=NEW_SECRET),
    _on_webhook("webhook/update", "Edit", edits=True),
    _on_webhook("webhook/test", "Send a test event", at_once=True, done="The target took the test event."),
    _on_webhook("webhook/retry", "Try now", at_once=True, done=_retried),
    _on_webhook("webhook/rotate-secret", "New secret", grave=True, reveals="secret", done=NEW_SECRET),
    Table("webhook/deliveries", "Deliveries", about="webhook_id", opens="webhook/delivery"),
    Page("webhook/delivery", "Webhook delivery", about="delivery_id"),
]
