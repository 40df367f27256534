"""Sending gifts."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import ClassVar, Literal

from pydantic import Field, field_validator
from sqlalchemy import Connection, and_, or_

from lumbung.accounts.safety.totp import OtpCode
from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.groups import Groups
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.money import ZERO, Amount, Money, NonNegativeAmount, PositiveAmount, format_amount, round_down
from lumbung.core.paging import Listing, Page, PageRequest, Window
from lumbung.core.records import Id, Record, UnixTime, Url
from lumbung.core.runtime import Runtime
from lumbung.core.tokens import SignIn
from lumbung.ledger.mutations import Account, BizType, Currency, Mutation, expense, income, move
from lumbung.loyalty.growth import service as growth
from lumbung.loyalty.growth.schemas import Fact
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.spending import catalogue, shown
from lumbung.loyalty.spending.catalogue import Gift
from lumbung.loyalty.spending.errors import GiftNotOnSale, GiftPriceChanged, GiftToSelf
from lumbung.staff import scope
from lumbung.staff.admins import Admin
from lumbung.wallet.paying import service as paying
from lumbung.wallet.paying.schemas import Paid, Payment

_SENT_GIFTS = "SELECT sent.*, name, image_url FROM sent_gifts sent JOIN gifts ON gifts.id = gift_id"


class GiftOrder(RepeatableRequest):
    gift_id: Id
    to_user_ids: list[Id] = Field(min_length=1, max_length=50)
    quantity: int = Field(1, strict=True, ge=1, le=9999, description="For each receiver.")
    currency: Currency = Currency.COIN
    price: PositiveAmount | None = Field(None, description="The price that the user saw. Another price refuses.")
    receiver_share: NonNegativeAmount | None = Field(
        None, description="The share that the user saw. A lower one refuses."
    )
    otp: OtpCode | None = None

    @field_validator("to_user_ids")
    @classmethod
    def _each_once(cls, user_ids: list[int]) -> list[int]:
        if len(set(user_ids)) < len(user_ids):
            raise ValueError("must name each receiver once")
        return user_ids


class GiftReceipt(Record):
    send_id: int
    charged: Amount
    available: Amount


class SentGift(Record):
    id: refs.Serial[int]
    send_id: refs.Serial[int]
    gift_id: refs.Serial[int]
    name: str
    image_url: Url | None
    sender_id: refs.User[int]
    receiver_id: refs.User[int]
    quantity: int
    currency: Currency
    paid: Money
    received: Money
    created_at: UnixTime


class SentGiftSearch(Window):
    user_id: refs.User[Id] | None = Field(None, description="The sender or the receiver.")


def show(conn: Connection, clock: Clock, user_id: int) -> list[Gift]:
    gifts = catalogue.on_sale(conn, clock)
    shown.remember(conn, user_id, gifts)
    return gifts


class _Gifts:
    route: ClassVar[str] = "/v1/gift/send"
    debit_key: ClassVar[str] = "gift:{}:out"

    def __init__(
        self, conn: Connection, runtime: Runtime, payments: Sequence[Payment[GiftOrder]], now: datetime
    ) -> None:
        self.conn, self.clock, self.now = conn, runtime.clock, now
        self._gifts: dict[int, Gift] = {}
        senders, gift_ids = [each.payer.subject_id for each in payments], [each.order.gift_id for each in payments]
        self._shown = shown.prices_and_shares(conn, senders, gift_ids)

    def legs(self, receipt_id: int, payment: Payment[GiftOrder]) -> list[Mutation]:
        sender_id, order = payment.payer.subject_id, payment.order
        if sender_id in order.to_user_ids:
            raise GiftToSelf
        if order.gift_id not in self._gifts:
            self._gifts[order.gift_id] = catalogue.get(self.conn, self.clock, order.gift_id).in_force(self.now)
        gift = self._gifts[order.gift_id]
        if not gift.on_sale:
            raise GiftNotOnSale
        _require_shown_terms(
            gift, order, *self._shown.get((sender_id, gift.gift_id), (gift.price, gift.receiver_share))
        )
        paid_each, received_each = self._amounts(order)
        return _legs(f"gift:{receipt_id}", sender_id, order, paid_each * len(order.to_user_ids), received_each)

    def record(self, accepted: Sequence[tuple[int, Payment[GiftOrder]]]) -> None:
        sent, facts = [], []
        for send_id, payment in accepted:
            sender_id, order, reference = payment.payer.subject_id, payment.order, f"gift:{send_id}"
            paid_each, received_each = self._amounts(order)
            row = (
                send_id,
                order.gift_id,
                sender_id,
                order.quantity,
                order.currency,
                paid_each,
                received_each,
                self.now,
            )
            sent += [(user_id, *row) for user_id in order.to_user_ids]
            if order.currency is Currency.COIN:
                facts.append(Fact(reference, Ladder.WEALTH, sender_id, paid_each * len(order.to_user_ids)))
                facts += [Fact(reference, Ladder.CHARM, user_id, paid_each) for user_id in order.to_user_ids]
        db.copy_rows(
            self.conn,
            "sent_gifts (receiver_id, send_id, gift_id, sender_id, quantity, currency, paid, received, created_at)",
            sent,
        )
        if facts:
            growth.record(self.conn, self.clock, facts)

    def _amounts(self, order: GiftOrder) -> tuple[Decimal, Decimal]:
        """What is paid for each receiver, and what each receives."""
        gift = self._gifts[order.gift_id]
        paid = gift.price * order.quantity
        return paid, round_down(paid * gift.receiver_share) if order.currency is Currency.COIN else ZERO


_POST = partial(paying.post_group, _Gifts)


async def send(groups: Groups, sender: SignIn, order: GiftOrder) -> GiftReceipt:
    """Returns after the commit."""
    paid: Paid = await groups.run(_POST, Payment(sender, order, order.otp, order.to_user_ids, order.currency))
    return GiftReceipt(send_id=paid.receipt_id, charged=paid.amount, available=paid.available)


def history(
    conn: Connection, role: Literal["sender_id", "receiver_id"], user_id: int, page: PageRequest
) -> Page[SentGift]:
    return paging.fetch_page(conn, SentGift, _SENT_GIFTS, page, sql.column(role) == user_id)


def search(conn: Connection, admin: Admin, query: SentGiftSearch) -> Listing[SentGift]:
    """A scoped admin sees a gift through a party who is in their scope."""
    either_party = or_(
        and_(scope.visible(admin, "sender_id"), sql.equal(sender_id=query.user_id)),
        and_(scope.visible(admin, "receiver_id"), sql.equal(receiver_id=query.user_id)),
    )
    return paging.fetch_listing(conn, SentGift, _SENT_GIFTS, query, either_party)


def _require_shown_terms(gift: Gift, order: GiftOrder, price: Decimal, share: Decimal) -> None:
    """What the order does not name is taken from the list that its sender last saw."""
    if order.receiver_share is not None:
        share = order.receiver_share
    other_price = gift.price > price if order.price is None else gift.price != order.price
    if other_price or (order.currency is Currency.COIN and gift.receiver_share < share):
        raise GiftPriceChanged(price=format_amount(gift.price), receiver_share=format_amount(gift.receiver_share))


def _legs(reference: str, sender_id: int, order: GiftOrder, charged: Decimal, received_each: Decimal) -> list[Mutation]:
    in_coin = order.currency is Currency.COIN
    debit = expense(
        sender_id,
        charged,
        destination=Account.CLEARING if in_coin else Account.SPENT,
        currency=order.currency,
        biz_type=BizType.GIFT_OUT,
        key=f"{reference}:out",
        reference=reference,
    )
    if not in_coin:
        return [debit]
    shares = [
        income(
            user_id,
            received_each,
            source=Account.CLEARING,
            biz_type=BizType.GIFT_IN,
            key=f"{reference}:in:{user_id}",
            reference=reference,
        )
        for user_id in order.to_user_ids
    ]
    rest = move(
        charged - received_each * len(shares),
        source=Account.CLEARING,
        destination=Account.RESERVE,
        biz_type=BizType.GIFT_FEE,
        key=f"{reference}:fee",
        reference=reference,
    )
    return [leg for leg in (debit, *shares, rest) if leg.amount]
