from datetime import date
from typing import Annotated

from pydantic import Field

from lumbung.core.money import ZERO, Coin
from lumbung.core.paging import Items
from lumbung.core.records import Input, Record, UnixTime

DAYS_USUAL = 90
DAYS_MAX = 1100

Day = Annotated[date, Field(ge=date(2000, 1, 1), lt=date(3000, 1, 1))]


class DayRange(Input):
    since: Day | None = Field(None, description=f"The first day. By default, the range has {DAYS_USUAL} days.")
    until: Day | None = Field(None, description="The last day, which is included. By default, today.")


class DayFigures(Record):
    """Amounts are in COIN. What is undone counts apart, on the day that it is undone, so a day that is over stays."""

    day: date
    sign_ups: int = Field(
        0, description="Accounts opened, also if closed since. An imported account counts on its day in 1.0."
    )
    active_holders: int = Field(
        0,
        description="Holders who topped up, asked to withdraw, sent a transfer or a gift, spent in a game, or bought "
        "or redeemed savings. Receiving money does not count.",
    )
    topups: Coin = Field(ZERO, description="Payments credited to a wallet. One in suspense counts once credited.")
    topups_count: int = 0
    topups_reversed: Coin = Field(
        ZERO,
        description="Credited payments that the provider took back, whether the holder or the operator bore it, "
        "less what a holder was repaid when that was undone.",
    )
    withdrawals: Coin = Field(ZERO, description="Paid out, without the fee, on the day that the payout succeeded.")
    withdrawals_count: int = 0
    withdrawals_reversed: Coin = Field(ZERO, description="Payouts that came back to the wallet after succeeding.")
    transfers: Coin = Field(ZERO, description="Sent from one holder to another, counted once, for the sender.")
    transfers_count: int = 0
    savings_sold: Coin = Field(ZERO, description="The price that holders paid for savings.")
    savings_sold_count: int = 0
    savings_redeemed: Coin = Field(ZERO, description="The price paid back for savings that were redeemed early.")
    fees: Coin = Field(ZERO, description="Withdrawal fees, and the operator's share of gifts that were paid in COIN.")
    fees_refunded: Coin = Field(ZERO, description="The fees of payouts that came back.")
    as_of: UnixTime  # the report's, so that a file of these rows has it too


class DailyReport(Items[DayFigures]):
    since: date
    until: date
    as_of: UnixTime | None = Field(
        description="All that had happened by then is counted, and later days are left out. "
        "Null until the worker has been through the ledger once."
    )
