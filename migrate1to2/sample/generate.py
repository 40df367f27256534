"""Makes the tables and has each filler add its rows. The same number of users always gives the same data."""

from collections.abc import Callable
from importlib.resources import files
from random import Random
from typing import Any

import psycopg

from migrate1to2.connection import connect
from migrate1to2.errors import InvalidSource
from migrate1to2.sample import dramas, people, products

# Each gets the connection, a seeded generator and the number of users. The users come first.
FILLERS: list[Callable[[psycopg.Connection[Any], Random, int], None]] = [
    people.add_users,
    people.add_verifications,
    products.add_products,
    products.add_settings,
    dramas.add_catalogue,
    dramas.add_viewing,
]


def create_schema(conn: psycopg.Connection[Any]) -> None:
    try:
        conn.execute(files(__package__).joinpath("schema.sql").read_text())
    except psycopg.errors.DuplicateTable as error:
        raise InvalidSource(f"The sample needs an empty database, but {error.diag.message_primary}.") from None


def generate(dsn: str, users: int) -> None:
    with connect(dsn) as conn, conn.transaction():
        create_schema(conn)
        for fill in FILLERS:
            fill(conn, Random(fill.__name__), users)
        conn.execute("ANALYZE")
