"""Points and rewards never become money, inviting pays nothing, and staff see only their own users."""

import pytest

from tests.loyalty.test_exhibitions import REPORT, exhibition

PER_USER_LISTS = (
    "points/log",
    "reward/list",
    "level/standings",
    "level/changes",
    "gift/history",
    "game/history",
    "exhibition/list",
)


@pytest.fixture
def do_everything(admin, make_partner, make_user, save_rules, make_tier, make_group, make_resource, give, catch_up):
    """Has a user earn points and rewards in every way there is. It costs them 30 COIN, and pays them nothing."""
    partner, outsider = make_partner("kart", game=True), make_user()
    save_rules("USER_HOURS", 1)
    for track in ("WEALTH", "GAME"):
        save_rules(track, 1, groups={1: make_group(make_resource())})
        make_tier(track, 1, 1)

    def run(user):
        give(user, outsider, 20)
        user.ok("/v1/game/spend", request_id="g", game="kart", amount="10")
        partner.ok(REPORT, **exhibition(user, f"e{user.id}", 5))
        partner.ok(f"/users/{user.id}/moemoepoint", delta=1_000_000, reason="liked", idempotency_key=str(user.id))
        admin.ok("/v1/admin/points/adjust", request_id=str(user.id), user_id=user.id, delta=-500, note="Why")
        catch_up()

    return run


def test_points_and_rewards_cannot_be_spent_or_turned_into_coin(make_user, do_everything, make_gift, sql):
    user = make_user(30)
    do_everything(user)

    assert (user.ok("/v1/points/balance")["balance"], len(user.ok("/v1/reward/list")["items"])) == (999_510, 5)
    assert (user.balance(), user.balance("CONSUME")) == (0, 0)
    assert sql(f"SELECT biz_type FROM asset_ledgers WHERE user_id = {user.id} AND kind = 'INCOME'") == [("TOPUP",)]
    gift = {"request_id": "x", "gift_id": make_gift(receiver_share="1"), "to_user_ids": [make_user().id]}
    assert user.refused("/v1/gift/send", **gift) == (409, "INSUFFICIENT_FUNDS")
    assert user.refused("/v1/gift/send", **gift, currency="POINTS") == (400, "INVALID_REQUEST")


def test_nothing_that_an_invited_user_does_rewards_the_inviter(make_user, register, do_everything, admin):
    inviter = make_user()
    register(invite_code=inviter.ok("/v1/user/profile")["invite_code"])
    invited = make_user(30, inviter=inviter)
    do_everything(invited)

    for route in PER_USER_LISTS:
        assert admin.ok(f"/v1/admin/{route}", user_id=invited.id)["total"] > 0
        assert admin.ok(f"/v1/admin/{route}", user_id=inviter.id)["total"] == 0
    assert inviter.ok("/v1/asset/ledger")["items"] == inviter.ok("/v1/reward/inventory")["items"] == []


def test_an_agents_admin_sees_only_the_users_below(make_user, make_admin, do_everything, admin):
    agent = make_user()
    inside, outside, scoped = make_user(30, inviter=agent), make_user(30), make_admin(scope=agent)
    do_everything(inside)
    do_everything(outside)

    for route in (f"/v1/admin/{name}" for name in PER_USER_LISTS):
        assert scoped.ok(route) == admin.ok(route, user_id=inside.id)
        assert scoped.ok(route, user_id=outside.id) == {"items": [], "total": 0}
    for route in ("/v1/admin/points/balance", "/v1/admin/reward/inventory"):
        assert scoped.ok(route, user_id=inside.id) == admin.ok(route, user_id=inside.id)
        assert scoped.refused(route, user_id=outside.id) == (404, "USER_NOT_FOUND")
    reward_id = outside.ok("/v1/reward/list")["items"][0]["reward_id"]
    assert scoped.refused("/v1/admin/reward/detail", reward_id=reward_id) == (404, "REWARD_NOT_FOUND")
    assert scoped.refused("/v1/admin/reward/retry", reward_id=reward_id) == (403, "FORBIDDEN")
