from sqlalchemy import Connection

from lumbung import db
from lumbung.accounts import checks as account_checks
from lumbung.findings import Check, Finding
from lumbung.growth import checks as growth_checks
from lumbung.holding import checks as holding_checks
from lumbung.ledger import checks as ledger_checks
from lumbung.payments import checks as payment_checks
from lumbung.points import checks as points_checks
from lumbung.treasury import operations, seal
from lumbung.vault import checks as vault_checks
from lumbung.vip import checks as vip_checks

CHECKS: list[Check] = [
    ledger_checks.books_balance,
    ledger_checks.checkpoint_matches_entries,
    ledger_checks.wallets_match_entries,
    ledger_checks.entries_follow_on,
    ledger_checks.entries_follow_routes,
    seal.entries_match_seals,
    operations.operations_match_bank,
    account_checks.closed_accounts_hold_no_money,
    payment_checks.suspense_matches_account,
    payment_checks.payments_match_entries,
    payment_checks.withdrawals_match_entries,
    payment_checks.refunded_withdrawals_were_not_paid,
    vault_checks.vaults_match_account,
    vault_checks.vaults_match_releases,
    holding_checks.holdings_match_accounts,
    holding_checks.holdings_match_entries,
    holding_checks.holdings_match_days,
    holding_checks.products_match_holdings,
    holding_checks.active_values_match_holdings,
    vip_checks.vip_members_match_logs,
    points_checks.points_match_entries,
    growth_checks.tracks_match_facts,
]


def verify_books(conn: Connection) -> dict[str, list[Finding]]:
    """Every check's findings, by the check's name. It needs a transaction of its own, and writers may be running."""
    db.use_one_snapshot(conn)
    return {check.__name__: list(check(conn)) for check in CHECKS}
