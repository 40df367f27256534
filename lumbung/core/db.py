"""Runs statements on the caller's connection.

A fixed statement is a string with `%(name)s` placeholders, and goes straight to psycopg. One that depends on the
request is built with `lumbung.core.sql`. SQLAlchemy keeps the pool and the transaction, but every error is psycopg's.
"""

import copy
from collections.abc import Generator, Iterable, Sequence
from typing import Any, TypeVar, cast

import psycopg
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb
from pydantic import BaseModel
from pydantic_core import to_json
from sqlalchemy import Connection, Engine, Executable, create_engine, event
from sqlalchemy.engine import BindTyping, CursorResult, ExceptionContext

from lumbung.core.connections import JOBS, POOL_CHECK_SECONDS, Connector, Deadlines, Pool, TimedConnection, milliseconds
from lumbung.core.connections import PoolTimeout as PoolTimeout

M = TypeVar("M", bound=BaseModel)
Statement = str | Executable

EXPORT_STATEMENT_SECONDS = 60
STREAMED_ROWS = 100
KEPT_CURSORS_MAX = 50
KEPT_CURSOR_ROWS_MAX = 20


def connect(url: str, *, autocommit: bool = False) -> psycopg.Connection[Any]:
    conn = Connector(url, JOBS)()
    conn.autocommit = autocommit
    return conn


def _unwrapped(context: ExceptionContext) -> BaseException | None:
    # A copy, since SQLAlchemy makes the original its cause.
    return copy.copy(context.original_exception) if isinstance(context.original_exception, psycopg.Error) else None


def open_engine(url: str, pool_size: int = 4, deadlines: Deadlines = JOBS, *, writable: bool = True) -> Engine:
    engine = create_engine(
        "postgresql+psycopg://",
        creator=Connector(url, deadlines, writable=writable),
        poolclass=Pool,
        pool_timeout=POOL_CHECK_SECONDS,
        pool_size=pool_size,
        max_overflow=0,
        pool_use_lifo=True,
        use_native_hstore=False,
        isolation_level="READ COMMITTED",
        hide_parameters=True,
    )
    # Postgres infers a parameter's type, as it does in fixed statements. A cast to varchar would not match an enum.
    engine.dialect.bind_typing = BindTyping.NONE
    event.listen(engine, "handle_error", _unwrapped)
    return engine


def driver(conn: Connection) -> psycopg.Connection[Any]:
    """The psycopg connection underneath, for COPY and the like."""
    if not conn.in_transaction():
        conn.begin()
    return cast(psycopg.Connection[Any], conn.connection.driver_connection)


def _run(conn: Connection, sql: Statement, params: dict[str, object]) -> psycopg.Cursor[Any] | CursorResult[Any]:
    return _run_fixed(conn, sql, params) if isinstance(sql, str) else conn.execute(sql, params)


def _run_fixed(conn: Connection, sql: str, params: dict[str, object]) -> psycopg.Cursor[Any]:
    """A cursor that ran this statement before still has its type adapters, which saves a sixth of a short call."""
    raw, kept = driver(conn), conn.info.setdefault("cursors", {})
    # psycopg knows a repeated statement by identity, so the first string is kept too.
    sql, cursor = kept.pop(sql, None) or (sql, raw.cursor())
    cursor.execute(sql, params)
    # A kept cursor holds on to its last result.
    if cursor.rowcount <= KEPT_CURSOR_ROWS_MAX:
        kept[sql] = sql, cursor
        if len(kept) > KEPT_CURSORS_MAX:
            del kept[next(iter(kept))]
    return cursor


def execute(conn: Connection, sql: Statement, /, **params: object) -> int:
    """Returns how many rows the statement touched."""
    return _run(conn, sql, params).rowcount


def rows(conn: Connection, sql: Statement, /, **params: object) -> list[tuple[Any, ...]]:
    return list(map(tuple, _run(conn, sql, params).fetchall()))


def stream(conn: Connection, sql: Executable, /, **params: object) -> Generator[Sequence[Any]]:
    """Rows from a cursor on the server, so that few are in memory at once."""
    with conn.execute(sql, params, execution_options={"yield_per": STREAMED_ROWS}) as result:
        yield from result


def column(conn: Connection, sql: Statement, /, **params: object) -> list[Any]:
    return [row[0] for row in rows(conn, sql, **params)]


def scalar(conn: Connection, sql: Statement, /, **params: object) -> Any:
    """The first value of the first row, or None."""
    row = _run(conn, sql, params).fetchone()
    return row[0] if row else None


def fetch_all(conn: Connection, model: type[M], sql: Statement, /, **params: object) -> list[M]:
    if not isinstance(sql, str):
        result = conn.execute(sql, params)
        names = tuple(result.keys())
        return [model.model_validate(dict(zip(names, row, strict=True))) for row in result.fetchall()]
    return [model.model_validate(row) for row in driver(conn).cursor(row_factory=dict_row).execute(sql, params)]


def fetch_optional(conn: Connection, model: type[M], sql: Statement, /, **params: object) -> M | None:
    return next(iter(fetch_all(conn, model, sql, **params)), None)


def fetch_one(conn: Connection, model: type[M], sql: Statement, /, **params: object) -> M:
    (row,) = fetch_all(conn, model, sql, **params)
    return row


def jsonb(value: object) -> Jsonb:
    """Models, decimals, times and containers of them as one parameter."""
    return Jsonb(value, dumps=to_json)


def lock_name(conn: Connection, name: str, *, shared: bool = False) -> None:
    """An advisory lock, held until the transaction ends, for what has no row to lock."""
    if shared:
        execute(conn, "SELECT pg_advisory_xact_lock_shared(hashtextextended(%(name)s, 0))", name=name)
    else:
        execute(conn, "SELECT pg_advisory_xact_lock(hashtextextended(%(name)s, 0))", name=name)


def use_one_snapshot(conn: Connection) -> None:
    """Makes the rest of a new transaction read the database as of one instant."""
    execute(conn, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def extend_deadline(conn: Connection) -> None:
    """For a request that reads or writes a whole file: this transaction's statements may take longer."""
    raw = cast(TimedConnection, driver(conn))
    raw.extended_seconds = max(EXPORT_STATEMENT_SECONDS, raw.source.deadlines.statement_seconds)
    execute(conn, "SELECT set_config('statement_timeout', %(limit)s, true)", limit=milliseconds(raw.extended_seconds))


def copy_rows(conn: Connection, table_and_columns: str, values: Iterable[Sequence[object]]) -> None:
    with driver(conn).cursor().copy(f"COPY {table_and_columns} FROM STDIN") as stream:
        for row in values:
            stream.write_row(row)


def update_rows(conn: Connection, table: str, changed: Sequence[Any], columns: Sequence[str], key: str = "id") -> None:
    """Writes these attributes of each object to the row with its `key`, in one statement."""
    values = [{name: getattr(row, name) for name in (key, *columns)} for row in changed]
    # Never prepared: a plan cached while the table was small would keep scanning all of it.
    driver(conn).execute(
        f"""UPDATE {table} SET {", ".join(f"{name} = changed.{name}" for name in columns)}
            FROM json_populate_recordset(NULL::{table}, %s) changed WHERE {table}.{key} = changed.{key}""",
        [to_json(values).decode()],
        prepare=False,
    )
