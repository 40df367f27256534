"""The search box, and everything about one user."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from api.console import links, panels
from api.console.menu import page_named
from api.console.rendering import render_page
from api.console.visits import SignedIn, Visit
from lumbung.core.errors import InvalidTarget, UserNotFound
from lumbung.core.money import ZERO
from lumbung.payments import order_numbers

router = APIRouter()


class Tab(NamedTuple):
    title: str
    parts: str


class Place(NamedTuple):
    title: str
    amount: Decimal
    tab: str = ""
    currency: str = "COIN"


TABS = {
    "overview": Tab("Overview", "ledger/list"),
    "restrictions": Tab("Restrictions", "user/restrictions"),
    "sign-ins": Tab("Sign-ins", "user/sign-ins"),
    "codes": Tab("Codes", "delivery/list"),
    "notices": Tab("Notices", "notice/list"),
    "payments": Tab("Payments", "withdrawal/list topup/list payment/list"),
    "vaults": Tab("Vaults", "vault/list"),
    "savings": Tab("Savings", "holding/summary holding/list vip/detail vip/changes"),
    "levels": Tab("Levels", "level/standings level/changes reward/list reward/inventory exhibition/list"),
    "points": Tab("Points and gifts", "points/balance points/log gift/history game/history"),
    "kyc": Tab("KYC", "kyc/list"),
    "audit": Tab("Staff changes", "audit/list"),
}


@router.get("/search")
def search(visit: SignedIn, q: str = "") -> Response:
    text = q.strip()
    if not text:
        return RedirectResponse(links.url("user/list"), 303)
    if order_no := order_numbers.find_in(text.upper()):
        return _find_order(visit, order_no)
    found = []
    with suppress(ValidationError, InvalidTarget):
        found += [panels.load(visit, page_named("user/list"), {"query": [text]})] if visit.may("user/list") else []
        if found and found[0].total == 1:
            return RedirectResponse(links.url("user/detail", user_id=found[0].reply.items[0].user_id), 303)
        # Someone whose first code never came has no account yet.
        found += panels.load_parts(visit, "delivery/list", {"target": text})
    return render_page(visit, "search.html", "", searched=text, parts=[part for part in found if part.rows])


@router.get("/user/detail")
def show_user(visit: SignedIn, user_id: str = "", tab: str = "overview", order_no: str = "") -> Response:
    try:
        user = panels.load(visit, page_named("user/detail"), {"user_id": [user_id]})
    except ValidationError:
        raise UserNotFound from None
    known = {"user_id": user.record.user_id, "order_no": order_no}
    tab = tab if tab in TABS else "overview"
    return render_page(
        visit,
        "user.html",
        "user/detail",
        panel=user,
        tab=tab,
        tabs={name: each for name, each in TABS.items() if name == tab or _has_parts(visit, name)},
        order_no=order_no,
        parts=panels.load_parts(visit, TABS[tab].parts, known),
        places=list(_places(visit, user.record.user_id)) if tab == "overview" else [],
    )


def _has_parts(visit: Visit, tab: str) -> bool:
    return tab == "overview" or any(map(visit.may, TABS[tab].parts.split()))


def _places(visit: Visit, user_id: int) -> Iterator[Place]:
    """Each place where the user's money can be, as far as this admin may see."""
    user = {"user_id": user_id}
    if visit.may("ledger/balances"):
        wallets = {wallet.currency: wallet for wallet in visit.ask("ledger/balances", user).items}
        yield Place("Available", wallets["COIN"].available)
        yield Place("Being withdrawn", wallets["COIN"].frozen, "payments")
        if credit := wallets["CONSUME"].available:
            yield Place("Credit", credit, currency="CONSUME")
    if visit.may("vault/list"):
        vaults = _every(visit, "vault/list", user | {"open": True})
        yield Place("In vaults", sum((vault.total - vault.released for vault in vaults), ZERO), "vaults")
    if visit.may("holding/summary"):
        savings = visit.ask("holding/summary", user)
        yield Place("In savings", savings.live_principal, "savings")
        yield Place("Yield to claim", savings.claimable, "savings")
    if visit.may("payment/list"):
        payments = _every(visit, "payment/list", user | {"status": "SUSPENDED"})
        yield Place("In suspense", sum((payment.amount or ZERO for payment in payments), ZERO), "payments")


def _every(visit: Visit, name: str, filters: Mapping[str, object]) -> list[Any]:
    rows: list[Any] = []
    while page := visit.ask(name, {**filters, "offset": len(rows)}).items:
        rows += page
    return rows


def _find_order(visit: Visit, order_no: str) -> Response:
    found = [part for part in panels.load_parts(visit, TABS["payments"].parts, {"order_no": order_no}) if part.rows]
    user_id = found[0].reply.items[0].user_id if found else None
    if user_id and visit.may("user/detail"):
        return RedirectResponse(links.url("user/detail", user_id=user_id, tab="payments", order_no=order_no), 303)
    return render_page(visit, "search.html", "", searched=order_no, parts=found)
