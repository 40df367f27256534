"""Booked cash beside counted cash, as staff see it, and the reasons that it gives to close intake."""

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import Connection

from lumbung.core import db, epochs
from lumbung.core.features import Closure
from lumbung.core.money import spell_coin
from lumbung.core.records import UnixTime
from lumbung.core.runtime import Runtime
from lumbung.ledger.books import Books, read_books
from lumbung.treasury.cash.schemas import AccountCash, Accounts, Gap, GapCause

PROVIDER_READING_AGE_MAX = timedelta(hours=1)


def accounts(conn: Connection, books: Books) -> Accounts:
    found = db.fetch_all(
        conn,
        AccountCash,
        """SELECT account, booked, shown, counted, as_of,
                  floor(extract(epoch FROM clock_timestamp() - read_at))::int AS age_seconds
           FROM counted_cash(%(provider)s, %(bank)s),
                LATERAL (VALUES ('PROVIDER', %(provider)s, provider_shown, provider_counted),
                                ('BANK', %(bank)s, bank_shown, bank_counted)) cash (account, booked, shown, counted)
           LEFT JOIN ((SELECT 'PROVIDER', as_of, read_at FROM cash_readings ORDER BY read_at DESC LIMIT 1)
                      UNION ALL (SELECT 'BANK', as_of, read_at FROM cash_readings WHERE bank IS NOT NULL
                                 ORDER BY read_at DESC LIMIT 1)) last (account, as_of, read_at) USING (account)
           ORDER BY account DESC""",
        provider=books.provider,
        bank=books.bank,
    )
    return Accounts(*found)


def bank_lag(conn: Connection) -> timedelta:
    """How old the figure that the bank gives may be."""
    lag: timedelta = db.scalar(conn, "SELECT bank_lag()")
    return lag


def gaps(provider: AccountCash, bank: AccountCash, as_of: UnixTime) -> list[Gap]:
    """Why booked cash does not count."""
    at_provider = provider.booked - provider.counted if provider.shown is None else provider.missing
    uncounted = provider.booked - provider.counted + bank.booked - bank.counted
    amounts = {
        GapCause.BANK: bank.missing,
        GapCause.BANK_UNPROVEN: uncounted - at_provider - bank.missing,
        GapCause.PROVIDER: at_provider,
    }
    return [Gap(cause=cause, amount=amount, found_at=as_of) for cause, amount in amounts.items() if amount > 0]


def cash_closures(conn: Connection, runtime: Runtime) -> Iterator[Closure]:
    age = db.scalar(conn, "SELECT clock_timestamp() - max(read_at) FROM cash_readings")
    if age is None or age >= PROVIDER_READING_AGE_MAX:
        yield Closure(
            reason="READING_STALE",
            problem="The provider's balance has not been read in the last hour.",
            remedy="Start the worker, or run `lumbung read-cash` to see why the provider does not answer.",
        )
    elif epochs.began_since(conn, db.scalar(conn, "SELECT max(read_at) FROM cash_readings")):
        yield Closure(
            reason="READING_STALE",
            problem="The provider's balance has not been read since Postgres was restarted, promoted or restored.",
            remedy="Start the worker, or run `lumbung read-cash`.",
        )
    books = read_books(conn)
    if not books.covered:
        yield Closure(
            reason="CASH_SHORT",
            problem=f"Counted cash is {spell_coin(books.owed - books.counted)} below what is owed.",
            remedy=" ".join(_remedies(runtime, books, *accounts(conn, books))),
        )


def _remedies(runtime: Runtime, books: Books, provider: AccountCash, bank: AccountCash) -> Iterator[str]:
    if books.shortfall > books.reserve:
        yield f"Pay in {spell_coin(books.shortfall - books.reserve)}, and record the funding."
    for each in (provider, bank):
        if each.missing:
            missing = f"{spell_coin(each.missing)} that the books show at the {each.account.lower()}"
            yield f"Put back the {missing}, or write it off and fund it."
    if provider.shown is None:
        yield "The provider's cash counts once it has been read."
    if bank.booked and bank.shown is None:
        mend = "Mend the bank's feed" if runtime.config.bank else "Set the LUMBUNG_BANK__* variables"
        yield f"{mend}, or move the bank's cash to the provider."
    elif provider.shown is not None and books.cash_gap > provider.missing + bank.missing:
        yield "What has just been paid in counts after a bank reading 30 minutes later."
