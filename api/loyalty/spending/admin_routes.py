from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core import refs
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input
from lumbung.core.versions import Versioned
from lumbung.loyalty.spending import catalogue, games, gifts
from lumbung.loyalty.spending.catalogue import Gift, GiftEdit, NewGift
from lumbung.loyalty.spending.games import Spend, SpendSearch
from lumbung.loyalty.spending.gifts import SentGift, SentGiftSearch
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin", tags=["spending"])

Reader = Annotated[AdminCall, needs(Permission.LOYALTY_READ)]
Manager = Annotated[AdminCall, needs(Permission.LOYALTY_MANAGE)]


class GiftRef(Input):
    gift_id: refs.Serial[Id]


class EditableGift(Gift, Versioned):
    edit_type = GiftEdit


@router.post("/gift/list")
def list_gifts(body: Window, call: Manager) -> Listing[Gift]:
    with call.begin() as conn:
        return catalogue.search(conn, call.clock, body)


@router.post("/gift/detail")
def gift_detail(body: GiftRef, call: Manager) -> EditableGift:
    with call.begin() as conn:
        return EditableGift.of(catalogue.get(conn, call.clock, body.gift_id))


@router.post("/gift/create")
def create_gift(body: NewGift, call: Manager) -> Gift:
    with call.begin() as conn:
        return catalogue.create(conn, call.clock, call.admin, body)


@router.post("/gift/update")
def update_gift(body: GiftEdit, call: Manager) -> EditableGift:
    """A higher price or a lower share is announced, and starts a day later."""
    with call.begin() as conn:
        return EditableGift.of(catalogue.update(conn, call.clock, call.admin, body))


@router.post("/gift/history")
def gift_history(body: SentGiftSearch, call: Reader) -> Listing[SentGift]:
    with call.begin() as conn:
        return gifts.search(conn, call.admin, body)


@router.post("/game/history")
def game_history(body: SpendSearch, call: Reader) -> Listing[Spend]:
    with call.begin() as conn:
        return games.search(conn, call.admin, body)
