import re
from decimal import Decimal

import pytest

from api.catalog import ADMIN_ROUTERS, SCREENS
from api.console.names import DIRECTORIES
from api.console.operations import operations_of
from api.console.styles import admin_models
from api.screens.declarations import every_field
from cli.catalog import CATALOG
from lumbung.core import refs
from lumbung.core.meanings import Refers
from lumbung.core.money import Amount
from lumbung.core.records import Id, Input
from lumbung.staff.permissions import SCOPED_PERMISSIONS, Permission
from tests.support.business import MARKUP
from tests.support.console import PHONE, crawl, too_wide
from tests.support.people import new_key
from tests.support.waiting import DAY


def failures(pages):
    return {address: page.status for address, page in pages.items() if page.status != 200}


def workflows_in(pages):
    return {link.rpartition("/")[2] for page in pages.values() for link in page.links if "temporal.example" in link}


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_every_link_opens_for_an_owner_each_narrow_role_and_a_scoped_admin_and_fits_a_phone(
    everything, admin, make_admin, make_user, visitor, sql, clock, settle, browse
):
    inside, outside = everything.inside, everything.outside
    inside.ok("/v1/user/update-profile", nickname="Siti Rahayu")
    everything.below[-3].ok("/v1/user/update-profile", nickname="W" * 50)  # who got a transfer and a gift from Siti
    stranger = make_user(10)
    stranger.ok("/v1/user/update-profile", nickname=MARKUP)
    stranger.ok("/v1/gift/send", request_id=new_key(), gift_id=1, to_user_ids=[inside.id], quantity=1)
    clock.advance(45 * DAY)
    settle()
    (vault,) = admin.ok("/v1/admin/vault/list", user_id=inside.id)["items"]
    assert 0 < Decimal(vault["released"]) < Decimal(vault["total"])

    pages = crawl(visitor(admin), outside, every_record=True)

    assert failures(pages) == {}
    assert f"/console/vault/detail?vault_id={vault['vault_id']}" in pages
    assert not [address for address, page in pages.items() if page.is_html and MARKUP in page.html]
    assert any(f'<h1><span class="text">{"W" * 50}' in page.html for page in pages.values())
    assert too_wide(browse(admin, PHONE), pages) == []
    assert set() < workflows_in(pages) <= {workflow_id for (workflow_id,) in sql("SELECT workflow_id FROM outbox")}

    for permission in Permission:
        narrow = visitor(make_admin(permission))
        pages = crawl(narrow, every_record=permission in SCOPED_PERMISSIONS)
        assert failures(pages) == {}, permission
        assert narrow.open("staff/list").status == (200 if permission is Permission.STAFF_MANAGE else 403)
        if permission not in (Permission.USER_READ, Permission.COMMENT_MODERATE):
            assert not [address for address, page in pages.items() if "Siti Rahayu" in page.html], permission

    scoped = visitor(make_admin(scope=everything.agent))
    pages = crawl(scoped, every_record=True)

    assert (failures(pages), workflows_in(pages)) == ({}, set())
    assert any(f"Siti Rahayu · {inside.id}" in page.html for page in pages.values())
    assert not [address for address, page in pages.items() if "onerror" in page.html], "an outsider's nickname"
    assert any(str(stranger.id) in page.html for page in pages.values()), "as the sender of a gift, with no link"
    assert not [address for address, page in pages.items() if str(outside.id) in page.html]
    for text in (outside.id, outside.target, outside.ids["order_no"]):
        assert "Nobody matches" in scoped.open("search", q=text).html
        assert scoped.get("/console/pick", params={"kind": "user", "q": text}).json() == []
    assert scoped.get("/console/pick", params={"kind": "admin"}).status_code == 403
    for name, screen in SCREENS.items():
        if screen.about in outside.ids:
            page = scoped.open(name, **{screen.about: outside.ids[screen.about]})
            assert page.status in (403, 404) or 'class="empty"' in page.html, name


def undeclared(models):
    """Names are a guide here only: the console itself goes by what is declared."""
    return [
        f"{model.__module__}.{model.__name__}.{name}"
        for model, name, declared in every_field(models)
        if declared.meaning is None
        if declared.leaf.is_a(Decimal)
        or (declared.leaf.is_a(int) and re.search("(^|_)(ids?|by|idr)$", name))
        or (declared.leaf.is_a(str) and name.endswith("password"))
    ]


def test_every_id_and_amount_declares_what_it_is():
    class Careless(Input):
        user_ids: list[Id] | None
        fees: dict[str, Amount]
        group_id: refs.DramaGroup[Id]

    models = [*admin_models(), *CATALOG.settings.values()]

    assert [name.rpartition(".")[2] for name in undeclared([Careless])] == ["user_ids", "fees"]
    assert undeclared(models) == [], "use a type of lumbung.core.refs, or one with a unit from lumbung.core.money"
    meanings = {declared.meaning for _, _, declared in every_field(models)}
    assert {meaning.kind for meaning in meanings if isinstance(meaning, Refers)} <= DIRECTORIES.keys()


def test_every_admin_route_has_a_screen():
    shown_otherwise = {
        "auth/login",
        "auth/logout",
        "delivery/detail",
        "files/drama-picture",
        "import/status",
        "ledger/balances",
        "product/preview",
        "video/renew-upload",
        "video/upload",
    }
    assert operations_of(ADMIN_ROUTERS).keys() - SCREENS.keys() == shown_otherwise


def test_every_page_opens_with_no_data(admin, visitor):
    assert failures(crawl(visitor(admin))) == {}


def test_the_search_box_takes_every_name_of_a_user(business, admin, visitor):
    user, staff = business.inside, visitor(admin)
    national = "0" + user.target.removeprefix("+62")
    spelt = (national, f"{national[:4]}-{national[4:8]} {national[8:]}", user.target[1:])
    for text in (f" {user.id} ", f"f{user.id * 2 + 1}", user.ids["order_no"].lower(), user.topup_no, *spelt):
        assert staff.get("/console/search", params={"q": text}).url.params["user_id"] == str(user.id), text
    for text in (MARKUP, "9" * 300, "a\0b", "%"):
        found = staff.open("search", q=text)
        assert (found.status, MARKUP in found.html) in ((200, False), (400, False)), text
