import pytest

from api.catalog import SCREENS
from api.console import entries
from api.screens.fields import fields_of
from api.screens.kinds import Action
from cli.catalog import CATALOG
from lumbung.accounts.sign_in.passwords import hash_password
from tests.support.console import reader_in
from tests.support.waiting import race

PASSWORD = "a long enough password"
FUNDING = {"amount": "100", "reference": "TRF-001", "account": "PROVIDER"}


def filled(visitor, name, fields, **about):
    return visitor.open(name, **about).forms[name] | fields


@pytest.mark.parametrize("config_overrides", [{"environment": "production"}])
def test_the_cookie_and_the_headers_in_production(make_admin, visitor):
    admin, guest = make_admin(password_hash=hash_password(PASSWORD)), visitor()
    shown = guest.get("/console/user/list")
    form = filled(guest, "sign-in", {"username": admin.username, "password": PASSWORD, "back": "//elsewhere.example"})
    # A secure cookie is not sent back over this test's plain HTTP.
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in guest.cookies.items())}

    assert shown.url.path == "/console/sign-in"
    assert "unsafe" not in shown.headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self'" in shown.headers["content-security-policy"]
    assert guest.send_form("sign-in", form).status_code == 403
    assert guest.send_form("sign-in", form | {"password": "wrong"}, headers=cookie).status_code == 401
    signed_in = guest.send_form("sign-in", form, headers=cookie, follow_redirects=False)
    assert signed_in.headers["location"] == "/console/"
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(signed_in.headers["set-cookie"].split("; "))
    assert visitor(admin).open("clock").status == 404


def test_no_action_runs_without_this_sign_ins_own_token(admin, make_admin, visitor):
    own, other = visitor(admin), visitor(make_admin())
    form, foreign = (filled(each, "treasury/fund", FUNDING) for each in (own, other))

    for name in ("sign-out", "clock", *(name for name, each in SCREENS.items() if isinstance(each, Action))):
        assert own.send_form(name, form | {"form_token": foreign["form_token"]}).status_code == 403, name
    assert own.send_form("treasury/fund", FUNDING).status_code == 403
    assert own.send_form("treasury/fund", form, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert own.post("/v1/admin/approval/list").status_code == 401, "the API takes no cookie"
    assert admin.ok("/v1/admin/approval/list")["total"] == 0

    assert own.send_form("sign-out", form).url.path == "/console/sign-in"
    assert admin.refused("/v1/admin/approval/list") == (401, "UNAUTHENTICATED")


def test_a_form_sent_many_times_acts_once_even_if_redis_forgets(admin, visitor, runtime):
    staff = visitor(admin)
    funding = filled(staff, "treasury/fund", FUNDING)
    gift = filled(staff, "gift/create", {"name": "Kite", "price": "1", "receiver_share": "0.5"})

    replies = race(lambda: staff.send_form("treasury/fund", funding) for _ in range(5))
    replies += race(lambda: staff.send_form("gift/create", gift) for _ in range(5))
    runtime.redis.delete(*runtime.redis.keys("console:*"))
    replies.append(staff.send_form("treasury/fund", funding))

    assert {reply.status_code for reply in replies} == {200}
    assert [admin.ok(f"/v1/admin/{name}/list")["total"] for name in ("approval", "gift")] == [1, 1]
    assert "carried out already" in staff.send_form("treasury/fund", funding | {"amount": "200"}).text


@pytest.mark.parametrize("amount", ["1250.000", "1e3", "-5", "0.000001", "a\0b"])
def test_a_doubtful_amount_is_refused_and_the_form_keeps_its_text(admin, visitor, amount):
    staff = visitor(admin)

    reply = staff.send_form("treasury/fund", filled(staff, "treasury/fund", FUNDING | {"amount": amount}))

    assert (reply.status_code, 'value="TRF-001"' in reply.text) == (400, True)
    assert admin.ok("/v1/admin/approval/list")["total"] == 0


def test_every_setting_comes_back_from_its_form_unchanged(clock):
    reader = reader_in(clock.zone)
    for model in CATALOG.settings.values():
        fields, value = fields_of(model), model()
        entered = entries.write(fields, value.model_dump(mode="json"), reader)
        assert model.model_validate(entries.read(fields, entered, reader)) == value, model.key


def test_a_secret_is_shown_once_on_the_page_that_a_double_click_ends_on(admin, visitor, app):
    staff = visitor(admin)
    form = filled(staff, "partner/create", {"name": "Forum", "awarder": "Yes"})
    staff.send_form("partner/create", form)
    shown = staff.send_form("partner/create", form)
    client_id, secret = (part.partition("<")[0] for part in shown.text.split('class="secret">')[1:])

    assert app.request("GET", "/users/1/moemoepoint", auth=(client_id, secret)).status_code == 404
    assert secret not in staff.get(shown.url).text


def test_a_statement_is_uploaded_and_downloaded(admin, visitor, clock):
    staff = visitor(admin)
    file = {"file": ("bank.csv", f"date;reference;amount\n{clock.today()};=7*6;1.250,50 CR\n")}

    shown = staff.send_form("files/statement", filled(staff, "files/statement", {"account": "BANK"}), files=file)

    assert "Only theirs" in shown.text
    assert "'=7*6" in staff.open("statement/export", statement_id=1).html


def test_the_embedded_clock_moves_once_for_a_form(admin, visitor, sandbox, clock):
    staff, before = visitor(admin), clock.now()
    form = filled(staff, "clock", {"step": "1 day"})

    race(lambda: staff.send_form("clock", form) for _ in range(3))

    assert (clock.now() - before).days == 1
