"""Buying a holding, and taking money out before it matures.

A sale sets its whole future yield aside, or is refused. Taking out depends on no intake, tier or other purchase.
"""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

from sqlalchemy import Connection

from lumbung.core import outbox
from lumbung.core.clock import Clock
from lumbung.core.money import ZERO
from lumbung.core.outbox import TaskQueue
from lumbung.core.runtime import Runtime
from lumbung.core.tokens import SignIn
from lumbung.ledger.posting import apply_mutations
from lumbung.savings.holdings import entries, limits, queries
from lumbung.savings.holdings.errors import (
    ClaimsClosed,
    HoldingClosed,
    HoldingNotFound,
    NothingToClaim,
    NotOnSale,
    YieldFrozen,
)
from lumbung.savings.holdings.schemas import Holding, Order, Payout, Status
from lumbung.savings.holdings.settlement import HOLDING_WORKFLOW, Settlement
from lumbung.savings.products import queries as products
from lumbung.savings.products.errors import ProductChanged, ProductNotFound
from lumbung.savings.products.schemas import Product, ProductStatus
from lumbung.savings.products.settings import SavingsSettings
from lumbung.savings.products.terms import Quote, SettleMode, quote
from lumbung.savings.vip import service as vip
from lumbung.treasury import intake
from lumbung.treasury.held.service import require_may_pay_in
from lumbung.wallet import gate


def claim(conn: Connection, clock: Clock, settings: SavingsSettings, user_id: int, holding_id: int) -> Payout:
    settlement, holding = _settle_own(conn, clock, user_id, holding_id)
    if holding.closed_at is None:
        terms = settlement.terms[holding.terms_id]
        if terms.settle_mode is SettleMode.FROZEN:
            raise YieldFrozen(matures_at=int(holding.end_of_day(clock, terms.duration_days).timestamp()))
        _require_claims_open(clock, settings)
        if not holding.claimable(terms):
            raise NothingToClaim
        settlement.pay_earned_yield(holding)
    return _pay(conn, settlement, holding)


def redeem(conn: Connection, runtime: Runtime, saver: SignIn, holding_id: int, otp: str | None) -> Payout:
    settlement, holding = _settle_own(conn, runtime.clock, saver.subject_id, holding_id)
    if holding.closed_at is None:
        settlement.redeem(holding)
        vip.enrol_and_lock(conn, [holding.user_id])  # before the gate, as a purchase takes these locks
        products.lock_product(conn, holding.product_id)
        given_up = holding.principal - holding.price + holding.total_yield - holding.paid_yield
        gate.admit_forfeit(conn, runtime, saver, given_up, otp)
    return _pay(conn, settlement, holding)


def _settle_own(conn: Connection, clock: Clock, user_id: int, holding_id: int) -> tuple[Settlement, Holding]:
    if queries.owner_of(conn, holding_id) != user_id:
        raise HoldingNotFound
    settlement = Settlement(conn, clock, [holding_id])
    return settlement, settlement.holdings[holding_id]


def _pay(conn: Connection, settlement: Settlement, holding: Holding) -> Payout:
    amount: Decimal = sum((payment.amount for payment in settlement.payments_of(holding)), ZERO)
    if not amount:
        raise HoldingClosed(status=holding.status)
    settlement.save()
    if holding.closed_at:
        outbox.wake(conn, HOLDING_WORKFLOW, [holding.id], queue=TaskQueue.STANDARD)
    return Payout(amount=amount, status=Status(holding.status))


def _require_claims_open(clock: Clock, settings: SavingsSettings) -> None:
    now = clock.now().astimezone(clock.zone)
    if settings.claim_cutoff_hour is not None and now.hour >= settings.claim_cutoff_hour:
        raise ClaimsClosed(opens_at=int(clock.start_of(now.date() + timedelta(days=1)).timestamp()))


def buy(conn: Connection, runtime: Runtime, settings: SavingsSettings, saver: SignIn, order: Order) -> Holding:
    clock, user_id = runtime.clock, saver.subject_id
    gate.require_free(conn, clock, user_id)
    # The member's lock holds the limits on one saver, and the product's lock the limit on everyone together.
    vip.enrol_and_lock(conn, [user_id])
    product = products.lock_product(conn, order.product_id)
    if product.status is ProductStatus.DRAFT:
        raise ProductNotFound
    if not product.is_on_sale(clock.now()):
        raise NotOnSale
    if order.terms_id not in (None, product.terms_id):
        raise ProductChanged(terms_id=product.terms_id)
    quoted = quote(product, order.shares)
    gate.admit(conn, runtime, gate.Debit(saver, quoted.price, order.otp, gate.Way.SAVINGS))
    limits.require_room(conn, settings, user_id, product, quoted)
    intake.require_open(conn, runtime)
    require_may_pay_in(conn, runtime, user_id)
    (holding,) = open_holdings(conn, clock, product, quoted, [user_id])
    return holding


def open_holdings(
    conn: Connection, clock: Clock, product: Product, quoted: Quote, user_ids: Sequence[int]
) -> list[Holding]:
    """Sells the same order to each of these enrolled savers. The caller has checked the limits."""
    now = clock.now()
    starts_on = clock.day_of(now) + timedelta(days=1)
    sale = (product.product_id, product.terms_id, quoted.price, quoted.principal, quoted.total_yield)
    holdings = [
        Holding(holding_id, user_id, *sale, starts_on, next_due_at=clock.start_of(starts_on))
        for holding_id, user_id in zip(queries.reserve_ids(conn, len(user_ids)), user_ids, strict=True)
    ]
    queries.insert_holdings(
        conn,
        holdings,
        title=product.title,
        category=product.category,
        trial=product.trial,
        shares=quoted.shares,
        bought_at=now,
    )
    products.add_to_sold(conn, product.product_id, quoted.principal * len(holdings))
    queue = TaskQueue.STANDARD if len(holdings) == 1 else TaskQueue.BULK
    outbox.wake(conn, HOLDING_WORKFLOW, [holding.id for holding in holdings], queue=queue)
    # Last, since every sale of every product queues for the reserve.
    apply_mutations(conn, [entry for holding in holdings for entry in entries.for_purchase(holding)], at=now)
    return holdings
