from decimal import Decimal

import psycopg
import pytest

from cli.catalog import CATALOG
from devstack import sample_loyalty
from lumbung.loyalty.growth import service as growth
from lumbung.loyalty.growth.schemas import Fact
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels import rebuilds
from lumbung.treasury.book_checks.verify import verify_books
from tests.support.waiting import DAY, race


def track(user, name="WEALTH"):
    return next(item for item in user.ok("/v1/growth/overview")["items"] if item["track"] == name)


def moves(user):
    history = user.ok("/v1/growth/history", track="WEALTH")["items"]
    return [(change["from_level"], change["to_level"]) for change in reversed(history)]


def rewards(user):
    return sorted((each["source"], each["milestone"], each["status"]) for each in user.ok("/v1/reward/list")["items"])


def owned(user, **filters):
    return {item["resource_id"]: item["expires_at"] for item in user.ok("/v1/reward/inventory", **filters)["items"]}


def test_one_gift_fact_delivered_five_times_counts_once(make_user, give, transact):
    sender, receiver = make_user(10), make_user()
    name = f"gift:{give(sender, receiver, 10)['send_id']}"
    again = [Fact(name, Ladder.WEALTH, sender.id, Decimal(10)), Fact(name, Ladder.CHARM, receiver.id, Decimal(10))]

    def deliver():
        transact(growth.record, again)
        return transact(growth.count_batch)

    assert sum(race([deliver] * 4)) + deliver() == 2
    assert (track(sender)["total"], track(receiver, "CHARM")["total"]) == ("10", "10")


def test_one_large_gift_crosses_several_levels_and_tiers(
    make_user, give, save_rules, make_tier, make_group, make_resource, catch_up, clock
):
    sender, receiver, bubble, plate = make_user(400), make_user(), make_resource(), make_resource("NAMEPLATE")
    a_day = make_group(bubble, days=1)
    save_rules("WEALTH", 10, 20, 30, 40, 50, 60, groups=dict.fromkeys(range(1, 7), a_day))
    low, middle, high = make_tier("WEALTH", 1, 2), make_tier("WEALTH", 3, 4), make_tier("WEALTH", 6, 9)
    top_but_one = make_tier("WEALTH", 5, 5, group_id=make_group(plate))

    give(sender, receiver, 59)
    catch_up()
    catch_up()

    shown = track(sender)
    assert (shown["level"], shown["next_threshold"], shown["tier"], shown["pending_rewards"]) == (5, "60", "From 5", 0)
    assert moves(sender) == [(0, 5)]
    entered = [low, middle, top_but_one]
    assert rewards(sender) == [("GROWTH_LEVEL", level, "DELIVERED") for level in range(1, 6)] + [
        ("GROWTH_TIER", tier["tier_id"], "DELIVERED") for tier in entered
    ]
    looks = [tier[look] for tier in entered for look in ("frame_id", "badge_id")]
    assert owned(sender) == dict.fromkeys([*looks, plate]) | {bubble: clock.now().timestamp() + 5 * DAY}

    give(sender, receiver, 1)
    give(sender, receiver, 300)
    catch_up()
    shown = track(sender)
    assert (shown["level"], shown["next_threshold"], shown["frame"]["resource_id"]) == (6, None, high["frame_id"])
    assert (moves(sender), len(rewards(sender)), rewards(receiver)) == ([(0, 5), (5, 6)], 10, [])


def test_going_from_level_10_to_11_switches_the_frame_and_keeps_the_old_one(
    make_user, give, save_rules, make_tier, catch_up
):
    user, other = make_user(20), make_user()
    save_rules("WEALTH", *range(1, 13))
    old, new = make_tier("WEALTH", 1, 10)["frame_id"], make_tier("WEALTH", 11, 20)["frame_id"]
    assert track(user)["frame"] is None

    for quantity, level, frame, frames in ((10, 10, old, {old}), (1, 11, new, {old, new})):
        give(user, other, quantity)
        catch_up()
        seen = other.ok("/v1/growth/profile", user_id=user.id)["items"][0]
        assert (seen["level"], seen["frame"]["resource_id"], "total" in seen) == (level, frame, False)
        assert track(user)["frame"] == seen["frame"]
        assert set(owned(user, type="AVATAR_FRAME")) == frames


def test_rules_must_rise_and_name_the_version_that_was_read(admin, save_rules):
    def save(*levels, version=1, ladder="WEALTH", **reward):
        levels = [{"level": level, "threshold": threshold, **reward} for level, threshold in levels]
        return admin.refused("/v1/admin/level/save-rules", ladder=ladder, version=version, levels=levels)

    first = save_rules("WEALTH", 1, 2)
    invalid = (400, "INVALID_REQUEST")
    assert save((1, "5"), (2, "5")) == save((1, "5"), (2, "4")) == save((1, "0")) == save() == invalid
    assert save((1, "5"), (3, "6")) == save((2, "6"), (1, "5")) == invalid
    assert save((1, "5"), points=1) == save((1, "5"), ladder="ASSET_HOURS", version=0, group_id=1) == invalid
    assert save((1, "5"), group_id=9) == (404, "RESOURCE_GROUP_NOT_FOUND")
    assert sorted(race([lambda: save((1, "7"))] * 3)) == [(200, None)] + [(409, "RULES_CHANGED")] * 2
    assert admin.ok("/v1/admin/level/rules", ladder="WEALTH", version=1) == first
    assert admin.ok("/v1/admin/level/versions", ladder="WEALTH")["total"] == 2


def test_tiers_cannot_overlap_and_take_only_frames_and_badges(admin, make_tier, sql):
    tier = make_tier("WEALTH", 5, 10)
    frame, badge = tier["frame_id"], tier["badge_id"]

    def save(low, high, route="create", **fields):
        fields = {"frame_id": frame, "badge_id": badge} | ({"track": "WEALTH"} if route == "create" else {}) | fields
        return admin.refused(f"/v1/admin/tier/{route}", name="Tier", min_level=low, max_level=high, **fields)

    assert save(1, 5) == save(10, 12) == save(6, 7) == save(1, 20) == (409, "TIERS_OVERLAP")
    assert save(1, 4, frame_id=badge) == save(1, 4, badge_id=frame) == (400, "WRONG_RESOURCE_TYPE")
    assert save(4, 1) == save(1, 4, track="USER_HOURS") == (400, "INVALID_REQUEST")
    assert save(5, 10, track="CHARM") == save(4, 10, "update", tier_id=tier["tier_id"]) == (200, None)
    assert sorted(race([lambda: save(11, 12)] * 3)) == [(200, None)] + [(409, "TIERS_OVERLAP")] * 2
    assert save(4, 11, "update", tier_id=tier["tier_id"]) == (409, "TIERS_OVERLAP")
    with pytest.raises(psycopg.errors.ExclusionViolation):
        sql("UPDATE level_tiers SET max_level = 11 WHERE min_level = 4")
    with pytest.raises(psycopg.errors.RestrictViolation):
        sql("UPDATE resources SET type = 'BADGE'")
    admin.ok("/v1/admin/tier/delete", tier_id=tier["tier_id"])
    assert save(1, 10) == (200, None)


def test_only_a_rebuild_lowers_levels_and_no_level_is_rewarded_twice(
    make_user, admin, give, save_rules, make_tier, make_group, make_resource, catch_up, rebuild, monkeypatch
):
    monkeypatch.setattr(rebuilds, "BATCH_SIZE", 2)
    big, small, tiny = make_user(50), make_user(50), make_user(50)
    groups = dict.fromkeys((1, 2, 3), make_group(make_resource(), days=1))
    save_rules("WEALTH", 10, 20, 30, groups=groups)
    for sender, receiver, quantity in ((big, small, 30), (small, big, 10), (tiny, big, 1)):
        give(sender, receiver, quantity)
    catch_up()

    save_rules("WEALTH", 10, 100, 200, groups=groups)
    give(big, small, 1)
    catch_up()
    assert track(big)["level"] == 3
    record = rebuild()
    assert (record["status"], record["examined"], record["changed"], record["rule_version"]) == ("DONE", 3, 1, 2)
    assert (record["requested_by"], record["reason"]) == (admin.id, "New rules")

    save_rules("WEALTH", 5, 10, 30, groups=groups)
    added = make_tier("WEALTH", 1, 1)
    assert [rebuild()["changed"] for _ in range(2)] == [2, 0]
    assert (moves(big), moves(small), moves(tiny)) == ([(0, 3), (3, 1), (1, 3)], [(0, 1), (1, 2)], [])
    assert [len(rewards(user)) for user in (big, small, tiny)] == [4, 3, 0]
    assert added["frame_id"] in owned(big)


def test_a_rebuild_stops_when_newer_rules_are_saved(admin, save_rules, transact):
    start = {"request_id": "r", "ladder": "GAME", "reason": "Why"}
    assert admin.refused("/v1/admin/rebuild/start", **start) == (404, "RULES_NOT_FOUND")
    save_rules("GAME", 1)
    started = admin.ok("/v1/admin/rebuild/start", **start)
    save_rules("GAME", 2)
    assert transact(rebuilds.do_batch, started["rebuild_id"]).status == "SUPERSEDED"


@pytest.mark.breaks_books
def test_verify_names_an_edited_total_or_points_balance(make_user, admin, give, catch_up, engine, sql):
    user = make_user(5)
    give(user, make_user(), 5)
    admin.ok("/v1/admin/points/adjust", request_id="a", user_id=user.id, delta=1, note="Why")
    catch_up()
    sql("UPDATE standings SET total = 6 WHERE ladder = 'WEALTH'")
    sql("UPDATE point_balances SET balance = 2")

    with engine.begin() as conn:
        subjects = {finding.subject for findings in verify_books(conn, CATALOG).values() for finding in findings}
    assert subjects == {f"WEALTH of user {user.id}", f"points of user {user.id}"}


def test_the_sample_is_stocked_once(config, admin, make_user):
    for _ in range(2):
        sample_loyalty.stock(config.database_url.get_secret_value(), admin.username)

    user = make_user()
    guide = user.ok("/v1/growth/rules", track="CHARM")
    assert [tier["frame"]["name"] for tier in guide["tiers"]] == [
        f"{n} charm frame" for n in ("Bronze", "Silver", "Gold")
    ]
    assert guide["levels"][4]["reward"]["items"][0]["days"] == 7
    assert len(user.ok("/v1/gift/list")["items"]) == len(sample_loyalty.GIFT_PRICES)
    assert len(user.ok("/v1/exhibition/rules")["user_levels"]) == len(sample_loyalty.HOUR_THRESHOLDS)
