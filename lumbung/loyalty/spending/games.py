"""Spending in a partner's game. Money only leaves the wallet: no game pays out."""

from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts.safety.totp import OtpCode
from lumbung.core import db, paging, refs, sql
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.money import ZERO, Amount, Money, PositiveAmount
from lumbung.core.paging import Listing, Page, PageRequest, Window
from lumbung.core.records import Id, Name, Record, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.core.tokens import SignIn
from lumbung.ledger.mutations import Account, BizType, Currency, expense
from lumbung.ledger.posting import apply_mutations
from lumbung.loyalty.growth import service as growth
from lumbung.loyalty.growth.schemas import Fact
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.partners import service as partners
from lumbung.loyalty.spending.errors import GameNotFound, SpendNotFound
from lumbung.staff import scope
from lumbung.staff.admins import Admin
from lumbung.wallet import gate

_SPENDS = """SELECT *, id AS spend_id, EXISTS (SELECT FROM asset_ledgers WHERE reverses_id = entry_id) AS refunded
             FROM game_spends"""


class SpendOrder(RepeatableRequest):
    game: Name
    amount: PositiveAmount
    currency: Currency = Currency.COIN
    ref: Annotated[str, Field(max_length=200)] | None = Field(None, description="The game's name for what was bought.")
    otp: OtpCode | None = None


class SpendReceipt(Record):
    spend_id: int
    available: Amount


class Spend(Record):
    spend_id: refs.Serial[int]
    user_id: refs.User[int]
    game: str
    ref: str | None
    currency: Currency
    amount: Money
    refunded: bool
    created_at: UnixTime


class SpendSearch(Window):
    user_id: refs.User[Id] | None = None
    game: Name | None = None


def spend(conn: Connection, runtime: Runtime, spend_id: int, payer: SignIn, order: SpendOrder) -> SpendReceipt:
    if order.game not in partners.game_names(conn):
        raise GameNotFound
    clock, user_id = runtime.clock, payer.subject_id
    in_coin, reference, now = order.currency is Currency.COIN, f"game:{spend_id}", clock.now()
    gate.admit(conn, runtime, gate.Debit(payer, order.amount if in_coin else ZERO, order.otp))
    debit = expense(
        user_id,
        order.amount,
        destination=Account.RESERVE if in_coin else Account.SPENT,
        currency=order.currency,
        biz_type=BizType.GAME_SPEND,
        key=reference,
        reference=reference,
    )
    (posting,) = apply_mutations(conn, [debit], at=now)
    db.execute(
        conn,
        """INSERT INTO game_spends (id, user_id, game, ref, currency, amount, entry_id, created_at)
           VALUES (%(id)s, %(user_id)s, %(game)s, %(ref)s, %(currency)s, %(amount)s, %(entry_id)s, %(now)s)""",
        entry_id=posting.entry_id,
        id=spend_id,
        user_id=user_id,
        now=now,
        **dict(order),
    )
    if in_coin:
        growth.record(conn, clock, [Fact(reference, Ladder.GAME, user_id, order.amount)])
    return SpendReceipt(spend_id=spend_id, available=posting.available)


def confirm(conn: Connection, game: str, spend_id: int) -> Spend:
    """For a game that must know it was paid before it hands anything over."""
    found = db.fetch_optional(conn, Spend, f"{_SPENDS} WHERE id = %(id)s AND game = %(game)s", id=spend_id, game=game)
    if found is None:
        raise SpendNotFound
    return found


def history(conn: Connection, user_id: int, page: PageRequest) -> Page[Spend]:
    query = f"{_SPENDS} WHERE user_id = %(user_id)s"
    return paging.fetch_page(conn, Spend, query, page, key="spend_id", user_id=user_id)


def search(conn: Connection, admin: Admin, query: SpendSearch) -> Listing[Spend]:
    chosen = sql.equal(user_id=query.user_id, game=query.game)
    return paging.fetch_listing(conn, Spend, _SPENDS, query, scope.visible(admin), chosen)
