import psycopg
import pytest

from lumbung.loyalty.points import entries
from lumbung.loyalty.points.service import give_register_gift
from tests.support.people import new_key
from tests.support.waiting import race

LIKE = {"delta": 5, "reason": "liked", "idempotency_key": "k-1"}


def path(user, tail=""):
    return f"/users/{user.id}/moemoepoint{tail}"


def data(response):
    assert response.status_code == 200, response.text
    body = response.json()
    assert (list(body), body["code"], body["message"]) == (["code", "message", "data"], 0, "ok")
    return body["data"]


def codes(response):
    return response.status_code, response.json()["code"]


def test_partners_share_one_balance_and_never_see_notes(make_user, make_partner, admin, clock):
    user, forum, wiki, reader = make_user(), make_partner(), make_partner("wiki"), make_partner("shop", awarder=False)
    assert data(reader.get(path(user))) == {"user_id": user.id, "balance": 0}

    first = forum.post(path(user), **LIKE, ref="post:9", actor_user_id=424242, note="private-note")
    assert data(first) == {"user_id": user.id, "balance": 5, "applied": True}
    removal = wiki.post(path(user), delta=-8, reason="content_removed", idempotency_key="k-1")
    assert data(removal) == {"user_id": user.id, "balance": -3, "applied": True}

    now = clock.now().timestamp()
    items = [
        {"id": 2, "delta": -8, "reason": "content_removed", "source_app": "wiki", "ref": None, "created_at": now},
        {"id": 1, "delta": 5, "reason": "liked", "source_app": "forum", "ref": "post:9", "created_at": now},
    ]
    for client, log in ((reader, path(user, "/log")), (user, "/auth/me/moemoepoint/log")):
        assert data(client.get(log)) == {"items": items, "has_more": False}
        assert data(client.get(log, limit=1)) == {"items": items[:1], "has_more": True}
        assert (
            data(client.get(log, before_id=2))["items"] == data(client.get(log, reason="liked"))["items"] == items[1:]
        )
    assert data(make_user().get("/auth/me/moemoepoint/log"))["items"] == []
    assert user.ok("/v1/points/balance")["balance"] == -3
    (seen,) = admin.ok("/v1/admin/points/log", user_id=user.id, source_app="forum")["items"]
    assert (seen["note"], seen["actor_user_id"]) == ("private-note", 424242)


def test_each_refusal_has_its_listed_code(make_user, make_partner, as_partner, app, sql):
    user, other, forum, reader = make_user(), make_user(), make_partner(), make_partner("shop", awarder=False)
    data(forum.post(path(user), **LIKE))

    for delta in (0, 1_000_001, -1_000_001, 10**30):
        assert codes(forum.post(path(user), **LIKE | {"delta": delta})) == (400, 16002)
    reserved = ("admin_grant", "admin_deduct", "migration", "level_up", "level_reversal", "register_gift")
    for reason in (*reserved, "", "LIKED"):
        assert codes(forum.post(path(user), **LIKE | {"reason": reason})) == (400, 16003)
    assert codes(forum.get(path(user, "/log"), reason="nonsense")) == (400, 16003)
    for change in ({"delta": 6}, {"reason": "daily_checkin"}, {"ref": "x"}, {"note": "x"}, {"actor_user_id": 1}):
        assert codes(forum.post(path(user), **LIKE | change)) == (400, 16004)
    assert codes(forum.post(path(other), **LIKE)) == (400, 16004)
    assert codes(reader.post(path(user), **LIKE)) == (403, 16005)
    for missing in (f"/users/{user_id}/moemoepoint" for user_id in (1, -1, 10**30)):
        for response in (forum.post(missing, **LIKE), forum.get(missing), forum.get(f"{missing}/log")):
            assert codes(response) == (404, 10005)
    for stranger in (app, user, as_partner("nobody", "x"), as_partner("\0", "x")):
        for response in (stranger.post(path(user), **LIKE), stranger.get(path(user)), stranger.get(path(user, "/log"))):
            assert codes(response) == (401, 10002)
            assert response.headers["WWW-Authenticate"] == "Basic"
    assert codes(forum.get("/auth/me/moemoepoint/log")) == (401, 10002)
    for change in ({"delta": 1.5}, {"delta": True}, {"source_app": "wiki"}, {"note": "\0"}, {"idempotency_key": ""}):
        assert codes(forum.post(path(user), **LIKE | change)) == (400, 10001)

    assert sql("SELECT user_id, delta FROM point_entries") == [(user.id, 5)]
    for delta in (1_000_000, -1_000_000):
        assert data(forum.post(path(user), delta=delta, reason="liked", idempotency_key=new_key()))["applied"]


def test_fifty_parallel_calls_with_one_key_apply_once(make_user, make_partner):
    user, forum = make_user(), make_partner()

    replies = [data(response) for response in race(lambda: forum.post(path(user), **LIKE) for _ in range(50))]

    assert sorted(reply["applied"] for reply in replies) == [False] * 49 + [True]
    assert {reply["balance"] for reply in replies} == {5}


def test_one_key_raced_for_several_users_pays_one_of_them(make_user, make_partner):
    users, forum = [make_user() for _ in range(6)], make_partner()
    responses = race(lambda user=user: forum.post(path(user), **LIKE) for user in users)
    assert sorted(map(codes, responses)) == [(200, 0)] + [(400, 16004)] * 5


def test_credentials_can_be_rotated_and_switched_off(make_user, admin, as_partner, sql, logs):
    user = make_user()
    old = admin.ok("/v1/admin/partner/create", name="forum", awarder=True)
    new = admin.ok("/v1/admin/partner/rotate-secret", partner_id=old["partner_id"])
    assert [as_partner(**each).get(path(user)).status_code for each in (old, new)] == [401, 200]

    admin.ok("/v1/admin/partner/update", partner_id=old["partner_id"], awarder=False)
    assert codes(as_partner(**new).post(path(user), **LIKE)) == (403, 16005)
    admin.ok("/v1/admin/partner/update", partner_id=old["partner_id"], active=False)
    assert as_partner(**new).get(path(user)).status_code == 401

    for name in ("Forum", "Lumbung"):
        assert admin.refused("/v1/admin/partner/create", name=name, awarder=False) == (409, "PARTNER_NAME_TAKEN")
    kept = [sql("SELECT * FROM partners"), sql("SELECT * FROM audit_log"), admin.ok("/v1/admin/partner/list")]
    assert all(each["client_secret"] not in f"{kept}{logs.getvalue()}" for each in (old, new))


def test_staff_adjust_once_and_the_log_cannot_be_rewritten(make_user, admin, sql):
    user = make_user()
    for request_id, delta, balance in (("a", 10, 10), ("a", 10, 10), ("b", -25, -15)):
        reply = admin.ok("/v1/admin/points/adjust", request_id=request_id, user_id=user.id, delta=delta, note="Why")
        assert reply["balance"] == balance
    log = admin.ok("/v1/admin/points/log", user_id=user.id)["items"]
    assert [(entry["reason"], entry["admin_id"]) for entry in log] == [
        ("admin_deduct", admin.id),
        ("admin_grant", admin.id),
    ]
    for statement in ("UPDATE point_entries SET delta = 1", "DELETE FROM point_entries"):
        with pytest.raises(psycopg.errors.RestrictViolation):
            sql(statement)


def test_registering_gives_seven_once_and_survives_a_failing_gift(register, transact, monkeypatch):
    user = register()
    transact(give_register_gift, user.id)
    (entry,) = data(user.get("/auth/me/moemoepoint/log"))["items"]
    assert (entry["delta"], entry["reason"], entry["source_app"]) == (7, "register_gift", "lumbung")

    monkeypatch.setattr(entries, "_CHANGES", "no_such_table")
    assert register().ok("/v1/points/balance")["balance"] == 0


def test_an_empty_query_value_counts_as_left_out(make_user, make_partner, admin, clock):
    user, forum = make_user(), make_partner()
    for delta in (1, 2, 3):
        forum.post(path(user), delta=delta, reason="liked", idempotency_key=new_key())

    for caller, log in ((forum, path(user, "/log")), (user, "/auth/me/moemoepoint/log")):
        for query, deltas in (
            ("limit=20&before_id=&reason=", [3, 2, 1]),
            ("limit=&before_id&&reason=liked&", [3, 2, 1]),
            ("limit=2&limit=", [3, 2]),
            ("before_id=2&reason=", [1]),
        ):
            assert [entry["delta"] for entry in data(caller.get(f"{log}?{query}"))["items"]] == deltas
        assert codes(caller.get(f"{log}?limit=&before_id=x")) == (400, 10001)

    statement = f"date,reference,debit,credit,balance\n{clock.today()},Interest,,12.5,12.5\n".encode()
    upload = "/files/statement?since=&until=&closing_balance_idr=&decimal_mark=&date_order=&account="
    assert "account" in admin.request("POST", upload, content=statement).json()["message"]
    assert admin.request("POST", f"{upload}BANK", content=statement).status_code == 200


def test_staff_see_totals_by_reason_and_by_source_within_their_scope(make_user, make_partner, make_admin, admin, clock):
    agent, forum, wiki = make_user(), make_partner(), make_partner("wiki")
    below, other = make_user(inviter=agent), make_user()
    for partner, user, delta, reason in (
        (forum, below, 5, "liked"),
        (wiki, below, -2, "liked"),
        (forum, other, 7, "daily_checkin"),
    ):
        clock.advance(10)
        data(partner.post(path(user), delta=delta, reason=reason, idempotency_key=new_key()))

    def totals(staff, by, **filters):
        return [tuple(row.values()) for row in staff.ok(f"/v1/admin/points/by-{by}", **filters)["items"]]

    last = int(clock.now().timestamp())
    assert totals(admin, "reason") == [(1, 7, 0, 7, "daily_checkin"), (2, 5, 2, 3, "liked")]
    assert totals(admin, "source") == [(2, 12, 0, 12, "forum"), (1, 0, 2, -2, "wiki")]
    assert totals(admin, "source", since=last) == totals(admin, "source", user_id=other.id) == [(1, 7, 0, 7, "forum")]
    assert totals(admin, "reason", until=last, source_app="forum") == [(1, 5, 0, 5, "liked")]
    scoped = make_admin("LOYALTY_READ", scope=agent)
    assert totals(scoped, "reason") == [(2, 5, 2, 3, "liked")]
    assert totals(scoped, "source", user_id=other.id) == []
