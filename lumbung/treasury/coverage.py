from sqlalchemy import Connection

from lumbung.clock import Clock
from lumbung.ledger.books import Books, read_books
from lumbung.money import Amount, round_down
from lumbung.records import Record, UnixTime
from lumbung.treasury.errors import IntakeClosed


class Coverage(Record):
    cash: Amount
    owed: Amount
    reserve: Amount
    free_reserve: Amount
    shortfall: Amount
    cash_gap: Amount
    ratio: Amount | None  # cash less the gap, over owed; None while nothing is owed
    intake_open: bool
    accounts: Books
    as_of: UnixTime


def coverage(conn: Connection, clock: Clock) -> Coverage:
    books = read_books(conn)
    return Coverage(
        cash=books.cash,
        owed=books.owed,
        reserve=books.reserve,
        free_reserve=books.free_reserve,
        shortfall=books.shortfall,
        cash_gap=books.cash_gap,
        ratio=round_down((books.cash - books.cash_gap) / books.owed) if books.owed else None,
        intake_open=books.intake_open,
        accounts=books,
        as_of=clock.now(),
    )


def require_intake_open(books: Books) -> None:
    if not books.intake_open:
        raise IntakeClosed
