"""What the import's commands show: progress bars while it runs, and the report's summary at the end."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psycopg
import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table
from sqlalchemy import Connection

from lumbung.core.runtime import Runtime
from migrate1to2 import control, report
from migrate1to2.notes import NoteKind
from migrate1to2.progress import Wait
from migrate1to2.report import Report, Status
from migrate1to2.report_files import write_report
from migrate1to2.runs import Run, RunView, State
from migrate1to2.stages import CHECKS
from migrate1to2.stages.verification import verify

T = TypeVar("T")

POLL_SECONDS = 0.25
WORKER_EXPECTED_SECONDS = 10
ROWS_PER_REASON_MAX = 20
EXIT_STOPPED = 3

_HOW_TO_GO_ON = {
    Wait.RESUME: "Run `lumbung migrate1to2 resume`.",
    Wait.SETTINGS_APPROVAL: "Run `lumbung migrate1to2 approve`, or repeat this command with --yes.",
    Wait.PLAN_APPROVAL: "One asks with /v1/admin/import/request-plan-approval, and another approves that request.",
}


def _console() -> Console:
    # Notes quote users' text, which must not be read as markup.
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def follow(runtime: Runtime, run_id: int, report_file: Path | None) -> int:
    """Watches until the run ends or reaches --stage, and returns the exit code."""
    console, began = _console(), time.monotonic()
    said: set[str] = set()

    def say_once(message: str) -> None:
        if message not in said:
            said.add(message)
            console.print(message)

    def patiently(read: Callable[[Connection], T]) -> T:
        while True:
            with suppress(psycopg.OperationalError), runtime.engine.begin() as conn:
                return read(conn)
            say_once("The database is out of reach. Waiting for it.")
            time.sleep(1)

    console.print(f"Run {run_id}. It goes on if you close this; the same command shows it again.")
    columns = (TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TextColumn("{task.fields[step]}"))
    status = patiently(lambda conn: report.status(conn, run_id))
    with Progress(*columns, console=console, transient=True) as bars:
        tasks = {stage.stage: bars.add_task(f"{stage.stage} {stage.title}", step="") for stage in status.stages}
        announced = None
        while status.run.state is State.RUNNING and not _reached_last_stage_asked_for(status):
            for stage in status.stages:
                step = next((step.step for step in stage.steps if not step.done), "")
                bars.update(
                    tasks[stage.stage], completed=stage.percent, step=step if stage.stage == status.stage else ""
                )
                if stage.stage == status.stage and not console.is_terminal:
                    say_once(f"{stage.stage} {stage.title}")
            if status.run.error:
                say_once(status.run.error)
            if status.stage == "S0" and time.monotonic() - began > WORKER_EXPECTED_SECONDS:
                say_once("S0 has not finished yet. Are Temporal and `lumbung worker` running?")
            if status.waiting_for and status.waiting_for is not announced:
                bars.stop()
                _announce_wait(runtime, console, status.run, status.waiting_for)
                bars.start()
            announced = status.waiting_for
            time.sleep(POLL_SECONDS)
            status = patiently(lambda conn: report.status(conn, run_id))
    show_report(runtime, patiently(lambda conn: report.full_report(conn, runtime.clock, run_id)), report_file)
    return {State.PASSED: 0, State.RUNNING: EXIT_STOPPED}.get(status.run.state, 1)


def _reached_last_stage_asked_for(status: Status) -> bool:
    return bool(status.run.stop_after and status.stage and status.stage > status.run.stop_after)


def _announce_wait(runtime: Runtime, console: Console, run: RunView, wait: Wait) -> None:
    if wait is Wait.SETTINGS_APPROVAL:
        _show_settings(console, run)
        if sys.stdin.isatty() and console.is_terminal and typer.confirm("Write these settings?"):
            with runtime.engine.begin() as conn:
                control.approve_settings(conn, runtime.clock, None)
            return
    console.print(f"Waiting for {wait.in_words}. {_HOW_TO_GO_ON[wait]}")


def verify_again(runtime: Runtime, run: Run, dsn: str | None, report_file: Path | None) -> int:
    verdict = verify(runtime, run, CHECKS, dsn)
    with runtime.engine.begin() as conn:
        stored = report.full_report(conn, runtime.clock, run.id)
    show_report(runtime, report.with_verdict(stored, verdict), report_file)
    _console().print("The databases differ." if verdict.differences else "The databases agree.")
    return 1 if verdict.differences else 0


def show_report(runtime: Runtime, shown: Report, report_file: Path | None) -> None:
    console, run = _console(), shown.run
    stages = _table("Stage", "Done", "Rows written")
    for stage in shown.stages:
        written = sum(step.rows_written for step in stage.steps)
        stages.add_row(f"{stage.stage} {stage.title}", f"{stage.percent}%", f"{written:,}")
    console.print(stages)
    if run.tallies:
        tallies = _table("Count or sum", "1.0", "2.0")
        for tally in run.tallies:
            tallies.add_row(tally.name, tally.source, tally.imported)
        console.print(tallies)
    _show_settings(console, run)
    if shown.cases:
        cases = _table("In the report", "Rows")
        for case in shown.cases:
            cases.add_row(f"{case.stage} {case.reason}", f"{case.count:,}")
        console.print(cases)
    _show_what_stops_it(console, shown)
    if run.state is State.PASSED and shown.checklist:
        console.print("Before opening:")
        for task in shown.checklist:
            console.print(f"- {task.task}", *(f"    {item}" for item in task.items), sep="\n")
    if report_file:
        console.print("The report is in {} and {}.".format(*write_report(shown, runtime.clock, report_file)))
    elif shown.notes:
        console.print("For every row, run `lumbung migrate1to2 status --report FILE`.")
    console.print(f"Run {run.id} ({run.mode}, from {run.source_name}): {run.state}. {run.error or ''}".rstrip())
    if shown.waiting_for:
        console.print(f"Waiting for {shown.waiting_for.in_words}. {_HOW_TO_GO_ON[shown.waiting_for]}")


def _show_what_stops_it(console: Console, shown: Report) -> None:
    seen: Counter[tuple[str, str]] = Counter()
    for note in shown.notes:
        if note.kind in (NoteKind.BLOCKER, NoteKind.DIFFERENCE):
            seen[group := (note.reason, note.table)] += 1
            if seen[group] == 1:
                console.print(f"{note.reason}: {note.action}", style="bold red")
            if seen[group] <= ROWS_PER_REASON_MAX:
                whose = f" (user {note.user_id})" if note.user_id and note.table != "users" else ""
                console.print(f"    {f'{note.table} {note.id}' if note.id else note.table}{whose}: {note.detail}")
            elif seen[group] == ROWS_PER_REASON_MAX + 1:
                console.print("    and more, in the report")


def _show_settings(console: Console, run: RunView) -> None:
    if run.settings:
        table = _table("Setting", "Was", "Becomes")
        for change in run.settings:
            table.add_row(f"{change.key}: {change.field}", str(change.before), str(change.after))
        console.print(table)


def _table(first: str, *figures: str) -> Table:
    table = Table(first, box=None, pad_edge=False, padding=(0, 2), show_footer=True)
    for heading in figures:
        table.add_column(heading, justify="right", overflow="fold")
    return table
