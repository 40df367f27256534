"""Addresses within the console."""

from collections.abc import Mapping
from urllib.parse import urlencode

from starlette.requests import Request

from api.console.cookies import ROOT

_USER_FIELDS = ("user_id", "inviter_id", "inviter_ids", "sender_id", "receiver_id", "scope_user_id", "actor_user_id")
_ENTRY_FIELDS = ("entry_ids", "credit_entry_id", "payout_entry_id")
# The page that a field's value opens, and that page's name for the value.
_PAGE_OF_FIELD = {
    **dict.fromkeys(_USER_FIELDS, ("user/detail", "user_id")),
    **dict.fromkeys(_ENTRY_FIELDS, ("ledger/list", "entry_id")),
    **dict.fromkeys(("approval_id", "plan_approval_id", "refund_approval_id"), ("approval/detail", "approval_id")),
    **{f"{name}_id": (f"{name}/detail", f"{name}_id") for name in ("vault", "holding", "product", "drama", "episode")},
    "video_id": ("video/detail", "video_id"),
    "webhook_id": ("webhook/detail", "webhook_id"),
}
# An entry's reference is like `withdrawal:W1-…`. These are the kinds that have a page.
_PAGE_OF_REFERENCE = {
    **{name: (f"{name}/detail", "order_no") for name in ("topup", "withdrawal")},
    **{name: _PAGE_OF_FIELD[f"{name}_id"] for name in ("user", "vault", "holding", "approval")},
}


def names_admin(field: str) -> bool:
    return field == "admin_id" or field.endswith("_by")


def url(name: str = "", arguments: Mapping[str, object] | None = None, /, **more: object) -> str:
    given = {key: value for key, value in {**(arguments or {}), **more}.items() if value is not None}
    return f"{ROOT}/{name}" + (f"?{urlencode(given, doseq=True)}" if given else "")


def url_of(request: Request) -> str:
    return f"{request.url.path}?{request.url.query}".removesuffix("?")


def own_url(offered: str, otherwise: str = f"{ROOT}/") -> str:
    """Where a form may lead back to: never another site."""
    return offered if offered.startswith(f"{ROOT}/") and offered.isprintable() else otherwise


def page_about(field: str, value: object) -> tuple[str, dict[str, object]] | None:
    """The page that a value opens, with its arguments."""
    if field == "reference":
        kind, _, value = str(value).partition(":")
        page = _PAGE_OF_REFERENCE.get(kind) if value else None
    else:
        page = _PAGE_OF_FIELD.get(field)
    return (page[0], {page[1]: value}) if page else None
