"""The operator's cash: paying it in, taking it out, moving it, and writing it off."""

from typing import Annotated, Self

from pydantic import model_validator
from sqlalchemy import Connection

from lumbung.core.clock import Clock
from lumbung.core.meanings import Unit
from lumbung.core.money import PositiveAmount, PositiveCoin, format_amount
from lumbung.core.records import Name, Reason
from lumbung.ledger.books import Books, read_books
from lumbung.ledger.errors import ReserveInsufficient
from lumbung.ledger.mutations import Account, BizType, move
from lumbung.staff import wording
from lumbung.staff.approvals import Approval
from lumbung.treasury.cash import readings
from lumbung.treasury.cash import service as cash
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.costs import reserve_then_shortfall
from lumbung.treasury.errors import CashInsufficient, ShortfallSmaller
from lumbung.treasury.orders import operations
from lumbung.treasury.orders.operations import purpose
from lumbung.treasury.orders.service import Order, cost_shifts, place, require_cash, require_free_reserve, shifts

_ONLY_BOOKED = "This only books it: no money is sent."


class Funding(Order):
    action_name = "treasury.fund"
    spends = False

    amount: Annotated[PositiveAmount, Unit.BANKED]
    reference: Name
    account: CashAccount = CashAccount.PROVIDER

    def describe(self, conn: Connection, coin_idr: int) -> str:
        warning = operations.reference_warning(conn, self.reference)
        return f"Record {wording.banked(self.amount, coin_idr)} paid into {place(self.account)}{warning}"

    def effects(self, conn: Connection, books: Books) -> list[str]:
        closing = min(self.amount, books.shortfall)
        moved = shifts(books, **{self.account.lower(): self.amount}, shortfall=-closing, reserve=self.amount - closing)
        return [*moved, f"It counts as cash only once the {self.account.lower()} shows it."]

    def carry_out(self, conn: Connection, clock: Clock, approval: Approval, books: Books) -> None:
        closing = min(self.amount, books.shortfall)
        legs = [
            move(amount, source=self.account.in_ledger, destination=to, **purpose(approval, BizType.FUNDING, f":{to}"))
            for to, amount in ((Account.SHORTFALL, closing), (Account.RESERVE, self.amount - closing))
            if amount
        ]
        # It may have come out of the bank, whose figure lags.
        _, bank = cash.accounts(conn, books)
        counts_from = readings.funding_counts_from(conn) if min(bank.booked, bank.shown or 0) > 0 else None
        operations.post(conn, clock, approval, legs, reference=self.reference, counts_from=counts_from)


class Drawing(Order):
    action_name = "treasury.draw"
    needs_open_intake = True

    amount: Annotated[PositiveAmount, Unit.BANKED]
    reference: Name
    account: CashAccount = CashAccount.PROVIDER

    def describe(self, conn: Connection, coin_idr: int) -> str:
        warning = operations.reference_warning(conn, self.reference)
        return f"Draw {wording.banked(self.amount, coin_idr)} of the reserve from {place(self.account)}{warning}"

    def effects(self, conn: Connection, books: Books) -> list[str]:
        return [*cost_shifts(books, self.amount, self.account), _ONLY_BOOKED]

    def check(self, conn: Connection, books: Books) -> None:
        require_free_reserve(books, self.amount)
        require_cash(books, self.account, self.amount)
        for each in cash.accounts(conn, books):
            if each.account is self.account and each.shown is not None and self.amount > each.shown:
                held = format_amount(each.shown)
                raise CashInsufficient("The last reading shows less than this there.", account=self.account, held=held)

    def carry_out(self, conn: Connection, clock: Clock, approval: Approval, books: Books) -> None:
        drawing = move(
            self.amount,
            source=Account.RESERVE,
            destination=self.account.in_ledger,
            **purpose(approval, BizType.DRAWING),
        )
        operations.post(conn, clock, approval, [drawing], reference=self.reference)


class CashMove(Order):
    action_name = "treasury.move"
    spends = False

    amount: Annotated[PositiveAmount, Unit.BANKED]
    reference: Name
    from_account: CashAccount
    to_account: CashAccount

    @model_validator(mode="after")
    def _two_accounts(self) -> Self:
        if self.from_account is self.to_account:
            raise ValueError("from_account and to_account must differ")
        return self

    def describe(self, conn: Connection, coin_idr: int) -> str:
        warning = operations.reference_warning(conn, self.reference)
        if self.to_account is CashAccount.BANK and cash.accounts(conn, read_books(conn)).bank.shown is None:
            warning += ". The bank has no recent reading, so it will not count there"
        way = f"from {place(self.from_account)} to {place(self.to_account)}"
        return f"Record {wording.banked(self.amount, coin_idr)} moved {way}{warning}"

    def effects(self, conn: Connection, books: Books) -> list[str]:
        return [
            *shifts(books, **{self.from_account.lower(): -self.amount, self.to_account.lower(): self.amount}),
            _ONLY_BOOKED,
        ]

    def check(self, conn: Connection, books: Books) -> None:
        require_cash(books, self.from_account, self.amount)

    def carry_out(self, conn: Connection, clock: Clock, approval: Approval, books: Books) -> None:
        moved = move(
            self.amount,
            source=self.to_account.in_ledger,  # in the ledger, cash is the source of what it backs
            destination=self.from_account.in_ledger,
            **purpose(approval, BizType.CASH_MOVE),
        )
        operations.post(conn, clock, approval, [moved], reference=self.reference)


class Loss(Order):
    action_name = "treasury.loss"
    spends = False

    amount: Annotated[PositiveAmount, Unit.BANKED]
    account: CashAccount
    reason: Reason
    reference: Name | None = None

    def describe(self, conn: Connection, coin_idr: int) -> str:
        return f"Write off {wording.banked(self.amount, coin_idr)} missing from {place(self.account)}"

    def effects(self, conn: Connection, books: Books) -> list[str]:
        return [*cost_shifts(books, self.amount, self.account), "No holder's balance changes."]

    def check(self, conn: Connection, books: Books) -> None:
        require_cash(books, self.account, self.amount)

    def carry_out(self, conn: Connection, clock: Clock, approval: Approval, books: Books) -> None:
        loss = move(
            self.amount, source=Account.RESERVE, destination=self.account.in_ledger, **purpose(approval, BizType.LOSS)
        )
        legs = reserve_then_shortfall(conn, loss)
        operations.post(conn, clock, approval, legs, reference=self.reference, reason=self.reason)


class ShortfallCover(Order):
    action_name = "treasury.cover_shortfall"
    spends = False

    amount: PositiveCoin

    def describe(self, conn: Connection, coin_idr: int) -> str:
        return f"Close {wording.coin(self.amount)} of the shortfall from the reserve"

    def effects(self, conn: Connection, books: Books) -> list[str]:
        return shifts(books, reserve=-self.amount, shortfall=-self.amount)

    def check(self, conn: Connection, books: Books) -> None:
        if self.amount > books.shortfall:
            raise ShortfallSmaller(shortfall=format_amount(books.shortfall))
        if self.amount > books.reserve:
            raise ReserveInsufficient("The reserve holds less than this.", reserve=format_amount(books.reserve))

    def carry_out(self, conn: Connection, clock: Clock, approval: Approval, books: Books) -> None:
        cover = move(
            self.amount,
            source=Account.RESERVE,
            destination=Account.SHORTFALL,
            **purpose(approval, BizType.SHORTFALL_COVER),
        )
        operations.post(conn, clock, approval, [cover])
