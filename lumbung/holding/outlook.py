"""What live holdings will make payable, day by day, if nobody redeems early."""

from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal

from sqlalchemy import Connection

from lumbung import db
from lumbung.clock import Clock
from lumbung.money import Amount
from lumbung.product import queries as products
from lumbung.product.terms import SettleMode
from lumbung.records import Record


class DueOnDay(Record):
    day: date
    maturities: Amount  # principal
    yield_due: Amount


def due_by_day(conn: Connection, clock: Clock, days: int) -> list[DueOnDay]:
    """A row for each of `days` business days from today. Today's also holds what is overdue or can be claimed now.

    CLAIMABLE yield is due on the day after the one that earns it, and FROZEN yield at maturity.
    """
    today = clock.today()
    # Like orders share one row, so the work follows the variety of what was sold and not the number of holdings.
    alike = db.rows(
        conn,
        """SELECT terms_id, principal, starts_on, settled_days, count(*),
                  sum(earned_yield - paid_yield), sum(total_yield - paid_yield)
           FROM holdings WHERE next_due_at IS NOT NULL GROUP BY 1, 2, 3, 4""",
    )
    terms_by_id = products.terms_by_id(conn, {row[0] for row in alike})
    maturities: dict[int, Decimal] = defaultdict(Decimal)
    yields: dict[int, Decimal] = defaultdict(Decimal)
    for terms_id, principal, starts_on, settled_days, count, unclaimed, unpaid in alike:
        terms, starts_in = terms_by_id[terms_id], (starts_on - today).days
        matures_in = max(0, starts_in + terms.duration_days)
        maturities[matures_in] += principal * count
        if terms.settle_mode is SettleMode.FROZEN:
            yields[matures_in] += unpaid
            continue
        yields[0] += unclaimed
        for day in range(settled_days + 1, min(terms.duration_days + 1, days - starts_in)):
            yields[max(0, starts_in + day)] += terms.yield_on(day, principal) * count
    return [
        DueOnDay(day=today + timedelta(days=ahead), maturities=maturities[ahead], yield_due=yields[ahead])
        for ahead in range(days)
    ]
