"""A 1.0 database to import, and the import's loop without Temporal."""

import tomllib
from contextlib import nullcontext
from decimal import Decimal

import bcrypt
import pytest

from cli.main import main
from lumbung.core import db
from migrate1to2 import report, runner
from migrate1to2.mapping.schemas import SourceMapping
from migrate1to2.runs import State
from migrate1to2.sample.generate import create_schema, generate
from migrate1to2.start import Options, start

PASSWORD = "kata sandi lama"
PASSWORD_HASH = bcrypt.hashpw(PASSWORD.encode(), bcrypt.gensalt(4)).decode()
LONG_AGO = "2024-01-01Z"
PLAN = {
    "name": "Repayment",
    "basis": "The holders' agreement.",
    "first_wait_days": 30,
    "first_ratio": "0.05",
    "period_days": 30,
    "step_ratio": "0.10",
}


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

    def add_document(self, record_id, user_id, **values):
        usual = {"status": 3, "country": "ID", "first_name": "Ayu", "id_type": 1, "number": f"{record_id:016d}"}
        stamps = {"created_at": LONG_AGO, "updated_at": LONG_AGO}
        self.insert("verifications", id=record_id, user_id=user_id, **usual | stamps | values)


def mapping(text):
    return SourceMapping.model_validate(tomllib.loads(text, parse_float=Decimal))


def invite_code(user_id):
    return f"F{user_id * 2 + 1}"


@pytest.fixture
def legacy(new_database):
    """1.0's tables, empty but for the coin's rate."""
    dsn = new_database()
    with db.connect(dsn) as conn:
        create_schema(conn)
        conn.execute("INSERT INTO wealth_param (coin_idr) VALUES (1000)")
    return Legacy(dsn)


@pytest.fixture
def sample(new_database):
    """The sample with 60 users."""
    dsn = new_database()
    generate(dsn, 60)
    return Legacy(dsn)


@pytest.fixture
def lumbung(runtime, monkeypatch, capsys):
    """Runs `lumbung migrate1to2 ...` in this process. Returns the exit code and all that it printed."""
    monkeypatch.setattr("cli.migrate1to2.deployment_runtime", lambda data_dir: nullcontext(runtime))

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["lumbung", "migrate1to2", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed, code = "".join(capsys.readouterr()), ended.value.code
        return (1, printed + code) if isinstance(code, str) else (code, printed)

    return run


def drive(runtime, run_id):
    """Does what the workflow does, until the run ends or waits. Returns the report."""
    while True:
        run, reached = runner.advance(runtime, run_id)
        if run.state is not State.RUNNING or reached.waiting_for:
            with runtime.engine.begin() as conn:
                return report.full_report(conn, runtime.clock, run_id)
        runner.work_on(runtime, run_id, reached.stage, lambda: False)


@pytest.fixture
def run_import(runtime):
    """`run_import(legacy, mode=Mode.REHEARSAL, ...)` returns the report."""

    def run(source, **options):
        return drive(runtime, start(runtime, source.dsn, Options(**{"approve_settings": True} | options)).id)

    return run


def contents(dsn, leave_out=()):
    """Every row of every table, with the transaction that last wrote it."""
    query = "SELECT xmin::text, t::text FROM {} t ORDER BY 2"
    with db.connect(dsn) as conn:
        tables = conn.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        return {name: conn.execute(query.format(name)).fetchall() for (name,) in tables if name not in leave_out}


def listed(found, reason):
    """The ids that a report lists for this reason."""
    return [int(note.id) if note.id and note.id.isdigit() else note.id for note in found.notes if note.reason == reason]
