"""A holding, from its terms and the times at which its holder asked for money."""

from collections.abc import Sequence
from decimal import Decimal

from soak.model.books import ZERO, Books, cut
from soak.model.facts import DAY_SECONDS, Holding, HoldingPayout

JAKARTA_OFFSET_SECONDS = 7 * 3600


def book_holding(books: Books, holding: Holding, now: float) -> None:
    name, user_id, days = f"holding {holding.holding_id}", holding.user_id, len(holding.terms.daily_percents)
    price, principal, whole_yield = _price(holding), _principal(holding), _earned(holding, days)
    starts_at_midnight = (holding.starts_at + JAKARTA_OFFSET_SECONDS) % DAY_SECONDS == 0
    starts_next = holding.bought.earliest < holding.starts_at <= holding.bought.latest + DAY_SECONDS
    books.require(starts_at_midnight and starts_next, "savings", f"{name} does not start at the next midnight")
    books.require(
        _can_explain(holding, holding.payouts, 0), "savings", f"{name} paid what was not earned: {holding.payouts}"
    )

    books.post(user_id, "HOLDING_PURCHASE", -price)
    books.change(reserve=price - principal - whole_yield)
    unpaid_yield = whole_yield
    for claim in holding.payouts:
        if claim.status == "EFFECTIVE":
            books.post(user_id, "HOLDING_YIELD", claim.amount)
            unpaid_yield -= claim.amount

    if redemption := next((payout for payout in holding.payouts if payout.status == "REFUNDED"), None):
        status = "REFUNDED"
        books.post(user_id, "HOLDING_REDEMPTION", price)
        books.post(user_id, "HOLDING_YIELD", redemption.amount - price)
        books.change(reserve=principal + unpaid_yield - redemption.amount)
    elif _days_over(holding, now) == days:
        status = "ENDED"
        books.post(user_id, "HOLDING_MATURITY", principal)
        books.post(user_id, "HOLDING_YIELD", unpaid_yield)
    else:
        status = "WAIT" if now < holding.starts_at else "EFFECTIVE"
        books.change(principal=principal, escrow=unpaid_yield)
    books.holding_statuses[holding.holding_id] = status


def _can_explain(holding: Holding, payouts: Sequence[HoldingPayout], days_paid: int) -> bool:
    """Whether the payouts, in some order, each paid exactly what was due at some moment of their request."""
    if not payouts:
        return True
    for number, payout in enumerate(payouts):
        others = [*payouts[:number], *payouts[number + 1 :]]
        if others and payout.status != "EFFECTIVE":
            continue  # nothing follows the payout that closes a holding
        first_day = max(days_paid, _days_over(holding, payout.span.earliest))
        for day in range(first_day, _days_over(holding, payout.span.latest) + 1):
            if payout.amount == _due(holding, payout.status, days_paid, day) and _can_explain(holding, others, day):
                return True
    return False


def _due(holding: Holding, status: str, days_paid: int, day: int) -> Decimal | None:
    unpaid = _earned(holding, day) - _earned(holding, days_paid)
    if day == len(holding.terms.daily_percents):
        return _principal(holding) + unpaid if status == "ENDED" else None
    claimable = unpaid if holding.terms.claimable else ZERO
    return {"EFFECTIVE": claimable, "REFUNDED": _price(holding) + claimable}.get(status)


def _days_over(holding: Holding, moment: float) -> int:
    return min(max(0, int((moment - holding.starts_at) // DAY_SECONDS)), len(holding.terms.daily_percents))


def _earned(holding: Holding, days: int) -> Decimal:
    return sum((cut(_principal(holding) * percent / 100) for percent in holding.terms.daily_percents[:days]), ZERO)


def _price(holding: Holding) -> Decimal:
    return holding.terms.paid_price * holding.shares


def _principal(holding: Holding) -> Decimal:
    return holding.terms.unit_price * holding.shares
