"""What a check of the books reports. Checks only read: they never repair."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.money import spell_amount
from lumbung.core.records import Record

FINDINGS_PER_QUERY_MAX = 100


class Finding(Record):
    subject: str  # the account or row, such as "wallet 1234567 COIN"
    problem: str


Check = Callable[[Connection], Iterator[Finding]]


class Since(NamedTuple):
    """Where a check that passed left off."""

    after_id: int  # the last entry that it vouches for
    changed_from: datetime  # a row that last changed before this was read then
    balances: str  # JSON: each account's balance over the entries up to `after_id`


THE_START = Since(0, datetime(1, 1, 2, tzinfo=UTC), "[]")


class Incremental:
    """Marks a check that can carry on from an earlier one. From `THE_START` it reads everything."""

    def __init__(self, check: Callable[[Connection, Since], Iterator[Finding]]) -> None:
        self._check, self.__name__ = check, check.__name__

    def __call__(self, conn: Connection, since: Since = THE_START) -> Iterator[Finding]:
        return self._check(conn, since)


def find(conn: Connection, sql: str, /, **params: object) -> Iterator[Finding]:
    """`sql` selects a subject and a problem for each row that is wrong."""
    for subject, problem in db.rows(conn, f"{sql} LIMIT {FINDINGS_PER_QUERY_MAX}", **params):
        yield Finding(subject=subject, problem=problem)


def compare(account: str, booked: Decimal, counted_in: str, counted: Decimal) -> Iterator[Finding]:
    if booked != counted:
        problem = f"the books say {spell_amount(booked)}, but {counted_in} come to {spell_amount(counted)}"
        yield Finding(subject=f"account {account}", problem=problem)
