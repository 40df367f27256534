"""A finance officer's day."""

import pytest
from playwright.sync_api import expect

from tests.support.console import click, open_section
from tests.support.savings import TEN_DAYS

pytestmark = pytest.mark.slow


def says(page, text):
    expect(page.get_by_role("main")).to_contain_text(text, use_inner_text=True)


def test_funding_payments_withdrawals_and_vaults(business, admin, make_admin, browse):
    user = business.inside
    user.ok("/v1/user/update-profile", nickname="Siti Nurhaliza Rahayu")
    page, colleague = (
        browse(admin, {"width": 1440, "height": 900}),
        browse(make_admin(), {"width": 1440, "height": 900}),
    )

    for reference, told in (
        ("BCA/2912-0045", "Nothing changes until"),
        ("bca 2912 0045", "which waits for approval, has"),
    ):
        open_section(page, "Treasury")
        click(page, "Record funding")
        page.get_by_label("Amount").fill("125.000.000")
        page.get_by_label("Reference").fill(reference)
        click(page, "Record funding", "button")
        says(page, told)
    open_section(colleague, "Approvals")
    click(colleague, "has the same reference")
    says(colleague, "Rp 125,000,000")

    (payment,) = admin.ok("/v1/admin/payment/list", user_id=user.id, status="SUSPENDED")["items"]
    open_section(page, "Suspense")
    page.goto(f"/console/payment/resolve?payment_id={payment['payment_id']}")
    page.get_by_label("Resolution").select_option("CREDIT")
    page.get_by_label("Reason").fill("Kurang transfer Rp 1.000")
    click(page, "Credit or refund", "button")
    click(page, "See the request")
    colleague.goto(page.url)
    click(colleague, "Approve", "button")
    expect(colleague.get_by_role("status")).to_be_visible()
    page.goto(f"/console/topup/detail?order_no={payment['order_no']}")
    says(page, "Credited 49.00")
    expect(page.get_by_role("main")).not_to_contain_text("50.00")

    page.goto(f"/console/withdrawal/detail?order_no={user.ids['order_no']}")
    says(page, "In review")
    fee = page.get_by_role("term").filter(has_text="Fee")
    expect(fee).to_have_count(1)
    click(page, "Reject")
    page.get_by_role("textbox").last.fill("Nama tidak sesuai KTP")
    click(page, "Reject", "button")
    expect(page.get_by_role("status")).to_contain_text("is rejected")
    page.goto(f"/console/withdrawal/detail?order_no={user.ids['order_no']}")
    says(page, "Rejected")
    expect(fee).to_have_count(0)
    page.goto(f"/console/ledger/list?user_id={user.id}")
    for each in ("requested", "paid out", "given back"):
        expect(page.get_by_role("cell", name=f"Withdrawal {each}").first).to_be_visible()
    expect(page.get_by_role("cell", name="Withdrawal", exact=True)).to_have_count(0)

    open_section(page, "Vaults")
    click(page, "Bring forward")
    page.get_by_label("Vault numbers").fill("1")
    page.get_by_label("Every open vault").check()
    page.get_by_label("Days").fill("7")
    page.get_by_label("Reason").fill("Menjelang Lebaran")
    click(page, "Bring forward", "button")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_label("Every open vault")).to_be_checked()
    page.get_by_label("Vault numbers").fill("")
    click(page, "Bring forward", "button")
    says(page, "Requested")


def test_an_absurd_rate_is_acknowledged_before_it_goes_on_sale(admin, browse, clock):
    page = browse(admin, {"width": 1440, "height": 900})
    page.goto("/console/product/create")
    for label, text in (("Title", "Panen Raya"), ("Unit price", "100"), ("Duration days", "30"), ("Default rate", "6")):
        page.get_by_label(label).fill(text)
    for label, option in (("Settle mode", "FROZEN"), ("Yield mode", "FIXED"), ("Status", "ON_SALE")):
        page.get_by_label(label).select_option(option)
    expect(page.locator("#preview")).to_contain_text("2,190")
    click(page, "Save", "button")
    says(page, "This pays 2,190.00% a year")
    page.get_by_label("I have checked this").check()
    page.get_by_label("Default rate").fill("7")
    click(page, "Save", "button")
    says(page, "This pays 2,555.00% a year")
    assert admin.ok("/v1/admin/product/list")["total"] == 0
    page.get_by_label("I have checked this").check()
    click(page, "Save", "button")
    says(page, "Rate a year 2,555")

    # A discount is a rate too, and a draft is asked about when its status changes.
    ends = int(clock.now().timestamp()) + 60
    terms = TEN_DAYS | {"status": "DRAFT", "unit_price": "100", "discounted_price": "50", "default_rate": "0"}
    draft = admin.ok("/v1/admin/product/create", **terms, sale_ends_at=ends)
    page.goto(f"/console/product/set-status?product_id={draft['product_id']}")
    page.get_by_label("Status").select_option("ON_SALE")
    click(page, "Save", "button")
    says(page, "This pays 3,650.00% a year")
    page.get_by_label("I have checked this").check()
    click(page, "Save", "button")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    clock.advance(60)
    open_section(page, "Products")
    expect(page.get_by_role("row", name=draft["title"])).to_contain_text("Sale ended")
