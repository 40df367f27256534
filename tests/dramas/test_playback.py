import base64
from datetime import UTC, datetime

import psycopg
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.support.waiting import DAY, race

KEY = "0123456789abcdef"


def views(app):
    return [drama["views"] for drama in app.ok("/v1/drama/list")["items"]]


def test_a_hundred_replays_are_one_view(app, admin, make_user, make_drama, make_episode, clock):
    drama_id, user = make_drama(), make_user()
    first, second = make_episode(drama_id), make_episode(drama_id)
    clock.moment = datetime(2031, 3, 1, 16, 59, 59, tzinfo=UTC)
    replies = race([lambda: [user.post("/v1/drama/play", episode_id=first).status_code for _ in range(10)]] * 10)
    assert replies == [[200] * 10] * 10
    user.ok("/v1/drama/save-position", episode_id=first, position_seconds=5)
    assert (views(app), len(user.ok("/v1/drama/history")["items"])) == ([1], 1)
    user.ok("/v1/drama/clear-history")
    user.ok("/v1/drama/play", episode_id=first)
    assert views(app) == [1]

    make_user().ok("/v1/drama/play", episode_id=first)
    user.ok("/v1/drama/play", episode_id=second)
    for seconds in 1, 7 * 3600 + 1:  # midnight in Jakarta, then in UTC
        clock.advance(seconds)
        user.ok("/v1/drama/play", episode_id=first)
        assert views(app) == [4]
    daily = admin.ok("/v1/admin/drama/daily-views", drama_id=drama_id, until=int(clock.now().timestamp()))["items"]
    assert [(day["day"], day["views"]) for day in daily] == [("2031-03-02", 1), ("2031-03-01", 3)]
    assert admin.ok("/v1/admin/episode/detail", episode_id=first)["views"] == 3
    assert len(app.ok("/v1/drama/popular")["items"]) == 1
    clock.advance(7 * DAY)
    assert app.ok("/v1/drama/popular")["items"] == []


def test_nothing_sets_a_view_count(app, admin, make_user, make_episode, sql):
    make_user().ok("/v1/drama/play", episode_id=make_episode())
    assert admin.refused("/v1/admin/drama/update", drama_id=1, views=9) == (400, "INVALID_REQUEST")
    for api in app, admin:
        schemas = api.get("/openapi.json").json()["components"]["schemas"].values()
        fields = {
            name for schema in schemas if "additionalProperties" in schema for name in schema.get("properties", ())
        }
        assert "drama_id" in fields
        assert not [name for name in fields if name.startswith("view") or name.endswith("views")]
    for statement in (
        "UPDATE drama_total_views SET views = 9",
        "INSERT INTO drama_total_views VALUES (1, 2, 9)",
        "UPDATE drama_daily_views SET views = 9",
        "DELETE FROM drama_views",
    ):
        with pytest.raises(psycopg.errors.RestrictViolation):
            sql(statement)
    assert views(app) == [1]


def test_resuming(make_user, make_drama, make_episode, clock):
    drama_id, user = make_drama(), make_user()
    first, second = make_episode(drama_id), make_episode(drama_id)
    assert user.ok("/v1/drama/resume", drama_id=drama_id) == {"favourite": False, "latest": None, "episodes": []}
    user.ok("/v1/drama/save-position", episode_id=second, position_seconds=95)
    clock.advance(60)
    assert user.ok("/v1/drama/play", episode_id=first)["next_episode_id"] == second
    user.ok("/v1/drama/save-position", episode_id=first, position_seconds=30)
    for _ in range(2):
        user.ok("/v1/drama/favourite", drama_id=drama_id)

    resume = user.ok("/v1/drama/resume", drama_id=drama_id)
    assert (resume["favourite"], resume["latest"]["episode_id"]) == (True, first)
    assert [episode["position_seconds"] for episode in resume["episodes"]] == [30, 90]
    history = user.ok("/v1/drama/history")["items"]
    assert [(row["episode_no"], row["position_seconds"]) for row in history] == [(1, 30), (2, 90)]
    assert make_user().ok("/v1/drama/play", episode_id=first)["position_seconds"] == 0

    other = make_episode()
    user.ok("/v1/drama/play", episode_id=other)
    user.ok("/v1/drama/unfavourite", drama_id=drama_id)
    user.ok("/v1/drama/clear-history", drama_id=drama_id)
    assert user.ok("/v1/drama/resume", drama_id=drama_id) == {"favourite": False, "latest": None, "episodes": []}
    assert [row["episode_id"] for row in user.ok("/v1/drama/history")["items"]] == [other]
    assert user.refused("/v1/drama/play", episode_id=first, encrypted=True) == (409, "PLAY_KEY_MISSING")


@pytest.mark.parametrize("config_overrides", [{"play_url_key": KEY}])
def test_encrypted_addresses(make_user, make_episode):
    user, episode_id = make_user(), make_episode()
    plain = user.ok("/v1/drama/play", episode_id=episode_id)["streams"][0]["url"]
    sent = base64.b64decode(user.ok("/v1/drama/play", episode_id=episode_id, encrypted=True)["streams"][0]["url"])
    padded = Cipher(algorithms.AES(KEY.encode()), modes.CBC(sent[:16])).decryptor().update(sent[16:])
    assert padded[: -padded[-1]].decode() == plain


def test_ad_views_are_recorded_once_and_limited(admin, make_user, make_episode):
    user, episode_id = make_user(), make_episode()
    first = user.ok("/v1/drama/ad-view", request_id="a", episode_id=episode_id)
    assert user.ok("/v1/drama/ad-view", request_id="a", episode_id=episode_id) == first
    assert [user.refused("/v1/drama/ad-view", request_id=str(n))[0] for n in range(6)] == [200] * 5 + [429]
    assert admin.ok("/v1/admin/drama/ad-views", user_id=user.id)["total"] == 6
    assert admin.ok("/v1/admin/drama/ad-views", drama_id=first["drama_id"])["items"] == [first]
