"""A 1.0 database to import, and the import's loop without Temporal."""

import bcrypt
import pytest

from lumbung import db
from migrate1to2 import report, runner
from migrate1to2.runs import State
from migrate1to2.sample.generate import create_schema, generate
from migrate1to2.start import Options, start

PASSWORD = "kata sandi lama"
PASSWORD_HASH = bcrypt.hashpw(PASSWORD.encode(), bcrypt.gensalt(4)).decode()
LONG_AGO = "2024-01-01Z"


class Legacy:
    def __init__(self, dsn):
        self.dsn = dsn

    def sql(self, statement, **params):
        with db.connect(self.dsn) as conn:
            cursor = conn.execute(statement, params or None)
            return cursor.fetchall() if cursor.description else None

    def insert(self, table, /, **values):
        placeholders = ", ".join(f"%({name})s" for name in values)
        self.sql(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({placeholders})", **values)

    def add_user(self, user_id, **values):
        usual = {"email": f"{user_id}@example.com", "password": PASSWORD_HASH}
        self.insert("users", user_id=user_id, **usual | {"created_at": LONG_AGO, "updated_at": LONG_AGO} | values)


@pytest.fixture
def legacy(new_database):
    """1.0's tables, empty."""
    dsn = new_database()
    with db.connect(dsn) as conn:
        create_schema(conn)
    return Legacy(dsn)


@pytest.fixture
def sample(new_database):
    """The sample with 60 users."""
    dsn = new_database()
    generate(dsn, 60)
    return Legacy(dsn)


def drive(runtime, run_id):
    """Does what the workflow does, until the run ends or waits. Returns the report."""
    while True:
        run, reached = runner.advance(runtime, run_id)
        if run.state is not State.RUNNING or reached.waiting_for:
            with runtime.engine.begin() as conn:
                return report.full_report(conn, run_id)
        runner.work_on(runtime, run_id, reached.stage, lambda: False)


@pytest.fixture
def run_import(runtime):
    """`run_import(legacy, mode=Mode.REHEARSAL, ...)` returns the report."""

    def run(source, **options):
        return drive(runtime, start(runtime, source.dsn, Options(**{"approve_settings": True} | options)).id)

    return run


def listed(found, reason):
    """The ids that a report lists for this reason."""
    return [int(note.id) if note.id and note.id.isdigit() else note.id for note in found.notes if note.reason == reason]
