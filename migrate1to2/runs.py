"""A run is a row. The workflow knows only its id."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import auto
from hashlib import sha256

from pydantic import Field, JsonValue
from sqlalchemy import Connection

from lumbung.core import db, outbox, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.crypto import Keyring
from lumbung.core.features import Closure
from lumbung.core.outbox import TaskQueue, WorkflowKind
from lumbung.core.records import Choice, Record, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.vaults.plan import Plan
from migrate1to2.connection import Source, open_source
from migrate1to2.errors import ImportClosed, ImportRunNotFound
from migrate1to2.mapping.schemas import SourceMapping

DSN_FIELD = "migration_runs.source_dsn"
# A row of 1.0 is stamped when its transaction begins, which may be this long before we can see it.
COMMIT_LAG_MAX = timedelta(seconds=60)

_RUNS = "SELECT * FROM migration_runs"
IMPORT_WORKFLOW = WorkflowKind(
    "migrate1to2",
    TaskQueue.BULK,
    open_entities="SELECT id, NULL::timestamptz AS due_at FROM migration_runs WHERE state = 'RUNNING'",
    singleton=True,
)


class Mode(Choice):
    DRY_RUN = auto()
    REHEARSAL = auto()
    FINAL = auto()


class State(Choice):
    RUNNING = auto()
    PASSED = auto()
    BLOCKED = auto()  # by S0, before any money moved
    FAILED = auto()
    CANCELLED = auto()


class Chain(Choice):
    INVITER_FANS = auto()
    INVITER_USER_IDS = auto()


class Tally(Record):
    """A count or a sum on both sides. `imported` is None where there is nothing to compare."""

    name: str
    source: str
    imported: str | None = None


class SettingChange(Record):
    key: str
    field: str
    origin: str  # the 1.0 column
    before: JsonValue
    after: JsonValue


class RunView(Record):
    id: refs.Serial[int]
    mode: Mode
    state: State
    source_name: str
    plan: Plan | None
    plan_approved: bool
    plan_approval_id: refs.Approval[int] | None
    prefer_chain: Chain | None
    history_months: int | None
    batch_size: int
    stop_after: str | None
    paused: bool
    settings: list[SettingChange]
    settings_approved: bool
    tallies: list[Tally]
    error: str | None
    started_at: UnixTime
    ended_at: UnixTime | None

    @property
    def awaits_settings_approval(self) -> bool:
        is_open = self.state is State.RUNNING and self.mode is not Mode.DRY_RUN
        return is_open and bool(self.settings) and not self.settings_approved

    @property
    def settings_version(self) -> str:
        return sha256(self.model_dump_json(include={"id", "settings"}).encode()).hexdigest()[:16]


class Run(RunView):
    source_dsn: str = Field(repr=False)  # encrypted
    source_identity: str
    source_started_at: datetime
    mapping: SourceMapping
    coin_idr: Decimal | None  # to one coin of 1.0; None blocks a final run

    @property
    def is_dry(self) -> bool:
        return self.mode is Mode.DRY_RUN

    @property
    def is_final(self) -> bool:
        return self.mode is Mode.FINAL

    @property
    def is_rehearsal(self) -> bool:
        return self.mode is Mode.REHEARSAL

    @property
    def has_opened(self) -> bool:
        """Users may have signed in since, and changed what is theirs to change."""
        return self.is_final and self.state is State.PASSED

    @property
    def source_params(self) -> dict[str, object]:
        """`moved_since`: 1.0 is live during a rehearsal, so S8 lets rows stamped from then on differ."""
        never = datetime.max.replace(tzinfo=UTC)
        return {
            "prefer_ids": self.prefer_chain is Chain.INVITER_USER_IDS,
            "history_months": self.history_months,
            "started_at": self.source_started_at,
            "opened": self.has_opened,
            "moved_since": self.source_started_at - COMMIT_LAG_MAX if self.is_rehearsal else never,
        }

    def dsn(self, keyring: Keyring) -> str:
        return keyring.decrypt(self.source_dsn, DSN_FIELD, self.id)

    def open_source(self, runtime: Runtime, dsn: str | None = None) -> AbstractContextManager[Source]:
        """Through the run's own mapping and rate. Our rate divides 10**8, so the factor is exact."""
        factor = (self.coin_idr / runtime.config.coin_idr).normalize() if self.coin_idr else Decimal(1)
        return open_source(dsn or self.dsn(runtime.keyring), self.mapping, factor, self.source_params)


def get(conn: Connection, run_id: int | None = None) -> Run:
    """With no id, the latest."""
    run = db.fetch_optional(
        conn, Run, f"{_RUNS} WHERE id = coalesce(%(id)s::bigint, id) ORDER BY id DESC LIMIT 1", id=run_id
    )
    if run is None:
        raise ImportRunNotFound(None if run_id else "No import has been started.")
    return run


def running(conn: Connection) -> Run | None:
    return db.fetch_optional(conn, Run, f"{_RUNS} WHERE state = 'RUNNING'")


def final(conn: Connection) -> Run | None:
    return db.fetch_optional(conn, Run, f"{_RUNS} WHERE mode = 'FINAL' AND state NOT IN ('BLOCKED', 'CANCELLED')")


def last_compared(conn: Connection) -> Run:
    """The latest run that copied anything and has ended."""
    run = db.fetch_optional(
        conn,
        Run,
        f"{_RUNS} WHERE mode <> 'DRY_RUN' AND state IN ('RUNNING', 'PASSED', 'FAILED') ORDER BY id DESC LIMIT 1",
    )
    if run is None or run.state is State.RUNNING:
        raise ImportRunNotFound("No rehearsal or final run has ended, so there is nothing to verify yet.")
    return run


def lock(conn: Connection, *, for_batch: bool = False) -> None:
    """Batches run side by side. Whatever starts, ends or steers a run waits for them, and they for it."""
    db.lock_name(conn, "import", shared=for_batch)


def update(conn: Connection, run_id: int, **values: object) -> None:
    db.execute(conn, sql.update("migration_runs", values, id=run_id))


def add_tallies(conn: Connection, run_id: int, tallies: list[Tally]) -> None:
    query = "UPDATE migration_runs SET tallies = tallies || %(more)s WHERE id = %(id)s"
    db.execute(conn, query, id=run_id, more=db.jsonb(tallies))


def end(conn: Connection, clock: Clock, run_id: int, state: State, error: str | None = None) -> None:
    update(conn, run_id, state=state, error=error, ended_at=clock.now(), paused=False)
    db.execute(conn, "TRUNCATE migration_users, migration_documents, migration_left_out")


def wake(conn: Connection, run_id: int) -> None:
    # Not behind the paced starts of the vaults that the import itself opens.
    outbox.wake(conn, IMPORT_WORKFLOW, [run_id], queue=TaskQueue.STANDARD)


def require_no_final(conn: Connection) -> None:
    if run := final(conn):
        raise ImportClosed(f"Run {run.id} was this deployment's final import, so only a dry run can follow it.")


def require_not_live(conn: Connection) -> None:
    """A run writes accounts, settings and view counts from a source that whoever starts it chooses."""
    topup_exists = "SELECT EXISTS (SELECT FROM topups) OR EXISTS (SELECT FROM asset_ledgers WHERE biz_type = 'TOPUP')"
    if db.scalar(conn, topup_exists):
        raise ImportClosed("A top-up exists, so this deployment can no longer take an import or a rehearsal.")


def has_moved_money(conn: Connection, run_id: int) -> bool:
    """A run that was tried again has lost its progress rows, so this asks the ledger."""
    return get(conn, run_id).is_final and bool(
        db.scalar(conn, "SELECT EXISTS (SELECT FROM asset_ledgers WHERE biz_type = 'IMPORT')")
    )


def import_closures(conn: Connection, runtime: Runtime) -> Iterator[Closure]:
    query = "SELECT id FROM migration_runs WHERE mode = 'FINAL' AND state IN ('RUNNING', 'FAILED')"
    for run_id in db.column(conn, query):
        yield Closure(
            reason="IMPORT_UNFINISHED",
            problem=f"Final import {run_id} has not finished, so the books do not yet show all that is owed.",
            remedy="Finish the import, or cancel it if it has moved no money.",
        )
