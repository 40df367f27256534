"""How every order is asked for, checked and carried out."""

from decimal import Decimal
from typing import ClassVar, Self

from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.accounts.users import UserStatus
from lumbung.core.clock import Clock
from lumbung.core.errors import Fault, ServiceUnavailable, UserNotFound
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.money import format_amount, spell_amount
from lumbung.core.runtime import Runtime
from lumbung.ledger.books import Books, lock_books, read_books
from lumbung.ledger.errors import ReserveInsufficient
from lumbung.staff import wording
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval
from lumbung.staff.permissions import Permission
from lumbung.treasury import intake
from lumbung.treasury.cash import readings
from lumbung.treasury.cash import service as cash
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.errors import CashInsufficient
from lumbung.treasury.orders import operations
from lumbung.treasury.orders.schemas import OrderRequested

_FIGURES = {
    "provider": "Cash booked at the provider",
    "bank": "Cash booked at the bank",
    "reserve": "The operator's reserve",
    "shortfall": "The shortfall",
}


class Order(RepeatableRequest):
    action_name: ClassVar[str]
    needs_open_intake: ClassVar[bool] = False
    # An order that only records cannot raise counted cash, so it may go ahead on an old reading.
    spends: ClassVar[bool] = True

    @classmethod
    def action(cls) -> Action[Self]:
        return Action(cls.action_name, Permission.TREASURY_MANAGE, cls, _execute, prepare=_read_cash)

    def describe(self, conn: Connection, coin_idr: int) -> str:
        raise NotImplementedError

    def effects(self, conn: Connection, books: Books) -> list[str]:
        raise NotImplementedError

    def beneficiary(self, conn: Connection) -> int | None:
        return None

    def check(self, conn: Connection, books: Books) -> None:
        """Runs at the request, to refuse early, and again at the approval, under the reserve's lock."""

    def carry_out(self, conn: Connection, clock: Clock, approval: Approval, books: Books) -> None:
        raise NotImplementedError


def request(conn: Connection, runtime: Runtime, admin: Admin, order: Order) -> OrderRequested:
    admin.require(Permission.TREASURY_MANAGE)
    _hold_account_open(conn, user_id := order.beneficiary(conn))
    books = read_books(conn)
    _check(conn, runtime, order, books)
    warning = operations.same_reference(conn, getattr(order, "reference", None))
    requested = order.action().request(
        conn,
        runtime.clock,
        admin,
        order,
        subject=f"user:{user_id}" if user_id else "treasury",
        summary=order.describe(conn, runtime.config.coin_idr),
        effects=order.effects(conn, books),
        before=books.model_dump(mode="json", include={"provider", "bank", "reserve", "shortfall", "cash_gap"}),
        after=order.model_dump(mode="json", exclude={"request_id"}, exclude_none=True),
        user_id=user_id,
    )
    return OrderRequested(approval_id=requested.approval_id, warning=warning)


def _read_cash(runtime: Runtime, order: Order) -> None:
    """Runs just before the approval, outside any transaction."""
    try:
        failure = readings.take(runtime).bank_failure
    except Fault as error:
        failure = str(error)
    else:
        with runtime.engine.begin() as conn:
            failure = failure if cash.accounts(conn, read_books(conn)).bank.counted else None
    if failure and order.spends:
        raise ServiceUnavailable(f"Cash could not be read, so none is spent now. {failure}")


def _execute(conn: Connection, runtime: Runtime, approval: Approval, order: Order) -> None:
    _hold_account_open(conn, approval.user_id)
    books = lock_books(conn)
    _check(conn, runtime, order, books)
    order.carry_out(conn, runtime.clock, approval, books)


def _check(conn: Connection, runtime: Runtime, order: Order, books: Books) -> None:
    if order.needs_open_intake:
        intake.require_open(conn, runtime)
    order.check(conn, books)


def _hold_account_open(conn: Connection, user_id: int | None) -> None:
    if user_id is not None and users.keep_status(conn, user_id) is not UserStatus.ACTIVE:
        raise UserNotFound(user_id=user_id)


def shifts(books: Books, **changes: Decimal) -> list[str]:
    """In words, what these changes make of the books' figures of the same names."""
    return [
        f"{_FIGURES[name]} goes from {spell_amount(old := getattr(books, name))} to {wording.coin(old + change)}."
        for name, change in changes.items()
        if change
    ]


def cost_shifts(books: Books, amount: Decimal, account: CashAccount) -> list[str]:
    """Cash that is gone: the reserve bears what it can."""
    borne = min(amount, books.reserve)
    return shifts(books, **{account.lower(): -amount}, reserve=-borne, shortfall=amount - borne)


def place(account: CashAccount) -> str:
    return f"the {account.lower()} account"


def require_free_reserve(books: Books, amount: Decimal) -> None:
    if amount > books.free_reserve:
        raise ReserveInsufficient(free_reserve=format_amount(books.free_reserve))


def require_cash(books: Books, account: CashAccount, amount: Decimal) -> None:
    held = books.bank if account is CashAccount.BANK else books.provider
    if amount > held:
        raise CashInsufficient(account=account, held=format_amount(held))
