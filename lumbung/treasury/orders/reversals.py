"""Undoing a mistake by a linked entry: once, and never to the operator's gain."""

from typing import Protocol

from sqlalchemy import Connection

from lumbung.core import db, refs
from lumbung.core.clock import Clock
from lumbung.core.money import Amount
from lumbung.core.records import Id, Reason, Record
from lumbung.ledger.books import Books
from lumbung.ledger.errors import AlreadyReversed
from lumbung.ledger.mutations import Account, BizType, Currency, Kind, Mutation
from lumbung.staff import wording
from lumbung.staff.approvals import Approval
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.costs import reserve_then_shortfall
from lumbung.treasury.errors import EntryNotFound, NotReversible
from lumbung.treasury.orders import operations
from lumbung.treasury.orders.operations import purpose
from lumbung.treasury.orders.service import Order, cost_shifts, require_cash, require_free_reserve, shifts

_OWN_RECORDS = (BizType.FUNDING, BizType.CASH_MOVE)
_WHY_NOT = {
    BizType.DRAWING: "If the money came back, record it as funding.",
    BizType.LOSS: "If the money came back, record it as funding.",
    BizType.TOPUP: "A top-up is reversed only when the provider confirms that it took the money back.",
}


class _Entry(Protocol):
    @property
    def biz_type(self) -> BizType: ...
    @property
    def source(self) -> Account: ...
    @property
    def destination(self) -> Account: ...


class _Mistake(Record):
    """An entry, or all the entries of one treasury operation."""

    entry_id: int
    operation_id: int | None
    user_id: int | None
    currency: Currency
    biz_type: BizType
    source: Account
    destination: Account
    amount: Amount
    reversed: bool


class Reversal(Order):
    action_name = "treasury.reverse"

    entry_id: refs.Entry[Id]
    reason: Reason

    def describe(self, conn: Connection, coin_idr: int) -> str:
        mistake = _find(conn, self.entry_id)
        what = f"{wording.spoken(mistake.biz_type)} of {wording.coin(mistake.amount, mistake.currency)}"
        whose = f", paid by {wording.user(conn, mistake.user_id)}" if mistake.user_id else ""
        return f"Reverse entry {self.entry_id}: {what}{whose}"

    def effects(self, conn: Connection, books: Books) -> list[str]:
        mistake = _find(conn, self.entry_id)
        amount = mistake.amount
        if mistake.biz_type is BizType.FUNDING:
            return cost_shifts(books, amount, CashAccount(mistake.source))
        if mistake.biz_type is BizType.CASH_MOVE:
            return shifts(books, **{mistake.source.lower(): -amount, mistake.destination.lower(): amount})
        cost = shifts(books, reserve=-amount) if mistake.currency is Currency.COIN else []
        return [f"The holder gets {wording.coin(amount, mistake.currency)} back.", *cost]

    def beneficiary(self, conn: Connection) -> int | None:
        return _find(conn, self.entry_id).user_id

    def check(self, conn: Connection, books: Books) -> None:
        mistake = _find(conn, self.entry_id)
        if mistake.reversed:
            raise AlreadyReversed
        if mistake.biz_type in _OWN_RECORDS:
            require_cash(books, CashAccount(mistake.source), mistake.amount)
        elif not _is_refundable(mistake):
            why = _WHY_NOT.get(mistake.biz_type, "Only funding, cash moves and what a user paid the operator can be.")
            raise NotReversible(f"{mistake.biz_type} cannot be reversed. {why}", biz_type=mistake.biz_type)
        elif mistake.currency is Currency.COIN:
            require_free_reserve(books, mistake.amount)

    def carry_out(self, conn: Connection, clock: Clock, approval: Approval, books: Books) -> None:
        mistake = _find(conn, self.entry_id)
        undoing = Mutation(
            kind=Kind.INCOME if mistake.user_id else Kind.MOVE,
            user_id=mistake.user_id,
            amount=mistake.amount,
            source=mistake.destination,
            destination=mistake.source,
            **purpose(approval, BizType.REVERSAL),
        )
        undoing.currency, undoing.reverses_id = mistake.currency, mistake.entry_id
        legs = [undoing]
        if mistake.biz_type is BizType.FUNDING:
            # Whatever the funding has paid for since stays paid for, so its undoing is a cost like any other.
            undoing.source = Account.RESERVE
            legs = reserve_then_shortfall(conn, undoing)
        operations.post(conn, clock, approval, legs, reason=self.reason, reverses_id=mistake.operation_id)


def may_reverse(entry: _Entry) -> bool:
    return entry.biz_type in _OWN_RECORDS or _is_refundable(entry)


def _is_refundable(mistake: _Entry) -> bool:
    # A withdrawal's fee comes back by itself if the payout is returned, so it must not be refunded here as well.
    return (
        mistake.source is Account.WALLETS
        and mistake.destination in (Account.RESERVE, Account.SPENT)
        and not mistake.biz_type.startswith(BizType.WITHDRAWAL)
    )


def _find(conn: Connection, entry_id: int) -> _Mistake:
    mistake = db.fetch_optional(
        conn,
        _Mistake,
        """SELECT first.id AS entry_id, o.id AS operation_id, e.user_id, e.currency, e.biz_type, e.source,
                  e.destination, coalesce(o.amount, e.amount) AS amount,
                  EXISTS (SELECT FROM asset_ledgers WHERE reverses_id = first.id) AS reversed
           FROM asset_ledgers e LEFT JOIN treasury_operations o ON e.id = ANY (o.entry_ids),
                LATERAL (SELECT coalesce(o.entry_ids[1], e.id) AS id) first
           WHERE e.id = %(id)s""",
        id=entry_id,
    )
    if mistake is None:
        raise EntryNotFound
    return mistake
