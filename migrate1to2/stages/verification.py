"""S8: compares both databases, and opens the accounts of a final run that passes."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from queue import SimpleQueue

from lumbung.core import db
from lumbung.core.runtime import Runtime
from lumbung.treasury.book_checks.verify import verify_books
from migrate1to2 import runs
from migrate1to2.checks import Check, Difference, Result, Sides
from migrate1to2.connection import Source
from migrate1to2.notes import Case, NoteKind
from migrate1to2.runs import Run, State, Tally
from migrate1to2.stages import admins
from migrate1to2.steps import Stage, Step, Work

DIFFERS = Case("S8", "", "DIFFERS", "The run fails. Find out which side changed.", NoteKind.DIFFERENCE)
DIFFERENCES_PER_CHECK_MAX = 1000
CHECKS_AT_ONCE = 3
_ONE_CORE = "max_parallel_workers_per_gather = 0"  # for each of them


@dataclass
class Verdict:
    tallies: list[Tally] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)


def books_hold(sides: Sides) -> Iterator[Result]:
    with sides.runtime.engine.begin() as conn:
        findings = [finding for found in verify_books(conn, sides.runtime.catalog).values() for finding in found]
    return (Difference("books", finding.subject, None, finding.problem) for finding in findings)


def verify(runtime: Runtime, run: Run, checks: Sequence[Check], dsn: str | None = None) -> Verdict:
    """Writes nothing, so it can be asked again at any time."""

    idle: SimpleQueue[Source] = SimpleQueue()

    def run_check(check: Check) -> Verdict:
        theirs = idle.get()
        try:
            with runtime.engine.begin() as conn:
                db.use_one_snapshot(conn)
                db.execute(conn, "SET LOCAL work_mem = '64MB'")
                db.execute(conn, f"SET LOCAL {_ONE_CORE}")
                return _collect(check(Sides(runtime, run, conn, theirs)))
        finally:
            idle.put(theirs)

    with ExitStack() as opened:
        for _ in range(CHECKS_AT_ONCE):
            theirs = opened.enter_context(run.open_source(runtime, dsn))
            theirs.conn.execute(f"SET {_ONE_CORE}")
            idle.put(theirs)
        with ThreadPoolExecutor(CHECKS_AT_ONCE) as threads:
            verdicts = list(threads.map(run_check, checks))
    return Verdict(
        [tally for verdict in verdicts for tally in verdict.tallies],
        [difference for verdict in verdicts for difference in verdict.differences],
    )


def _collect(results: Iterable[Result]) -> Verdict:
    verdict, unlisted = Verdict(), 0
    for result in results:
        if isinstance(result, Tally):
            verdict.tallies.append(result)
        elif len(verdict.differences) < DIFFERENCES_PER_CHECK_MAX:
            verdict.differences.append(result)
        else:
            unlisted += 1
    if unlisted:
        verdict.differences.append(Difference(verdict.differences[-1].table, None, None, f"and {unlisted} more"))
    return verdict


def _analyze(work: Work) -> int:
    work.analyze("users", "user_assets", "asset_ledgers", "vaults", "kyc_records")
    work.execute("SELECT gin_clean_pending_list('users_inviter_ids')")  # or each look-up of a team reads that list
    return 0


def _record_verdict(checks: Sequence[Check], work: Work) -> int:
    verdict = verify(work.runtime, work.run, checks)
    runs.add_tallies(work.conn, work.run.id, verdict.tallies)
    work.note((replace(DIFFERS, table=table), key, user, detail) for table, key, user, detail in verdict.differences)
    if verdict.differences:
        runs.end(work.conn, work.runtime.clock, work.run.id, State.FAILED)
    return 0


def _open_accounts(work: Work) -> int:
    """In the transaction that passes the run, so that none can be cancelled or tried again over accounts in use."""
    opened = work.execute("UPDATE users SET status = 'ACTIVE' WHERE status = 'STAGED'") + admins.activate_admins(work)
    runs.end(work.conn, work.runtime.clock, work.run.id, State.PASSED)
    return opened


def stage(checks: Sequence[Check]) -> Stage:
    return Stage(
        "S8",
        "Verification",
        [
            Step(name="update statistics", write=_analyze),
            Step(name="compare", write=partial(_record_verdict, checks)),
            Step(name="open accounts and admins", write=_open_accounts, applies=lambda run: run.is_final),
        ],
    )
