"""Opening a 1.0 database without writing to it, and without its password reaching any message."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.json import set_json_loads
from pydantic_core import from_json

from lumbung.core.connections import CONNECT_TIMEOUT_SECONDS
from lumbung.core.records import BIGINT_MAX
from migrate1to2.errors import InvalidSource
from migrate1to2.mapping.catalog import Catalog
from migrate1to2.mapping.schemas import SourceMapping
from migrate1to2.mapping.selects import Layout

Row = tuple[Any, ...]

STREAM_ROWS = 5000
BELOW_EVERY_KEY = -BIGINT_MAX - 1
_NOT_A_DSN = (
    "That is not a connection string. Write postgresql://user:password@host:port/database, with special characters "
    "percent-encoded, or host=... port=... dbname=... user=..."
)


@dataclass(frozen=True)
class Source:
    """Runs the queries of `source`, on the reference schema. Each also gets the options in `Run.source_params`."""

    conn: psycopg.Connection[Any]
    layout: Layout
    params: Mapping[str, object]

    def rows(self, sql: str, /, **params: object) -> list[Row]:
        return self.raw(self.layout.with_tables(sql), **params)

    def scalar(self, sql: str, /, **params: object) -> Any:
        return self.rows(sql, **params)[0][0]

    def stream(self, sql: str, /, **params: object) -> Iterator[Row]:
        """Any number of rows in flat memory."""
        return self.stream_raw(self.layout.with_tables(sql), **params)

    def raw(self, sql: str, /, **params: object) -> list[Row]:
        """On the source's own tables."""
        return self.conn.execute(sql, {**self.params, **params}).fetchall()

    def stream_raw(self, sql: str, /, **params: object) -> Iterator[Row]:
        with self.conn.transaction():
            yield from stream(self.conn, sql, {**self.params, **params})

    @property
    def name(self) -> str:
        return f"{self.conn.info.host}:{self.conn.info.port}/{self.conn.info.dbname}"


def stream(conn: psycopg.Connection[Any], sql: str, params: Mapping[str, object]) -> Iterator[Row]:
    conn.execute("SET LOCAL cursor_tuple_fraction = 1")
    with conn.cursor(name="streamed") as cursor:
        cursor.execute(sql, params)
        while rows := cursor.fetchmany(STREAM_ROWS):
            yield from rows


def connect(dsn: str) -> psycopg.Connection[Any]:
    # libpq quotes the part that it cannot parse, and a stray @ or / puts part of a password into another field.
    try:
        fields = {name: str(value) for name, value in conninfo_to_dict(dsn).items()}
    except psycopg.ProgrammingError:
        raise InvalidSource(_NOT_A_DSN) from None
    misplaced = "@" in fields.get("host", "") + fields.get("dbname", "")
    if not fields or misplaced or fields.get("port", "").strip("0123456789,"):
        raise InvalidSource(_NOT_A_DSN)
    try:
        return psycopg.connect(dsn, autocommit=True, prepare_threshold=None, connect_timeout=CONNECT_TIMEOUT_SECONDS)
    except psycopg.Error as error:
        cause = str(error).partition("\n")[0]
        if password := fields.get("password"):
            cause = cause.replace(password, "***")
        raise InvalidSource(f"The 1.0 database cannot be opened: {cause}") from None


def _read_json(stored: str | bytes) -> object:
    """What is too deep or too long to parse comes as a text, which the stages list as unusable."""
    try:
        return from_json(stored)
    except ValueError as error:
        return f"JSON that cannot be read: {error}"


@contextmanager
def open_source(
    dsn: str,
    mapping: SourceMapping | None = None,
    coin_factor: Decimal = Decimal(1),
    params: Mapping[str, object] | None = None,
) -> Iterator[Source]:
    with connect(dsn) as conn:
        # Without `row_security`, a policy that would hide rows is an error. Scans keep one order, to find a row again.
        conn.execute(
            """SET default_transaction_read_only = on; SET TimeZone = 'UTC'; SET DateStyle = 'ISO';
               SET client_encoding = 'UTF8'; SET jit = off; SET work_mem = '64MB'; SET extra_float_digits = 3;
               SET row_security = off; SET synchronize_seqscans = off; SET standard_conforming_strings = on;
               SET application_name = 'lumbung migrate1to2'"""
        )
        set_json_loads(_read_json, conn)
        yield Source(conn, Layout(mapping or SourceMapping(), Catalog(conn), coin_factor), params or {})
