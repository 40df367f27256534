"""What the operator gives to a user. There is no way to take it back."""

from typing import Annotated

from sqlalchemy import Connection

from lumbung.core import refs
from lumbung.core.clock import Clock
from lumbung.core.meanings import Unit
from lumbung.core.money import PositiveAmount, PositiveCoin
from lumbung.core.records import Id, Reason
from lumbung.ledger.books import Books
from lumbung.ledger.mutations import Account, BizType, Currency, income
from lumbung.staff import wording
from lumbung.staff.approvals import Approval
from lumbung.treasury.orders import operations
from lumbung.treasury.orders.operations import purpose
from lumbung.treasury.orders.service import Order, require_free_reserve, shifts


class Goodwill(Order):
    action_name = "treasury.goodwill"

    user_id: refs.User[Id]
    amount: PositiveCoin
    reason: Reason

    def describe(self, conn: Connection, coin_idr: int) -> str:
        return f"Credit {wording.user(conn, self.user_id)} with {wording.coin(self.amount)} from the reserve"

    def effects(self, conn: Connection, books: Books) -> list[str]:
        return [*shifts(books, reserve=-self.amount), "The holder can spend it at once. It cannot be taken back."]

    def beneficiary(self, conn: Connection) -> int:
        return self.user_id

    def check(self, conn: Connection, books: Books) -> None:
        require_free_reserve(books, self.amount)

    def carry_out(self, conn: Connection, clock: Clock, approval: Approval, books: Books) -> None:
        credit = income(self.user_id, self.amount, source=Account.RESERVE, **purpose(approval, BizType.GOODWILL))
        operations.post(conn, clock, approval, [credit], reason=self.reason)


class ConsumeGrant(Goodwill):
    action_name = "treasury.grant_consume"
    spends = False

    amount: Annotated[PositiveAmount, Unit.CONSUME]

    def describe(self, conn: Connection, coin_idr: int) -> str:
        return f"Grant {wording.coin(self.amount, Currency.CONSUME)} to {wording.user(conn, self.user_id)}"

    def effects(self, conn: Connection, books: Books) -> list[str]:
        return ["CONSUME cannot be withdrawn, and costs the reserve nothing. It cannot be taken back."]

    def check(self, conn: Connection, books: Books) -> None:
        """CONSUME is not money, so it needs no reserve."""

    def carry_out(self, conn: Connection, clock: Clock, approval: Approval, books: Books) -> None:
        credit = income(self.user_id, self.amount, source=Account.ISSUED, **purpose(approval, BizType.CONSUME_GRANT))
        credit.currency = Currency.CONSUME
        operations.post(conn, clock, approval, [credit], reason=self.reason)
