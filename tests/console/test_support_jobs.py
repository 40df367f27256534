"""What support and KYC reviewers do, in Chromium."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.support.business import MARKUP
from tests.support.console import PHONE, click, find, pick
from tests.support.kyc import submit_kyc
from tests.support.messages import new_number
from tests.support.waiting import DAY

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def add_note(page, text):
    page.get_by_label("New note").fill(text)
    click(page, "Add the note", "button")
    expect(page.get_by_role("region", name="Notes").get_by_role("listitem").first).to_contain_text(text)


def test_a_block_gets_an_end_lapses_and_comes_back_as_a_legal_hold(make_user, make_admin, approve, browse, clock):
    user, support = make_user(2500, nickname="Budi Santoso"), make_admin("USER_READ", "USER_MANAGE")
    page = browse(support)

    def send(button, reason):
        page.get_by_label("Reason", exact=False).last.fill(reason)
        click(page, button, "button")

    def restrict(kind, reason):
        click(page, "Restrictions")
        page.get_by_role("region", name="Restrictions").get_by_role("link", name="Restrict").click()
        page.get_by_label("Kind").select_option(label=kind)
        send("Restrict", reason)

    find(page, "santoso")
    restrict("Disabled", "Ponsel hilang")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Budi Santoso {user.id} Disabled")
    page.goto("/console/user/list")
    expect(page.get_by_role("row").last).to_contain_text("Disabled")
    expect(page.get_by_role("row").last).not_to_contain_text("Active")
    click(page, str(user.id))

    end = (clock.now() + timedelta(3)).astimezone(clock.zone).replace(second=0, microsecond=0)
    click(page, "Change the end")
    page.locator("#field-expires_at").fill(f"{end:%Y-%m-%dT%H:%M}")
    send("Change the end", "Kartu SIM baru hari Kamis")
    (block,) = support.ok("/v1/admin/user/detail", user_id=user.id)["restrictions"]
    assert (block["kind"], block["expires_at"]) == ("DISABLED", end.timestamp())

    clock.advance(31 * DAY)
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Active")
    restrict("No withdrawals", "Laporan polisi")
    expect(page.get_by_role("alert")).to_contain_text("Two admins must renew")
    click(page, "Ask to renew the block")
    page.get_by_label("Reference").fill("LP/B/12/2027")
    send("Renew restriction", "Laporan polisi")
    expect(page.get_by_text("It waits for a second admin.")).to_be_visible()
    approve(support.ok("/v1/admin/user/restrictions", user_id=user.id)["pending_renewals"][0])

    page.reload()
    click(page, "Renew restriction")
    expect(page.get_by_label("Reference")).to_have_value("LP/B/12/2027")
    click(page, "Back")
    click(page, "Lift restriction")
    send("Lift restriction", "Kasus ditutup")
    steps = ["lifted by .*Kasus ditutup", "renewed by .*approved by .*Legal hold LP/B/12/2027", "Disabled: lapsed"]
    steps += [f"changed by {support.username}.*Kartu SIM baru", "set by .*Ponsel hilang"]
    shown = page.get_by_role("list", name="History").get_by_role("listitem")
    expect(shown).to_have_text([re.compile(step, re.S) for step in steps])

    click(page, "Place a legal hold")
    send("Place a legal hold", "Penetapan pengadilan")
    expect(page.get_by_role("alert")).to_contain_text("Reference: Fill this in.")
    page.get_by_label("Reference").fill("45/Pen.Pid/2027")
    click(page, "Place a legal hold", "button")
    expect(page.get_by_role("status")).to_contain_text("Requested")
    approve(support.ok("/v1/admin/user/restrictions", user_id=user.id)["pending_renewals"][0])
    (block,) = support.ok("/v1/admin/user/detail", user_id=user.id)["restrictions"]
    assert (block["legal_reference"], block["reason_code"]) == ("45/Pen.Pid/2027", "LEGAL_ORDER")


def test_a_reviewer_follows_a_duplicate_and_undoes_the_mistaken_pass(make_user, make_admin, browse, visitor):
    agent, reviewer = make_user(), make_admin("KYC_REVIEW")
    thief, owner = make_user(), make_user(inviter=agent)
    reviewer.ok("/v1/admin/kyc/pass", kyc_id=submit_kyc(thief, first_name="Joko", number="3174055208900003"))
    kyc_id = submit_kyc(owner, first_name="Wulan", last_name="Sari", number="3174 0552 0890 0003")
    scoped = visitor(make_admin(scope=agent)).open("kyc/detail", kyc_id=kyc_id).html
    assert ("outside what you may see" in scoped, "Joko" in scoped, str(thief.id) in scoped) == (True, False, False)
    page = browse(reviewer, PHONE)

    page.goto("/console/kyc/list")
    page.locator(".opens").click()
    expect(page.get_by_role("button", name="Pass")).to_have_count(0)
    add_note(page, "Wajah cocok dengan KTP")
    click(page, "Joko Holder")
    click(page, "Undo the pass")
    page.get_by_label("Reason").select_option(label="Holder mismatch")
    page.get_by_label("Note").fill("KTP milik orang lain")
    click(page, "Undo the pass", "button")
    expect(page.get_by_role("main")).to_contain_text("KTP milik orang lain")
    click(page, "Wulan Sari")
    click(page, "Pass", "button")

    expect(page.get_by_role("status")).to_have_text("The document of Wulan Sari has passed.")
    records = reviewer.ok("/v1/admin/kyc/list")["items"]
    assert {row["user_id"]: row["status"] for row in records} == {thief.id: "REJECTED", owner.id: "PASSED"}


def test_a_caller_is_found_by_name_answered_noted_and_moved(register, make_user, admin, approve, browse, fail_code):
    user, agent = register(new_number(), nickname="Mbak Ani"), make_user(nickname="Agen Bandung")
    submit_kyc(user, first_name="Andriani", last_name="Kusuma")
    fail_code(user)
    page = browse(admin)

    find(page, "kusuma andri")
    add_note(page, MARKUP)
    click(page, "Codes")
    expect(page.get_by_role("paragraph").filter(has_text="131026")).to_contain_text("The number has no WhatsApp")

    page.get_by_text("Actions").click()
    click(page, "Correct the inviter")
    pick(page, "Inviter", "bandung", "Agen Bandung")
    page.get_by_label("Reason").fill("Lupa mengisi kode")
    click(page, "Correct the inviter", "button")
    click(page, "See the request")
    expect(page.get_by_role("main")).to_contain_text(f"from nobody to user {agent.id} “Agen Bandung”")
    approve(admin.ok("/v1/admin/approval/list")["items"][0])
    assert user.ok("/v1/user/profile")["inviter_id"] == agent.id
