"""What `lumbung up --sample` puts into a new stack. Each step is recorded, so an interrupted start continues."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from psycopg.conninfo import make_conninfo

from devstack import sample_funding, sample_loyalty, sample_products
from devstack.addresses import Ports
from devstack.folder import DataFolder, read_json, write_json, write_private
from devstack.ports import LOOPBACK
from devstack.servers.postgres import ROLE, Postgres
from lumbung.core import db

USERS = 40
SOURCE_DATABASE = "sample_1_0"
PLAN = {
    "name": "Sample repayment plan",
    "basis": "Sample data: stands in for a repayment agreement with the holders.",
    "first_wait_days": 30,
    "first_ratio": "0.05",
    "period_days": 30,
    "step_ratio": "0.10",
}


class RunCommand(Protocol):
    def __call__(self, name: str, /, *arguments: str) -> None:
        """Runs `lumbung ARGUMENTS` on the stack, with its output in logs/NAME.log."""


@dataclass(frozen=True)
class Setup:
    """What a step can use. Every process of the stack is running."""

    folder: DataFolder
    postgres: Postgres
    ports: Ports
    admins: list[dict[str, str]]
    lumbung: RunCommand


def generate_source(setup: Setup) -> None:
    with db.connect(setup.postgres.url, autocommit=True) as conn:
        conn.execute(f"DROP DATABASE IF EXISTS {SOURCE_DATABASE} WITH (FORCE)")
        conn.execute(f"CREATE DATABASE {SOURCE_DATABASE}")
    setup.lumbung("sample", "migrate1to2", "sample", "--users", str(USERS), "--target", _source_dsn(setup))


def import_source(setup: Setup) -> None:
    plan_file = setup.folder.path / "sample-plan.json"
    write_json(plan_file, PLAN)
    setup.lumbung("import", "migrate1to2", "run", "--source", _source_dsn(setup), "--plan", str(plan_file), "--yes")


def fund_operator(setup: Setup) -> None:
    sample_funding.fund_operator(setup.ports, setup.admins)


def stock_loyalty(setup: Setup) -> None:
    sample_loyalty.stock(setup.postgres.url, setup.admins[0]["username"])


def offer_savings(setup: Setup) -> None:
    sample_products.put_on_sale(setup.postgres.url)


def publish_snapshot(setup: Setup) -> None:
    setup.lumbung("proof", "proof", "snapshot")


# A step may be interrupted and run again. Its function's name is kept in sample.json.
STEPS: list[tuple[Callable[[Setup], None], str]] = [
    (generate_source, f"Generating a 1.0 database with {USERS} users"),
    (import_source, "Importing it"),
    (fund_operator, "Funding the operator, with a second admin's approval"),
    (offer_savings, "Putting three savings products on sale"),
    (stock_loyalty, "Adding gifts, levels and tiers"),
    (publish_snapshot, "Publishing what is owed, at /transparency"),
]


def set_up(setup: Setup, wanted: bool, say: Callable[[str], None]) -> bool:
    """Runs the steps that are left, and returns whether the stack holds the sample."""
    progress_file = setup.folder.sample_file
    if not progress_file.exists():
        if not wanted:
            return False
        if _has_users(setup.postgres):
            say("This stack has users already, so the sample is left out. For the sample, use a new --data-dir.")
            return False
        write_json(progress_file, {"done": []})
    progress = read_json(progress_file)
    if not progress.get("finished"):
        for step, announcement in STEPS:
            if step.__name__ not in progress["done"]:
                say(announcement)
                step(setup)
                progress["done"].append(step.__name__)
                write_json(progress_file, progress)
        # Steps that a later release adds are for new stacks, not for data that someone has since worked with.
        write_json(progress_file, progress | {"finished": True})
    return True


def _has_users(postgres: Postgres) -> bool:
    with db.connect(postgres.url) as conn:
        return conn.execute("SELECT FROM users LIMIT 1").rowcount > 0


def _source_dsn(setup: Setup) -> str:
    """It goes on command lines, so it names a file that holds the password."""
    password_file = setup.folder.path / "sample.pgpass"
    write_private(password_file, f"{LOOPBACK}:*:{SOURCE_DATABASE}:{ROLE}:{setup.postgres.password}\n")
    return make_conninfo(
        host=LOOPBACK, port=setup.postgres.port, user=ROLE, dbname=SOURCE_DATABASE, passfile=str(password_file)
    )
