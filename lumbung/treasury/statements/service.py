"""Storing a statement with the outcome of each line. A later upload for the same days supersedes it."""

from collections import Counter
from datetime import datetime, timedelta

from sqlalchemy import Connection

from lumbung.core import db, deployment, paging, sql
from lumbung.core.paging import Listing
from lumbung.core.runtime import Runtime
from lumbung.staff import audit
from lumbung.staff.admins import Admin
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.errors import StatementNotFound
from lumbung.treasury.statements import layouts, matching
from lumbung.treasury.statements.matching import OurLine, Outcome, Pair
from lumbung.treasury.statements.reading.schemas import StatementFile
from lumbung.treasury.statements.schemas import Line, LineSearch, Statement, StatementSearch

RECORDING_LAG_MAX = timedelta(days=14)

_STATEMENTS = "SELECT *, id AS statement_id FROM statements"


def upload(conn: Connection, runtime: Runtime, admin: Admin, account: CashAccount, file: StatementFile) -> Statement:
    clock, since, until = runtime.clock, file.since, file.until
    if file.answered:
        layouts.remember(conn, clock, admin.id, account, file.answered)
    start, end = clock.start_of(since), clock.start_of(until + timedelta(days=1))
    ours = _our_lines(conn, runtime, account, start - RECORDING_LAG_MAX, end + RECORDING_LAG_MAX)
    pairs = matching.match(file.lines, ours, since, until)
    counted = Counter(pair.outcome for pair in pairs)
    statement = db.fetch_one(
        conn,
        Statement,
        """INSERT INTO statements (account, since, until, cut_off, closing_balance_idr,
                                   file_sha256, counts, uploaded_by, uploaded_at)
           VALUES (%(account)s, %(since)s, %(until)s, %(cut_off)s, %(closing_balance)s, %(sha256)s,
                   %(counts)s, %(admin_id)s, %(now)s) RETURNING *, id AS statement_id""",
        account=account,
        since=since,
        until=until,
        cut_off=min(end - timedelta.resolution, clock.now()),
        closing_balance=file.closing_balance_idr,
        sha256=file.sha256,
        counts=db.jsonb({outcome: counted[outcome] for outcome in Outcome}),
        admin_id=admin.id,
        now=clock.now(),
    )
    db.copy_rows(
        conn,
        f"statement_lines (statement_id, position, {', '.join(Line.model_fields)})",
        ((statement.statement_id, position, *_as_row(pair)) for position, pair in enumerate(pairs)),
    )
    audit.record(conn, clock, admin.id, "statement.upload", f"statement:{statement.statement_id}", after=statement)
    return statement


def get_statement(conn: Connection, statement_id: int) -> Statement:
    if statement := db.fetch_optional(conn, Statement, f"{_STATEMENTS} WHERE id = %(id)s", id=statement_id):
        return statement
    raise StatementNotFound


def list_statements(conn: Connection, search: StatementSearch) -> Listing[Statement]:
    return paging.fetch_listing(conn, Statement, _STATEMENTS, search, sql.equal(account=search.account))


def list_lines(conn: Connection, search: LineSearch) -> Listing[Line]:
    get_statement(conn, search.statement_id)
    chosen = sql.equal(statement_id=search.statement_id, outcome=search.outcome)
    return paging.fetch_listing(conn, Line, "SELECT * FROM statement_lines", search, chosen, order_by="position")


def _our_lines(
    conn: Connection, runtime: Runtime, account: CashAccount, start: datetime, end: datetime
) -> list[OurLine]:
    # A record that was reversed never happened, as far as the bank knows.
    found = db.rows(
        conn,
        """SELECT created_at, change, reference
           FROM treasury_operations o,
                LATERAL (SELECT CASE WHEN %(bank)s THEN bank_change ELSE provider_change END) c (change)
           WHERE change <> 0 AND created_at >= %(start)s AND created_at < %(end)s AND reverses_id IS NULL
             AND NOT EXISTS (SELECT FROM treasury_operations WHERE reverses_id = o.id) ORDER BY id""",
        bank=account is CashAccount.BANK,
        start=start,
        end=end,
    )
    if account is CashAccount.PROVIDER:
        lines = runtime.catalog.provider_account.lines_between(conn, start, end)
        found += [(line.at, line.amount, line.reference) for line in lines]
    coin_idr = deployment.stored_rate(conn)
    return [OurLine(runtime.clock.day_of(at), amount * coin_idr, reference) for at, amount, reference in found]


def _as_row(pair: Pair) -> tuple[object, ...]:
    theirs, ours = pair.theirs, pair.ours
    return (
        pair.outcome,
        pair.day,
        *((theirs.row, theirs.reference, theirs.description, theirs.amount_idr) if theirs else [None] * 4),
        *((ours.reference, ours.amount_idr) if ours else [None] * 2),
    )
