"""Wallets and entries as staff see them."""

from collections.abc import Generator

from sqlalchemy import Connection

from lumbung.core import paging, sql
from lumbung.core.clock import Clock
from lumbung.core.errors import InvalidRequest
from lumbung.core.paging import Listing
from lumbung.ledger import wallets
from lumbung.ledger.numbers import entry_id_of
from lumbung.ledger.schemas import Balance
from lumbung.staff import scope
from lumbung.staff.admins import Admin
from lumbung.wallet.schemas import BookedEntry, EntrySearch, StatementRequest
from lumbung.wallet.statements import statement_lines

# Counting or skipping within a scope probes the users of every entry on the way.
SCOPED_ROWS_MAX = 10_000


def search_entries(conn: Connection, admin: Admin, search: EntrySearch) -> Listing[BookedEntry]:
    """For an admin with a scope, a total of 10,001 means "more than 10,000"."""
    scoped = admin.scope_user_id is not None
    if scoped and search.offset > SCOPED_ROWS_MAX:
        advice = f"offset: at most {SCOPED_ROWS_MAX}. Narrow the search instead."
        raise InvalidRequest(advice, field="offset", rule="maximum", limit=SCOPED_ROWS_MAX)
    return paging.fetch_listing(
        conn,
        BookedEntry,
        "SELECT * FROM asset_ledgers",
        search,
        scope.visible(admin),
        *search.conditions(),
        sql.equal(user_id=search.user_id, id=search.entry_id, reference=search.reference),
        sql.equal(id=entry_id_of(search.transaction_no) if search.transaction_no else None),
        total_max=SCOPED_ROWS_MAX + 1 if scoped else None,
    )


def balances_of(conn: Connection, admin: Admin, user_id: int) -> list[Balance]:
    scope.require_user(conn, admin, user_id)
    return wallets.balances(conn, user_id)


def statement_of(conn: Connection, clock: Clock, admin: Admin, request: StatementRequest) -> Generator[bytes]:
    scope.require_user(conn, admin, request.user_id)
    return statement_lines(conn, clock, request.user_id, request)
