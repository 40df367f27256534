from decimal import Decimal
from enum import auto
from typing import NamedTuple

from pydantic import Field

from lumbung.core.money import BankedCoin
from lumbung.core.records import Choice, Record, UnixTime
from lumbung.ledger.mutations import Account


class CashAccount(Choice):
    PROVIDER = auto()
    BANK = auto()

    @property
    def in_ledger(self) -> Account:
        return Account(self)


class AccountCash(Record):
    account: CashAccount
    booked: BankedCoin
    shown: BankedCoin | None = Field(description="The last reading, carried forward. Null without one that counts.")
    counted: BankedCoin
    as_of: UnixTime | None = Field(description="When it was last read.")
    age_seconds: int | None = Field(description="Of that reading, in wall time.")

    @property
    def missing(self) -> Decimal:
        """What a reading shows not to be there."""
        return Decimal(0) if self.shown is None else self.booked - min(self.booked, self.shown)


class Accounts(NamedTuple):
    provider: AccountCash
    bank: AccountCash


class GapCause(Choice):
    PROVIDER = auto()  # no reading shows it at the provider
    BANK = auto()  # the bank shows less than the books
    BANK_UNPROVEN = auto()  # the bank has no recent reading, or its figure may lag


class Gap(Record):
    cause: GapCause
    amount: BankedCoin
    found_at: UnixTime
