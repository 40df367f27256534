"""Every admin list, as a file. A new list is covered without being named here."""

import json
import socket
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import pytest

from api import downloads, exports
from api.admin import EXPORTS
from api.catalog import ADMIN_ROUTERS, SCREENS
from api.console.operations import operations_of
from lumbung.accounts.users import UserType
from lumbung.core import paging
from lumbung.core.errors import Fault
from lumbung.core.paging import Listing, Window
from lumbung.staff.permissions import SCOPED_PERMISSIONS
from tests.support.reports import count_figures, read_csv
from tests.support.waiting import eventually

OPERATIONS = operations_of(ADMIN_ROUTERS)
LISTS = {name.removesuffix("/export") for name in operations_of([EXPORTS])}
USERS = "/v1/admin/user/list/export"


def is_same(cell, value):
    if isinstance(value, list | dict):
        # Links to stored files are signed anew each time.
        return json.loads(cell) == value or "/files/" in cell
    if type(value) is int and cell[10:11] == " ":
        return datetime.fromisoformat(cell).timestamp() == value and cell.endswith("+07:00")
    text = "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)
    return cell.replace("'", "") == text.replace("'", "") or "/files/" in cell


def listed(reader, operation, filters):
    if "limit" not in {field.name for field in operation.fields}:
        return reader.ok(operation.path, **filters)["items"]
    rows = []
    while more := reader.ok(operation.path, limit=200, offset=len(rows), **filters)["items"]:
        rows += more
    return rows


def test_every_table_of_the_console_has_an_export():
    tables = {name for name, screen in SCREENS.items() if getattr(screen, "is_list", False)}
    assert {SCREENS[name].operation or name for name in tables} - LISTS == {"sensitive-word/try"}
    assert {"sensitive-word/add", "sensitive-word/remove"}.isdisjoint(LISTS)


def test_every_export_has_its_lists_rows_and_fields_and_keeps_to_permission_and_scope(
    everything, runtime, admin, make_admin, monkeypatch, sql
):
    monkeypatch.setattr(paging, "EXPORT_BATCH_ROWS", 2)
    count_figures(runtime)
    scoped, stranger = make_admin(scope=everything.agent), make_admin("COMMENT_MODERATE")
    known = everything.inside.ids | {"ladder": "WEALTH", "track": "WEALTH"}
    filled = set()
    for name in sorted(LISTS):
        operation, path = OPERATIONS[name], f"{OPERATIONS[name].path}/export"
        filters = {field.name: known.get(field.name, 1) for field in operation.fields if field.required}
        if operation.permission not in (None, "COMMENT_MODERATE"):
            assert stranger.refused(path, **filters) == (403, "FORBIDDEN"), name
        for reader in (admin, scoped):
            if (refusal := reader.refused(operation.path, **filters)) != (200, None):
                assert reader.refused(path, **filters) == refusal, name
                continue
            assert reader is admin or operation.permission in (None, *SCOPED_PERMISSIONS)
            rows, filed = listed(reader, operation, filters), read_csv(reader.post(path, **filters))
            assert [list(row) for row in filed] == [list(row) for row in rows], name
            for line, row in zip(filed, rows, strict=True):
                differing = {field for field in row if not is_same(line[field], row[field])}
                assert differing <= {"oldest_seconds"}, (name, line, row)
            logged = sql("SELECT admin_id, subject FROM audit_log WHERE action = 'export' ORDER BY id DESC")[0]
            assert logged == (reader.id, name)
            filled |= {name} if rows else set()
    assert len(filled) > len(LISTS) * 0.8, LISTS - filled


def test_filters_apply_and_text_cannot_run_and_a_long_list_is_refused(admin, make_user, monkeypatch, sql):
    user, _ = make_user(), make_user()
    user.ok("/v1/user/update-profile", nickname='=1+1;@A1,"é"')

    [row] = read_csv(admin.post(USERS, query=str(user.id)))

    assert row["nickname"] == "'=1+1;'@A1,\"é\""
    assert sql("SELECT after FROM audit_log WHERE action = 'export'") == [({"query": str(user.id)},)]
    assert admin.post(USERS, type="AGENT").text.startswith('\ufeff"user_id",')
    assert admin.post(USERS, limit=1).json()["metadata"] == {"field": "limit", "rule": "unknown_field"}
    monkeypatch.setattr(paging, "EXPORT_ROWS_MAX", 1)
    assert admin.refused(USERS) == (400, "EXPORT_TOO_LONG")


def test_the_console_downloads_what_its_list_shows_and_within_the_budget(admin, admin_api, make_user, visitor):
    agent, _ = make_user(5, user_type=UserType.AGENT), make_user(7)
    staff = visitor(admin)
    [link] = [link for link in staff.open("user/list", type="AGENT", offset=0).links if "/export" in link]

    assert [row["user_id"] for row in read_csv(staff.get(link))] == [str(agent.id)]
    assert visitor().get(link).url.path == "/console/sign-in"
    assert staff.open("user/detail/export").status == 404
    assert staff.open("user/list/export", type="NOBODY").status == 404

    statement = f"/console/ledger/statement?user_id={agent.id}"
    assert len(read_csv(staff.get(statement))) == 1
    budget = admin_api.host.application.state.budgets.exports
    eventually(lambda: not budget._places)  # a turn ends just after its reply
    budget._free_places = 0
    for address in (link, statement):
        refused = staff.get(address)
        assert (refused.status_code, refused.headers["content-type"]) == (503, "text/html; charset=utf-8")


def test_a_list_that_pages_by_itself_is_never_cut_short():
    with pytest.raises(Fault):
        list(paging.every_row(paging.without_window(Window)(), lambda: Listing(items=[1], total=2)))


@pytest.fixture
def budget(admin_api, sql):
    """That of exports, on a deployment whose list of users is more than the sockets can buffer."""
    sql("INSERT INTO users (id, nickname, created_at) SELECT generate_series(1, 600), repeat('x', 20000), now()")
    return admin_api.host.application.state.budgets.exports


@pytest.fixture
def stalled_reader(admin, admin_api):
    address = urlsplit(admin_api.url)
    request = f"POST {USERS} HTTP/1.1\r\nHost: admin\r\nAuthorization: {admin.headers['Authorization']}\r\n\r\n"

    @contextmanager
    def stall():
        with socket.socket() as reader:
            reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            reader.connect((address.hostname, address.port))
            reader.sendall(request.encode())
            assert reader.recv(12) == b"HTTP/1.1 200"
            yield

    return stall


def test_a_reader_who_stalls_holds_no_connection_and_loses_the_turn(admin, engine, budget, stalled_reader, monkeypatch):
    with stalled_reader():
        eventually(lambda: engine.pool.checkedout() == 0)
        assert budget._places == {admin.id: 1}
    eventually(lambda: not budget._places)
    monkeypatch.setattr(downloads, "CHUNK_SECONDS_MAX", 0.2)
    with stalled_reader():
        eventually(lambda: not budget._places)
    assert engine.pool.checkedout() == 0


def test_a_long_file_is_made_no_faster_than_it_is_read(admin, engine, budget, stalled_reader, monkeypatch):
    cells, made = exports._cells, []
    monkeypatch.setattr(exports, "_cells", lambda *row: made.append(1) or cells(*row))
    monkeypatch.setattr(downloads, "CHUNKS_AHEAD_MAX", 2)
    monkeypatch.setattr(downloads, "CHUNK_SECONDS_MAX", 1)
    with stalled_reader():
        eventually(lambda: not budget._places)
    assert (len(made) < 400, engine.pool.checkedout()) == (True, 0)
    monkeypatch.setattr(downloads, "CHUNK_SECONDS_MAX", 30)
    assert len(read_csv(admin.post(USERS))) == 600


def test_an_export_that_keeps_its_snapshot_too_long_is_cut_off(admin, engine, budget, monkeypatch):
    seconds = count(step=exports.SECONDS_MAX // 200)
    monkeypatch.setattr(exports, "time", SimpleNamespace(monotonic=lambda: next(seconds)))

    with pytest.raises(httpx.RemoteProtocolError):
        admin.post(USERS)

    assert engine.pool.checkedout() == 0


def test_an_export_that_fails_half_way_does_not_pass_for_whole(admin, engine, budget, sql, monkeypatch):
    cells = exports._cells
    monkeypatch.setattr(
        exports, "_cells", lambda kind, row, *more: cells(kind, row, *more) if row.user_id > 9 else 1 / 0
    )

    with pytest.raises(httpx.RemoteProtocolError):
        admin.post(USERS)

    assert (engine.pool.checkedout(), budget._places) == (0, {})
