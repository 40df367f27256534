from concurrent.futures import ThreadPoolExecutor

import pytest

from lumbung.accounts import users
from lumbung.accounts.profile import chains
from lumbung.accounts.users import UserType
from lumbung.reports import counting
from tests.support.http import outcome
from tests.support.waiting import eventually

CORRECT, APPROVE = "/v1/admin/user/correct-inviter", "/v1/admin/approval/approve"


def moving(user, inviter):
    whom = {"inviter_id": inviter.id} if inviter else {"without_inviter": True}
    return {"user_id": user.id, "reason": "Salah ketik kode undangan", **whom}


@pytest.fixture
def chain_of(sql):
    return lambda user: sql("SELECT inviter_ids FROM users WHERE id = %(id)s", id=user.id)[0][0]


@pytest.fixture
def until_one_waits(sql):
    waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    return lambda: eventually(lambda: sql(waiting))


def test_everyone_below_follows_with_their_figures_and_nothing_is_paid(
    make_user, make_admin, admin, approve, chain_of, sql, runtime
):
    old, new = make_user(user_type=UserType.AGENT), make_user(user_type=UserType.AGENT)
    salesman, stays = make_user(inviter=new), make_user(7, inviter=old)
    user = make_user(100, inviter=old)
    child = make_user(20, inviter=user)
    grandchild = make_user(3, inviter=child)
    loses, gains = make_admin(scope=old), make_admin(scope=new)
    with runtime.engine.begin() as conn:
        counting.follow_ledger(conn, runtime.clock)

    def figures(staff):
        today = staff.ok("/v1/admin/report/daily")["items"][-1]
        return today["sign_ups"], today["topups"]

    entries, overall = sql("SELECT * FROM asset_ledgers ORDER BY id"), figures(admin)
    assert (figures(loses), figures(gains)) == ((4, "130"), (1, "0"))
    request = admin.ok(CORRECT, **moving(user, salesman))
    assert (admin.refused(APPROVE, **request), chain_of(user)) == ((403, "SELF_APPROVAL"), [old.id])

    decided = approve(request)

    assert approve(request) == decided
    assert decided["outcome"] == "It moved the user and 2 users below them."
    assert decided["effects"][1:] == [
        f"Admins who come to see them: {gains.username}.",
        f"Admins who cease to see them: {loses.username}.",
    ]
    assert (chain_of(grandchild), chain_of(stays)) == ([child.id, user.id, salesman.id, new.id], [old.id])
    assert (figures(loses), figures(gains), figures(admin)) == ((1, "7"), (4, "123"), overall)
    assert sql("SELECT * FROM asset_ledgers ORDER BY id") == entries
    assert loses.refused("/v1/admin/user/detail", user_id=child.id)[0] == 404

    request = admin.ok(CORRECT, **moving(stays, new))
    assert gains.refused(CORRECT, **moving(stays, new)) == (403, "FORBIDDEN")
    assert (gains.refused(APPROVE, **request)[0], loses.refused(APPROVE, **request)[0]) == (404, 403)
    assert loses.ok("/v1/admin/approval/list")["items"] == gains.ok("/v1/admin/approval/list")["items"] == []
    approve(admin.ok(CORRECT, **moving(user, None)))
    assert (chain_of(user), chain_of(grandchild)) == ([], [child.id, user.id])


def test_cycles_and_stale_requests_are_refused_and_chains_from_1_0_are_mended(
    make_user, make_admin, admin, approve, chain_of, sql
):
    top, other = make_user(), make_user()
    middle = make_user(inviter=top)
    cut_short, one, two = make_user(), make_user(), make_user()
    for user, chain in ((cut_short, [middle]), (one, [two]), (two, [other, one])):
        sql("UPDATE users SET inviter_ids = %(ids)s WHERE id = %(id)s", id=user.id, ids=[each.id for each in chain])

    for below in (top, middle, cut_short):
        assert admin.refused(CORRECT, **moving(top, below)) == (409, "INVITER_CYCLE")
    assert admin.refused(CORRECT, **moving(middle, top)) == (409, "NOTHING_TO_CHANGE")
    for unclear in ({"inviter_id": None}, {"without_inviter": True}, {"inviter_id": 5}):
        assert admin.refused(CORRECT, **moving(middle, other) | unclear) == (400, "INVALID_REQUEST")

    stale = admin.ok(CORRECT, **moving(one, top))
    approve(admin.ok(CORRECT, **moving(one, other)))
    assert (chain_of(one), chain_of(two)) == ([other.id], [other.id, one.id])
    assert make_admin().refused(APPROVE, **stale) == (409, "VERSION_CONFLICT")


def test_two_corrections_cannot_close_a_ring(make_user, make_admin, admin, engine, chain_of, until_one_waits):
    one, two, second = make_user(), make_user(), make_admin()
    below_one, below_two = make_user(inviter=one), make_user(inviter=two)
    request = admin.ok(CORRECT, **moving(two, below_one))
    with ThreadPoolExecutor() as pool, engine.begin() as conn:
        chains.lock(conn)
        chains.move(conn, one.id, below_two.id)
        racing = pool.submit(second.post, APPROVE, **request)
        until_one_waits()
    assert (outcome(racing.result()), chain_of(two)) == ((409, "INVITER_CYCLE"), [])


def test_a_registration_gets_the_new_chain_whichever_comes_first(
    make_user, admin, approve, engine, clock, chain_of, until_one_waits
):
    first, second, user = make_user(), make_user(), make_user()
    child, payer = make_user(inviter=user), make_user(5, inviter=user)
    request = admin.ok(CORRECT, **moving(user, first))
    with ThreadPoolExecutor() as pool, engine.begin() as conn:
        early = users.create_user(conn, clock, password_hash=None, inviter_id=child.id)
        racing = pool.submit(approve, request)
        until_one_waits()
    racing.result()
    assert chain_of(early) == [child.id, user.id, first.id]

    with ThreadPoolExecutor() as pool, engine.begin() as conn:
        chains.move(conn, user.id, second.id)
        payer.ok("/v1/asset/transfer", request_id="meanwhile", to_user_id=user.id, amount="1")
        racing = pool.submit(make_user, inviter=child)
        until_one_waits()
    assert chain_of(racing.result()) == [child.id, user.id, second.id]
