"""A user's entries as a CSV file."""

from collections.abc import Generator
from contextlib import closing

from sqlalchemy import Connection

from lumbung.core import db, sql
from lumbung.core.clock import Clock
from lumbung.core.tables.writing import csv_lines
from lumbung.ledger.schemas import EntryFilter
from lumbung.wallet.errors import StatementTooLong

ROWS_MAX = 50_000
HEADER = (
    "time",
    "entry_id",
    "currency",
    "type",
    "reference",
    "available_change",
    "available_after",
    "frozen_change",
    "frozen_after",
)
_COLUMNS = (
    "created_at",
    "id",
    "currency",
    "biz_type",
    "reference",
    "available_delta",
    "available_after",
    "frozen_delta",
    "frozen_after",
)


def statement_csv(conn: Connection, clock: Clock, user_id: int, chosen: EntryFilter) -> bytes:
    db.extend_deadline(conn)
    return b"".join(statement_lines(conn, clock, user_id, chosen))


def statement_lines(conn: Connection, clock: Clock, user_id: int, chosen: EntryFilter) -> Generator[bytes]:
    """Oldest first, with times in the business zone."""
    query = sql.select(
        "SELECT * FROM asset_ledgers WHERE user_id = %(user_id)s", *chosen.conditions(), columns=_COLUMNS
    )
    if db.rows(conn, query.offset(sql.number(ROWS_MAX)).limit(sql.number(1)), user_id=user_id):
        raise StatementTooLong(max_entries=ROWS_MAX)
    with closing(db.stream(conn, query.order_by(sql.column("id")), user_id=user_id)) as entries:
        yield from csv_lines(HEADER, ((moment.astimezone(clock.zone), *rest) for moment, *rest in entries))
