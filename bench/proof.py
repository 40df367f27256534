"""The day's snapshot through a real worker, at one number of holders and at ten times that, and then their proofs.

Each size gets a new stack. The time runs from the snapshot's instant to the published root, and the memory is the
worker's peak. A proof is made as its route makes it, without HTTP, and each is verified.
"""

import asyncio
import random
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import psutil

from activities.client import connect_temporal
from bench.harness import Size, percentile, say
from bench.worker_stack import WorkerStack, worker_stack
from cli.catalog import CATALOG
from lumbung.core import db
from lumbung.core.clock import MovableClock
from lumbung.core.outbox import TaskQueue
from lumbung.core.runtime import Runtime, open_runtime
from lumbung.ledger.books import advance_checkpoint
from lumbung.proof import service
from lumbung_client.proof import verify
from worker.schedules import schedules

HOLDERS = {Size.QUICK: 200, Size.USUAL: 20_000, Size.LARGE: 100_000}
PROOFS = 200

# Written directly, with one entry for them all, as a million top-ups would take many minutes.
_FILL = """
    WITH people AS (INSERT INTO users (id, created_at) SELECT generate_series(1, %(n)s::int), now() RETURNING id),
         wallets AS (INSERT INTO user_assets (user_id, currency, available)
                     SELECT id, 'COIN', round((10 ^ (random() * 5))::numeric, 2) FROM people RETURNING available)
    INSERT INTO asset_ledgers (user_id, created_at, currency, kind, source, destination, amount, available_delta,
                               available_before, available_after, frozen_delta, frozen_before, frozen_after, biz_type,
                               reference, idempotency_key)
    SELECT 1, now(), 'COIN', 'INCOME', 'PROVIDER', 'WALLETS', total, total, 0, total, 0, 0, 0, 'TOPUP', 'bench', 'bench'
    FROM (SELECT sum(available) AS total FROM wallets) summed"""


def _fill(stack: WorkerStack, runtime: Runtime, holders: int) -> None:
    with runtime.engine.begin() as conn:
        db.execute(conn, "SET LOCAL session_replication_role = replica")  # no look-up for each foreign key
        db.execute(conn, _FILL, n=holders)
    with runtime.engine.begin() as conn:
        advance_checkpoint(conn)
    with db.connect(stack.postgres.url, autocommit=True) as raw:
        raw.execute("VACUUM ANALYZE")
        raw.execute("CHECKPOINT")


async def _build(stack: WorkerStack, runtime: Runtime, holders: int) -> dict[str, Any]:
    temporal, worker = await connect_temporal(stack.config), psutil.Process(stack.worker.pid)
    for name in schedules(runtime):
        await temporal.get_schedule_handle(name).pause()
    await temporal.execute_workflow("proof", id="empty", task_queue=TaskQueue.STANDARD.in_temporal)
    _fill(stack, runtime, holders)
    cast(MovableClock, runtime.clock).advance(86_400)
    peak_bytes = 0
    run = asyncio.create_task(temporal.execute_workflow("proof", id="full", task_queue=TaskQueue.STANDARD.in_temporal))
    while not (await asyncio.wait([run], timeout=0.05))[0]:
        peak_bytes = max(peak_bytes, worker.memory_info().rss)
    await run
    # The steps before the snapshot take the same time at any size, and would flatter the ratio.
    events = (await temporal.get_workflow_handle("full").fetch_history()).events
    began = next(e for e in events if e.activity_task_scheduled_event_attributes.activity_type.name == "take_snapshot")
    seconds = (events[-1].event_time.ToDatetime() - began.event_time.ToDatetime()).total_seconds()
    return {"seconds": round(seconds, 2), "worker_peak_megabytes": round(peak_bytes / 1e6)}


def _serve(runtime: Runtime, holders: int) -> dict[str, Any]:
    with runtime.engine.begin() as conn:
        published = service.published(conn).model_dump_json()
        stored = db.scalar(
            conn, "SELECT pg_total_relation_size('proof_blocks') + pg_total_relation_size('proof_nodes')"
        )
    milliseconds = []
    for user_id in random.sample(range(1, holders + 1), PROOFS):
        began = time.perf_counter()
        with runtime.engine.begin() as conn:
            proof = service.proof_for(conn, user_id).model_dump_json()
        milliseconds.append((time.perf_counter() - began) * 1000)
        verify(proof, published, user_id=user_id)
    return {
        "stored_megabytes": round(stored / 1e6, 1),
        "proof_bytes": len(proof),
        "proof_ms": round(statistics.median(milliseconds), 2),
        "proof_p99_ms": round(percentile(milliseconds, 99), 2),
    }


def _measure(holders: int) -> dict[str, Any]:
    say(f"A snapshot of {holders:,} holders")
    with (
        TemporaryDirectory(prefix="lumbung-bench-") as folder,
        worker_stack(Path(folder)) as stack,
        open_runtime(stack.config, CATALOG) as runtime,
    ):
        return {"holders": holders, **asyncio.run(_build(stack, runtime, holders)), **_serve(runtime, holders)}


def run(size: Size) -> dict[str, object]:
    smaller, larger = _measure(HOLDERS[size]), _measure(10 * HOLDERS[size])
    grown = {"time": "seconds", "memory": "worker_peak_megabytes", "proof": "proof_ms"}
    ratios = {f"{name}_growth": round(larger[figure] / smaller[figure], 2) for name, figure in grown.items()}
    return {**larger, "baseline": smaller, "ratios": ratios}
