from lumbung.loyalty.exhibitions.settings import ExhibitionSettings
from tests.support.http import outcome
from tests.support.waiting import race

REPORT = "/v1/partner/report-exhibition"


def exhibition(user, source_id, hours, star="moon", asset="poster"):
    return {"source_id": source_id, "user_id": user.id, "star_id": star, "asset_id": asset, "hours": str(hours)}


def points(user):
    return user.ok("/v1/points/balance")["balance"]


def test_an_exhibition_counts_and_pays_once_however_it_is_repeated(make_user, make_partner, save_rules):
    user, gallery = make_user(), make_partner()
    save_rules("USER_HOURS", 6, 12, 18)
    save_rules("ASSET_HOURS", 10, 100)

    replies = race(lambda: gallery.ok(REPORT, **exhibition(user, "e1", "12.5")) for _ in range(10))

    assert sorted(reply.pop("applied") for reply in replies) == [False] * 9 + [True]
    star = {"star_id": "moon", "hours": "12.5", "level": 2, "next_threshold": "18"}
    asset = {"asset_id": "poster", "season_id": 1, "season_hours": "12.5", "lifetime_hours": "12.5", "level": 1}
    assert replies == [{"star": star, "asset": asset | {"next_threshold": "100", "level_follows_season": False}}] * 10
    assert not gallery.ok(REPORT, **exhibition(user, "e1", "12.50"))["applied"]
    for change in ({"hours": "13"}, {"star_id": "sun"}, {"asset_id": "card"}, {"user_id": make_user().id}):
        assert gallery.refused(REPORT, **exhibition(user, "e1", "12.5") | change) == (409, "EXHIBITION_CONFLICT")
    assert (points(user), user.ok("/v1/exhibition/stars")["items"]) == (30, [star])
    assert len(user.ok("/v1/exhibition/list")["items"]) == 1


def test_levels_are_capped_and_kept_for_each_star(make_user, make_partner, save_rules, admin):
    user, gallery = make_user(), make_partner()
    save_rules("USER_HOURS", 6, 12)
    save_rules("ASSET_HOURS", 10)

    reports = [exhibition(user, f"{star}-{n}", 6, star) for star in ("moon", "sun") for n in range(5)]
    assert race(lambda body=body: gallery.refused(REPORT, **body) for body in reports) == [(200, None)] * 10

    stars = user.ok("/v1/exhibition/stars")["items"]
    assert [(star["hours"], star["level"], star["next_threshold"]) for star in stars] == [("30", 2, None)] * 2
    assert (points(user), len(user.ok("/v1/exhibition/level-history")["items"])) == (60, 4)
    (change,) = admin.ok("/v1/admin/level/changes", ladder="ASSET_HOURS", scope="poster")["items"]
    assert (change["from_level"], change["to_level"], change["total"]) == (0, 1, "12")


def test_a_report_needs_an_awarder_a_user_and_sane_hours_but_no_signature(make_user, make_partner, app):
    user, gallery, reader = make_user(), make_partner(), make_partner("shop", awarder=False)
    body = exhibition(user, "e1", 1)

    assert app.refused(REPORT, **body) == user.refused(REPORT, **body) == (401, "UNAUTHENTICATED")
    assert reader.refused(REPORT, **body) == (403, "NOT_AN_AWARDER")
    assert gallery.refused(REPORT, **body | {"user_id": 42}) == (404, "USER_NOT_FOUND")
    for change in ({"hours": "0"}, {"hours": "-1"}, {"hours": "10001"}, {"star_id": " "}):
        assert gallery.refused(REPORT, **body | change) == (400, "INVALID_REQUEST")
    unsigned = {"json": body, "headers": {"X-Meta-Sign": "none"}}
    assert outcome(user.request("POST", "/v1/exhibition/stars", **unsigned)) == (400, "INVALID_SIGN")
    assert outcome(gallery.request("POST", REPORT, **unsigned)) == (200, None)


def test_closing_a_season_archives_its_totals_and_loses_no_racing_report(make_user, make_partner, admin, sql):
    sql("SELECT setval('seasons_id_seq', 392155)")  # as after a restart
    user, gallery = make_user(), make_partner()
    gallery.ok(REPORT, **exhibition(user, "first", 5))

    reports = [lambda n=n: gallery.refused(REPORT, **exhibition(user, f"e{n}", 1)) for n in range(8)]
    closes = [lambda: admin.refused("/v1/admin/season/close", season_id=1)] * 3
    assert race(reports + closes) == [(200, None)] * 11

    second, first = admin.ok("/v1/admin/season/list")["items"]
    assert int(first["hours"]) + int(second["hours"]) == 13
    assert admin.ok("/v1/admin/season/close", season_id=2)["hours"] == second["hours"]
    assert admin.ok("/v1/admin/season/totals", season_id=1)["items"] == [
        {"asset_id": "poster", "hours": first["hours"], "level": 0}
    ]
    asset = user.ok("/v1/exhibition/asset", asset_id="poster")
    assert (asset["season_id"], asset["season_hours"], asset["lifetime_hours"]) == (3, "0", "13")
    assert not gallery.ok(REPORT, **exhibition(user, "first", 5))["applied"]
    assert admin.refused("/v1/admin/season/close", season_id=9) == (404, "SEASON_NOT_FOUND")


def test_by_a_setting_an_assets_level_starts_again_with_each_season(
    make_user, make_partner, admin, save_rules, set_setting, clock
):
    user, gallery = make_user(), make_partner()
    save_rules("ASSET_HOURS", 10, 20, 30)

    def level(asset=None):
        asset = asset or user.ok("/v1/exhibition/asset", asset_id="poster")
        return asset["level"], asset["next_threshold"], asset["level_follows_season"]

    set_setting(ExhibitionSettings(level_follows_season=True))
    assert level(gallery.ok(REPORT, **exhibition(user, "e1", 25))["asset"]) == (2, "30", True)
    admin.ok("/v1/admin/season/close", season_id=1)
    assert level() == (0, "10", True)
    assert level(gallery.ok(REPORT, **exhibition(user, "e2", 10))["asset"]) == (1, "20", True)
    set_setting(ExhibitionSettings())
    assert level() == (3, None, False)

    clock.advance(1)
    save_rules("ASSET_HOURS", 1, 2, 3)
    assert [admin.ok("/v1/admin/season/totals", season_id=n)["items"][0]["level"] for n in (1, 2)] == [2, 3]
