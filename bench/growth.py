"""A ledger of any size, for the benchmarks that ask how a time grows with it."""

from sqlalchemy import Connection, Engine

from lumbung.core import db
from lumbung.ledger import books

WALLETS = 10_000


def open_wallets(conn: Connection) -> None:
    db.execute(conn, "INSERT INTO users (id, created_at) SELECT generate_series(1, %(n)s::int), now()", n=WALLETS)
    db.execute(conn, "INSERT INTO user_assets (user_id, currency) SELECT id, 'COIN' FROM users")


def grow_ledger(engine: Engine, entries: int, days: int = 1) -> None:
    """Top-ups of 1,000 in turn over all wallets, written directly, as posting millions would take many minutes.

    Each round over the wallets falls on one of the last `days` days.
    """
    with engine.begin() as conn:
        rounds = (entries - db.scalar(conn, "SELECT count(*) FROM asset_ledgers")) // WALLETS
        db.execute(
            conn,
            """WITH added AS (
                   INSERT INTO asset_ledgers (
                       user_id, created_at, currency, kind, source, destination, amount, available_delta,
                       available_before, available_after, frozen_delta, frozen_before, frozen_after, biz_type,
                       reference, idempotency_key)
                   SELECT user_id, now() - n %% %(days)s * interval '1 day',
                          'COIN', 'INCOME', 'PROVIDER', 'WALLETS', 1000, 1000,
                          available + 1000 * (n - 1), available + 1000 * n, 0, 0, 0, 'TOPUP', 'bench',
                          concat_ws(':', %(entries)s::int, n, user_id)
                   FROM generate_series(1, %(rounds)s::int) n, user_assets ORDER BY n, user_id)
               UPDATE user_assets
               SET available = available + 1000 * %(rounds)s::int, total_in = total_in + 1000 * %(rounds)s::int""",
            rounds=rounds,
            entries=entries,
            days=days,
        )
    with engine.begin() as conn:
        books.advance_checkpoint(conn)  # as the sweep does every few seconds
        db.execute(conn, "ANALYZE asset_ledgers")
        db.execute(conn, "CHECKPOINT")
