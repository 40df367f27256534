"""What the console says that a form did."""

import html
import re

from api.console import entries
from api.screens.fields import fields_of
from lumbung.payments.settings import WithdrawalSettings
from tests.support.console import reader_in
from tests.support.legacy import PLAN

NOTHING = "Nothing changed"


def text_of(markup):
    return " ".join(html.unescape(re.sub("<.*?>", " ", markup)).split())


def send(staff, name, about, /, **typed):
    """The message after a form is opened, filled in and sent."""
    form = staff.open(name, **about).forms[name] | typed
    page = staff.send_form(name, form).text
    banner = re.search(r'<div class="banner \w+" role="(?:status|alert)"[^>]*>(.*?)</div>', page, re.S)[1]
    return text_of(banner)


def test_the_same_change_a_second_time_says_that_nothing_changed(
    admin, make_admin, make_user, visitor, operate, fund_reserve, bare_episode
):
    staff, holder, why = visitor(admin), make_user(), {"reason": "Checked"}
    user = {"user_id": holder.id}
    admin.ok("/v1/admin/user/restrict", **user, **why, kind="NO_TOPUP")
    holder.ok("/v1/user/update-profile", nickname="Budi")
    admin.ok("/v1/admin/partner/create", name="Kart", awarder=True)
    fund_reserve(100)
    operate("grant-vault", **user, **why, amount="100", plan=PLAN)
    episode, srt = {"episode_id": bare_episode}, b"1\n00:00:01,000 --> 00:00:02,000\nHai"
    admin.request("POST", "/files/subtitle", params=episode | {"language": "id"}, content=srt).raise_for_status()
    request = admin.ok("/v1/admin/role/save", version=0, name="Support", permissions=[])

    for name, about, typed, first in (
        ("user/lift-restriction", user, why | {"kind": "NO_TOPUP"}, "The restriction is lifted."),
        ("user/clear-profile", user, why, "The nickname and the avatar are cleared."),
        ("user/set-type", user, why | {"type": "AGENT"}, "Saved."),
        ("partner/update", {"partner_id": 1}, {"active": "No"}, "Saved."),
        ("vault/release-all", {"vault_id": 1}, why, "The schedule is changed."),
        ("subtitle/delete", episode, {"language": "id"}, "Deleted."),
        ("sensitive-word/add", {}, {"words": "judi\ntogel"}, "Listed: judi, togel."),
        ("sensitive-word/remove", {}, {"word_ids": "1"}, "Removed: judi."),
        ("staff/deactivate", {"admin_id": make_admin().id}, why, "Deactivated."),
        ("approval/reject", request, why, "The request is rejected."),
    ):
        assert send(staff, name, about, **typed) == first
        assert send(staff, name, about, **typed).startswith(NOTHING), name


def test_an_approved_withdrawal_says_what_keeps_it_from_being_paid(admin, make_holder, visitor):
    staff, free, blocked = visitor(admin), make_holder(5000), make_holder(5000)
    orders = [{"order_no": holder.withdraw(2000)} for holder in (free, blocked)]
    admin.ok("/v1/admin/user/restrict", user_id=blocked.id, kind="NO_WITHDRAWAL", reason="A dispute")

    assert [send(staff, "withdrawal/approve", order) for order in orders] == [
        "The withdrawal is approved, and is queued for payout.",
        "The withdrawal is approved, but is not paid out while its holder is blocked or has frozen the account.",
    ]


def test_a_reset_says_that_it_locks_the_admin_out_now(admin, make_admin, visitor):
    other = make_admin()

    said = send(visitor(admin), "staff/reset", {"admin_id": other.id}, reason="Lost", password="a long enough password")

    assert "locked out from now" in said
    assert other.refused("/v1/admin/auth/me") == (401, "UNAUTHENTICATED")


def test_a_setting_is_asked_for_only_if_it_differs_and_no_field_may_be_emptied(admin, visitor, clock):
    staff, about = visitor(admin), {"key": WithdrawalSettings.key}
    fields = fields_of(WithdrawalSettings)
    typed = entries.write(fields, WithdrawalSettings().model_dump(mode="json"), reader_in(clock.zone), "value.")

    assert send(staff, "setting/save", about, **typed).startswith(NOTHING)
    assert "Fill this in" in send(staff, "setting/save", about, **typed | {"value.review_above": " "})
    assert "It must be from 0% to 5%." in send(staff, "setting/save", about, **typed | {"value.fee_ratio": "6"})
    assert admin.ok("/v1/admin/approval/list")["total"] == 0
    assert send(staff, "setting/save", about, **typed | {"value.review_above": "2500"}).startswith("Requested.")


def test_the_log_shows_a_change_as_its_subject_declares_it(admin, visitor):
    gift = admin.ok("/v1/admin/gift/create", name="Ketupat", price="2500.5", receiver_share="0.625")
    admin.ok("/v1/admin/gift/update", gift_id=gift["gift_id"], name="Ketupat", price="2500.5", receiver_share="0.7")
    admin.ok("/v1/admin/tier/create", track="WEALTH", name="Sultan", min_level=1, max_level=9)
    admin.ok("/v1/admin/season/close", season_id=1)

    log = visitor(admin).open("audit/list")

    for text in (
        "Gift Ketupat",
        "Price 2,500.50 COIN",
        "62.5% 70%",
        "Tier Sultan (wealth)",
        "Track Wealth",
        "Frame \N{EN DASH}",
    ):
        assert text in text_of(log.html)
    assert re.search(r"Closed \d+ \w+ \d{4}", text_of(log.html))
    assert f"/console/gift/detail?gift_id={gift['gift_id']}" in log.links


def test_a_vault_form_has_one_way_to_name_its_vaults(admin, make_user, visitor, operate, fund_reserve):
    fund_reserve(100)
    operate("grant-vault", user_id=make_user().id, reason="Bonus", amount="100", plan=PLAN)
    staff = visitor(admin)

    for about, asked in (({}, {"vault_ids", "all"}), ({"vault_id": 1}, {"vault_id"})):
        assert set(re.findall('name="(vault_ids?|all)"', staff.open("vault/bring-forward", **about).html)) == asked
    assert (
        send(staff, "vault/bring-forward", {}, vault_ids="1", days="3", reason="Lebaran") == "The schedule is changed."
    )


def test_a_refusal_tells_its_details_as_it_declares_them(admin, make_user, visitor, fund_reserve):
    fund_reserve(1250)
    staff, tier = visitor(admin), {"track": "GAME", "name": "Juara", "min_level": 1, "max_level": 9}
    admin.ok("/v1/admin/tier/create", **tier)

    goodwill = send(staff, "treasury/goodwill", {"user_id": make_user().id}, amount="2000", reason="Maaf")

    assert goodwill.endswith("Free reserve: 1,250.00 COIN.")
    assert send(staff, "tier/create", {}, **tier, active="Yes").endswith("Tier: Juara (game).")
    assert "Field" not in send(staff, "role/new", {}, name="owner")
