"""A day's work, in Chromium."""

import re
from datetime import datetime
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from lumbung.accounts.sign_in.passwords import hash_password
from tests.support.business import MARKUP
from tests.support.console import PHONE, click, find, open_section
from tests.support.kyc import submit_kyc

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def test_why_did_my_code_not_arrive_takes_two_clicks(register, fail_code, admin, browse):
    user = register()
    fail_code(user)
    page = browse(admin)

    find(page, "0" + user.target.removeprefix("+62"))
    click(page, "Codes")

    newest = page.get_by_role("article").first
    expect(newest).to_contain_text("Login code")
    expect(newest.get_by_role("row").filter(has_text="WhatsApp")).to_contain_text("Failed")
    expect(newest.get_by_role("row").filter(has_text="SMS")).to_be_visible()
    expect(newest.get_by_role("link", name="Workflow")).to_have_attribute("href", re.compile(r"/workflows/delivery-2$"))


def test_where_did_my_money_go_takes_one_click_and_the_receiver_a_second(business, admin, browse, clock):
    page = browse(admin)

    find(page, business.inside.id)

    places = page.get_by_label("Where the money is")
    for text in ("Being withdrawn 1,500.00", "In vaults 2,400.00", "In savings 2,500.00", "In suspense 49.00"):
        expect(places).to_contain_text(text, use_inner_text=True)
    transfer = page.get_by_role("row").filter(has_text="Transfer out")
    expect(transfer).to_contain_text("\N{MINUS SIGN}75.25")
    moment = transfer.locator("time")
    in_jakarta = datetime.fromisoformat(moment.get_attribute("datetime")).astimezone(clock.zone)
    expect(moment).to_contain_text(f"{in_jakarta:%H:%M}")
    transfer.get_by_role("link", name="User ").click()
    expect(page.get_by_role("row").filter(has_text="Transfer in")).to_contain_text("+75.25")


def test_reviewing_kyc(make_user, admin, browse):
    first, second = make_user(), make_user()
    submit_kyc(first), submit_kyc(second)
    page = browse(admin)

    click(page, "KYC documents")
    page.locator(".opens").first.click()
    expect(page.get_by_text(f"{first.id:016d}")).to_be_visible()
    page.wait_for_load_state()
    assert page.locator("figure img").evaluate_all("all => all.map(photo => photo.naturalWidth)") == [32] * 3
    click(page, "Pass", "button")
    page.locator(".opens").click()
    click(page, "Reject")
    page.get_by_label("Reason").select_option(label="Photo unreadable")
    click(page, "Reject", "button")

    expect(page.get_by_text("No documents to show.")).to_be_visible()
    records = admin.ok("/v1/admin/kyc/list")["items"]
    assert {row["user_id"]: row["status"] for row in records} == {first.id: "PASSED", second.id: "REJECTED"}


def test_approving_a_withdrawal_on_a_phone(make_holder, admin, browse, step):
    holder = make_holder(5000)
    order_no = holder.withdraw(2000)
    page = browse(admin, PHONE)

    page.get_by_role("button", name="Menu").click()
    open_section(page, "Withdrawals")
    click(page, order_no)
    expect(page.get_by_text("7770001112223")).to_be_visible()
    click(page, "Approve", "button")

    expect(page.get_by_role("status")).to_contain_text("approved")
    step(order_no), step(order_no)
    assert holder.buckets() == (3000, 0)


def test_funding_takes_two_admins_and_a_double_click_acts_once(make_admin, browse):
    first, second = make_admin(), make_admin()
    asker, approver = browse(first), browse(second)

    open_section(asker, "Treasury")
    click(asker, "Record funding")
    asker.get_by_label("Amount").fill("12.500.500")
    asker.get_by_label("Reference").fill("TRF-001")
    asker.get_by_role("button", name="Record funding").dblclick()
    open_section(asker, "Approvals")
    asker.locator(".opens").click()
    expect(asker.get_by_text("another admin has to approve it")).to_be_visible()
    expect(asker.get_by_role("button", name="Approve")).to_have_count(0)

    open_section(approver, "Approvals")
    approver.locator(".opens").click()
    expect(approver.get_by_role("row").filter(has_text="Amount")).to_contain_text("12,500.50")
    approver.get_by_role("button", name="Approve").dblclick()
    expect(approver.get_by_text("No requests to show.")).to_be_visible()

    assert first.ok("/v1/admin/approval/list")["total"] == 1
    assert Decimal(first.ok("/v1/admin/treasury/coverage")["reserve"]) == Decimal("12500.5")


def test_creating_a_product_with_its_preview(admin, browse, fund_reserve):
    fund_reserve(100)
    page = browse(admin)
    open_section(page, "Products")
    click(page, "New product")

    page.get_by_label("Unit price").fill("1000")
    page.get_by_label("Duration days").fill("30")
    page.get_by_label("Settle mode").select_option("CLAIMABLE")
    page.get_by_label("Yield mode").select_option("FIXED")
    page.get_by_label("Default rate").fill("0.01")
    preview = page.locator("#preview")
    expect(preview).to_contain_text("Needed for each share 3.00", use_inner_text=True)
    expect(preview).to_contain_text("Shares that it funds 33", use_inner_text=True)
    click(page, "Save", "button")
    expect(page.get_by_role("alert")).to_contain_text("Title: Fill this in.")
    page.get_by_label("Title").fill("Panen 30")
    page.keyboard.press("Enter")

    expect(page.get_by_role("heading", level=1)).to_have_text("Panen 30")
    (product,) = admin.ok("/v1/admin/product/list")["items"]
    assert (product["unit_price"], product["default_rate"], product["status"]) == ("1000", "0.01", "DRAFT")


def test_signing_in_and_editing_rows_by_keyboard_alone(make_admin, browse):
    admin = make_admin(password_hash=hash_password("a long enough password"))
    page = browse()
    page.goto("/console/level/save-rules?ladder=WEALTH")

    expect(page.get_by_label("Username")).to_be_focused()
    page.keyboard.type(admin.username)
    page.keyboard.press("Tab")
    page.keyboard.type("a long enough password\n")
    page.get_by_role("button", name="Remove").press("Enter")
    for level, threshold in ((1, "10"), (2, "25.5")):
        page.get_by_role("button", name="Add a row").press("Enter")
        page.keyboard.type(str(level))
        page.keyboard.press("Tab")
        page.keyboard.press("Tab")  # past the level's name
        page.keyboard.type(threshold)
    page.keyboard.press("Enter")

    expect(page.get_by_role("status")).to_contain_text("Saved.")
    saved = admin.ok("/v1/admin/level/rules", ladder="WEALTH")["levels"]
    assert [(rule["level"], rule["threshold"]) for rule in saved] == [(1, "10"), (2, "25.5")]
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_charts_draw_markup_is_text_and_an_entry_is_reversed_from_its_row(business, admin, browse):
    page = browse(admin)
    assert page.evaluate("Object.keys(Chart.instances).length") == 2

    find(page, business.outside.id)

    expect(page.get_by_role("heading", level=1)).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)
    for reference in (r"Game Kart · \d+", r"Sent gift Kite · \d+"):
        expect(page.get_by_role("cell", name=re.compile(reference)).first).to_be_visible()

    rows = page.get_by_role("row")
    expect(rows.filter(has_text="Transfer out").get_by_role("link", name="Reverse")).to_have_count(0)
    rows.filter(has_text="Game Kart").get_by_role("link", name="Reverse").click()
    page.get_by_label("Reason").fill("Terpotong dua kali")
    click(page, "Reverse", "button")
    click(page, "See the request")
    expect(page.get_by_role("main")).to_contain_text("The holder gets 3.00 COIN back.")
    open_section(page, "Withdrawals")
    expect(page.get_by_role("cell", name="BCA", exact=True).first).to_be_visible()
