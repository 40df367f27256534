from unittest.mock import ANY

from lumbung.loyalty.rewards.schemas import Earned, RewardSource
from lumbung.loyalty.rewards.service import award, deliver_due
from tests.support.waiting import DAY, race


def expiries(user, **filters):
    return {item["resource_id"]: item["expires_at"] for item in user.ok("/v1/reward/inventory", **filters)["items"]}


def test_racing_awards_and_deliveries_give_each_user_one(make_user, make_resource, make_group, transact, clock, sql):
    users, badge = [make_user(), make_user()], make_resource()
    group = make_group(badge, days=3)
    earned = [Earned(user.id, RewardSource.VIP_TIER, 2, group_id=group) for user in users]
    orders = [earned, earned[::-1], earned * 2] * 2

    assert sum(race(lambda order=order: transact(award, order) for order in orders)) == 2
    reward_ids = [reward_id for (reward_id,) in sql("SELECT id FROM rewards")]
    outcomes = race(lambda: transact(deliver_due, reward_ids) for _ in range(6))

    assert [[job.attempts for job in jobs] for jobs in outcomes] == [[1, 1]] * 6
    assert [expiries(user) for user in users] == [{badge: clock.now().timestamp() + 3 * DAY}] * 2


def test_timed_items_add_up_lapse_and_yield_to_permanent_ones(
    make_user, make_resource, make_group, transact, catch_up, clock
):
    user, badge = make_user(), make_resource()
    timed, permanent = make_group(badge, days=2), make_group(badge)

    def give(group, *milestones):
        transact(award, [Earned(user.id, RewardSource.VIP_TIER, tier, group_id=group) for tier in milestones])
        catch_up()
        return expiries(user)[badge]

    assert give(timed, 1, 2) == clock.now().timestamp() + 4 * DAY
    assert give(timed, 3) == clock.now().timestamp() + 6 * DAY
    clock.advance(10 * DAY)
    assert expiries(user) == {}
    assert list(expiries(user, include_expired=True)) == [badge]
    assert give(timed, 4) == clock.now().timestamp() + 2 * DAY
    assert give(permanent, 5) is None
    assert give(timed, 6) is None


def test_a_failing_reward_holds_up_no_other_and_staff_can_retry_it(
    make_user, admin, make_resource, make_group, activate, transact, catch_up
):
    user, ready, unready = make_user(), make_resource(), make_resource(active=False)
    group_ids = [make_group(ready, unready), 999, make_group(ready, days=1), None]
    transact(award, [Earned(user.id, RewardSource.VIP_TIER, n, group_id=group) for n, group in enumerate(group_ids)])
    catch_up()

    missing, inactive = admin.ok("/v1/admin/reward/list", status="FAILED")["items"]
    assert missing["problem"] == "resource group 999 does not exist"
    assert inactive["problem"] == f"resource {unready} is not active"
    assert list(expiries(user)) == [ready]
    assert expiries(user)[ready] is not None

    activate(unready)
    for _ in range(2):
        retried = admin.ok("/v1/admin/reward/retry", reward_id=inactive["reward_id"])
        assert (retried["status"], retried["attempts"]) == ("DELIVERED", 2)
    assert expiries(user) == {ready: None, unready: None}
    assert [reward["status"] for reward in user.ok("/v1/reward/list")["items"]] == ["DELIVERED", "FAILED", "DELIVERED"]


def test_a_group_needs_real_resources_each_once(admin, make_resource, make_group):
    first, second = make_resource(), make_resource()
    group_id = make_group(first)

    def edit(*resource_ids, group_id=group_id):
        items = [{"resource_id": resource_id} for resource_id in resource_ids]
        return admin.refused("/v1/admin/resource-group/update", group_id=group_id, name="New", items=items)

    assert edit(second) == (200, None)
    assert edit(first, first) == edit() == (400, "INVALID_REQUEST")
    assert edit(first, 999) == (404, "RESOURCE_NOT_FOUND")
    assert edit(first, group_id=999) == (404, "RESOURCE_GROUP_NOT_FOUND")
    (group,) = admin.ok("/v1/admin/resource-group/list")["items"]
    assert [item["resource_id"] for item in group["items"]] == [second]


def test_renaming_a_resource_changes_nothing_else(admin):
    fields = {"type": "BADGE", "name": "Old", "image_url": "https://images.example/a.png", "active": False}
    before = admin.ok("/v1/admin/resource/create", **fields)
    after = admin.ok("/v1/admin/resource/update", resource_id=before["resource_id"], name="New")
    assert after == before | {"name": "New", "version": ANY}
