from fastapi import APIRouter
from sqlalchemy import Connection

from api.calls import Nothing, SignedInUser
from lumbung.holding import payouts, purchase, views
from lumbung.holding.payouts import Payout
from lumbung.holding.purchase import Order
from lumbung.holding.views import HoldingDetail, HoldingsRequest, HoldingView, Summary
from lumbung.paging import Page
from lumbung.product.settings import SavingsSettings
from lumbung.receipts import RepeatableRequest
from lumbung.records import Id, Input

router = APIRouter(prefix="/v1/holding", tags=["holding"])


class HoldingRef(Input):
    holding_id: Id


class PayoutRequest(HoldingRef, RepeatableRequest):
    pass


@router.post("/buy")
def buy(body: Order, call: SignedInUser) -> HoldingView:
    """Charges the price. Day 1 starts at the next business midnight."""
    settings = call.runtime.settings.get(SavingsSettings)

    def act(conn: Connection, _: int) -> HoldingView:
        holding = purchase.buy(conn, call.clock, settings, call.user_id, body)
        return views.view_of(conn, call.clock, holding.id)

    return call.once(body, HoldingView, act)


@router.post("/claim")
def claim(body: PayoutRequest, call: SignedInUser) -> Payout:
    """Pays the yield that a CLAIMABLE holding has earned so far."""
    settings = call.runtime.settings.get(SavingsSettings)
    return call.once(
        body, Payout, lambda conn, _: payouts.claim(conn, call.clock, settings, call.user_id, body.holding_id)
    )


@router.post("/redeem")
def redeem(body: PayoutRequest, call: SignedInUser) -> Payout:
    """Ends a holding early, for the price paid and any claimable yield. A discount and FROZEN yield are given up."""
    return call.once(body, Payout, lambda conn, _: payouts.redeem(conn, call.clock, call.user_id, body.holding_id))


@router.post("/list")
def list_holdings(body: HoldingsRequest, call: SignedInUser) -> Page[HoldingView]:
    with call.begin() as conn:
        return views.holdings_of(conn, call.clock, call.user_id, body)


@router.post("/detail")
def detail(body: HoldingRef, call: SignedInUser) -> HoldingDetail:
    """With the terms that it was sold on, and each day's yield."""
    with call.begin() as conn:
        return views.detail_for_holder(conn, call.clock, call.user_id, body.holding_id)


@router.post("/summary")
def summary(body: Nothing, call: SignedInUser) -> Summary:
    with call.begin() as conn:
        return views.summary(conn, call.user_id)
