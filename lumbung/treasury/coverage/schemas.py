from datetime import date
from enum import auto
from typing import Annotated

from pydantic import Field

from lumbung.core.features import Closure
from lumbung.core.meanings import Unit
from lumbung.core.money import Coin, CoverageRatio
from lumbung.core.records import Choice, Input, Record, UnixTime
from lumbung.ledger.books import Books
from lumbung.treasury.book_checks.schemas import BookCheck
from lumbung.treasury.cash.schemas import AccountCash, Gap


class PublicCoverage(Record):
    ratio: CoverageRatio | None  # counted cash over owed; None while nothing is owed
    as_of: UnixTime  # of the oldest evidence that counts


class CoveragePoint(PublicCoverage):
    cash: Coin
    owed: Coin
    reserve: Coin
    shortfall: Coin
    cash_gap: Coin
    intake_open: bool


class Coverage(CoveragePoint):
    free_reserve: Coin
    accounts: Books
    counted_cash: Coin
    cash_accounts: list[AccountCash]
    gaps: list[Gap]
    closures: list[Closure]


class Interval(Choice):
    HOUR = auto()
    DAY = auto()


class HistoryRequest(Input):
    days: int = Field(90, strict=True, ge=1, le=400)


class Total(Record):
    count: int
    amount: Coin


class CoverageReport(Coverage):
    coin_idr: Annotated[int, Unit.RUPIAH]
    blocked: Total  # wallets whose holders are disabled or may not withdraw
    overdue_reviews: Total  # withdrawals that have waited over a day for staff
    last_check: BookCheck | None


class DueOnDay(Record):
    day: date
    vault_releases: Coin
    maturities: Coin
    yield_due: Coin
    total: Coin
