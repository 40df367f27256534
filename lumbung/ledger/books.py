"""The accounts' balances: a checkpoint plus the entries after it, so that no posting locks a shared row."""

import time
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.findings import Since
from lumbung.core.money import ZERO, Coin, Consume
from lumbung.core.records import Record
from lumbung.ledger.mutations import Account, Currency

WRITERS_WAIT_SECONDS = 5


class Books(Record):
    """cash + shortfall = owed + reserve, and consume_issued = consume_wallets + consume_spent."""

    provider: Coin
    bank: Coin
    shortfall: Coin
    wallets: Coin
    vaults: Coin
    principal: Coin
    escrow: Coin
    suspense: Coin
    reserve: Coin
    clearing: Coin
    cash_gap: Coin  # booked cash that does not count
    consume_issued: Consume
    consume_wallets: Consume
    consume_spent: Consume

    @property
    def cash(self) -> Decimal:
        return self.provider + self.bank

    @property
    def counted(self) -> Decimal:
        return self.cash - self.cash_gap

    @property
    def owed(self) -> Decimal:
        return self.wallets + self.vaults + self.principal + self.escrow + self.suspense

    @property
    def free_reserve(self) -> Decimal:
        return max(ZERO, min(self.reserve, self.counted - self.owed))

    @property
    def covered(self) -> bool:
        return self.counted >= self.owed


class Flows(NamedTuple):
    """A cash account's running totals, which carry a reading forward."""

    confirmed: Decimal  # by the provider, less drawings
    moved_out: Decimal


def read_books(conn: Connection) -> Books:
    """One statement, so the figures agree with each other while writers run."""
    found = db.rows(
        conn,
        """WITH balances AS (SELECT * FROM account_balances())
           SELECT currency::text, account::text, balance FROM balances
           UNION ALL SELECT NULL, NULL, provider + bank - provider_counted - bank_counted
           FROM (SELECT coalesce(-sum(balance) FILTER (WHERE account = 'PROVIDER'), 0) AS provider,
                        coalesce(-sum(balance) FILTER (WHERE account = 'BANK'), 0) AS bank FROM balances) booked,
                counted_cash(provider, bank)""",
    )
    balances = {(currency, account): balance for currency, account, balance in found}

    def held(account: Account, currency: Currency = Currency.COIN) -> Decimal:
        return Decimal(balances.get((currency, account), 0))

    return Books(
        provider=-held(Account.PROVIDER),
        bank=-held(Account.BANK),
        shortfall=-held(Account.SHORTFALL),
        wallets=held(Account.WALLETS),
        vaults=held(Account.VAULTS),
        principal=held(Account.PRINCIPAL),
        escrow=held(Account.ESCROW),
        suspense=held(Account.SUSPENSE),
        reserve=held(Account.RESERVE),
        clearing=held(Account.CLEARING),
        cash_gap=balances[None, None],
        consume_issued=-held(Account.ISSUED, Currency.CONSUME),
        consume_wallets=held(Account.WALLETS, Currency.CONSUME),
        consume_spent=held(Account.SPENT, Currency.CONSUME),
    )


def read_flows(conn: Connection, account: Account, booked: Decimal) -> Flows:
    """`booked` must come from the same snapshot."""
    query = "SELECT * FROM cash_flows(%(account)s::ledger_account, %(booked)s)"
    return Flows(*db.rows(conn, query, account=account, booked=booked)[0])


def balances_through(conn: Connection, since: Since, through_id: int) -> str:
    """For a later `Since`. They come from the entries, and owe nothing to the checkpoint."""
    balances: str = db.scalar(
        conn,
        """SELECT coalesce(json_agg(totals), '[]')::text
           FROM (SELECT currency, account, sum(balance)::text AS balance
                 FROM (SELECT * FROM json_to_recordset(%(balances)s)
                                     AS (currency currency, account ledger_account, balance numeric)
                       UNION ALL SELECT * FROM account_changes(%(after_id)s, %(through_id)s)) parts
                 GROUP BY 1, 2) totals""",
        through_id=through_id,
        **since._asdict(),
    )
    return balances


def lock_books(conn: Connection) -> Books:
    """Holds off every debit of the reserve until the transaction ends. Call it before any wallet is locked."""
    db.execute(conn, "SELECT lock_reserve()")
    return read_books(conn)


def last_final_entry_id(conn: Connection) -> int | None:
    """An id at or below which no entry can still appear, or None if a writer takes too long to say.

    Ids commit out of order. Whoever drew an id below the highest visible one held a write lock on the table
    when it did, so once today's lock holders are gone, every such id is either visible or abandoned.
    """
    highest: int = db.scalar(conn, "SELECT coalesce(max(id), 0) FROM asset_ledgers")
    writers_sql = """SELECT virtualtransaction FROM pg_locks
                     WHERE relation = 'asset_ledgers'::regclass AND mode = 'RowExclusiveLock'
                       AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""
    writers = set(db.column(conn, writers_sql))
    deadline = time.monotonic() + WRITERS_WAIT_SECONDS
    while writers:
        if time.monotonic() > deadline:
            return None
        time.sleep(0.01)
        writers &= set(db.column(conn, writers_sql))
    return highest


def advance_checkpoint(conn: Connection) -> None:
    """Folds the finished entries into the checkpoint. The transaction must not have posted anything itself."""
    if not db.scalar(conn, "SELECT pg_try_advisory_xact_lock(hashtext('lumbung.checkpoint'))"):
        return
    db.execute(
        conn,
        """INSERT INTO ledger_checkpoint (currency, account, balance, through_id)
           SELECT *, %(through_id)s::bigint FROM account_balances(%(through_id)s::bigint)
           WHERE %(through_id)s::bigint > (SELECT coalesce(max(through_id), 0) FROM ledger_checkpoint)
           ON CONFLICT (currency, account)
           DO UPDATE SET balance = excluded.balance, through_id = excluded.through_id""",
        through_id=last_final_entry_id(conn),
    )
