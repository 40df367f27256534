"""What S8's checks are made of. A check only reads, and streams both sides, so that its memory stays flat."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.money import format_amount
from lumbung.core.runtime import Runtime
from migrate1to2 import connection
from migrate1to2.connection import Row, Source
from migrate1to2.runs import Run, Tally


class Difference(NamedTuple):
    table: str
    id: object
    user_id: int | None
    detail: str


Result = Difference | Tally


@dataclass(frozen=True)
class Sides:
    """No other check uses these connections meanwhile."""

    runtime: Runtime
    run: Run
    conn: Connection
    source: Source

    def ours(self, sql: str, /, **params: object) -> Iterator[Row]:
        return connection.stream(db.driver(self.conn), sql, params)

    def tally(self, name: str, table: str, theirs: int | Decimal, ours: int | Decimal) -> Iterator[Result]:
        """Both figures go into the report. They must be equal, except in a rehearsal, when 1.0 is live."""
        tally = Tally(name=name, source=show(theirs), imported=show(ours))
        yield tally
        if theirs != ours and not self.run.is_rehearsal:
            yield Difference(table, None, None, f"{name}: {tally.source} in 1.0, {tally.imported} here")

    def compare(
        self,
        name: str,
        table: str,
        expected: Iterable[Row],
        found: Iterable[Row],
        differs: Callable[[Row, Row], str | None] | None = None,
        user_of: Callable[[int, Row], int | None] = lambda key, values: None,
        *,
        extra: bool = False,
    ) -> Iterator[Result]:
        """Row by row, and then the counts.

        `expected` is (key, moved since a rehearsal began, *values) and `found` is (key, *values), both in key order.
        `differs` gets both sides' values and says what is wrong. Without it they must be equal.
        With `extra`, a row that only we have is neither counted nor a difference.
        """
        theirs_count = ours_count = 0
        for key, theirs, ours in _pair(iter(expected), iter(found)):
            if extra and theirs is None:
                continue
            theirs_count += theirs is not None
            ours_count += ours is not None
            if theirs is None:
                problem = None if self.run.is_rehearsal else "is here, but not in 1.0"
            elif theirs[1]:
                problem = None
            elif ours is None:
                problem = "is in 1.0, but not here"
            elif differs:
                problem = differs(theirs[2:], ours[1:])
            else:
                problem = None if theirs[2:] == ours[1:] else f"is {show(theirs[2:])} in 1.0, {show(ours[1:])} here"
            if problem:
                user_id = key if table == "users" else user_of(key, theirs[2:] if theirs else (ours or ())[1:])
                yield Difference(table, key, user_id, f"{name}: {problem}")
        yield Tally(name=name, source=str(theirs_count), imported=str(ours_count))


Check = Callable[[Sides], Iterable[Result]]


def show(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(show, value))
    return format_amount(value) if isinstance(value, Decimal) and value.is_finite() else str(value)


def _pair(left: Iterator[Row], right: Iterator[Row]) -> Iterator[tuple[int, Row | None, Row | None]]:
    theirs, ours = next(left, None), next(right, None)
    while theirs or ours:
        if theirs and ours and theirs[0] == ours[0]:
            yield theirs[0], theirs, ours
            theirs, ours = next(left, None), next(right, None)
        elif theirs and (not ours or theirs[0] < ours[0]):
            yield theirs[0], theirs, None
            theirs = next(left, None)
        elif ours:
            yield ours[0], None, ours
            ours = next(right, None)
