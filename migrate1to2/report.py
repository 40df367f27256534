"""A run's progress and report, for the command line, the admin API and the console."""

from collections.abc import Sequence
from decimal import Decimal

from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts.restrictions.schemas import BLOCK_DURATION_MAX
from lumbung.core import db, deployment, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.money import format_amount
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Name, Record
from lumbung.ledger.books import read_books
from migrate1to2 import progress, runs
from migrate1to2.inventory import service as inventory
from migrate1to2.inventory.schemas import Inventory
from migrate1to2.notes import Note, NoteKind
from migrate1to2.progress import Progress
from migrate1to2.runs import Run, RunView, State
from migrate1to2.stages import admins, kyc, preflight, products, users, verification
from migrate1to2.stages.verification import Verdict

BLOCKS_NAMED_MAX = 20

_NOTES = """SELECT stage, kind, reason, action, source_table AS table, source_id AS id, user_id, detail
            FROM migration_notes WHERE run_id = %(run_id)s"""
_GRAVEST_FIRST = f"array_position(ARRAY{[kind.value for kind in NoteKind]}, kind), stage, reason"
_NOTE_ORDER = f'{_GRAVEST_FIRST}, "table", length(id), id, detail'


class CaseCount(Record):
    stage: str
    kind: NoteKind
    reason: str
    count: int


class Task(Record):
    task: str
    items: Sequence[str] = ()


class Status(Progress):
    run: RunView
    settings_version: str = Field(description="Send it to approve the run's settings.")


class Summary(Status):
    cases: list[CaseCount]
    checklist: list[Task]


class Report(Summary):
    inventory: Inventory
    notes: list[Note]


class NoteSearch(Window):
    run_id: refs.Serial[Id] | None = None
    stage: Name | None = None
    kind: NoteKind | None = None
    reason: Name | None = None
    user_id: refs.User[Id] | None = None


def list_runs(conn: Connection, window: Window) -> Listing[RunView]:
    return paging.fetch_listing(conn, RunView, "SELECT * FROM migration_runs", window)


def status(conn: Connection, run_id: int | None = None) -> Status:
    """With no id, of the latest run. Cheap enough to poll."""
    run = runs.get(conn, run_id)
    shown = RunView.model_validate(dict(run))
    return Status(**dict(progress.read(conn, run)), run=shown, settings_version=run.settings_version)


def summary(conn: Connection, clock: Clock, run_id: int | None = None) -> Summary:
    """The report without its rows."""
    run = runs.get(conn, run_id)
    query = f"SELECT stage, kind, reason, count(*) FROM ({_NOTES}) notes GROUP BY 1, 2, 3 ORDER BY {_GRAVEST_FIRST}"
    cases = db.fetch_all(conn, CaseCount, query, run_id=run.id)
    return Summary(**dict(status(conn, run.id)), cases=cases, checklist=_checklist(conn, clock, run, cases))


def search_notes(conn: Connection, search: NoteSearch) -> Listing[Note]:
    chosen = sql.equal(stage=search.stage, kind=search.kind, reason=search.reason, user_id=search.user_id)
    run_id = runs.get(conn, search.run_id).id
    return paging.fetch_listing(conn, Note, _NOTES, search, chosen, order_by=_NOTE_ORDER, run_id=run_id)


def full_report(conn: Connection, clock: Clock, run_id: int | None = None) -> Report:
    head = summary(conn, clock, run_id)
    notes = db.fetch_all(conn, Note, f"SELECT * FROM ({_NOTES}) notes ORDER BY {_NOTE_ORDER}", run_id=head.run.id)
    return Report(**dict(head), inventory=inventory.of_run(conn, head.run.id), notes=notes)


def with_verdict(report: Report, verdict: Verdict) -> Report:
    """The report as it reads after a later verification, which is not stored."""
    case = verification.DIFFERS
    found = [
        Note(**vars(case) | difference._asdict() | {"id": None if difference.id is None else str(difference.id)})
        for difference in verdict.differences
    ]
    counted = [CaseCount(stage=case.stage, kind=case.kind, reason=case.reason, count=len(found))] if found else []
    tallies = {tally.name: tally for tally in (*report.run.tallies, *verdict.tallies)}
    run = {"tallies": list(tallies.values()), "state": State.FAILED if found else report.run.state}
    return report.model_copy(
        update={
            "run": report.run.model_copy(update=run),
            "cases": [*counted, *(other for other in report.cases if other.kind is not case.kind)],
            "notes": [*found, *(note for note in report.notes if note.kind is not case.kind)],
        }
    )


def _checklist(conn: Connection, clock: Clock, run: Run, cases: Sequence[CaseCount]) -> list[Task]:
    """What is to be done before opening. After a dry run or a rehearsal, it is a forecast."""
    counts = {case.reason: case.count for case in cases}

    def details(reason: str) -> list[str]:
        query = f"SELECT detail FROM ({_NOTES} AND reason = %(reason)s) notes ORDER BY {_NOTE_ORDER}"
        return db.column(conn, query, run_id=run.id, reason=reason)

    tasks = []
    if appointees := details(admins.ADMIN.reason):
        tasks.append(Task(task="Appoint admins. These came from 1.0 and have no role.", items=appointees))
    owed = next((Decimal(tally.source) for tally in run.tallies if tally.name == preflight.TO_IMPORT), Decimal(0))
    if to_fund := read_books(conn).shortfall if run.has_opened else owed:
        rupiah = to_fund * deployment.stored_rate(conn)
        amount = f"{format_amount(to_fund)} COIN (Rp {rupiah.to_integral_value('ROUND_UP'):,f})"
        tasks.append(Task(task=f"Fund {amount}. Top-ups and savings sales stay closed until all of it is covered."))
    if drafts := details(products.DRAFTED.reason):
        tasks.append(Task(task="Check these draft products, and publish those that should be on sale.", items=drafts))
    if twice := counts.get(kyc.PASSED_TWICE.reason):
        tasks.append(Task(task=f"Review the KYC records whose document had passed twice: {twice}."))
    if locked_out := counts.get(users.NO_SIGN_IN.reason):
        tasks.append(Task(task=f"Give support the list of accounts with no way to sign in: {locked_out}."))
    if blocks := details(users.BLOCK_LAPSES.reason):
        day, last_day = map(clock.day_of, (run.started_at, run.started_at + BLOCK_DURATION_MAX))
        task = f"Decide on the blocks from 1.0: {len(blocks)}. After a final run on {day} they lapse on {last_day}"
        if (more := len(blocks) - BLOCKS_NAMED_MAX) > 0:
            blocks[BLOCKS_NAMED_MAX:] = [f"and {more} more, under {users.BLOCK_LAPSES.reason}"]
        tasks.append(Task(task=f"{task}, unless two admins renew them on the console's import pages.", items=blocks))
    return tasks
