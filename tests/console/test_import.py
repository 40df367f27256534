"""A cutover's decisions, in Chromium."""

import pytest
from playwright.sync_api import expect

from lumbung.vaults.plan import Plan
from migrate1to2.runs import Mode
from tests.support.console import click, open_section
from tests.support.legacy import PLAN, drive, mapping

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.mark.parametrize("config_overrides", [{"environment": "production"}])
def test_from_the_inventory_to_renewed_blocks(sample, run_import, runtime, sql, admin, make_admin, browse):
    sample.sql(
        "ALTER TABLE users ADD bonus_point numeric DEFAULT 2.5; UPDATE verifications SET id_type = 9 WHERE id = 1"
    )
    run_import(sample, mode=Mode.DRY_RUN)
    page, second = browse(admin), browse(make_admin())
    main = page.get_by_role("main")

    def section(title):
        return page.locator("section").filter(has=page.get_by_role("heading", name=title))

    def approve(effect):
        second.goto(f"/console/approval/detail?approval_id={sql('SELECT max(id) FROM approvals')[0][0]}")
        expect(second.get_by_role("main")).to_contain_text(effect)
        second.get_by_role("main").get_by_text("Approve", exact=True).click()
        second.wait_for_load_state()
        expect(second.get_by_role("status")).to_be_visible()

    open_section(page, "Import")
    click(page, "Inventory")
    expect(main).to_contain_text("blocks a final run")
    expect(section("Amounts that nobody would get").get_by_role("row").last).to_contain_text("150")
    expect(section("Codes with no meaning")).to_contain_text("id_type")

    sample.sql("UPDATE verifications SET id_type = 1 WHERE id = 1")
    options = {"mapping": mapping('leave = ["users.bonus_point"]'), "plan": Plan(**PLAN), "approve_settings": False}
    run_id = run_import(sample, **options).run.id
    page.reload()
    expect(main).to_contain_text("accounts for every table")
    expect(section("Amounts left in 1.0")).to_contain_text("bonus_point")

    open_section(page, "Import")
    click(page, "Ask for the plan's approval")
    expect(main.get_by_role("complementary")).to_contain_text("5% on day 30, then 10% every 30 days")
    expect(main.get_by_role("complementary")).to_contain_text("Owed to holders")
    click(page, "Ask for the plan's approval", "button")
    expect(page.get_by_role("status")).to_be_visible()
    approve("5% on day 30")
    assert drive(runtime, run_id).waiting_for == "SETTINGS_APPROVAL"

    open_section(page, "Import")
    click(page, "Approve the settings")
    expect(main.get_by_role("complementary").get_by_role("row").filter(has_text="Fee")).to_contain_text("%")
    assert admin.refused("/v1/admin/import/approve-settings", settings_version="0") == (409, "VERSION_CONFLICT")
    click(page, "Approve the settings", "button")
    expect(main).to_contain_text("Translated settings, approved")
    assert drive(runtime, run_id).run.state == "PASSED"

    open_section(page, "Import")
    expect(section("Before opening")).to_contain_text("they lapse on")
    click(page, "Blocks from 1.0")
    click(page, "Renew them all")
    page.get_by_label("Reason").fill("The cases are still open")
    click(page, "Renew them all", "button")
    expect(page.get_by_role("status")).to_be_visible()
    approve("counts as held money")
    assert sql("SELECT bool_and(period_ends_at IS NOT NULL) FROM user_restrictions WHERE expires_at NOTNULL") == [
        (True,)
    ]
