"""The books as they should be."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import ROUND_DOWN, Decimal
from typing import NamedTuple

ZERO = Decimal(0)
COIN_IDR = 1000


class Finding(NamedTuple):
    check: str
    problem: str


class Entry(NamedTuple):
    user_id: int
    currency: str
    biz_type: str
    available: Decimal
    frozen: Decimal


@dataclass
class Books:
    entries: Counter[Entry] = field(default_factory=Counter)
    # How a vault's releases are cut into entries depends on when its plan changed, so they count as a sum.
    released: dict[tuple[int, str], Decimal] = field(default_factory=dict)
    accounts: defaultdict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    withdrawal_statuses: dict[str, str] = field(default_factory=dict)
    holding_statuses: dict[int, str] = field(default_factory=dict)
    next_releases: dict[int, int | None] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def post(
        self, user_id: int, biz_type: str, available: Decimal, frozen: Decimal = ZERO, currency: str = "COIN"
    ) -> None:
        if available or frozen:
            self.entries[Entry(user_id, currency, biz_type, available, frozen)] += 1
            self.accounts["wallets" if currency == "COIN" else "consume_wallets"] += available + frozen

    def change(self, **changes: Decimal) -> None:
        for account, change in changes.items():
            self.accounts[account] += change

    def require(self, holds: object, check: str, problem: str) -> None:
        if not holds:
            self.findings.append(Finding(check, problem))


def cut(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.00000001"), ROUND_DOWN)


def coin(amount_idr: int) -> Decimal:
    return Decimal(amount_idr) / COIN_IDR
