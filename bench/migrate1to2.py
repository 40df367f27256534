"""A final import of the generated sample, S0 to S8, through the workflow and a real worker, beside a plain COPY.

The import is timed from the start of its run until the accounts are open. The baseline pipes every row of the same
source through COPY, in one transaction, into 1.0's own tables on the same server, with fsync on. Those tables have
their keys, and an index for each way in which 2.0 finds the same rows. The baseline is the median of three copies.
`ratios.import_to_keys_only` compares with a copy into tables that have only their keys.

Memory is the worker's highest resident size, read ten times a second.

`--large` adds a cutover at 100,000 and at a million users, each with as many rows of history: a rehearsal, then 1% more
history and a VACUUM, as the days between would bring, and then the final run. Its time is the app's downtime.
"""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from bench.harness import Size, say
from bench.worker_stack import WorkerStack, worker_stack
from cli.catalog import CATALOG
from lumbung.core import db
from lumbung.core.runtime import open_runtime
from migrate1to2 import report, runs
from migrate1to2.runs import Mode, State
from migrate1to2.sample.dramas import add_history
from migrate1to2.sample.generate import create_schema, generate
from migrate1to2.start import Options, start

USERS = {Size.QUICK: 10_000, Size.USUAL: 100_000, Size.LARGE: 100_000}
CUTOVERS = {Size.QUICK: (1000, 10_000), Size.LARGE: (100_000, 1_000_000)}
LOOKUPS = [
    "users (email)",
    "users (mobile)",
    "users USING gin (inviter_fans)",
    "users USING gin (inviter_user_ids)",
    "verifications (user_id)",
    "verifications (number)",
]


def _copy_seconds(stack: WorkerStack, source_dsn: str, indexes: list[str]) -> float:
    with db.connect(source_dsn) as theirs, db.connect(stack.new_database("baseline")) as ours:
        create_schema(ours)
        for index in indexes:
            ours.execute(f"CREATE INDEX ON {index}")
        tables = ours.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        ours.commit()
        began = time.perf_counter()
        for (table,) in tables:
            with (
                theirs.cursor().copy(f"COPY {table} TO STDOUT") as out,
                ours.cursor().copy(f"COPY {table} FROM STDIN") as into,
            ):
                # A row arrives at a time. Passing each on by itself would slow the baseline.
                buffer = bytearray()
                for row in out:
                    buffer += row
                    if len(buffer) > 65_536:
                        into.write(bytes(buffer))
                        buffer.clear()
                into.write(bytes(buffer))
        ours.commit()
        seconds = time.perf_counter() - began
    with db.connect(stack.postgres.url, autocommit=True) as conn:
        conn.execute("DROP DATABASE baseline WITH (FORCE)")
    return seconds


def run_import(stack: WorkerStack, source_dsn: str, mode: Mode = Mode.FINAL) -> dict[str, Any]:
    worker, peak_bytes = psutil.Process(stack.worker.pid), 0
    with open_runtime(stack.config, CATALOG) as runtime:
        began = time.perf_counter()
        run = start(runtime, source_dsn, Options(mode=mode, approve_settings=True))
        while run.state is State.RUNNING:
            time.sleep(0.1)
            peak_bytes = max(peak_bytes, worker.memory_info().rss)
            with runtime.engine.begin() as conn:
                run = runs.get(conn, run.id)
        seconds = time.perf_counter() - began
        if run.state is not State.PASSED:
            raise SystemExit(f"The import ended as {run.state}. {run.error or ''}")
        with runtime.engine.begin() as conn:
            stages = report.status(conn).stages
    return {
        "seconds": round(seconds, 2),
        "worker_peak_megabytes": round(peak_bytes / 1e6),
        "history_rows_read": sum(step.rows_read for stage in stages for step in stage.steps if step.step == "history"),
        "step_seconds": {
            f"{stage.stage} {step.step}": step.milliseconds / 1000 for stage in stages for step in stage.steps
        },
    }


@contextmanager
def _stack_and_source(users: int) -> Iterator[tuple[WorkerStack, str]]:
    with TemporaryDirectory(prefix="lumbung-bench-") as folder, worker_stack(Path(folder)) as stack:
        say(f"Generating {users:,} users")
        source_dsn = stack.new_database("legacy")
        generate(source_dsn, users)
        with db.connect(source_dsn, autocommit=True) as conn:
            conn.execute("VACUUM")
        yield stack, source_dsn


def _measure(users: int) -> dict[str, Any]:
    with _stack_and_source(users) as (stack, source_dsn):
        say("Copying")
        keys_only = _copy_seconds(stack, source_dsn, [])
        copies = [_copy_seconds(stack, source_dsn, LOOKUPS) for _ in range(3)]
        say("Importing")
        imported = run_import(stack, source_dsn)
    copy_seconds = statistics.median(copies)
    return {
        "users": users,
        "users_per_second": round(users / imported["seconds"]),
        **imported,
        "baseline": {"copy_seconds": round(copy_seconds, 2), "copy_keys_only_seconds": round(keys_only, 2)},
        "ratios": {
            "import": round(copy_seconds / imported["seconds"], 3),
            "import_to_keys_only": round(keys_only / imported["seconds"], 3),
        },
    }


def _cut_over(users: int) -> dict[str, Any]:
    with _stack_and_source(users) as (stack, source_dsn):
        say("Rehearsing")
        rehearsal = run_import(stack, source_dsn, Mode.REHEARSAL)
        with db.connect(source_dsn, autocommit=True) as theirs, db.connect(stack.postgres.url, autocommit=True) as ours:
            add_history(theirs, users // 100, users)
            ours.execute("VACUUM (ANALYZE)")
        say("Making the final run")
        final = run_import(stack, source_dsn)
    return {
        "users": users,
        "rehearsal_seconds": rehearsal["seconds"],
        "downtime_seconds": final.pop("seconds"),
        **final,
        "worker_peak_megabytes": max(each["worker_peak_megabytes"] for each in (rehearsal, final)),
    }


def run(size: Size) -> dict[str, object]:
    result = _measure(USERS[size])
    if size in CUTOVERS:
        smaller, larger = map(_cut_over, CUTOVERS[size])
        result |= {"cutover": larger, "smaller_cutover": smaller}
        for ratio, figure in {"time_growth": "downtime_seconds", "memory_growth": "worker_peak_megabytes"}.items():
            result["ratios"][ratio] = round(larger[figure] / smaller[figure], 2)
    return result
