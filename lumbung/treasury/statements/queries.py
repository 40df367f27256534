"""Both sides' lines, and which statements the books have moved under."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal

from sqlalchemy import Connection

from lumbung.core import db, deployment
from lumbung.core.clock import Clock
from lumbung.core.runtime import Runtime
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.statements.matching import OurLine, Pair
from lumbung.treasury.statements.reading.schemas import TheirLine
from lumbung.treasury.statements.schemas import Line, Statement

RECORDING_LAG_DAYS = 14

STATEMENTS = """SELECT id, id AS statement_id, account, since, until, closing_balance_idr, file_sha256, uploaded_by,
                       uploaded_at, coalesce(m.counts, s.counts) AS counts
                FROM statements s LEFT JOIN statement_matchings m ON m.statement_id = s.id"""

# Lines with the records that they are paired with. A later upload of a line's day supersedes it.
_PAIRED = """SELECT line.day, line.outcome, unnest(line.our_entry_ids) AS entry_id
             FROM statements s JOIN statement_lines line ON line.statement_id = s.id
             WHERE s.account = %(account)s AND line.file_row IS NOT NULL
               AND s.until >= %(first)s AND s.since <= %(last)s
               AND NOT EXISTS (SELECT FROM statements later WHERE later.account = s.account AND later.id > s.id
                                                              AND line.day BETWEEN later.since AND later.until)"""

# A reversed record never happened, as far as the bank knows. Nor did one that an order has cancelled.
_OPERATIONS = """SELECT entry_ids[1] AS entry_id, kind, timezone(%(zone)s, created_at)::date AS day, change, reference
                 FROM treasury_operations o,
                      LATERAL (SELECT CASE %(account)s WHEN 'BANK' THEN bank_change ELSE provider_change END) c (change)
                 WHERE change <> 0 AND reverses_id IS NULL
                   AND NOT EXISTS (SELECT FROM treasury_operations WHERE reverses_id = o.id)
                   AND NOT EXISTS (SELECT FROM statement_links_in_force WHERE account = %(account)s
                                   AND undoes_entry_id IS NOT NULL AND entry_ids[1] IN (entry_id, undoes_entry_id))"""

# Once a statement has no differences, what is recorded or uploaded for the days around it cannot change it.
_BASES = """SELECT s.id, m.basis AS matched_on, md5(concat_ws('|',
              (SELECT string_agg(concat(o.id, '-', reversal.id), ',' ORDER BY o.id)
               FROM treasury_operations o LEFT JOIN treasury_operations reversal ON reversal.reverses_id = o.id,
                    LATERAL (SELECT timezone(%(zone)s, o.created_at)::date) recorded (day)
               WHERE CASE s.account WHEN 'BANK' THEN o.bank_change ELSE o.provider_change END <> 0
                 AND (recorded.day BETWEEN s.since - reach AND s.until + reach OR reversal.id IS NOT NULL)),
              (SELECT string_agg(id::text, ',' ORDER BY id) FROM statement_links_in_force
               WHERE account = s.account AND (m.differences > 0 OR day BETWEEN s.since AND s.until)),
              (SELECT max(id) FROM statements near
               WHERE account = s.account AND near.since <= s.until + reach AND near.until >= s.since - reach),
              -- Payments and their fees are booked all the time, so those are looked for once a minute.
              CASE WHEN s.account = 'PROVIDER' AND m.differences > 0
                   THEN extract(epoch FROM date_trunc('minute', least(%(now)s, s.cut_off + reach * interval '1 day')))
              END
            )) AS basis
            FROM statements s LEFT JOIN statement_matchings m ON m.statement_id = s.id,
                 LATERAL (SELECT CASE m.differences WHEN 0 THEN 0 ELSE %(lag)s::int END) days (reach)"""


def outdated(conn: Connection, clock: Clock) -> list[Statement]:
    return db.fetch_all(
        conn,
        Statement,
        f"{STATEMENTS} WHERE id IN (SELECT id FROM ({_BASES}) b WHERE basis IS DISTINCT FROM matched_on) ORDER BY id",
        zone=clock.zone.key,
        now=clock.now(),
        lag=RECORDING_LAG_DAYS,
    )


def books_version(conn: Connection) -> int:
    operations: int = db.scalar(conn, "SELECT count(*) FROM treasury_operations")
    return operations


def note_basis(conn: Connection, clock: Clock, statement_id: int, seen: int) -> None:
    db.execute(
        conn,
        f"""UPDATE statement_matchings SET basis = (SELECT basis FROM ({_BASES}) b WHERE id = %(id)s
                                                   AND (SELECT count(*) FROM treasury_operations) = %(seen)s)
            WHERE statement_id = %(id)s""",
        seen=seen,
        id=statement_id,
        zone=clock.zone.key,
        now=clock.now(),
        lag=RECORDING_LAG_DAYS,
    )


def their_lines(
    conn: Connection, statement_id: int, day: date | None = None, amount_idr: Decimal | None = None
) -> list[TheirLine]:
    found = db.rows(
        conn,
        """SELECT file_row, day, their_amount_idr, their_reference, description FROM statement_lines
           WHERE statement_id = %(id)s AND file_row IS NOT NULL AND day = coalesce(%(day)s, day)
             AND their_amount_idr = coalesce(%(amount)s, their_amount_idr) ORDER BY position""",
        id=statement_id,
        day=day,
        amount=amount_idr,
    )
    return [TheirLine(*row) for row in found]


def our_lines(conn: Connection, runtime: Runtime, account: CashAccount, first: date, last: date) -> list[OurLine]:
    """Every treasury operation, and the payments of these days. One that staff have paired has its line's day."""
    clock, coin_idr = runtime.clock, deployment.stored_rate(conn)
    found = db.rows(conn, f"{_OPERATIONS} ORDER BY id", account=account, zone=clock.zone.key)
    if account is CashAccount.PROVIDER:
        start, end = clock.start_of(first), clock.start_of(last + timedelta(days=1))
        lines = runtime.catalog.provider_account.lines_between(conn, start, end)
        found += [(line.entry_id, line.biz_type, clock.day_of(line.at), line.amount, line.reference) for line in lines]
    linked = db.rows(
        conn,
        "SELECT entry_id, day, line_key FROM statement_links_in_force WHERE account = %(account)s",
        account=account,
    )
    days, keys = {entry_id: day for entry_id, day, _ in linked}, {entry_id: key for entry_id, _, key in linked}
    return [
        OurLine(entry_id, kind, days.get(entry_id, day), amount * coin_idr, reference, keys.get(entry_id))
        for entry_id, kind, day, amount, reference in found
    ]


def paired_lines(conn: Connection, account: CashAccount, first: date, last: date) -> list[tuple[date, str, int]]:
    """The day, outcome and entry of each pair on the statements that touch these days."""
    return db.rows(conn, _PAIRED, account=account, first=first, last=last)


def matched_entries(conn: Connection, statement: Statement, first: date, last: date) -> set[int]:
    """On this statement, even if it is superseded, and on those that touch these days."""
    return set(
        db.column(
            conn,
            f"""SELECT entry_id FROM ({_PAIRED}) p WHERE outcome = 'MATCHED'
                UNION SELECT unnest(our_entry_ids) FROM statement_lines
                      WHERE statement_id = %(id)s AND outcome = 'MATCHED'""",
            id=statement.statement_id,
            account=statement.account,
            first=first,
            last=last,
        )
    )


def booked_at_bank(conn: Connection, clock: Clock, until: date) -> Decimal:
    """In rupiah. A record counts from the day on which the bank shows it, where that is known."""
    booked: Decimal = db.scalar(
        conn,
        f"""SELECT coalesce(sum(change), 0) FROM ({_OPERATIONS}) o
            LEFT JOIN (SELECT entry_id, min(day) AS day FROM ({_PAIRED}) p GROUP BY entry_id) shown USING (entry_id)
            WHERE coalesce(shown.day, o.day) <= %(until)s""",
        account=CashAccount.BANK,
        zone=clock.zone.key,
        first=date.min,
        last=date.max,
        until=until,
    )
    return booked * deployment.stored_rate(conn)


def replace_lines(conn: Connection, statement_id: int, pairs: Sequence[Pair]) -> None:
    db.execute(conn, "DELETE FROM statement_lines WHERE statement_id = %(id)s", id=statement_id)
    db.copy_rows(
        conn,
        f"statement_lines (statement_id, position, {', '.join(Line.model_fields)})",
        ((statement_id, position, *_as_row(pair)) for position, pair in enumerate(pairs)),
    )


def _as_row(pair: Pair) -> tuple[object, ...]:
    theirs = pair.theirs
    return (
        pair.outcome,
        pair.day,
        *((theirs.row, theirs.reference, theirs.description, theirs.amount_idr) if theirs else [None] * 4),
        ", ".join(dict.fromkeys(our.reference for our in pair.ours if our.reference)) or None,
        pair.our_amount_idr,
        [our.entry_id for our in pair.ours],
        pair.by_hand,
    )
