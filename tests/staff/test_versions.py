"""An edit that names the version that it read cannot undo a colleague's change."""

import pytest

from api.catalog import ADMIN_ROUTERS, SCREENS
from api.console.operations import operations_of
from api.screens.kinds import Action
from lumbung.accounts.settings import InviteSettings
from lumbung.content.service import ContentSettings
from lumbung.treasury.webhooks import targets
from tests.support.legacy import PLAN
from tests.support.people import new_key
from tests.support.waiting import race

CONFLICT = (409, "VERSION_CONFLICT")
WITH_APPROVAL = {"role/save", "staff/set-access"}
WITH_NUMBERED_VERSIONS = {"setting/save", "product/update", "level/save-rules"}


def test_every_edit_of_the_console_takes_a_version_and_is_tested(edits):
    operations = operations_of(ADMIN_ROUTERS)
    forms = {name for name, screen in SCREENS.items() if isinstance(screen, Action) and screen.edits}

    assert {name for name in operations if name.endswith("/update")} <= forms
    assert [name for name in forms if "version" not in {field.name for field in operations[name].fields}] == []
    assert forms == edits.keys() | WITH_APPROVAL | WITH_NUMBERED_VERSIONS


@pytest.fixture
def edits(admin, loyalty_rules, bare_episode, make_user, make_product, operate, fund_reserve, sandbox, monkeypatch):
    """For each route: the record's key, what every edit of it must send, and two edits that differ."""
    user = make_user()
    admin.ok("/v1/admin/drama-group/create", titles={"id": "Romansa"})
    admin.ok("/v1/admin/drama-material/create", drama_id=1, titles={"id": "Cuplikan"}, url="https://cdn.example/1.mp4")
    monkeypatch.setattr(targets, "is_public", lambda address: True)  # no worker runs, so nothing is sent
    admin.ok("/v1/admin/webhook/create", url=sandbox.url.replace("http", "https"))
    sandbox.ok("/deposit", amount_idr=100_000)
    fund_reserve(100)
    operate("grant-vault", user_id=user.id, amount="100", reason="Bonus", plan=PLAN)
    titles, names = [{"titles": {"id": text}} for text in ("Satu", "Dua")], [{"name": "Satu"}, {"name": "Dua"}]
    items = [{"items": [{"resource_id": 2, "days": days}]} for days in (7, 9)]
    plans = [{"plan": PLAN | {"first_wait_days": days}, "request_id": new_key()} for days in (2, 1)]
    return {
        "drama/update": ({"drama_id": 1}, {}, titles),
        "episode/update": ({"episode_id": bare_episode}, {}, titles),
        "drama-group/update": ({"group_id": 1}, {}, titles),
        "drama-material/update": ({"material_id": 1}, {}, titles),
        "partner/update": ({"partner_id": 1}, {}, [{"active": False}, {"game": False}]),
        "tier/update": ({"tier_id": 1}, {"min_level": 1, "max_level": 5, "frame_id": 1, "badge_id": 2}, names),
        "track/update": ({"track": "WEALTH"}, {}, names),
        "resource/update": ({"resource_id": 1}, {}, names),
        "resource-group/update": ({"group_id": 1}, {"name": "Welcome"}, items),
        "gift/update": ({"gift_id": 1}, {"price": "1", "receiver_share": "0.5"}, names),
        "webhook/update": ({"webhook_id": 1}, {}, [{"active": False}, {"event_types": ["TOPUP"]}]),
        "user/set-type": ({"user_id": user.id}, {"reason": "Hired"}, [{"type": "AGENT"}, {"type": "SALESMAN"}]),
        "vault/change-plan": ({"vault_id": 1}, {"reason": "Sooner"}, plans),
        "product/set-status": ({"product_id": make_product()}, {}, [{"status": "DRAFT"}, {"status": "OFF_SALE"}]),
    }


def test_of_two_edits_of_one_version_one_is_saved_and_an_edit_with_none_still_is(edits, admin):
    def read(name, key):
        subject = SCREENS[SCREENS[name].subject]
        reply = admin.ok(f"/v1/admin/{subject.operation or subject.name}", **key)
        return (reply["items"][0] if subject.operation else reply)["version"]

    for name, (key, fixed, changes) in edits.items():
        path, first = f"/v1/admin/{name}", read(name, key)
        bodies = [key | fixed | change for change in changes]

        replies = race(
            lambda body=body, path=path, first=first: admin.request("POST", path, json=body | {"version": first})
            for body in bodies
        )

        assert sorted(reply.status_code for reply in replies) == [200, 409], name
        refused = next(reply.json()["name"] for reply in replies if reply.status_code == 409)
        assert refused == ("PRODUCT_CHANGED" if "product" in name else "VERSION_CONFLICT")
        assert read(name, key) != first, name
        admin.ok(path, **bodies[1] | ({"request_id": new_key()} if "request_id" in bodies[1] else {}))


def test_what_no_edit_sets_leaves_the_version_alone(admin, make_episode):
    episode_id = make_episode()
    read = admin.ok("/v1/admin/drama/detail", drama_id=1)
    admin.ok("/v1/admin/episode/delete", episode_id=episode_id)

    saved = admin.ok("/v1/admin/drama/update", drama_id=1, version=read["version"], sort_weight=5)

    assert (read["episode_count"], saved["episode_count"], saved["sort_weight"]) == (1, 0, 5)
    assert saved["version"] == admin.ok("/v1/admin/drama/detail", drama_id=1)["version"] != read["version"]


def test_a_role_is_checked_when_it_is_asked_for_and_again_when_it_is_approved(admin, make_admin, approve):
    other = make_admin()
    first, twin = (
        admin.ok("/v1/admin/role/save", version=0, name="support", permissions=[held]) for held in ("USER_READ",) * 2
    )
    approve(first)
    (role,) = admin.ok("/v1/admin/role/list", name="SUPPORT")["items"]
    edit = {"name": "SUPPORT", "version": role["version"]}

    assert other.refused("/v1/admin/approval/approve", **twin) == (409, "ROLE_NAME_TAKEN")
    for name in ("Support ", "owner"):
        assert admin.refused("/v1/admin/role/save", version=0, name=name, permissions=[]) == (409, "ROLE_NAME_TAKEN")
    assert admin.refused("/v1/admin/role/save", **edit, permissions=["USER_READ"]) == (409, "NOTHING_TO_CHANGE")

    asked = [admin.ok("/v1/admin/role/save", **edit, permissions=[held]) for held in ("KYC_REVIEW", "VAULT_READ")]
    replies = race(lambda each=each: other.request("POST", "/v1/admin/approval/approve", json=each) for each in asked)

    assert sorted(reply.status_code for reply in replies) == [200, 409]
    assert any("Reject the request, and ask again" in reply.text for reply in replies)
    assert admin.refused("/v1/admin/role/save", **edit, permissions=[]) == CONFLICT
    approve(admin.ok("/v1/admin/role/save", name="SUPPORT", permissions=[]))


def test_an_open_form_does_not_bring_back_an_admin_who_was_deactivated_since(admin, make_admin):
    clerk = make_admin("USER_READ")
    (read,) = admin.ok("/v1/admin/staff/list", admin_id=clerk.id)["items"]
    admin.ok("/v1/admin/staff/deactivate", admin_id=clerk.id, reason="Left")

    edit = {"admin_id": clerk.id, "roles": ["OWNER"], "version": read["version"]}
    assert admin.refused("/v1/admin/staff/set-access", **edit) == CONFLICT


def test_what_is_stored_still_opens_though_it_could_not_be_saved_now(admin, app, make_user, set_setting):
    backwards = {"language": "id", "title": "Libur", "starts_at": 2_000_000_000, "ends_at": 1_900_000_000}
    user, save = make_user(), "/v1/admin/setting/save"
    set_setting(ContentSettings(popups=[backwards]))
    set_setting(InviteSettings(aliases={"LAMA": 7}))
    content, invites = ({"key": key, "version": 1} for key in ("content", "accounts.invites"))

    for name in ("popups", "announcements"):
        value = {name: [backwards | {"title": "Baru"}]}
        refusal = admin.request("POST", save, json=content | {"value": value}).json()
        assert (refusal["name"], refusal["metadata"]["field"]) == ("INVALID_REQUEST", f"value.{name}.0.ends_at")
    assert admin.refused(save, **invites, value={"aliases": {"LAMA": 7, "BARU": 8}}) == (400, "INVALID_REQUEST")

    assert admin.ok(save, **content, value={"popups": [backwards], "default_language": "en"})["approval_id"]
    assert admin.ok(save, **invites, value={"aliases": {"LAMA": 7, "BARU": user.id}})["changed"]
    assert app.ok("/v1/content/get")["popups"] == []
