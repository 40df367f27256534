"""Works through a stage in batches. Any number of attempts may overlap: a batch holds its progress row's lock."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby

import psycopg
import structlog
from sqlalchemy import Connection, Engine

from lumbung.core import db
from lumbung.core.errors import Fault, Refusal
from lumbung.core.logs import describe_safely
from lumbung.core.records import BIGINT_MAX
from lumbung.core.runtime import Runtime
from migrate1to2 import notes, progress, runs, source
from migrate1to2.connection import BELOW_EVERY_KEY, Row, Source
from migrate1to2.errors import InvalidSource
from migrate1to2.notes import NoteKind
from migrate1to2.progress import Progress
from migrate1to2.runs import Run, State
from migrate1to2.stages import STAGES
from migrate1to2.steps import Copy, Part, Stage, Step, Walk, Work

THREADS = 2
_THIS_STEP = "run_id = %(run_id)s AND stage = %(stage)s AND step = %(step)s"
_OUTAGES = (psycopg.OperationalError, InvalidSource)

log = structlog.get_logger()


def advance(runtime: Runtime, run_id: int) -> tuple[Run, Progress]:
    """Ends the run if its last stage is done. If it is over and another has begun, this is about that one."""
    with runtime.engine.begin() as conn:
        runs.lock(conn)
        run = runs.running(conn) or runs.get(conn, run_id)
        reached = progress.read(conn, run)
        if run.state is State.RUNNING and reached.stage is None:
            blocked = notes.exist(conn, run.id, NoteKind.BLOCKER)  # only a dry run goes on past one
            runs.end(conn, runtime.clock, run.id, State.BLOCKED if blocked else State.PASSED)
        return runs.get(conn, run.id), reached


def work_on(runtime: Runtime, run_id: int, stage_code: str, time_is_up: Callable[[], bool]) -> None:
    """Until the stage is done or must stop. An outage is raised, to be retried. Any other error fails the run."""
    stage = next(stage for stage in STAGES if stage.code == stage_code)
    try:
        with ExitStack() as cleanup:
            # Its own connections: the import changes their settings, and must not starve the worker's pool.
            engine = db.open_engine(runtime.config.database_url.get_secret_value())
            cleanup.callback(engine.dispose)
            with engine.begin() as conn:
                run = runs.get(conn, run_id)
            theirs = cleanup.enter_context(run.open_source(runtime))
            _StageRunner(runtime, engine, theirs, run, stage, time_is_up).work()
    except Exception as error:
        cause = error.message if isinstance(error, Refusal) else describe_safely(error)
        outage = isinstance(error, _OUTAGES) and not isinstance(error, psycopg.errors.ProgramLimitExceeded)
        with runtime.engine.begin() as conn:
            runs.lock(conn)
            if runs.get(conn, run_id).state is not State.RUNNING:
                return
            if outage:
                runs.update(conn, run_id, error=f"{stage_code} is trying again after: {cause}")
            else:
                log.exception("import.failed", run_id=run_id, stage=stage_code)
                runs.end(conn, runtime.clock, run_id, State.FAILED, f"{stage_code} stopped: {cause}")
        if outage:
            raise Fault(f"{stage_code} cannot reach a database: {type(error).__name__}") from None


@dataclass(frozen=True)
class _StageRunner:
    runtime: Runtime
    engine: Engine
    source: Source
    run: Run
    stage: Stage
    time_is_up: Callable[[], bool]

    def work(self) -> None:
        def together(step: Step) -> object:
            return (isinstance(step, Copy) and step.independent) or step.name

        with ThreadPoolExecutor(THREADS) as threads:
            for _, steps in groupby(self.stage.steps_of(self.run), together):
                jobs: list[tuple[Step, int]] = []
                for step in steps:
                    if (parts := self._open_parts(step)) is None:
                        return
                    jobs += ((step, part) for part in parts)
                if not all([*threads.map(self._take_turn, range(len(jobs)), jobs)]):
                    return

    def _take_turn(self, turn: int, job: tuple[Step, int]) -> bool:
        """Each thread does one batch at least."""
        return (turn < THREADS or not self.time_is_up()) and self._work_through(*job)

    def _current_run(self, conn: Connection) -> Run | None:
        """None if the work must stop. Otherwise the run stays as it is until the transaction ends."""
        # Never prepared: a plan made while a table was small would keep scanning all of it.
        db.driver(conn).prepare_threshold = None
        runs.lock(conn, for_batch=True)
        run = runs.get(conn, self.run.id)
        if run.is_rehearsal:  # Unlike a final run, it does not keep intake closed.
            runs.require_not_live(conn)
        same_attempt = run.source_started_at == self.run.source_started_at
        may_work = run.state is State.RUNNING and not progress.wait_before(run, self.stage.code)
        return run if same_attempt and may_work else None

    def _key(self, step: Step) -> dict[str, object]:
        return {"run_id": self.run.id, "stage": self.stage.code, "step": step.name}

    def _open_parts(self, step: Step) -> list[int] | None:
        with self.engine.begin() as conn:
            if (run := self._current_run(conn)) is None:
                return None
            if run.error:
                runs.update(conn, run.id, error=None)
            if not db.scalar(conn, f"SELECT true FROM migration_progress WHERE {_THIS_STEP}", **self._key(step)):
                for part, (after, last, total) in enumerate(self._divide(conn, run, step)):
                    added = db.execute(
                        conn,
                        """INSERT INTO migration_progress (run_id, stage, step, part, after_key, last_key, rows_total)
                           VALUES (%(run_id)s, %(stage)s, %(step)s, %(part)s, %(after)s, %(last)s, %(total)s)
                           ON CONFLICT DO NOTHING""",
                        **self._key(step),
                        part=part,
                        after=after,
                        last=last,
                        total=total,
                    )
                    if not added:  # another attempt has divided the step, perhaps otherwise
                        break
            sql = f"SELECT part FROM migration_progress WHERE {_THIS_STEP} AND NOT done ORDER BY part"
            return db.column(conn, sql, **self._key(step))

    def _divide(self, conn: Connection, run: Run, step: Step) -> list[Part]:
        total = 0
        if isinstance(step, Copy) and step.parts:
            return step.parts(Work(self.runtime, run, conn, self.source, BELOW_EVERY_KEY, BIGINT_MAX))
        if isinstance(step, Copy):
            total = self.source.scalar(source.count_rows(step.table))
        elif isinstance(step, Walk):
            total = db.scalar(conn, f"SELECT count(*) FROM {step.table}")
            if total > self.run.batch_size:
                half = total // 2
                middle = db.scalar(conn, f"SELECT id FROM {step.table} ORDER BY id OFFSET {half - 1} LIMIT 1")
                return [Part(BELOW_EVERY_KEY, middle, half), Part(middle, BIGINT_MAX, total - half)]
        return [Part(BELOW_EVERY_KEY, BIGINT_MAX, total)]

    def _work_through(self, step: Step, part: int) -> bool:
        """Returns whether the part is done."""
        this_part, key = f"{_THIS_STEP} AND part = %(part)s", self._key(step) | {"part": part}
        with ThreadPoolExecutor(1) as thread:
            reader = _ReadAhead(self.source, self.run.batch_size, thread)
            while True:
                with self.engine.begin() as conn:
                    began = time.monotonic()
                    if (run := self._current_run(conn)) is None:
                        return False
                    sql = f"SELECT after_key, last_key, done FROM migration_progress WHERE {this_part} FOR UPDATE"
                    ((after, end, done),) = db.rows(conn, sql, **key)
                    if done:
                        return True
                    work, read = self._next_batch(conn, run, step, reader, after, end)
                    if step.examine:
                        step.examine(work)
                    written = step.write(work) if step.write and not run.is_dry else 0
                    done = read < self.run.batch_size
                    db.execute(
                        conn,
                        f"""UPDATE migration_progress
                            SET after_key = %(after)s, done = %(done)s, rows_read = rows_read + %(read)s,
                                rows_written = rows_written + %(written)s, milliseconds = milliseconds + %(spent)s
                            WHERE {this_part}""",
                        **key,
                        after=work.last,
                        done=done,
                        read=read,
                        written=written,
                        spent=round(1000 * (time.monotonic() - began)),
                    )
                if done or self.time_is_up():
                    return done

    def _next_batch(
        self, conn: Connection, run: Run, step: Step, reader: "_ReadAhead", after: int, end: int
    ) -> tuple[Work, int]:
        rows: list[Row] = []
        count, last = 0, end
        if isinstance(step, Copy):
            rows = reader.read(step.query, after, end)
            count, last = len(rows), rows[-1][0] if len(rows) == self.run.batch_size else end
        elif isinstance(step, Walk):
            # The tables grow faster than their statistics, and a batch must never scan a whole one.
            db.execute(conn, "SET LOCAL enable_seqscan = off")
            ((count, last),) = db.rows(
                conn,
                f"""SELECT count(*), coalesce(max(id), %(after)s) FROM (
                        SELECT id FROM {step.table} WHERE id > %(after)s AND id <= %(end)s
                        ORDER BY id LIMIT {self.run.batch_size}) batch""",
                after=after,
                end=end,
            )
        else:
            db.execute(conn, "SET LOCAL work_mem = '64MB'")
        return Work(self.runtime, run, conn, self.source, after, last, rows), count


class _ReadAhead:
    """Asks the source for the next batch while this one is being written."""

    def __init__(self, theirs: Source, batch_size: int, thread: ThreadPoolExecutor) -> None:
        self._source, self._batch_size, self._thread = theirs, batch_size, thread
        self._ahead: dict[int, Future[list[Row]]] = {}

    def read(self, query: str, after: int, last: int) -> list[Row]:
        def ask(above: int) -> Future[list[Row]]:
            return self._thread.submit(self._source.rows, query, after=above, last=last, limit=self._batch_size)

        rows = (self._ahead.pop(after, None) or ask(after)).result()
        self._ahead = {rows[-1][0]: ask(rows[-1][0])} if len(rows) == self._batch_size else {}
        return rows
