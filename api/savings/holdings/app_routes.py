from fastapi import APIRouter
from sqlalchemy import Connection

from api.calls import Nothing, SignedInUser
from lumbung.accounts.safety.totp import OtpCode
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.paging import Page
from lumbung.core.records import Id, Input
from lumbung.savings.holdings import queries, service
from lumbung.savings.holdings.schemas import HoldingDetail, HoldingsRequest, HoldingView, Order, Payout, Summary
from lumbung.savings.products.settings import SavingsSettings

router = APIRouter(prefix="/v1/holding", tags=["holding"])


class HoldingRef(Input):
    holding_id: Id


class PayoutRequest(HoldingRef, RepeatableRequest):
    pass


class Redemption(PayoutRequest):
    otp: OtpCode | None = None


@router.post("/buy")
def buy(body: Order, call: SignedInUser) -> HoldingView:
    """Charges the price. Day 1 starts at the next business midnight."""
    settings = call.runtime.settings.get(SavingsSettings)

    def act(conn: Connection, _: int) -> HoldingView:
        holding = service.buy(conn, call.runtime, settings, call.user, body)
        return queries.view_of(conn, call.clock, holding.id)

    return call.idempotent(body, HoldingView, act)


@router.post("/claim")
def claim(body: PayoutRequest, call: SignedInUser) -> Payout:
    """Pays the yield that a CLAIMABLE holding has earned so far."""
    settings = call.runtime.settings.get(SavingsSettings)
    return call.idempotent(
        body, Payout, lambda conn, _: service.claim(conn, call.clock, settings, call.user_id, body.holding_id)
    )


@router.post("/redeem")
def redeem(body: Redemption, call: SignedInUser) -> Payout:
    """Ends a holding early, for the price paid and any claimable yield. A discount and FROZEN yield are given up."""
    return call.idempotent(
        body, Payout, lambda conn, _: service.redeem(conn, call.runtime, call.user, body.holding_id, body.otp)
    )


@router.post("/list")
def list_holdings(body: HoldingsRequest, call: SignedInUser) -> Page[HoldingView]:
    with call.begin() as conn:
        return queries.holdings_of(conn, call.clock, call.user_id, body)


@router.post("/detail")
def detail(body: HoldingRef, call: SignedInUser) -> HoldingDetail:
    """With the terms that it was sold on, and each day's yield."""
    with call.begin() as conn:
        return queries.detail_for_holder(conn, call.clock, call.user_id, body.holding_id)


@router.post("/summary")
def summary(body: Nothing, call: SignedInUser) -> Summary:
    with call.begin() as conn:
        return queries.summary(conn, call.user_id)
