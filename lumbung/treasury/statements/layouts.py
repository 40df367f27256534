"""What admins have answered about a table's layout, kept for the next file with the same headings."""

from sqlalchemy import Connection

from lumbung.core import db, paging, refs
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Record, UnixTime
from lumbung.staff import audit
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.errors import LayoutNotFound
from lumbung.treasury.statements.reading.schemas import Answer, Layout
from lumbung.treasury.statements.reading.table import layout_key


class KnownLayout(Record):
    layout_id: refs.Serial[int]
    account: CashAccount
    headings: list[str]
    answer: Answer
    answered_by: refs.Admin[int]
    answered_at: UnixTime


def answers(conn: Connection, account: CashAccount) -> dict[str, Answer]:
    found = db.rows(conn, "SELECT key, answer FROM statement_layouts WHERE account = %(account)s", account=account)
    return {key: Answer.model_validate(answer) for key, answer in found}


def remember(conn: Connection, clock: Clock, admin_id: int, account: CashAccount, layout: Layout) -> None:
    known = db.fetch_one(
        conn,
        KnownLayout,
        """INSERT INTO statement_layouts (account, key, headings, answer, answered_by, answered_at)
           VALUES (%(account)s, %(key)s, %(headings)s, %(answer)s, %(admin_id)s, %(now)s)
           ON CONFLICT (account, key) DO UPDATE
           SET answer = excluded.answer, answered_by = excluded.answered_by, answered_at = excluded.answered_at
           RETURNING *, id AS layout_id""",
        account=account,
        key=layout_key(layout.headings),
        headings=layout.headings,
        answer=db.jsonb(layout.answer),
        admin_id=admin_id,
        now=clock.now(),
    )
    audit.record(conn, clock, admin_id, "statement_layout.answer", f"statement_layout:{known.layout_id}", after=known)


def list_layouts(conn: Connection, window: Window) -> Listing[KnownLayout]:
    return paging.fetch_listing(conn, KnownLayout, "SELECT *, id AS layout_id FROM statement_layouts", window)


def forget(conn: Connection, clock: Clock, admin_id: int, layout_id: int) -> KnownLayout:
    """Statements that were read with it stay as they are."""
    gone = db.fetch_optional(
        conn, KnownLayout, "DELETE FROM statement_layouts WHERE id = %(id)s RETURNING *, id AS layout_id", id=layout_id
    )
    if gone is None:
        raise LayoutNotFound
    audit.record(conn, clock, admin_id, "statement_layout.forget", f"statement_layout:{layout_id}", before=gone)
    return gone
