"""Every admin route, as the admin of an agent. A new route is covered without being named here."""

import pytest

from api.catalog import ADMIN_ROUTERS
from api.console.operations import operations_of
from lumbung.staff.permissions import SCOPED_PERMISSIONS
from tests.support.http import outcome
from tests.support.legacy import PLAN, contents
from tests.support.people import new_key

OPERATIONS = {name: each for name, each in operations_of(ADMIN_ROUTERS).items() if not name.startswith("auth/")}
REACHABLE = {name: each for name, each in OPERATIONS.items() if each.permission in (None, *SCOPED_PERMISSIONS)}
# What else a request needs in order to be valid.
FILLERS = {"reason": "A test", "kind": "NO_WITHDRAWAL", "days": 1, "type": "PARTNER", "target": "new@example.com"}
FILLERS |= {"plan": PLAN | {"first_wait_days": 1}, "text": "A note"}


def filled(name, operation, aim):
    required = {field.name for field in operation.fields if field.required}
    fillers = FILLERS | {"request_id": new_key()} | ({"reason": "PHOTO_UNREADABLE"} if name.startswith("kyc/") else {})
    return {field: value for field, value in fillers.items() if field in required} | aim


def aims(operation, user):
    """Each way in which this operation can name the user or something of theirs."""
    names = user.ids | {"below_user_id": user.id, "vault_ids": [user.ids["vault_id"]]}
    names |= {"query": user.target, "target": user.target}
    if operation.path.endswith("topup/detail"):
        names["order_no"] = user.topup_no
    required = {
        field.name: names[field.name] for field in operation.fields if field.required and field.name in user.ids
    }
    optional = [field.name for field in operation.fields if not field.required and field.name in names]
    return [required | {field: names[field]} for field in optional] + [required] * bool(required)


@pytest.fixture
def agents_admin(business, make_admin):
    return make_admin(scope=business.agent)


def test_routes_of_the_whole_business_are_forbidden(make_admin, make_user):
    scoped = make_admin(scope=make_user())
    for name in OPERATIONS.keys() - REACHABLE.keys():
        assert scoped.refused(OPERATIONS[name].path) == (403, "FORBIDDEN"), name


def test_no_route_shows_counts_or_changes_anyone_outside(business, agents_admin, config):
    outside, own = business.outside, {user.id for user in business.below}
    before = contents(config.database_url.get_secret_value())
    for name, operation in REACHABLE.items():
        aimed = aims(operation, outside)
        for aim in aimed:
            reply = agents_admin.post(operation.path, **filled(name, operation, aim))
            assert reply.status_code == 404 or reply.json() == {"items": [], "total": 0}, (name, aim, reply.text)
        if name in ("report/daily", "points/by-reason", "points/by-source"):
            continue  # its rows are totals and not users, and its own tests check whose they are
        if name == "import/renew-blocks":
            continue  # it names nobody, and its own test checks whose blocks it finds
        if not any(field.required for field in operation.fields):
            listed = agents_admin.ok(operation.path, limit=200)
            assert listed["total"] == len(listed["items"]), name
            assert all(own & {row.get("user_id"), row.get("sender_id")} for row in listed["items"]), name
        else:
            assert aimed, f"{name} takes an id that this test does not know"
    assert contents(config.database_url.get_secret_value()) == before


def test_every_such_route_reaches_a_user_eight_levels_below(business, agents_admin, admin, approve):
    inside = business.inside
    approve(admin.ok("/v1/admin/user/attach-identity", user_id=inside.id, target="own@example.com", reason="A test"))
    assert len(agents_admin.ok("/v1/admin/user/detail", user_id=inside.id)["inviter_ids"]) == 8
    for name, operation in REACHABLE.items():
        for aim in aims(operation, inside):
            reply = agents_admin.post(operation.path, **filled(name, operation, aim))
            assert outcome(reply)[0] in (200, 409), (name, aim, reply.text)


def test_a_change_to_all_vaults_is_forbidden(make_admin, make_user):
    change = {"request_id": new_key(), "all": True, "reason": "A test"}
    assert make_admin(scope=make_user()).refused("/v1/admin/vault/release-all", **change) == (403, "FORBIDDEN")
