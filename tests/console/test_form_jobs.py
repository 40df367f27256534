"""Filling in forms, in Chromium."""

from decimal import Decimal

import pyotp
import pytest
from playwright.sync_api import expect

from tests.support.console import PHONE, click, pick

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def beside(page, name):
    return page.locator(f'[id="notes-{name}"] .problem')


def test_money_is_typed_in_its_unit_and_never_misread(admin, make_admin, browse):
    page, second = browse(admin), make_admin()

    def approve():
        expect(page.get_by_role("status")).to_contain_text("Requested")
        (request,) = admin.ok("/v1/admin/approval/list", status="PENDING")["items"]
        second.ok("/v1/admin/approval/approve", approval_id=request["approval_id"])

    page.goto("/console/treasury/fund")
    expect(page.locator("#unit-amount")).to_have_text("Rp")
    page.get_by_label("Amount").fill("Rp 1.250.000,50")
    page.get_by_label("Reference").fill("TRF-001")
    click(page, "Record funding", "button")
    approve()
    assert Decimal(admin.ok("/v1/admin/treasury/coverage")["reserve"]) == Decimal("1250.0005")

    page.goto("/console/treasury/draw")
    page.get_by_label("Amount").fill("2.000.000")
    page.get_by_label("Reference").fill("TRF-002")
    click(page, "Draw", "button")
    expect(beside(page, "amount")).to_contain_text("Free reserve: Rp 1,250,000.50.")

    page.goto("/console/setting/save?key=payments.topup")
    expect(page.get_by_label("If changed")).to_have_count(0)
    page.get_by_label("Maximum amount").fill("500.000")
    page.get_by_label("Minimum amount").fill("600.000")
    click(page, "Save", "button")
    expect(beside(page, "value.min_amount_idr")).to_have_text("It cannot be above maximum amount in rupiah.")
    page.get_by_label("Minimum amount").fill("20,000")
    click(page, "Save", "button")
    before = admin.ok("/v1/admin/setting/get", key="payments.topup")["value"]
    approve()
    saved = admin.ok("/v1/admin/setting/get", key="payments.topup")["value"]
    assert saved == before | {"min_amount_idr": "20000", "max_amount_idr": "500000"}, "the channels keep their order"
    page.goto("/console/setting/get?key=payments.topup")
    expect(page.get_by_role("main")).to_contain_text("Rp 500,000")

    page.goto("/console/gift/create")
    expect(page.locator("#unit-price")).to_have_text("COIN")
    for label, text in (
        ("Name", "Layang-layang"),
        ("Price", "1.500"),
        ("Receiver share", "12,5"),
        ("Image", "kite.png"),
    ):
        page.get_by_label(label).fill(text)
    click(page, "Save", "button")
    expect(beside(page, "price")).to_have_text("This can be read two ways. Write 1500 or 1.5000.")
    expect(beside(page, "image_url")).to_contain_text("Write a whole web address")
    expect(page.get_by_label("Name")).to_have_value("Layang-layang")
    expect(page.locator("#unit-receiver_share")).to_have_text("%")
    page.get_by_label("Price").fill("1")
    page.get_by_label("Image").fill("")
    click(page, "Save", "button")
    expect(page.get_by_role("status")).to_be_visible()
    (gift,) = admin.ok("/v1/admin/gift/list")["items"]
    assert gift["receiver_share"] == "0.125"

    gift_id = gift["gift_id"]
    page.goto(f"/console/gift/update?gift_id={gift_id}")
    expect(page.get_by_label("Receiver share")).to_have_value("12.5")
    page.get_by_label("Price").fill("1.500,125")
    click(page, "Save", "button")
    expect(page.get_by_role("status")).to_be_visible()
    page.goto(f"/console/gift/detail?gift_id={gift_id}")
    expect(page.get_by_role("cell")).to_contain_text(["Price", "1.00", "1,500.1250"])


def test_a_reference_is_picked_by_name(admin, make_user, fund_reserve, browse):
    fund_reserve(100)
    user = make_user()
    user.ok("/v1/user/update-profile", nickname="Siti Rahayu")
    admin.ok("/v1/admin/sensitive-word/add", words=["judi", "togel", *(f"kata{number}" for number in range(40))])
    frame, badge = (
        admin.ok("/v1/admin/resource/create", type=kind, name=name)["resource_id"]
        for kind, name in (("AVATAR_FRAME", "Bingkai rotan"), ("BADGE", "Padi emas"))
    )
    page = browse(admin, PHONE)

    page.goto("/console/treasury/goodwill")
    page.get_by_role("combobox", name="User").fill("999")
    page.get_by_label("Amount").fill("12,5")
    page.get_by_label("Reason").fill("A late payout")
    click(page, "Credit goodwill", "button")
    expect(beside(page, "user_id")).to_have_text("There is no such user.")
    expect(page.get_by_label("Reason")).to_have_value("A late payout")
    pick(page, "User", "rahayu", "Siti Rahayu")
    click(page, "Credit goodwill", "button")
    click(page, "See the request")
    expect(page.get_by_role("link", name=f"Siti Rahayu · {user.id}").first).to_be_visible()

    page.goto("/console/sensitive-word/remove")
    pick(page, "Add to words", "jud", "judi")
    page.get_by_role("combobox").fill("TOG")
    expect(page.get_by_role("option")).to_have_text("togel")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    click(page, "Remove words", "button")
    expect(page.get_by_role("status")).to_be_visible()
    left = {row["word"] for row in admin.ok("/v1/admin/sensitive-word/list", limit=200)["items"]}
    assert left == {f"kata{number}" for number in range(40)}

    tier = {"track": "WEALTH", "name": "Tunas", "min_level": 1, "max_level": 10, "frame_id": frame, "badge_id": badge}
    page.goto(f"/console/tier/detail?tier_id={admin.ok('/v1/admin/tier/create', **tier)['tier_id']}")
    click(page, "Edit")
    expect(page.get_by_label("Badge").get_by_role("option")).to_have_text(["Not set", "Padi emas"])


def test_what_a_form_shows_saves_back_unchanged(admin, make_product, browse):
    awkward = {"unit_price": "12.345", "default_rate": "1.125", "description": "\n  Panen raya\n\n"}
    product_id = make_product(**awkward, max_total_amount="1500.125", sale_ends_at=4_000_000_001, duration_days=7)
    before, page = admin.ok("/v1/admin/product/detail", product_id=product_id), browse(admin)

    page.goto(f"/console/product/update?product_id={product_id}")
    page.get_by_label("Title").fill("Panen 7")
    click(page, "Save", "button")

    expect(page.get_by_role("heading", level=1)).to_have_text("Panen 7")
    after = admin.ok("/v1/admin/product/detail", product_id=product_id)
    assert {name for name in before if before[name] != after[name]} == {"title", "version"}


def test_two_titles_in_one_language_are_refused(admin, browse):
    page = browse(admin)
    page.goto("/console/drama-group/create")
    click(page, "Add a language", "button")
    languages, texts = page.get_by_label("Language"), page.get_by_label("Title")
    for row, (language, text) in enumerate((("id", "Romansa"), ("ID", "Cinta"))):
        languages.nth(row).fill(language)
        texts.nth(row).fill(text)

    click(page, "Save", "button")
    expect(beside(page, "titles")).to_have_text("Two rows have “id”. Keep one of them.")
    languages.last.fill("English")
    click(page, "Save", "button")
    expect(page.locator(".row").last.locator(".problem")).to_contain_text("such as id, en")
    languages.last.fill("ms")
    click(page, "Save", "button")

    expect(page.get_by_role("status")).to_be_visible()
    assert admin.ok("/v1/admin/drama-group/list")["items"][0]["titles"] == {"id": "Romansa", "ms": "Cinta"}


def test_a_secret_survives_a_double_click_and_a_wrong_code(admin, app, browse, clock):
    page = browse(admin)
    page.goto("/console/partner/create")
    page.get_by_label("Name").fill("Forum")
    page.get_by_label("Awarder").check()
    page.get_by_role("button", name="Save").dblclick(delay=20)
    expect(page.locator(".secret")).to_have_count(2)
    credentials = tuple(page.locator(".secret").all_inner_texts())
    assert app.request("GET", "/users/1/moemoepoint", auth=credentials).status_code == 404
    assert admin.ok("/v1/admin/partner/list")["total"] == 1

    page.goto("/console/auth/me")
    click(page, "Add an authenticator", "button")
    secret = page.locator(".secret").first.inner_text()
    for _ in range(2):
        page.get_by_label("Code").fill("12345")
        with page.expect_navigation():
            click(page, "Confirm the authenticator", "button")
        expect(page.get_by_role("alert")).to_be_visible()
        expect(page.locator(".secret").first).to_have_text(secret)
    page.get_by_label("Code").fill(pyotp.TOTP(secret).at(clock.wall()))
    click(page, "Confirm the authenticator", "button")
    expect(page.get_by_role("status")).to_contain_text("Signing in now needs its code.")
    expect(page.locator(".secret")).to_have_count(0)
