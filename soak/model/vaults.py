"""A vault, from its plan and the changes that staff made to it."""

from decimal import Decimal

from soak.model.books import ZERO, Books, cut
from soak.model.facts import DAY_SECONDS, Vault


def book_vault(books: Books, vault: Vault, now: float) -> None:
    opened_in_time = vault.granted.earliest - 1 <= vault.opened_at <= vault.granted.latest
    books.require(opened_in_time, "vaults", f"vault {vault.vault_id} does not run from the moment of its grant")
    released, books.next_releases[vault.vault_id] = _progress(vault, now)
    if released:
        books.released[vault.user_id, f"vault:{vault.vault_id}"] = released
    books.change(reserve=-vault.total, vaults=vault.total - released, wallets=released)


def _progress(vault: Vault, now: float) -> tuple[Decimal, int | None]:
    """What is due by now, and when more will be."""
    plan, released, ratio_reached = vault.plan, ZERO, ZERO
    day, ratio = plan.first_wait_days, plan.first_ratio
    while ratio_reached < 1 and not vault.released_whole:
        due_at = vault.opened_at + max(0, day - vault.days_forward) * DAY_SECONDS
        if due_at > now:
            return released, due_at
        released += cut(vault.total * ratio)
        ratio_reached += ratio
        day, ratio = day + plan.period_days, plan.step_ratio
    return vault.total, None
