import pytest

from lumbung.loyalty.exhibitions import repairs
from tests.loyalty.test_exhibitions import REPORT, exhibition, points
from tests.support.people import new_key
from tests.support.waiting import race

TABLES = ("standings", "season_totals", "rewards", "point_entries", "point_balances", "level_changes", "exhibitions")


@pytest.fixture
def everything(sql):
    return lambda: {table: sql(f"SELECT * FROM {table} ORDER BY 1, 2") for table in TABLES}


@pytest.fixture
def step(transact):
    def apply_or_ask(repair):
        transact(repairs.apply, repair["repair_id"])
        return transact(repairs.propose, repair["repair_id"]).model_dump()

    return apply_or_ask


@pytest.fixture
def preview(admin, step):
    return lambda **asked: step(
        admin.ok("/v1/admin/repair/start", request_id=new_key(), reason="Counted twice", **asked)
    )


def standing(user):
    (star,) = user.ok("/v1/exhibition/stars")["items"]
    return star["hours"], star["level"], points(user)


def test_a_load_pays_nothing_and_can_be_repeated(doubled, load, everything, make_partner):
    user, before = doubled.user, everything()
    assert standing(user) == ("28", 4, 100)

    as_saved = {name: "Export\r\n\r\n" + text.replace(",", ";") for name, text in doubled.files.items()}
    assert load(**as_saved) == "Loaded 0 user totals, 0 asset totals, 0 rewards, 0 exhibitions.\n"
    assert "Would load 1 user totals" in load("--dry-run", user_totals=f"User;Star;Hours\n{user.id};sun;1,5\n")
    assert not make_partner().ok(REPORT, **exhibition(user, "e1", 8))["applied"]
    assert everything() == before


def test_a_load_that_disagrees_names_the_row_and_stores_nothing(doubled, load, everything):
    user, before = doubled.user.id, everything()
    totals = f"user_id,star_id,hours\n{user},sun,1\n"
    for files, cause in (
        ({"user_totals": f"{totals}{user},moon,29"}, "user_totals, row 3 was loaded before with other figures"),
        ({"user_totals": f"{totals}{user},sun,1"}, "row 3 has the same user_id and star_id as user_totals, row 2"),
        ({"user_totals": f"{totals}42,sun,1"}, "row 3: there is no user 42"),
        ({"user_totals": f"{totals}{user},sky,-1"}, "row 3: hours: must not be negative"),
        ({"user_totals": f"{totals}{user},sky,1.250"}, "Give --decimal-mark"),
        ({"asset_totals": "asset,season hours,lifetime hours\nmug,5,4"}, "must not be above lifetime_hours"),
        (
            {"exhibitions": f"source_id,user,star,asset,hours\ne1,{user},moon,poster,9"},
            "'e1' already has other content",
        ),
    ):
        assert cause in load(**{"user_totals": totals} | files)
    assert everything() == before


def test_totals_cannot_be_loaded_before_their_rules(make_user, load):
    assert "Save the rules of USER_HOURS" in load(user_totals=f"user_id,star_id,hours\n{make_user().id},moon,1\n")


def test_the_repair_of_doubled_totals(doubled, admin, preview, step, approve, everything, sql, make_partner):
    user, before = doubled.user, everything()

    repair = preview()
    shown = admin.ok("/v1/admin/repair/preview", repair_id=repair["repair_id"])["items"]
    columns = ("total", "scope", "hours_before", "hours_after", "level_before", "level_after", "points_back")
    assert [tuple(row[name] for name in columns) for row in shown] == [
        ("USER", "moon", "28", "14", 4, 2, 70),
        ("SEASON", "poster", "28", "14", None, None, 0),
        ("LIFETIME", "poster", "108", "94", 2, 1, 0),
    ]
    assert admin.refused("/v1/admin/approval/approve", approval_id=repair["approval_id"]) == (403, "SELF_APPROVAL")
    assert admin.refused("/v1/admin/repair/start", request_id="other", reason="x") == (409, "REPAIR_IN_PROGRESS")
    assert step(repair)["status"] == "AWAITING_APPROVAL"
    assert everything() == before

    approve(repair)
    assert [outcome["status"] for outcome in race([lambda: step(repair)] * 3)] == ["APPLIED"] * 3

    assert (standing(user), standing(doubled.honest)) == (("14", 2, 30), ("7", 1, 10))
    asset = user.ok("/v1/exhibition/asset", asset_id="poster")
    assert (asset["season_hours"], asset["lifetime_hours"], asset["level"]) == ("14", "94", 1)
    after = everything()
    assert after["point_entries"][:-2] == before["point_entries"]
    assert sorted(entry[2:4] for entry in after["point_entries"][-2:]) == [
        (-40, "level_reversal"),
        (-30, "level_reversal"),
    ]
    copied = "SELECT table_name, coalesce(copy->>'total', copy->>'hours', copy->>'status') FROM repair_copies"
    assert sorted(sql(copied)) == [
        *[("rewards", "DELIVERED")] * 2,
        ("season_totals", "28.00000000"),
        ("standings", "108"),
        ("standings", "28"),
    ]

    assert preview()["status"] == "NOTHING_TO_DO"
    assert everything() == after
    make_partner().ok(REPORT, **exhibition(user, "e3", 4))
    assert standing(user) == ("18", 3, 60)


def test_it_asks_again_only_if_what_it_showed_has_moved(doubled, preview, step, approve, make_partner):
    gallery, first = make_partner(), preview()
    gallery.ok(REPORT, **exhibition(doubled.user, "e3", 4))
    approve(first)

    second = step(first)
    assert (second["status"], second["preview"]) == ("AWAITING_APPROVAL", 2)
    approve(first)
    assert step(first) == second
    assert standing(doubled.user) == ("32", 5, 150)

    gallery.ok(REPORT, **exhibition(doubled.honest, "e4", 1, asset="card"))
    approve(second)
    assert step(second)["status"] == "APPLIED"
    assert standing(doubled.user) == ("18", 3, 60)


def test_a_total_that_was_too_low_is_corrected_without_raising_a_level(
    make_user, save_rules, load, preview, step, approve
):
    user = make_user()
    save_rules("USER_HOURS", 6, 12)
    load(
        user_totals=f"user_id,star_id,hours\n{user.id},moon,7\n",
        exhibitions=f"source_id,user_id,star_id,asset_id,hours\ne1,{user.id},moon,poster,20\n",
    )
    repair = preview()
    approve(repair)
    step(repair)

    assert standing(user) == ("20", 1, 0)
    assert preview()["status"] == "NOTHING_TO_DO"


def test_a_rejected_repair_changes_nothing_and_frees_the_way(doubled, admin, preview, step, everything):
    before, repair = everything(), preview()
    admin.ok("/v1/admin/approval/reject", approval_id=repair["approval_id"], reason="Not now")

    assert step(repair)["status"] == "CANCELLED"
    assert preview()["status"] == "AWAITING_APPROVAL"
    assert everything() == before


def test_a_repair_leaves_a_total_without_exhibitions_alone_unless_asked(
    doubled, make_user, load, preview, step, approve
):
    user = make_user()
    load(
        user_totals=f"user_id,star_id,hours\n{user.id},moon,13\n",
        asset_totals="asset_id,season_hours,lifetime_hours\nmug,13,60\n",
        rewards=f"user_id,star_id,points\n{user.id},moon,10\n{user.id},moon,20\n",
    )

    def repaired(**asked):
        repair = preview(**asked)
        approve(repair)
        assert step(repair)["status"] == "APPLIED"
        mug = user.ok("/v1/exhibition/asset", asset_id="mug")
        return standing(user), mug["season_hours"], mug["lifetime_hours"]

    assert repaired() == (("13", 2, 0), "13", "60")
    assert standing(doubled.user) == ("14", 2, 30)
    assert preview()["status"] == "NOTHING_TO_DO"
    assert repaired(reset_without_exhibitions=True) == (("0", 0, -30), "0", "47")


def test_a_load_takes_zero_hours_and_leaves_out_deleted_exhibitions(make_user, load, make_partner, sql):
    user = make_user()
    kept = ("", "0", "FALSE", "no", "NULL", "\\N", "25569", "0000-00-00 00:00:00", "0001-01-01T00:00:00Z", "01/01/1970")
    deleted = ("1", "TRUE", "ya", "1714521600000", "2024-05-01 10:00:00+07", "01/05/2024", "1 May 2024")
    header = "source_id,user_id,star_id,asset_id,hours,Deleted at\n"
    rows = [f"k{n},{user.id},moon,poster,0,{mark}\n" for n, mark in enumerate(kept)]
    rows += [f"d{n},42,moon,poster,5,{mark}\n" for n, mark in enumerate(deleted)]
    files = {
        "exhibitions": header + "".join(rows),
        "past_exhibitions": f"source_id,user,star,asset,hours,is_deleted\nk0,{user.id},moon,poster,3,yes\n",
    }

    assert load(**files).endswith(" 10 exhibitions.\nLeft out 8 deleted exhibitions.\n")
    assert " 0 exhibitions." in load(**files)
    assert sql("SELECT source_id, hours FROM exhibitions ORDER BY 1") == [(f"k{n}", 0) for n in range(10)]
    assert make_partner().refused(REPORT, **exhibition(user, "k0", 1)) == (409, "EXHIBITION_CONFLICT")
    assert "row 2: deleted_at is 'maybe'" in load(exhibitions=f"{header}x,{user.id},moon,poster,1,maybe")
    assert "'k1' is marked as deleted, but is stored" in load(exhibitions=f"{header}k1,{user.id},moon,poster,0,1")


def test_a_load_works_out_a_rewards_level_from_its_points(make_user, admin, load, save_rules, sql):
    user = make_user().id
    levels = [{"level": n, "threshold": str(n), "points": paid} for n, paid in enumerate((10, 10, 50, 10), 1)]
    admin.ok("/v1/admin/level/save-rules", ladder="USER_HOURS", version=0, levels=levels)
    rows = ("moon,,50", "moon,,10", "moon,1,10", "moon,,10", "sun,,10", "sun,,0")
    text = "user_id,star_id,level,points\n" + "".join(f"{user},{row}\n" for row in rows)

    assert "row 8: no level of USER_HOURS pays 15 points" in load(rewards=f"{text}{user},sun,,15")
    assert "row 8: each level that pays 50 points already has a row" in load(rewards=f"{text}{user},moon,,50")
    assert " 5 rewards" in load(rewards=text)
    assert sql("SELECT scope, milestone, points FROM rewards ORDER BY 1, 2") == [
        *[("moon", each["level"], each["points"]) for each in levels],
        ("sun", 1, 10),
    ]
    save_rules("USER_HOURS", 1, 2, 3, 4, 5)
    assert " 0 rewards" in load(rewards=text)
