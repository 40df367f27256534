"""Whether a user still has money here, or something under way that may bring some.

Such an account cannot be closed, and disabling it lapses.
"""

from collections.abc import Callable

from sqlalchemy import Connection

from lumbung.holding import queries as holdings
from lumbung.ledger import wallets
from lumbung.payments import unfinished as payments
from lumbung.vault import queries as vaults


def _has_balance(conn: Connection, user_id: int) -> bool:
    """Promotional credit is not money, and ends with the account."""
    coin = wallets.coin_balance(conn, user_id)
    return bool(coin.available or coin.frozen)


# A line for each feature. Users and staff see the names. Whatever opens such business calls `users.require_parties`.
CHECKS: dict[str, Callable[[Connection, int], bool]] = {
    "HOLDING": holdings.has_live_holding,
    "TOPUP": payments.has_open_topup,
    "VAULT": vaults.has_open_vault,
    "WITHDRAWAL": payments.has_open_withdrawal,
    # Last, because the others end by paying into it: money that moves while we look is still seen.
    "BALANCE": _has_balance,
}


def open_business(conn: Connection, user_id: int) -> list[str]:
    return [name for name, is_open in CHECKS.items() if is_open(conn, user_id)]
