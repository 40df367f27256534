"""What is refused when something is slow. How fast the rest stays is measured by `bench isolation`."""

import json
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from http.client import HTTPResponse
from io import BytesIO
from itertools import islice

import psycopg
import pytest
from PIL import Image

from api import bodies, health
from api.admin import create_admin
from api.app import create_app
from cli.catalog import CATALOG
from lumbung.accounts.sign_in import passwords
from lumbung.core import db
from lumbung.core.connections import Deadlines
from lumbung.core.files import images
from lumbung.core.runtime import open_runtime
from lumbung.providers.xendit import Xendit
from lumbung.wallet import statements
from tests.support.http import Api, outcome, with_known_routes
from tests.support.proxy import StallingProxy
from tests.support.waiting import WAIT_SECONDS, eventually, race

BALANCES, TRANSFER = "/v1/asset/balances", "/v1/asset/transfer"
OK, UNAVAILABLE = (200, None), (503, "SERVICE_UNAVAILABLE")
PASSWORD = "a long password"
PATIENT = Deadlines.for_requests(600)


@pytest.fixture
def serve(runtime, config, clock, http_hosts):
    """Replaces the app with another process's, which has these deadlines and variables."""

    def start(deadlines=PATIENT, host="app", **changes):
        changed = config.model_copy(update=changes)
        own = runtime.cleanup.enter_context(open_runtime(changed, CATALOG, clock, deadlines))
        return http_hosts[host].serve(with_known_routes((create_app if host == "app" else create_admin)(own)))

    return start


@contextmanager
def locked(engine, user):
    with engine.begin() as conn:
        db.execute(conn, "SELECT FROM user_assets WHERE user_id = %(id)s FOR UPDATE", id=user.id)
        yield


def refusal_to_retry(response):
    assert outcome(response) == UNAVAILABLE
    assert response.headers["retry-after"] == response.json()["metadata"]["retry_after"] == "1"
    return response.json()["metadata"].get("budget")


def half_sent(api, path, size, sent):
    """Returns the connection of a request whose body stops early."""
    host, port = api.url.removeprefix("http://").split(":")
    connection = socket.create_connection((host, int(port)), timeout=WAIT_SECONDS)
    headers = "".join(f"{name}: {value}\r\n" for name, value in api.headers.items())
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: {host}\r\n{headers}Content-Length: {size}\r\n\r\n".encode())
    connection.sendall(b" " * sent)
    return connection


def reply_on(connection):
    with connection, closing(HTTPResponse(connection)) as reply:
        reply.begin()
        return reply.status, json.load(reply)["name"]


def test_past_a_locks_or_a_statements_deadline_the_caller_may_repeat(make_user, serve, engine, sql):
    sender, receiver = make_user(100), make_user(1)
    transfer = {"request_id": "k", "to_user_id": receiver.id, "amount": "30"}
    serve(Deadlines(statement_seconds=600, wait_seconds=0.2))
    with locked(engine, receiver):
        refusal_to_retry(sender.post(TRANSFER, **transfer))

    serve(Deadlines(statement_seconds=0.3, wait_seconds=600))
    with locked(engine, receiver):
        refusal_to_retry(sender.post(TRANSFER, **transfer))

    serve()
    assert sender.ok(TRANSFER, **transfer) == sender.ok(TRANSFER, **transfer)
    assert (sender.balance(), receiver.balance()) == (70, 31)


def test_an_exports_longer_deadline_ends_with_its_transaction(config):
    engine = db.open_engine(config.database_url.get_secret_value(), 1, Deadlines.for_requests(0.3))
    with engine.begin() as conn:
        db.extend_deadline(conn)
        db.execute(conn, "SELECT pg_sleep(1.5)")
    with pytest.raises(psycopg.OperationalError), engine.begin() as conn:
        db.execute(conn, "SELECT pg_sleep(1.5)")
    engine.dispose()


def test_one_locked_wallet_cannot_take_the_pool(make_user, config, engine, sql):
    holder = make_user(1)
    pool = db.open_engine(config.database_url.get_secret_value(), 8, PATIENT)

    def touch_wallet():
        with locked(pool, holder):
            pass

    with ThreadPoolExecutor(8) as threads:
        with locked(engine, holder):
            waiters = [threads.submit(touch_wallet) for _ in range(8)]
            eventually(lambda: len(sql("SELECT FROM pg_locks WHERE NOT granted")) == 8)
            with pool.begin() as conn:
                assert db.scalar(conn, "SELECT 1") == 1
        errors = Counter(type(each.exception()) for each in waiters)
    assert errors.keys() == {type(None), psycopg.errors.QueryCanceled}
    assert errors[type(None)] >= 2
    pool.dispose()


def test_while_postgres_stalls_everything_answers_and_afterwards_it_recovers(make_user, serve, config, monkeypatch):
    user = make_user(5)
    monkeypatch.setattr(health, "ANSWER_SECONDS", 1)
    with closing(StallingProxy(config.database_url.get_secret_value())) as proxy:
        app = serve(Deadlines.for_requests(1), database_url=proxy.url)
        admin = serve(Deadlines.for_requests(1), "admin", database_url=proxy.url)
        eventually(lambda: user.refused(BALANCES) == outcome(app.get("/readyz")) == OK)
        eventually(lambda: "lumbung_intake_open" in admin.get("/metrics").text)

        proxy.flowing.clear()
        *reads, ready, metrics = race(
            [lambda: user.post(BALANCES)] * 20 + [lambda: app.get("/readyz"), lambda: admin.get("/metrics")]
        )
        for response in (*reads, ready):
            refusal_to_retry(response)
        assert "lumbung_request_seconds" in metrics.text
        assert "lumbung_intake_open" not in metrics.text

        proxy.flowing.set()
        eventually(lambda: user.refused(BALANCES) == outcome(app.get("/readyz")) == OK)
        eventually(lambda: "lumbung_intake_open" in admin.get("/metrics").text)


def test_probes_answer_while_every_thread_and_connection_is_taken(make_user, serve, engine, sql):
    user = make_user(1)
    app = serve(Deadlines(statement_seconds=600, wait_seconds=600))
    with ThreadPoolExecutor(50) as threads:
        with engine.begin() as conn:
            db.execute(conn, "LOCK user_assets")
            reads = [threads.submit(user.refused, BALANCES) for _ in range(50)]
            eventually(lambda: len(sql("SELECT FROM pg_locks WHERE NOT granted")) == 16)
            assert [app.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200] * 3
        assert [each.result() for each in reads] == [OK] * 50


@contextmanager
def stalled(monkeypatch, owner, name):
    """Calls of this function wait until the block ends."""
    real, resumed = getattr(owner, name), threading.Event()
    monkeypatch.setattr(owner, name, lambda *arguments: resumed.wait(WAIT_SECONDS) and real(*arguments))
    try:
        yield
    finally:
        resumed.set()


def test_each_slow_resource_refuses_its_excess_while_the_rest_goes_on(make_user, app, sandbox, monkeypatch):
    stored_hash = passwords.hash_password(PASSWORD)
    users = [make_user(1, password_hash=stored_hash) for _ in range(16)]
    bystander, picture = make_user(7), BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    top_ups = [partial(each.post, "/v1/asset/topup", request_id="k", amount_idr=50_000) for each in users]
    sign_ins = [partial(app.post, "/v1/user/login", target=str(each.id), password=PASSWORD) for each in users]
    upload = partial(users[0].request, "POST", "/files/avatar", content=picture.getvalue())
    for budget, slow, calls, admitted in (
        ("payment_provider", (Xendit, "open_checkout"), top_ups, 12),
        ("exports", (statements, "statement_csv"), [partial(users[0].post, "/v1/asset/statement")] * 16, 2),
        ("uploads", (images, "cleaned"), [upload] * 8, 4),
        ("passwords", (passwords, "password_matches"), (sign_ins * 3)[:35], 32),
    ):
        with ThreadPoolExecutor(len(calls)) as threads:
            with stalled(monkeypatch, *slow):
                sent, excess = [threads.submit(call) for call in calls], len(calls) - admitted
                refused = list(islice(as_completed(sent), excess))
                assert [refusal_to_retry(each.result()) for each in refused] == [budget] * excess
                assert bystander.ok(BALANCES)["items"][0]["available"] == "7"
            assert [each.result().status_code for each in sent if each not in refused] == [200] * admitted
        assert calls[sent.index(refused[0])]().is_success
        assert f'lumbung_budget_refusals_total{{budget="{budget}"}}' in app.get("/metrics").text


def test_an_upload_is_authenticated_before_its_body_is_read(app, admin_api, make_user):
    user = make_user()
    for api, path in (
        (app, "/files/avatar"),
        (app.with_token("made.up"), "/files/kyc-photo"),
        (Api(admin_api.host, user.headers), "/files/statement"),
    ):
        assert reply_on(half_sent(api, path, 5_000_000, sent=0)) == (401, "UNAUTHENTICATED")


def test_a_body_that_stops_is_refused_and_gives_its_place_back(make_user, monkeypatch):
    user = make_user()
    monkeypatch.setattr(bodies, "SILENCE_SECONDS_MAX", 0.2)
    for path, count in (("/files/avatar", 4), (BALANCES, 16)) * 2:
        connections = [half_sent(user, path, 100_000, sent=50_000) for _ in range(count)]
        assert [reply_on(each) for each in connections] == [UNAVAILABLE] * count
    monkeypatch.undo()
    assert user.request("POST", BALANCES, content=b"{}" + b" " * 100_000).is_success
    assert outcome(user.request("POST", "/files/avatar", content=b"no picture")) == (400, "INVALID_IMAGE")


def test_a_users_requests_are_limited_over_all_processes(make_user, serve, clock, monkeypatch):
    user, other = make_user(), make_user()
    moment = clock.wall().replace(second=20)
    monkeypatch.setattr(clock, "wall", lambda: moment)
    for _ in range(2):
        serve(user_requests_per_minute=10)
        assert [user.refused(BALANCES) for _ in range(5)] == [OK] * 5
    refused = user.post("/v1/asset/ledger")
    assert (outcome(refused), refused.headers["retry-after"]) == ((429, "TOO_MANY_REQUESTS"), "40")
    assert other.refused(BALANCES) == OK
    moment += timedelta(seconds=40)
    assert user.refused(BALANCES) == OK


def test_the_usual_request_costs_the_rate_limit_no_visit_to_redis(make_user, runtime):
    user = make_user()
    assert [user.refused(BALANCES) for _ in range(20)] == [OK] * 20
    assert runtime.token_redis.keys("requests:*") == []
