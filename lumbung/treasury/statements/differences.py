"""What a statement leaves unexplained, and explaining it. A pairing moves no money; an order needs its approval."""

import heapq
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

from sqlalchemy import Connection

from lumbung.core import db, paging, sql
from lumbung.core.paging import Listing
from lumbung.core.runtime import Runtime
from lumbung.staff import audit
from lumbung.staff.admins import Admin
from lumbung.treasury.errors import CannotPair, LineHasOrder, NoSuchDifference
from lumbung.treasury.orders import service as orders
from lumbung.treasury.statements import matching, queries, remedies, service
from lumbung.treasury.statements.matching import OurLine, Outcome
from lumbung.treasury.statements.schemas import (
    DifferenceSearch,
    Explanation,
    Line,
    LineRef,
    OpenLine,
    OrdersRequested,
    OurRecord,
    Pairing,
    Remedy,
    Statement,
    WaitingOrder,
)

CANDIDATES_MAX = 6
PAIRED_APART_MAX = timedelta(days=62)  # for a treasury operation

_LINES = "SELECT * FROM statement_lines"


def list_differences(conn: Connection, runtime: Runtime, search: DifferenceSearch) -> Listing[OpenLine]:
    statement = service.get_statement(conn, search.statement_id)
    chosen = sql.equal(statement_id=search.statement_id)
    lines = paging.fetch_listing(
        conn, Line, f"{_LINES} WHERE outcome <> 'MATCHED'", search, chosen, order_by="position"
    )
    ours, free = _our_records(conn, runtime, statement) if lines.items else ({}, [])
    items = []
    for line in lines.items:
        partners = [ours[entry_id] for entry_id in line.our_entry_ids if entry_id in ours]
        items.append(
            OpenLine(
                **dict(line),
                ours=_shown(partners),
                candidates=_shown(_likeliest(line, free)),
                remedies=remedies.offered(line, partners),
                waiting=_waiting(conn, runtime, statement, line),
            )
        )
    return Listing(items=items, total=lines.total)


def pair(conn: Connection, runtime: Runtime, admin: Admin, pairing: Pairing) -> Line:
    """Amounts that differ stay a difference."""
    statement, line = _lock_line(conn, runtime, pairing.statement_id, pairing.file_row)
    if line.outcome is Outcome.MATCHED and set(pairing.entry_ids) != set(line.our_entry_ids):
        raise NoSuchDifference
    _, free = _our_records(conn, runtime, statement)
    if not set(pairing.entry_ids) <= {*line.our_entry_ids, *(our.entry_id for our in free)}:
        raise CannotPair
    return _change_partners(conn, runtime, admin, statement, line, pairing.entry_ids)


def unpair(conn: Connection, runtime: Runtime, admin: Admin, ref: LineRef) -> Line:
    statement, line = _lock_line(conn, runtime, ref.statement_id, ref.file_row)
    return _change_partners(conn, runtime, admin, statement, line, []) if line.by_hand else line


def resolve(conn: Connection, runtime: Runtime, admin: Admin, asked: Explanation) -> OrdersRequested:
    statement, line = _lock_line(conn, runtime, asked.statement_id, asked.file_row, asked.entry_id)
    ours, _ = _our_records(conn, runtime, statement)
    partners = [ours[entry_id] for entry_id in line.our_entry_ids if entry_id in ours]
    if asked.remedy not in remedies.offered(line, partners):
        raise NoSuchDifference
    _require_no_order(conn, runtime, statement, line)
    key = _key_of(conn, statement, line)
    if key:  # The order for a difference joins the line's records. A correction takes their place.
        _link(conn, statement, line, [] if asked.remedy is Remedy.CORRECTION else line.our_entry_ids)
    approval_ids = []
    for order in remedies.orders_for(asked, statement, line, partners, runtime.config.coin_idr):
        approval_ids.append(orders.request(conn, runtime, admin, order).approval_id)
        link = {"account": statement.account, "day": line.day, "line_key": key, "undoes_entry_id": asked.entry_id}
        db.execute(conn, sql.insert("statement_links", link | {"approval_id": approval_ids[-1]}))
    return OrdersRequested(approval_ids=approval_ids)


def _lock_line(
    conn: Connection, runtime: Runtime, statement_id: int, file_row: int | None, entry_id: int | None = None
) -> tuple[Statement, Line]:
    service.lock(conn, runtime)
    statement = service.get_statement(conn, statement_id)
    line = db.fetch_optional(
        conn,
        Line,
        f"""{_LINES} WHERE statement_id = %(id)s
            AND (file_row = %(row)s::bigint OR outcome = 'ONLY_OURS' AND our_entry_ids[1] = %(entry_id)s)""",
        id=statement_id,
        row=file_row,
        entry_id=entry_id,
    )
    if line is None:
        raise NoSuchDifference
    return statement, line


def _change_partners(
    conn: Connection, runtime: Runtime, admin: Admin, statement: Statement, line: Line, entry_ids: Sequence[int]
) -> Line:
    _require_no_order(conn, runtime, statement, line)
    _link(conn, statement, line, entry_ids)
    _, after = _lock_line(conn, runtime, statement.statement_id, line.file_row)
    action = "statement.pair" if entry_ids else "statement.unpair"
    audit.record(conn, runtime.clock, admin.id, action, f"statement:{statement.statement_id}", before=line, after=after)
    return after


def _link(conn: Connection, statement: Statement, line: Line, entry_ids: Sequence[int]) -> None:
    """These, and no others, are from now on the line's records."""
    link = {"account": statement.account, "key": _key_of(conn, statement, line), "entry_ids": list(set(entry_ids))}
    db.execute(
        conn,
        """DELETE FROM statement_links WHERE id IN (
             SELECT id FROM statement_links_in_force
             WHERE account = %(account)s AND (line_key = %(key)s OR entry_id = ANY (%(entry_ids)s::bigint[])))""",
        **link,
    )
    db.execute(
        conn,
        """INSERT INTO statement_links (account, day, line_key, entry_id)
           SELECT %(account)s, %(day)s, %(key)s, unnest(%(entry_ids)s::bigint[])""",
        day=line.day,
        **link,
    )


def _key_of(conn: Connection, statement: Statement, line: Line) -> str | None:
    if line.file_row is None:
        return None
    alike = queries.their_lines(conn, statement.statement_id, line.day, line.their_amount_idr)
    return matching.line_keys(alike)[line.file_row]


def _our_records(conn: Connection, runtime: Runtime, statement: Statement) -> tuple[dict[int, OurLine], list[OurLine]]:
    """All by entry, and those that no line has matched."""
    first, last = statement.since - service.RECORDING_LAG, statement.until + service.RECORDING_LAG
    ours = queries.our_lines(conn, runtime, statement.account, first, last)
    first, last = statement.since - PAIRED_APART_MAX, statement.until + PAIRED_APART_MAX
    matched = queries.matched_entries(conn, statement, first - service.RECORDING_LAG, last + service.RECORDING_LAG)
    free = [our for our in ours if first <= our.day <= last and our.entry_id not in matched]
    return {our.entry_id: our for our in ours}, free


def _likeliest(line: Line, free: list[OurLine]) -> list[OurLine]:
    if (whole := line.their_amount_idr) is None:
        return []

    def distance(our: OurLine) -> tuple[Decimal, int]:
        by_amount = min(abs(our.amount_idr - whole), abs(our.amount_idr - line.difference_idr))
        return by_amount, abs((our.day - line.day).days)

    fitting = (
        our
        for our in free
        if our.entry_id not in line.our_entry_ids
        and max(our.amount_idr * whole, our.amount_idr * line.difference_idr) > 0
    )
    return heapq.nsmallest(CANDIDATES_MAX, fitting, key=distance)


def _require_no_order(conn: Connection, runtime: Runtime, statement: Statement, line: Line) -> None:
    if any(order.for_line for order in _waiting(conn, runtime, statement, line)):
        raise LineHasOrder


def _waiting(conn: Connection, runtime: Runtime, statement: Statement, line: Line) -> list[WaitingOrder]:
    """The orders made for the line, and those made elsewhere that would close its difference."""
    return db.fetch_all(
        conn,
        WaitingOrder,
        """SELECT a.id AS approval_id, summary, requested_by, link.id IS NOT NULL AS for_line
           FROM approvals a LEFT JOIN statement_links link ON link.approval_id = a.id
           WHERE status = 'PENDING' AND CASE
             WHEN link.id IS NOT NULL THEN account = %(account)s AND (line_key = %(key)s OR undoes_entry_id = %(ours)s)
                  OR action = 'treasury.reverse' AND (payload ->> 'entry_id')::bigint = %(ours)s
             WHEN action = 'treasury.reverse' THEN (payload ->> 'entry_id')::bigint = ANY (%(entry_ids)s::bigint[])
             WHEN action IN ('treasury.fund', 'treasury.draw', 'treasury.loss', 'treasury.move')
             THEN %(lacking)s = (payload ->> 'amount')::numeric * CASE %(account)s::text
                  WHEN payload ->> 'to_account' THEN 1 WHEN payload ->> 'from_account' THEN -1
                  WHEN payload ->> 'account' THEN CASE action WHEN 'treasury.fund' THEN 1 ELSE -1 END END
           END ORDER BY a.id""",
        account=statement.account,
        key=_key_of(conn, statement, line),
        ours=line.our_entry_ids[0] if line.outcome is Outcome.ONLY_OURS else None,
        entry_ids=line.our_entry_ids,
        lacking=line.difference_idr / runtime.config.coin_idr,
    )


def _shown(ours: list[OurLine]) -> list[OurRecord]:
    return [OurRecord.model_validate(vars(our)) for our in ours]
