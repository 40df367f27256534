from io import BytesIO

import pytest
from PIL import Image

from lumbung.core.paging import encode_cursor
from lumbung.core.records import BIGINT_MAX
from lumbung.staff.permissions import Permission
from lumbung_client import AppClient
from tests.support.http import outcome
from tests.support.waiting import race


def ids(client, path="/v1/drama/list", key="drama_id", **body):
    return [item[key] for item in client.ok(path, **body)["items"]]


def test_drafts_and_deleted_things_are_invisible(admin, make_user, make_drama, make_episode):
    user = make_user()
    for route, change in ("update", {"status": "DRAFT"}), ("delete", {}):
        drama_id = make_drama()
        shown, hidden = make_episode(drama_id), make_episode(drama_id)
        admin.ok("/v1/admin/episode/create", drama_id=drama_id)  # it has no video yet
        admin.ok(f"/v1/admin/episode/{route}", episode_id=hidden, **change)
        material = {"drama_id": drama_id, "titles": {"id": "Trailer"}, "url": "https://video.example/t.mp4"}
        kept, withdrawn = (admin.ok("/v1/admin/drama-material/create", **material)["material_id"] for _ in range(2))
        admin.ok(f"/v1/admin/drama-material/{route}", material_id=withdrawn, **change)

        detail = user.ok("/v1/drama/detail", drama_id=drama_id)
        assert ([episode["episode_id"] for episode in detail["episodes"]], detail["episode_count"]) == ([shown], 1)
        assert "streams" not in detail["episodes"][0]
        assert ids(user, "/v1/drama/materials", "material_id") == [kept]
        assert user.ok("/v1/drama/play", episode_id=shown)["next_episode_id"] is None
        user.ok("/v1/drama/favourite", drama_id=drama_id)
        lists = [f"/v1/drama/{name}" for name in ("list", "popular", "materials", "favourites", "history")]
        assert [ids(user, path) for path in lists] == [[drama_id]] * 5

        admin.ok(f"/v1/admin/drama/{route}", drama_id=drama_id, **change)
        assert [ids(user, path) for path in lists] == [[]] * 5
        for name in "detail", "resume", "favourite":
            assert user.refused(f"/v1/drama/{name}", drama_id=drama_id) == (404, "DRAMA_NOT_FOUND")
        for path, body in {
            "/v1/drama/play": {},
            "/v1/drama/save-position": {"position_seconds": 1},
            "/v1/drama/ad-view": {"request_id": "a"},
            "/v1/comment/list": {},
            "/v1/comment/post": {"offset_seconds": 1, "content": "Hai"},
        }.items():
            assert user.refused(path, episode_id=shown, **body) == (404, "EPISODE_NOT_FOUND")
    assert ids(admin, "/v1/admin/drama/list", "status") == ["DRAFT"]
    assert ids(admin, "/v1/admin/drama-material/list", "status") == ["DRAFT", "PUBLISHED"]


@pytest.fixture
def listed_drama(make_drama, make_episode):
    def make(*title, **fields):
        make_episode(drama_id := make_drama(*title, **fields))
        return drama_id

    return make


def test_a_drama_is_listed_only_while_an_episode_plays(admin, make_user, make_drama, make_episode):
    user, drama_id = make_user(), make_drama()
    admin.ok("/v1/admin/episode/create", drama_id=drama_id)
    assert ids(user) == ids(user, query="cinta") == []
    assert user.ok("/v1/drama/detail", drama_id=drama_id)["episodes"] == []
    episode_id = make_episode(drama_id)
    user.ok("/v1/drama/play", episode_id=episode_id)
    assert ids(user) == ids(user, "/v1/drama/popular") == [drama_id]
    admin.ok("/v1/admin/episode/update", episode_id=episode_id, status="DRAFT")
    assert ids(user) == ids(user, "/v1/drama/popular") == []
    assert ids(admin, "/v1/admin/drama/list") == [drama_id]


def test_an_old_link_opens_the_drama_that_had_its_id(app, admin, listed_drama, sql):
    native, imported = listed_drama("Baru"), listed_drama("Lama")
    sql(f"UPDATE dramas SET legacy_id = {native} WHERE id = {imported}")
    with AppClient(app.url) as client:
        assert client.drama_by_legacy_id(native) == client.drama(imported)
    assert app.refused("/v1/drama/by-legacy-id", legacy_id=imported) == (404, "DRAMA_NOT_FOUND")
    admin.ok("/v1/admin/drama/update", drama_id=imported, status="DRAFT")
    assert app.refused("/v1/drama/by-legacy-id", legacy_id=native) == (404, "DRAMA_NOT_FOUND")


def test_search_and_paging(app, admin, listed_drama):
    love = listed_drama(titles={"id": "Cinta di Café", "en": "Love 100%", "ZH_cn": "霸道总裁"})
    featured, newest = listed_drama("Dendam", sort_weight=5), listed_drama("Pulang", sort_weight=-1)
    for query in "CINTA", " cafe  cinta ", "\uff4c\uff4f\uff56\uff45", "总裁", "%":
        assert ids(app, query=query) == [love]
    assert ids(app, query="_") == ids(app, query="cinta dendam") == []
    assert ids(app, query="") == [featured, love, newest]
    assert ids(app, order="NEWEST") == [newest, featured, love]
    assert "zh-CN" in app.ok("/v1/drama/detail", drama_id=love)["titles"]

    seen, cursor = [], None
    for _ in range(3):
        page = app.ok("/v1/drama/list", page_size=1, cursor=cursor)
        seen, cursor = [*seen, page["items"][0]["drama_id"]], page["next_cursor"]
        listed_drama("Baru", sort_weight=9)
    assert (seen, cursor) == ([featured, love, newest], None)

    admin.ok("/v1/admin/drama/update", drama_id=love, titles={"id": "Rindu"})
    assert (ids(app, query="cinta"), ids(admin, "/v1/admin/drama/list", query="rindu")) == ([], [love])


def test_editing(app, admin, listed_drama, sql):
    group_id = admin.ok("/v1/admin/drama-group/create", titles={"id": "Romansa"})["group_id"]
    admin.ok("/v1/admin/drama-group/create", titles={"id": "Segera"}, status="DRAFT")
    first, second = listed_drama(group_id=group_id), listed_drama(group_id=group_id)
    assert ids(app, "/v1/drama/groups", "group_id") == [group_id]
    assert admin.ok("/v1/admin/drama/update", drama_id=first, sort_weight=3)["group_id"] == group_id
    assert sql("SELECT before, after FROM audit_log WHERE action = 'drama.update'") == [
        ({"sort_weight": 0}, {"sort_weight": 3})
    ]
    admin.ok("/v1/admin/drama/update", drama_id=first, group_id=None)
    assert ids(app, group_id=group_id) == [second]
    assert admin.ok("/v1/admin/drama-group/update", group_id=group_id, sort_weight=2)["titles"] == {"id": "Romansa"}
    admin.ok("/v1/admin/drama-group/delete", group_id=group_id)
    assert ids(app, key="group_id") == [None, None]
    assert admin.ok("/v1/admin/drama-group/list")["total"] == 1
    assert admin.refused("/v1/admin/drama/update", drama_id=first, group_id=group_id) == (404, "GROUP_NOT_FOUND")

    race([lambda: admin.ok("/v1/admin/episode/create", drama_id=first)] * 3)
    assert ids(admin, "/v1/admin/episode/list", "episode_no", drama_id=first) == [1, 2, 3, 4]
    one, two, *_ = ids(admin, "/v1/admin/episode/list", "episode_id", drama_id=first)
    assert admin.refused("/v1/admin/episode/update", episode_id=two, episode_no=1) == (409, "EPISODE_NUMBER_TAKEN")
    admin.ok("/v1/admin/episode/delete", episode_id=one)
    assert admin.ok("/v1/admin/episode/update", episode_id=two, episode_no=1)["episode_no"] == 1


def test_an_uploaded_cover_is_public(app, admin, listed_drama):
    picture = BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "PNG")
    url = admin.request("POST", "/files/drama-picture", content=picture.getvalue()).json()["url"]
    listed_drama(covers={"id": url})
    served = app.get(ids(app, key="covers")[0]["id"])
    assert (served.content, served.headers["content-type"]) == (picture.getvalue(), "image/png")
    assert outcome(admin.request("POST", "/files/drama-picture", content=b"<svg/>")) == (400, "INVALID_IMAGE")


def test_bad_input(app, admin, make_admin, make_user):
    for fields in (
        {"titles": {}},
        {"titles": {"id": " "}},
        {"titles": {"not a language": "x"}},
        {"titles": {"id": "x" * 201}},
        {"covers": {"id": "javascript:alert(1)"}},
        {"status": "DELETED"},
        {"sort_weight": 2**31},
    ):
        assert admin.refused("/v1/admin/drama/create", **{"titles": {"id": "x"}} | fields) == (400, "INVALID_REQUEST")
    assert make_admin(Permission.COMMENT_MODERATE).refused("/v1/admin/drama/list") == (403, "FORBIDDEN")
    assert app.refused("/v1/drama/play", episode_id=1) == (401, "UNAUTHENTICATED")
    assert app.refused("/v1/drama/detail", drama_id=BIGINT_MAX) == (404, "DRAMA_NOT_FOUND")
    user = make_user()
    for cursor in "x", encode_cursor(BIGINT_MAX, 1), encode_cursor(-BIGINT_MAX, 1):
        assert user.refused("/v1/drama/history", cursor=cursor) == (400, "INVALID_REQUEST")
