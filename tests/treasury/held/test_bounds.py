"""Staff who keep holders from their money cannot go on taking more. Honest staff are not hindered."""

from datetime import timedelta

import pytest

from lumbung.payments.settings import TopupSettings
from tests.support.http import outcome
from tests.support.kyc import submit_kyc
from tests.support.savings import buy, order
from tests.support.waiting import DAY

HOUR = 3600


@pytest.mark.parametrize("trick", ["clear the authenticator", "reject the withdrawal", "reject KYC"])
def test_an_obstacle_that_is_renewed_each_day_is_held_money(
    trick, make_holder, make_user, admin, bind_totp, reject, wait, held, closed_for, try_topup, set_setting
):
    set_setting(TopupSettings(max_unverified_balance_idr=10_000_000))
    victim, newcomer = make_user(3000) if trick == "reject KYC" else make_holder(3000), make_user(7000)

    def one_day():
        if trick == "clear the authenticator":
            admin.ok("/v1/admin/user/clear-otp", user_id=victim.id, reason="Again")
            bind_totp(victim)
            wait(23 * HOUR)
        elif trick == "reject the withdrawal":
            order_no = victim.withdraw(3000)
            wait(23 * HOUR)
            reject(order_no)
        else:
            kyc_id = submit_kyc(victim)
            wait(23 * HOUR)
            admin.ok("/v1/admin/kyc/reject", kyc_id=kyc_id, reason="PHOTO_UNREADABLE")
        wait(HOUR - 1)

    for _ in range(3):
        one_day()
    assert (try_topup(newcomer), try_topup(victim)) == (None, None)
    assert len(admin.ok("/v1/admin/held/summary")["warnings"]) == 1

    one_day()
    by_cause, hours = held(victim)
    assert (sum(by_cause.values()), round(hours)) == (3000, 96)
    assert (closed_for(), try_topup(newcomer)) == (["HELD_TOO_MUCH"], "INTAKE_CLOSED")


def test_blocking_everyone_closes_intake_at_once_and_lifting_opens_it(
    make_user, block, lift, count, closed_for, try_topup
):
    everyone = [make_user(100) for _ in range(5)]
    count()
    block(everyone[0])
    assert closed_for() == []  # exactly a fifth
    for user in everyone[1:]:
        block(user)
    assert (closed_for(), try_topup(make_user())) == (["HELD_TOO_MUCH"], "INTAKE_CLOSED")

    # Lifted for just the moment of the count.
    for user in everyone:
        lift(user)
    count()
    for user in everyone:
        block(user)
    assert closed_for() == ["HELD_TOO_MUCH"]

    count()
    for user in everyone:
        lift(user)
    assert (closed_for(), try_topup(everyone[0])) == ([], None)


def test_a_disabled_savers_principal_yield_and_vault_count(
    make_user, make_product, fund_reserve, open_vault, admin, block, count, held, closed_for, try_topup
):
    saver, other = make_user(1600), make_user(1000)
    fund_reserve(1000)
    buy(saver, make_product(), 16)
    assert saver.balance() == 0
    block(saver, "DISABLED")
    assert try_topup(other) == "INTAKE_CLOSED"

    open_vault(saver, 50)
    count()
    accounts = admin.ok("/v1/admin/treasury/coverage")["accounts"]
    assert (accounts["principal"], closed_for()) == ("1600", ["HELD_TOO_MUCH"])
    assert float(held(saver)[0]["BLOCK"]) == 1600 + 50 + float(accounts["escrow"]) > 1650


def test_old_held_money_closes_intake_above_two_percent_unless_it_is_a_legal_hold(
    make_user, admin, block, renew, wait, clock, count, closed_for
):
    whale, *small = [make_user(balance) for balance in (1000, 50, 50, 50, 1)]
    reader = make_user(10_000 - 1151)
    for user in (whale, *small):
        block(user)
    wait(3 * DAY + 1)
    assert any("held for over 3 days. Intake" in each for each in admin.ok("/v1/admin/held/summary")["warnings"])
    wait(4 * DAY - 1)
    assert closed_for() == []
    wait(1)
    assert closed_for() == ["HELD_TOO_LONG"]
    bound = admin.ok("/v1/admin/held/summary")["bounds"][0]
    assert (bound["amount"], bound["limit"]) == ("201", "200")  # the whale counts for 50

    renew(whale)  # as a program written for 0.1.0 does
    assert closed_for() == ["HELD_TOO_LONG"]
    renew(whale, reference="12/Pid.B/2026")
    assert closed_for() == []
    count()
    summary = admin.ok("/v1/admin/held/summary")
    assert (summary["amount"], summary["legal_holds"], summary["holders"]) == ("1151", "1000", 5)
    assert [(part["cause"], part["age"], part["amount"]) for part in summary["parts"]] == [
        ("BLOCK", "OVER_7_DAYS", "151"),
        ("LEGAL_HOLD", "OVER_7_DAYS", "1000"),
    ]
    published = {"held": "1151", "legal_holds": "1000", "held_as_of": clock.now().timestamp()}
    assert reader.ok("/v1/treasury/coverage").items() >= published.items()

    # The other blocks lapse after 30 days, and the hold 30 days after its renewal. No count is needed to see it.
    clock.advance(30 * DAY - 1)
    assert admin.ok("/v1/admin/held/summary")["amount"] == "1000"
    clock.advance(1)
    assert admin.ok("/v1/admin/held/summary")["amount"] == "0"


def test_legal_holds_keep_at_most_a_fifth_and_one_admin_cannot_make_one(
    make_user, admin, block, lift, renew, clock, held, closed_for
):
    user, _ = make_user(201), make_user(799)
    asked = {"user_id": user.id, "kind": "NO_WITHDRAWAL", "reason": "A note", "reference": "Case 7"}
    assert admin.refused("/v1/admin/user/restrict", **asked) == (400, "INVALID_REQUEST")
    renew(user, reference="Case 7")
    assert (held(user)[0], closed_for()) == ({"LEGAL_HOLD": 201}, ["HELD_TOO_MUCH"])

    assert block(user, expires_at=int(clock.now().timestamp()) + DAY)["legal_reference"] == "Case 7"
    assert block(user)["legal_reference"] is None
    renew(user, reference="Case 7")
    lift(user)
    block(user)
    assert held(user)[0] == {"BLOCK": 201}


def test_a_holder_whose_money_is_long_held_is_asked_for_no_more(
    make_user, make_product, fund_reserve, admin, clock, closed_for, try_topup
):
    user, _, product_id = make_user(100), make_user(100_000), make_product()
    fund_reserve(1000)
    kyc_id = submit_kyc(user)
    clock.advance(3 * DAY)
    assert try_topup(user) is None
    clock.advance(1)
    assert (try_topup(user), outcome(order(user, product_id))[1], closed_for()) == ("MONEY_HELD", "MONEY_HELD", [])
    admin.ok("/v1/admin/kyc/pass", kyc_id=kyc_id)
    assert (try_topup(user), outcome(order(user, product_id))[1]) == (None, None)


def test_intake_closes_when_the_total_is_an_hour_old_by_the_wall(make_user, clock, count, closed_for, try_topup):
    user = make_user(10)
    count()
    clock.advance(365 * DAY)
    clock.wall_offset += timedelta(minutes=58)
    assert closed_for() == []
    clock.wall_offset += timedelta(minutes=2)
    assert (closed_for(), try_topup(user)) == (["HELD_TOTAL_STALE"], "INTAKE_CLOSED")
    count()
    assert closed_for() == []


def test_the_scheduled_workflow_counts(make_user, block, temporal, worker, sql):
    block(make_user(10))
    temporal.keep_history(temporal.execute("held-money"), "held-money")
    assert sql("SELECT cause, amount FROM held_totals") == [("BLOCK", 10)]


def test_the_console_shows_causes_ages_warnings_and_the_clock(make_user, admin, block, wait, visitor):
    user, _ = make_user(150), make_user(850)
    block(user, reason="See ticket 12")
    wait(4 * DAY + 2 * HOUR)
    console = visitor(admin)
    for page in ("", "treasury/coverage", "held/summary"):
        html = console.open(page).html
        assert 'data-label="3 to 7 days" class="right"><span class="number">150.00' in html
        assert "Intake closes once more than 200.00 COIN is blocked" in html
    html = console.open("user/detail", user_id=user.id).html
    assert all(text in html for text in ("4 d 2 h", "Block: 150.00", "See ticket 12", "cannot top up"))
