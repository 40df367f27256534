"""What a stage is made of.

A step has up to two halves. `examine` writes only notes and work tables, and runs in every mode. `write` fills the
product's tables, is skipped in a dry run, and returns how many rows it changed. Both run in the transaction that
records the batch's progress. A later run meets the same rows again, so `write` must leave unchanged ones alone.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.runtime import Runtime
from migrate1to2 import notes
from migrate1to2.checks import Check
from migrate1to2.connection import Row, Source
from migrate1to2.notes import Case, Entry
from migrate1to2.runs import Run


class Part(NamedTuple):
    """The keys that one thread works through."""

    after: int
    last: int
    rows: int


@dataclass(frozen=True)
class Work:
    """One batch."""

    runtime: Runtime
    run: Run
    conn: Connection
    source: Source
    after: int  # the batch's keys are above this one,
    last: int  # up to and including this one
    rows: Sequence[Row] = ()  # of a `Copy`

    def execute(self, sql: str, /, **params: object) -> int:
        """On our database. The statement may use `%(after)s` and `%(last)s`."""
        return db.execute(self.conn, sql, after=self.after, last=self.last, **params)

    def select(self, sql: str, /, **params: object) -> list[tuple[Any, ...]]:
        return db.rows(self.conn, sql, after=self.after, last=self.last, **params)

    def note(self, entries: Iterable[Entry]) -> None:
        notes.add(self.conn, self.run.id, entries)

    def note_selected(self, case: Case, sql: str, /, **params: object) -> int:
        return notes.add_selected(self.conn, self.run.id, case, sql, after=self.after, last=self.last, **params)

    def note_from_source(self, case: Case, sql: str, /, **params: object) -> None:
        """The source's query selects the row's id, its user and a detail."""
        self.note((case, row_id, user_id, detail) for row_id, user_id, detail in self.source.stream(sql, **params))

    def analyze(self, *tables: str) -> None:
        """After a bulk load, so that the next statements are planned for what is there."""
        self.execute("SET LOCAL default_statistics_target = 10")
        self.execute(f"ANALYZE {', '.join(tables)}")


@dataclass(frozen=True, kw_only=True)
class Step:
    """On its own, a step that runs once, in one transaction. `name` is stored with the progress."""

    name: str
    examine: Callable[[Work], object] | None = None
    write: Callable[[Work], int] | None = None
    applies: Callable[[Run], bool] = lambda run: True


@dataclass(frozen=True, kw_only=True)
class Copy(Step):
    """Reads a source table in batches by key, into `work.rows`. The last batch covers every higher key."""

    table: str
    query: str  # takes `after` and `limit`, and selects its key first
    parts: Callable[[Work], list[Part]] | None = None  # if not every key. The query then takes `last` too.
    independent: bool = False  # such neighbours run side by side


@dataclass(frozen=True, kw_only=True)
class Walk(Step):
    """Goes through a work table in batches by `id`. Two batches may run side by side."""

    table: str


@dataclass(frozen=True)
class Stage:
    code: str
    title: str
    steps: Sequence[Step]
    checks: Sequence[Check] = field(default=())  # for S8

    def steps_of(self, run: Run) -> list[Step]:
        return [step for step in self.steps if step.applies(run) and (step.examine or not run.is_dry)]
