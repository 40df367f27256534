"""Starting a run, or finding the one that the same command started before."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.runtime import Runtime
from lumbung.staff import audit
from lumbung.vaults.plan import Plan
from migrate1to2 import runs, source
from migrate1to2.connection import open_source
from migrate1to2.errors import ImportOptionsDiffer, InvalidSource
from migrate1to2.inventory import fit
from migrate1to2.mapping.schemas import SourceMapping
from migrate1to2.runs import DSN_FIELD, Chain, Mode, Run, State

BATCH_SIZE = 5000


@dataclass(frozen=True, kw_only=True)
class Options:
    # These decide what is imported, so a run keeps them.
    mode: Mode = Mode.FINAL
    mapping: SourceMapping = field(default_factory=SourceMapping)
    plan: Plan | None = None
    prefer_chain: Chain | None = None
    history_months: int | None = None
    # These may differ from one command to the next.
    approve_settings: bool = False
    batch_size: int = BATCH_SIZE
    stop_after: str | None = None


class _Found(NamedTuple):
    name: str
    identity: str
    now: datetime
    coin_idr: Decimal | None


def _look_at(dsn: str, mapping: SourceMapping) -> _Found:
    with open_source(dsn, mapping) as theirs:
        if misfits := fit.misfits(theirs):
            raise InvalidSource(
                f"The 1.0 database lacks, or does not let this role read: {', '.join(misfits)}. "
                "Where its schema differs, say so with --mapping. `lumbung migrate1to2 mapping` prints a first one."
            )
        ((identity, now),) = theirs.raw(source.IDENTITY)
        rate = fit.coin_rate(theirs)
        return _Found(theirs.name, identity, now, None if isinstance(rate, str) else rate)


def start(runtime: Runtime, dsn: str, options: Options) -> Run:
    """A final run that has passed comes back as it is. One that failed goes through its stages again."""
    found = _look_at(dsn, options.mapping)
    with runtime.engine.begin() as conn:
        runs.lock(conn)
        run = runs.running(conn) or (runs.final(conn) if options.mode is Mode.FINAL else None)
        if run is None:
            run = _create(conn, runtime, dsn, options, found)
        else:
            _require_same(run, options, found.identity)
        if run.state is State.PASSED:
            return run
        if run.state is State.FAILED:
            _reset(conn, runtime, run, options.mapping, found)
            run = runs.get(conn, run.id)
        runs.update(
            conn,
            run.id,
            source_dsn=runtime.keyring.encrypt(dsn, DSN_FIELD, run.id),  # its address or password may have changed
            source_name=found.name,
            batch_size=options.batch_size,
            stop_after=options.stop_after,
            settings_approved=run.settings_approved or options.approve_settings,
        )
        runs.wake(conn, run.id)
        return runs.get(conn, run.id)


def _create(conn: Connection, runtime: Runtime, dsn: str, options: Options, found: _Found) -> Run:
    is_final = options.mode is Mode.FINAL
    if options.mode is not Mode.DRY_RUN:
        runs.require_no_final(conn)
        runs.require_not_live(conn)
    run_id = db.scalar(conn, "SELECT coalesce(max(id), 0) + 1 FROM migration_runs")
    db.execute(
        conn,
        """INSERT INTO migration_runs (id, mode, source_dsn, source_name, source_identity, source_started_at, plan,
                                       prefer_chain, history_months, batch_size, plan_approved, settings_approved,
                                       started_at, mapping, coin_idr)
           VALUES (%(id)s, %(mode)s, %(dsn)s, %(name)s, %(identity)s, %(source_now)s, %(plan)s, %(prefer_chain)s,
                   %(history_months)s, %(batch_size)s, %(plan_approved)s, false, %(now)s, %(mapping)s, %(coin_idr)s)""",
        **vars(options) | {"plan": options.plan and db.jsonb(options.plan), "mapping": db.jsonb(options.mapping)},
        id=run_id,
        dsn=runtime.keyring.encrypt(dsn, DSN_FIELD, run_id),
        name=found.name,
        identity=found.identity,
        source_now=found.now,
        coin_idr=found.coin_idr,
        plan_approved=not (is_final and options.plan) or runtime.config.embedded,
        now=runtime.clock.now(),
    )
    if options.mode is not Mode.DRY_RUN:
        audit.record(conn, runtime.clock, None, "import.start", f"import:{run_id}", after=vars(options))
    return runs.get(conn, run_id)


def _require_same(run: Run, options: Options, identity: str) -> None:
    differing = [
        flag
        for flag, same in {
            "--source": identity == run.source_identity,
            "--dry-run or --rehearse": options.mode is run.mode,
            # A mended mapping may be what a failed run needs. S8 holds it to the money that has moved.
            "--mapping": options.mapping == run.mapping or run.state is State.FAILED,
            "--plan": options.plan == run.plan,
            "--prefer-chain": options.prefer_chain == run.prefer_chain,
            "--history-months": options.history_months == run.history_months,
        }.items()
        if not same
    ]
    if differing:
        raise ImportOptionsDiffer(
            f"Run {run.id} ({run.mode}, {run.state}, from {run.source_name}) was started with another "
            f"{' and '.join(differing)}. Repeat its command, or cancel it if it has moved no money."
        )


def _reset(conn: Connection, runtime: Runtime, run: Run, mapping: SourceMapping, found: _Found) -> None:
    if mapping != run.mapping:
        audit.record(conn, runtime.clock, None, "import.mapping", f"import:{run.id}", before=run.mapping, after=mapping)
    for table in ("migration_progress", "migration_notes"):
        db.execute(conn, f"DELETE FROM {table} WHERE run_id = %(id)s", id=run.id)
    runs.update(
        conn,
        run.id,
        state=State.RUNNING,
        source_started_at=found.now,
        mapping=db.jsonb(mapping),
        coin_idr=found.coin_idr,
        inventory=None,
        settings=db.jsonb([]),
        settings_approved=False,
        tallies=db.jsonb([]),
        error=None,
        ended_at=None,
    )
