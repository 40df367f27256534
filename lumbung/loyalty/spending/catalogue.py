"""The gifts that can be sent. One is taken off sale and never deleted, since history names it."""

from datetime import datetime, timedelta
from decimal import Decimal
from operator import gt, lt
from typing import Annotated

from pydantic import Field, field_validator
from sqlalchemy import Connection

from lumbung.core import db, paging, refs, terms
from lumbung.core.clock import Clock
from lumbung.core.meanings import Unit
from lumbung.core.money import Coin, NonNegativeAmount, PositiveCoin, Share
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input, Name, Record, Url
from lumbung.core.terms import NoticePeriod, TermsChange
from lumbung.core.versions import Edit
from lumbung.loyalty.rewards.resources import ImageUrl
from lumbung.loyalty.spending.errors import GiftNotFound
from lumbung.messaging.inbox import announcements
from lumbung.staff import audit
from lumbung.staff.admins import Admin

PRICE_MAX = 10**9
# Whether or not the gift is on sale, or a moment off the shelf would stand in for the notice.
NOTICE_PERIOD = NoticePeriod(timedelta(days=1), worse={"price": gt, "receiver_share": lt})

_GIFTS = "SELECT *, id AS gift_id, announced AS upcoming FROM gifts"


class Gift(Record):
    gift_id: refs.Serial[int]
    name: str
    image_url: Url | None
    price: Coin
    receiver_share: Share
    sort_weight: int
    on_sale: bool
    upcoming: list[TermsChange]

    def as_saved(self, now: datetime) -> "Gift":
        """For staff, whose edit must start from what they last saved."""
        return self.model_copy(update={"upcoming": terms.upcoming(self.upcoming, now)})

    def in_force(self, now: datetime) -> "Gift":
        return terms.in_force(self.as_saved(now), self.upcoming, now)


class NewGift(Input):
    name: Name
    image_url: ImageUrl | None = None
    price: PositiveCoin = Field(description="For each receiver, in COIN or in CONSUME.")
    receiver_share: Annotated[NonNegativeAmount, Unit.SHARE] = Field(
        description="From 0 to 1. The rest of a COIN price goes to the reserve."
    )
    sort_weight: int = Field(0, strict=True, ge=-(10**6), le=10**6)
    on_sale: bool = True

    @field_validator("price")
    @classmethod
    def _within_limit(cls, price: Decimal) -> Decimal:
        if price > PRICE_MAX:
            raise ValueError(f"must be at most {PRICE_MAX}")
        return price

    @field_validator("receiver_share")
    @classmethod
    def _at_most_all(cls, share: Decimal) -> Decimal:
        if share > 1:
            raise ValueError("must be at most 1, which is the whole price")
        return share


class GiftEdit(NewGift, Edit):
    gift_id: refs.Serial[Id]


def create(conn: Connection, clock: Clock, admin: Admin, new: NewGift) -> Gift:
    gift = db.fetch_one(
        conn,
        Gift,
        """INSERT INTO gifts (name, image_url, price, receiver_share, sort_weight, on_sale)
           VALUES (%(name)s, %(image_url)s, %(price)s, %(receiver_share)s, %(sort_weight)s, %(on_sale)s)
           RETURNING *, id AS gift_id, announced AS upcoming""",
        **dict(new),
    )
    audit.record(conn, clock, admin.id, "gift.create", f"gift:{gift.gift_id}", after=gift)
    return gift


def update(conn: Connection, clock: Clock, admin: Admin, edit: GiftEdit) -> Gift:
    db.execute(conn, "SELECT FROM gifts WHERE id = %(id)s FOR NO KEY UPDATE", id=edit.gift_id)
    before = get(conn, clock, edit.gift_id)
    edit.require_current(before)
    after = db.fetch_one(
        conn,
        Gift,
        """UPDATE gifts SET name = %(name)s, image_url = %(image_url)s, price = %(price)s, on_sale = %(on_sale)s,
                            receiver_share = %(receiver_share)s, sort_weight = %(sort_weight)s,
                            announced = %(announced)s
           WHERE id = %(gift_id)s RETURNING *, id AS gift_id, announced AS upcoming""",
        announced=db.jsonb(NOTICE_PERIOD.announce(before, before.upcoming, edit, clock.now())),
        **dict(edit),
    )
    announcements.announce(conn, clock, f"gift:{edit.gift_id}", before.upcoming, after.upcoming)
    audit.record(conn, clock, admin.id, "gift.update", f"gift:{edit.gift_id}", before=before, after=after)
    return after


def get(conn: Connection, clock: Clock, gift_id: int) -> Gift:
    if (gift := db.fetch_optional(conn, Gift, f"{_GIFTS} WHERE id = %(id)s", id=gift_id)) is None:
        raise GiftNotFound
    return gift.as_saved(clock.now())


def on_sale(conn: Connection, clock: Clock) -> list[Gift]:
    now = clock.now()
    gifts = [gift.in_force(now) for gift in db.fetch_all(conn, Gift, f"{_GIFTS} WHERE on_sale")]
    return sorted(gifts, key=lambda gift: (-gift.sort_weight, gift.price, gift.gift_id))


def search(conn: Connection, clock: Clock, window: Window) -> Listing[Gift]:
    found, now = paging.fetch_listing(conn, Gift, _GIFTS, window, order_by="sort_weight DESC, price, id"), clock.now()
    return Listing(items=[gift.as_saved(now) for gift in found.items], total=found.total)
