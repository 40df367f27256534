"""Storing a statement, and keeping its lines' outcomes in step with the books.

Matching is done when statements are read, so that no order waits for it or depends on it.
"""

from collections import Counter
from datetime import date, timedelta

from sqlalchemy import Connection

from lumbung.core import db, paging, sql
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing
from lumbung.core.runtime import Runtime
from lumbung.staff import audit
from lumbung.staff.admins import Admin
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.errors import StatementNotFound
from lumbung.treasury.statements import layouts, matching, queries
from lumbung.treasury.statements.matching import Outcome, Pair
from lumbung.treasury.statements.queries import RECORDING_LAG_DAYS, STATEMENTS
from lumbung.treasury.statements.reading.schemas import StatementFile, TheirLine
from lumbung.treasury.statements.schemas import Line, LineSearch, Statement, StatementDetail, StatementSearch

RECORDING_LAG = timedelta(days=RECORDING_LAG_DAYS)


def upload(conn: Connection, runtime: Runtime, admin: Admin, account: CashAccount, file: StatementFile) -> Statement:
    clock, since, until = runtime.clock, file.since, file.until
    if file.answered:
        layouts.remember(conn, clock, admin.id, account, file.answered)
    lock(conn, runtime)
    seen = queries.books_version(conn)
    pairs = _match(conn, runtime, account, file.lines, since, until)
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
        cut_off=min(clock.start_of(until + timedelta(days=1)) - timedelta.resolution, clock.now()),
        closing_balance=file.closing_balance_idr,
        sha256=file.sha256,
        counts=db.jsonb(_counts(pairs)),
        admin_id=admin.id,
        now=clock.now(),
    )
    _store(conn, clock, statement.statement_id, pairs, seen)
    audit.record(conn, clock, admin.id, "statement.upload", f"statement:{statement.statement_id}", after=statement)
    return statement


def catch_up(conn: Connection, runtime: Runtime) -> None:
    """Call it before reading statements. An export's snapshot cannot be written to, and is read as it stands."""
    if db.scalar(conn, "SHOW transaction_read_only") == "off" and queries.outdated(conn, runtime.clock):
        lock(conn, runtime)


def lock(conn: Connection, runtime: Runtime) -> None:
    """Until the transaction ends nobody else changes a statement, and each is up to date."""
    db.extend_deadline(conn)
    db.lock_name(conn, "statements")
    outdated = queries.outdated(conn, runtime.clock)
    unsettled = [statement for statement in outdated if _match_again(conn, runtime, statement)]
    for statement in unsettled:
        if statement is not outdated[-1]:  # a later one may have taken what it has left over
            _match_again(conn, runtime, statement)


def get_statement(conn: Connection, statement_id: int) -> Statement:
    if statement := db.fetch_optional(conn, Statement, f"{STATEMENTS} WHERE id = %(id)s", id=statement_id):
        return statement
    raise StatementNotFound


def get_detail(conn: Connection, clock: Clock, statement_id: int) -> StatementDetail:
    statement = get_statement(conn, statement_id)
    booked = queries.booked_at_bank(conn, clock, statement.until) if statement.account is CashAccount.BANK else None
    later = db.scalar(
        conn,
        """SELECT max(id) FROM statements
           WHERE account = %(account)s AND id > %(statement_id)s AND since <= %(since)s AND until >= %(until)s""",
        **statement.model_dump(include={"account", "statement_id", "since", "until"}),
    )
    return StatementDetail(**dict(statement), booked_balance_idr=booked, superseded_by=later)


def list_statements(conn: Connection, search: StatementSearch) -> Listing[Statement]:
    return paging.fetch_listing(conn, Statement, STATEMENTS, search, sql.equal(account=search.account))


def list_lines(conn: Connection, search: LineSearch) -> Listing[Line]:
    get_statement(conn, search.statement_id)
    chosen = sql.equal(statement_id=search.statement_id, outcome=search.outcome)
    return paging.fetch_listing(conn, Line, "SELECT * FROM statement_lines", search, chosen, order_by="position")


def _match_again(conn: Connection, runtime: Runtime, statement: Statement) -> bool:
    """Whether differences remain."""
    seen = queries.books_version(conn)
    theirs = queries.their_lines(conn, statement.statement_id)
    pairs = _match(conn, runtime, statement.account, theirs, statement.since, statement.until)
    _store(conn, runtime.clock, statement.statement_id, pairs, seen)
    return any(pair.outcome is not Outcome.MATCHED for pair in pairs)


def _match(
    conn: Connection, runtime: Runtime, account: CashAccount, theirs: list[TheirLine], since: date, until: date
) -> list[Pair]:
    """Leaves out our records that belong to other statements' days."""
    first, last = since - RECORDING_LAG, until + RECORDING_LAG
    elsewhere = {
        entry_id: outcome
        for day, outcome, entry_id in queries.paired_lines(conn, account, first - RECORDING_LAG, last + RECORDING_LAG)
        if not since <= day <= until
    }
    ours = [
        our
        for our in queries.our_lines(conn, runtime, account, first, last)
        if (since <= our.day <= until if our.line_key else first <= our.day <= last)
        and (our.line_key or elsewhere.get(our.entry_id) != Outcome.MATCHED)
    ]
    pairs = matching.match(theirs, ours, since, until)
    return [pair for pair in pairs if pair.theirs or pair.ours[0].line_key or pair.ours[0].entry_id not in elsewhere]


def _store(conn: Connection, clock: Clock, statement_id: int, pairs: list[Pair], seen: int) -> None:
    """If an order was carried out since `seen`, the statement stays outdated."""
    counts = _counts(pairs)
    queries.replace_lines(conn, statement_id, pairs)
    db.execute(
        conn,
        """INSERT INTO statement_matchings VALUES (%(id)s, %(counts)s, %(differences)s, NULL)
           ON CONFLICT (statement_id) DO UPDATE SET counts = excluded.counts, differences = excluded.differences""",
        id=statement_id,
        counts=db.jsonb(counts),
        differences=len(pairs) - counts[Outcome.MATCHED],
    )
    queries.note_basis(conn, clock, statement_id, seen)


def _counts(pairs: list[Pair]) -> dict[Outcome, int]:
    counted = Counter(pair.outcome for pair in pairs)
    return {outcome: counted[outcome] for outcome in Outcome}
