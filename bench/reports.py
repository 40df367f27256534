"""The page of daily figures and the exports, at one size of the ledger and at ten times that.

Requests go over loopback to the real admin application, served in this process. An agent's users keep the same entries
at both sizes, so only the rest of the ledger grows. A time is a median. Memory is the process's resident peak during an
export of the ledger's list for the last days, which has about ten times the rows at the larger size.
"""

import secrets
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil

from api.admin import create_admin
from api.console import cookies
from api.server import http_server, listen
from bench.growth import WALLETS, grow_ledger, open_wallets
from bench.harness import Size, config_for, migrated_postgres, say
from cli.catalog import CATALOG
from devstack.binaries import ensure_binaries
from devstack.ports import LOOPBACK, free_port
from devstack.servers import Redis
from lumbung.core import db
from lumbung.core.runtime import Runtime, open_runtime
from lumbung.core.tokens import ADMIN_TOKENS
from lumbung.reports import counting
from lumbung.reports.schemas import DAYS_USUAL
from lumbung.staff import admins

ENTRIES = {Size.QUICK: WALLETS, Size.USUAL: 30_000, Size.LARGE: 1_000_000}
EXPORTED_DAYS = {Size.QUICK: 1, Size.USUAL: 1, Size.LARGE: 7}
AGENT_ID, AGENTS_USERS = 1, 200
REQUESTS = 15
PAGE, LEDGER_EXPORT = "/console/report/daily", "/v1/admin/ledger/list/export"


@contextmanager
def _serving(runtime: Runtime) -> Iterator[str]:
    port = free_port()
    server = http_server(create_admin(runtime), LOOPBACK, port)
    thread = threading.Thread(target=server.run, args=([listen(LOOPBACK, port)],))
    thread.start()
    try:
        yield f"http://{LOOPBACK}:{port}"
    finally:
        server.should_exit = True
        thread.join()


def _sign_in(runtime: Runtime, url: str, scope_user_id: int | None) -> httpx.Client:
    with runtime.engine.begin() as conn:
        admin_id = admins.create_admin(
            conn,
            runtime.clock,
            username=secrets.token_hex(4),
            password_hash=None,
            roles=[admins.OWNER_ROLE],
            scope_user_id=scope_user_id,
        )
        stamp = db.scalar(conn, "SELECT stamp::text FROM admins WHERE id = %(id)s", id=admin_id)
    token = ADMIN_TOKENS.issue(runtime.token_redis, runtime.clock, admin_id, stamp).access_token
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, cookies={cookies.SIGNED_IN: token}, timeout=1800)


def _add_agents_users(runtime: Runtime) -> None:
    """Copies of the first users and their entries, without wallets, so that `grow_ledger` passes them by."""
    with runtime.engine.begin() as conn:
        db.execute(
            conn,
            """WITH added AS (
                   INSERT INTO users (id, created_at, inviter_ids)
                   SELECT id + %(wallets)s, created_at, ARRAY[%(agent)s::bigint] FROM users WHERE id <= %(users)s)
               INSERT INTO asset_ledgers (
                   user_id, created_at, currency, kind, source, destination, amount, available_delta, available_before,
                   available_after, frozen_delta, frozen_before, frozen_after, biz_type, reference, idempotency_key)
               SELECT user_id + %(wallets)s, created_at, currency, kind, source, destination, amount, available_delta,
                      available_before, available_after, 0, 0, 0, biz_type, reference, 'agent:' || id
               FROM asset_ledgers WHERE user_id <= %(users)s""",
            wallets=WALLETS,
            agent=AGENT_ID,
            users=AGENTS_USERS,
        )


def _count(runtime: Runtime) -> float:
    """Returns the seconds of the longest step."""
    longest, more = 0.0, True
    while more:
        began = time.perf_counter()
        with runtime.engine.begin() as conn:
            more = counting.follow_ledger(conn, runtime.clock)
        longest = max(longest, time.perf_counter() - began)
    with db.connect(runtime.config.database_url.get_secret_value(), autocommit=True) as conn:
        conn.execute("ANALYZE")
    return round(longest, 2)


def _require_ledgers_sum(runtime: Runtime, staff: httpx.Client, above_user_id: int) -> None:
    days = staff.post("/v1/admin/report/daily", json={}).raise_for_status().json()["items"]
    with runtime.engine.begin() as conn:
        total = db.scalar(conn, "SELECT sum(amount) FROM asset_ledgers WHERE user_id > %(id)s", id=above_user_id)
    if sum(int(day["topups"]) for day in days) != total:
        raise SystemExit("The figures differ from the ledger.")


def _milliseconds(staff: httpx.Client, method: str, path: str) -> float:
    replies = [staff.request(method, path).raise_for_status() for _ in range(REQUESTS)]
    return round(statistics.median(reply.elapsed.total_seconds() for reply in replies) * 1000, 1)


def _export(staff: httpx.Client, filters: dict[str, int]) -> dict[str, float]:
    process, began, arrivals, rows, peak_bytes = psutil.Process(), time.perf_counter(), [], -1, 0
    with staff.stream("POST", LEDGER_EXPORT, json=filters) as reply:
        for chunk in reply.raise_for_status().iter_bytes():
            arrivals.append(time.perf_counter() - began)
            rows, peak_bytes = rows + chunk.count(b"\n"), max(peak_bytes, process.memory_info().rss)
    return {
        "export_rows": rows,
        "export_rows_a_second": round(rows / arrivals[-1]),
        "export_first_byte_ms": round(arrivals[0] * 1000),
        "export_peak_megabytes": round(peak_bytes / 1e6, 1),
    }


def _measure(runtime: Runtime, url: str, exported_days: int) -> dict[str, Any]:
    began = time.perf_counter()
    found: dict[str, Any] = {"longest_step_seconds": _count(runtime)}
    found["counting_seconds"] = round(time.perf_counter() - began, 1)
    with _sign_in(runtime, url, None) as manager, _sign_in(runtime, url, AGENT_ID) as agent:
        _require_ledgers_sum(runtime, manager, 0)
        _require_ledgers_sum(runtime, agent, WALLETS)
        found["page_ms"] = _milliseconds(manager, "GET", PAGE)
        found["agents_page_ms"] = _milliseconds(agent, "GET", PAGE)
        found["agents_export_ms"] = _milliseconds(agent, "POST", LEDGER_EXPORT)
        period = {"since": int((runtime.clock.now() - timedelta(exported_days)).timestamp())}
        return found | _export(manager, period)


def run(size: Size) -> dict[str, object]:
    days = min(DAYS_USUAL - 1, ENTRIES[size] // WALLETS)
    measured: dict[int, dict[str, Any]] = {}
    with (
        TemporaryDirectory(prefix="lumbung-bench-") as folder,
        Redis(ensure_binaries(), Path(folder), free_port(), secrets.token_hex()) as redis,
        migrated_postgres() as database_url,
        open_runtime(config_for(database_url, redis.url), CATALOG) as runtime,
        _serving(runtime) as url,
    ):
        with runtime.engine.begin() as conn:
            open_wallets(conn)
        for entries in (ENTRIES[size], 10 * ENTRIES[size]):
            grow_ledger(runtime.engine, entries, days)
            if not measured:
                _add_agents_users(runtime)
            measured[entries] = _measure(runtime, url, EXPORTED_DAYS[size])
            say(f"At {entries:,} entries: {measured[entries]}")
    small, large = measured.values()
    grown = {
        "page": "page_ms",
        "agents_page": "agents_page_ms",
        "agents_export": "agents_export_ms",
        "export_memory": "export_peak_megabytes",
    }
    ratios = {f"{name}_growth": round(large[figure] / small[figure], 2) for name, figure in grown.items()}
    return {"entries": measured, "ratios": ratios}
