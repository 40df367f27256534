"""Commands import what they need when they run, so that `lumbung --help` does not load the whole product."""

import sys

import psycopg
import typer

from cli import (
    admin,
    books,
    check,
    keys,
    loyalty,
    migrate1to2,
    payments,
    processes,
    proof,
    schema,
    up,
)
from lumbung.core.errors import Fault, Refusal

app = typer.Typer(help="Lumbung: a wallet back end.", no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(up.app)
app.add_typer(check.app)
app.add_typer(books.app)
app.add_typer(proof.app, name="proof")
app.add_typer(migrate1to2.app, name="migrate1to2")
app.add_typer(payments.app, name="payments")
app.add_typer(processes.app)
app.add_typer(schema.app, name="db")
app.add_typer(admin.app, name="admin")
app.add_typer(keys.app, name="keys")
app.add_typer(loyalty.points, name="points")
app.add_typer(loyalty.exhibitions, name="exhibitions")


def main() -> None:
    try:
        app(prog_name="lumbung")
    except (Fault, Refusal) as error:
        sys.exit(f"lumbung: {error}")
    except psycopg.OperationalError as error:
        sys.exit(f"lumbung: the database is out of reach: {error}")
