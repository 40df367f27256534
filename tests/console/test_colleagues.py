"""Jobs that involve a second admin, in Chromium."""

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
expect.set_options(timeout=20_000)


def save(page):
    page.get_by_role("button", name="Save").click()


def test_an_open_form_keeps_what_was_typed_and_does_not_undo_a_colleague(admin, make_admin, browse, runtime):
    admin.ok("/v1/admin/drama/create", titles={"id": "Cinta di Ujung Senja"})
    page, colleague = browse(admin), make_admin()
    weight, alert = page.get_by_label("Sort weight"), page.get_by_role("alert")

    def change(**fields):
        return colleague.ok("/v1/admin/drama/update", drama_id=1, **fields)

    page.goto("/console/drama/update?drama_id=1")
    weight.fill("7")
    change(status="PUBLISHED", titles={"id": "Cinta di Ujung Senja", "en": "Love at Dusk"})
    save(page)

    expect(alert).to_contain_text("A colleague changed this")
    expect(alert.get_by_role("row").filter(has_text="Status")).to_contain_text("draft", ignore_case=True)
    expect(alert).to_contain_text("Love at Dusk")
    expect(weight).to_have_value("7")
    expect(page.get_by_label("Status")).to_have_value("PUBLISHED")

    change(sort_weight=3)
    save(page)
    expect(alert).to_contain_text("Sort weight: saving replaces theirs with yours.")

    change(sort_weight=4)
    runtime.redis.delete(*runtime.redis.keys("console:read:*"))
    save(page)
    expect(alert).to_contain_text("In your form")
    save(page)

    expect(page.get_by_role("status")).to_have_text("Saved.")
    saved = admin.ok("/v1/admin/drama/detail", drama_id=1)
    assert (saved["sort_weight"], saved["status"], saved["titles"]["en"]) == (7, "PUBLISHED", "Love at Dusk")


def test_a_request_is_read_approved_and_found_in_the_log(admin, make_admin, approve, browse):
    approve(admin.ok("/v1/admin/role/save", name="SUPPORT", permissions=["USER_READ"]))
    second = make_admin()
    asker, approver = browse(admin), browse(second)

    asker.goto("/console/role/new")
    asker.get_by_label("Name").fill("support")
    save(asker)
    expect(asker.get_by_role("alert")).to_contain_text("already a role with this name")
    asker.goto("/console/role/save?name=SUPPORT")
    asker.get_by_label("KYC review").check()
    save(asker)
    expect(asker.get_by_role("status")).to_contain_text("Requested.")

    approver.goto("/console/approval/list")
    approver.get_by_role("link", name="Change the role SUPPORT").click()
    expect(approver.get_by_role("listitem").first).to_have_text("It gains: KYC review.")
    approver.get_by_role("button", name="Approve").click()
    expect(approver.get_by_role("status")).to_have_text("Approved. It is carried out.")

    approver.goto("/console/role/detail?name=SUPPORT")
    approver.get_by_role("link", name="History").click()
    entries = approver.locator(".entry")
    expect(entries).to_have_count(4)
    entries.first.get_by_text("approved: Change the role SUPPORT").click()
    for text in (f"Requested by {admin.username}", f"Decided by {second.username}", "It gains: KYC review."):
        expect(entries.first).to_contain_text(text, use_inner_text=True)


def test_a_setting_that_a_colleague_saved_meanwhile_is_merged_field_by_field(admin, make_admin, approve, browse):
    page = browse(admin)
    page.goto("/console/setting/save?key=payments.withdrawal")
    page.get_by_label("Review above").fill("2500")
    theirs = {"key": "payments.withdrawal", "version": 0, "value": {"free_per_user_per_month": 9}}
    approve(make_admin().ok("/v1/admin/setting/save", **theirs))

    save(page)
    expect(page.get_by_role("alert")).to_contain_text("Free per user per month")
    save(page)
    page.get_by_role("link", name="See the request").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Change the setting payments.withdrawal: review above")
    expect(page.locator(".changes tbody tr")).to_have_count(1)
    expect(page.locator(".changes")).to_contain_text("2,500.00 COIN")
