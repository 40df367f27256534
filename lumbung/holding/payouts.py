"""What a holder can take out before maturity. Neither depends on intake, a tier or another purchase."""

from datetime import timedelta
from decimal import Decimal

from sqlalchemy import Connection

from lumbung import outbox
from lumbung.clock import Clock
from lumbung.holding import queries
from lumbung.holding.errors import ClaimsClosed, HoldingClosed, HoldingNotFound, NothingToClaim, YieldFrozen
from lumbung.holding.model import Holding, Status
from lumbung.holding.settlement import HOLDING_WORKFLOW, Settlement
from lumbung.money import ZERO, Amount
from lumbung.outbox import Lane
from lumbung.product.settings import SavingsSettings
from lumbung.product.terms import SettleMode
from lumbung.records import Record


class Payout(Record):
    amount: Amount  # all that this request paid into the wallet for this holding
    status: Status  # ENDED if the holding turned out to have matured, and was paid in full instead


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


def redeem(conn: Connection, clock: Clock, user_id: int, holding_id: int) -> Payout:
    settlement, holding = _settle_own(conn, clock, user_id, holding_id)
    if holding.closed_at is None:
        settlement.redeem(holding)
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
        outbox.wake(conn, HOLDING_WORKFLOW, [holding.id], lane=Lane.STANDARD)
    return Payout(amount=amount, status=Status(holding.status))


def _require_claims_open(clock: Clock, settings: SavingsSettings) -> None:
    now = clock.now().astimezone(clock.zone)
    if settings.claim_cutoff_hour is not None and now.hour >= settings.claim_cutoff_hour:
        raise ClaimsClosed(opens_at=int(clock.start_of(now.date() + timedelta(days=1)).timestamp()))
