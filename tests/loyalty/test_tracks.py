from unittest.mock import ANY

from lumbung.loyalty.growth import service as growth
from lumbung.loyalty.rewards.schemas import Earned, RewardSource
from lumbung.loyalty.rewards.service import award
from tests.loyalty.test_growth import owned, rewards, track

TIER = {"name": "Tier", "min_level": 1, "max_level": 2}


def names(user, route="overview", **body):
    return [item["name"] for item in user.ok(f"/v1/growth/{route}", **body)["items"]]


def test_tracks_and_levels_are_named_ordered_and_shown_as_staff_say(make_user, admin, give, make_tier, catch_up):
    user, other = make_user(25), make_user()
    assert names(user) == ["Wealth", "Charm", "Game"]
    display = {"description": "Play to rise", "icon_url": "https://images.example/g.png", "color": "#C8102E"}
    admin.ok("/v1/admin/track/update", track="GAME", name="Main", sort_weight=99, **display)
    admin.ok("/v1/admin/track/update", track="GAME", name="Pemain")
    admin.ok("/v1/admin/track/update", track="WEALTH", name="Sultan", on_profile=False)
    assert admin.refused("/v1/admin/track/update", track="GAME", name="x", color="red") == (400, "INVALID_REQUEST")

    assert names(user) == ["Pemain", "Sultan", "Charm"]
    assert names(other, "profile", user_id=user.id) == ["Pemain", "Charm"]
    for shown in (track(user, "GAME"), user.ok("/v1/growth/rules", track="GAME")):
        assert {name: shown[name] for name in display} == display

    def standing():
        return tuple(track(user)[name] for name in ("level_name", "current_threshold", "next_threshold", "tier_id"))

    levels = [{"level": n, "name": name, "threshold": f"{n}0"} for n, name in enumerate(("Seed", "Sprout", None), 1)]
    admin.ok("/v1/admin/level/save-rules", ladder="WEALTH", version=0, levels=levels)
    tier = make_tier("WEALTH", 2, 3)
    assert standing() == (None, "0", "10", None)
    give(user, other, 25)
    catch_up()
    assert standing() == ("Sprout", "20", "30", tier["tier_id"])
    assert [each["name"] for each in user.ok("/v1/growth/rules", track="WEALTH")["levels"]] == ["Seed", "Sprout", None]
    admin.ok("/v1/admin/level/save-rules", ladder="WEALTH", version=1, levels=levels[:1])
    assert standing() == (None, None, None, tier["tier_id"])


def test_a_track_that_is_switched_off_counts_nothing_and_is_hidden(make_user, admin, give, save_rules, catch_up):
    user, other = make_user(100), make_user()
    save_rules("WEALTH", 10, 20)
    give(user, other, 10)
    admin.ok("/v1/admin/track/update", track="WEALTH", name="Wealth", active=False)
    give(user, other, 50)
    catch_up()

    assert names(user) == names(other, "profile", user_id=user.id) == ["Charm", "Game"]
    assert user.refused("/v1/growth/rules", track="WEALTH") == (404, "TRACK_SWITCHED_OFF")
    assert user.ok("/v1/growth/history")["items"] == user.ok("/v1/growth/history", track="WEALTH")["items"] == []
    assert track(other, "CHARM")["total"] == "60"

    give(user, other, 30)
    admin.ok("/v1/admin/track/update", track="WEALTH", name="Wealth", active=True)
    give(user, other, 1)
    catch_up()
    assert (track(user)["total"], track(user)["level"], len(user.ok("/v1/growth/history")["items"])) == ("11", 1, 1)


def test_a_tiers_frame_and_badge_are_optional_and_must_be_active(admin, make_resource):
    frame, badge = make_resource("AVATAR_FRAME", active=False), make_resource(active=False)
    for look in ({"frame_id": frame}, {"badge_id": badge}, {"frame_id": frame, "active": False}):
        assert admin.refused("/v1/admin/tier/create", track="GAME", **TIER, **look) == (409, "RESOURCE_INACTIVE")
    tier = admin.ok("/v1/admin/tier/create", track="GAME", **TIER)
    edit = TIER | {"tier_id": tier["tier_id"]}
    assert (tier["frame_id"], tier["badge_id"]) == (0, 0)
    assert admin.refused("/v1/admin/tier/update", **edit, frame_id=frame) == (409, "RESOURCE_INACTIVE")

    usable = make_resource()
    admin.ok("/v1/admin/tier/update", **edit, frame_id=0, badge_id=usable)
    assert admin.ok("/v1/admin/tier/update", **edit)["badge_id"] == usable
    assert admin.ok("/v1/admin/tier/update", **edit, badge_id=None) == tier | {"version": ANY}


def test_a_tier_goes_on_without_a_frame_that_is_deactivated_later(
    make_user, admin, give, save_rules, make_tier, activate, catch_up, transact, rebuild
):
    early, waiting, late = (make_user(1) for _ in range(3))
    save_rules("WEALTH", 1)
    tier = make_tier("WEALTH", 1, 2)
    frame, badge, edit = tier["frame_id"], tier["badge_id"], TIER | {"tier_id": tier["tier_id"]}
    give(early, late, 1)
    catch_up()
    give(waiting, late, 1)
    transact(growth.count_batch)
    admin.ok("/v1/admin/resource/update", resource_id=frame, name="Item", active=False)
    give(late, early, 1)
    catch_up()

    assert [set(owned(user)) for user in (early, waiting, late)] == [{frame, badge}, {badge}, {badge}]
    assert rewards(waiting) == rewards(late) == [("GROWTH_TIER", tier["tier_id"], "DELIVERED")]
    assert waiting.ok("/v1/reward/list")["items"][0]["resource_ids"] == [badge]
    assert (track(early)["frame"], track(early)["badge"]["resource_id"]) == (None, badge)
    (guide,) = early.ok("/v1/growth/rules", track="WEALTH")["tiers"]
    assert (guide["frame"]["resource_id"], guide["frame"]["image_url"]) == (0, None)
    assert admin.refused("/v1/admin/tier/update", **edit) == (409, "RESOURCE_INACTIVE")
    assert admin.ok("/v1/admin/tier/update", **edit, active=False)["frame_active"] is False
    assert admin.refused("/v1/admin/tier/update", **edit, active=True) == (409, "RESOURCE_INACTIVE")

    activate(frame)
    admin.ok("/v1/admin/tier/update", **edit, active=True)
    rebuild()
    assert (set(owned(late)), len(rewards(late))) == ({frame, badge}, 1)


def test_a_tier_that_is_switched_off_is_hidden_grants_nothing_and_holds_no_levels(
    make_user, admin, give, save_rules, make_tier, catch_up, rebuild
):
    user = make_user(1)
    save_rules("WEALTH", 1)
    old = make_tier("WEALTH", 1, 2, active=False)
    give(user, make_user(), 1)
    catch_up()
    assert (track(user)["tier"], rewards(user), user.ok("/v1/growth/rules", track="WEALTH")["tiers"]) == (None, [], [])

    new = make_tier("WEALTH", 1, 5)
    assert admin.refused("/v1/admin/tier/update", tier_id=old["tier_id"], **TIER, active=True) == (409, "TIERS_OVERLAP")
    rebuild()
    assert (track(user)["tier_id"], set(owned(user))) == (new["tier_id"], {new["frame_id"], new["badge_id"]})


def test_rewards_are_searched_by_track_level_and_tier(make_user, admin, transact):
    user = make_user()
    milestones = [
        ("GROWTH_LEVEL", 1, "WEALTH"),
        ("GROWTH_LEVEL", 2, "WEALTH"),
        ("GROWTH_LEVEL", 1, "CHARM"),
        ("GROWTH_TIER", 1, "WEALTH"),
        ("EXHIBITION_LEVEL", 1, "WEALTH"),  # a star may have any name
        ("VIP_TIER", 1, ""),
    ]
    transact(award, [Earned(user.id, RewardSource(source), *rest, group_id=1) for source, *rest in milestones])

    for filters, expected in (
        ({"track": "WEALTH"}, [0, 1, 3]),
        ({"level": 1}, [0, 2, 4]),
        ({"track": "CHARM", "level": 1}, [2]),
        ({"tier_id": 1}, [3]),
        ({"track": "CHARM", "tier_id": 1}, []),
    ):
        for found in (user.ok("/v1/reward/list", **filters), admin.ok("/v1/admin/reward/list", **filters)):
            listed = [milestones.index((r["source"], r["milestone"], r["scope"])) for r in found["items"]]
            assert sorted(listed) == expected
