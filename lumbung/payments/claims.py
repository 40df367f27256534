"""Freezing what a wallet has of payments that were taken back or are disputed.

A wallet is locked before its owner's payments are changed.
"""

from decimal import Decimal

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.money import ZERO
from lumbung.core.records import Record
from lumbung.ledger.mutations import BizType, Purpose, freeze, unfreeze
from lumbung.ledger.posting import apply_mutations

_UNEVEN = "status = 'CREDITED' AND (claimed > 0 OR frozen > 0) AND claimed <> frozen"


class _Claim(Record):
    id: int
    provider_id: str
    order_no: str
    claimed: Decimal
    frozen: Decimal
    postings: int

    @property
    def purpose(self) -> Purpose:
        key = f"payment:{self.provider_id}:claim-{self.postings}"
        return {"biz_type": BizType.TOPUP_REVERSAL, "key": key, "reference": f"topup:{self.order_no}"}


def lock_wallet(conn: Connection, user_id: int | None) -> Decimal:
    """Returns what is available in it."""
    query = "SELECT available FROM user_assets WHERE user_id = %(id)s AND currency = 'COIN' FOR NO KEY UPDATE"
    return db.scalar(conn, query, id=user_id) or ZERO


def debtors(conn: Connection) -> list[int]:
    return db.column(conn, f"SELECT DISTINCT user_id FROM payments WHERE {_UNEVEN}")


def claimed_of(conn: Connection, user_ids: list[int]) -> dict[int, Decimal]:
    query = """SELECT user_id, sum(claimed) FROM payments WHERE user_id = ANY (%(ids)s::bigint[]) AND claimed > 0
               GROUP BY 1"""
    return dict(db.rows(conn, query, ids=user_ids))


def collect(conn: Connection, clock: Clock, user_id: int) -> Decimal:
    """Brings what is frozen as near to what is claimed as the wallet allows. Returns what it still lacks."""
    uneven = f"SELECT * FROM payments WHERE user_id = %(id)s AND {_UNEVEN} ORDER BY claimed > frozen, id"
    if not db.rows(conn, uneven, id=user_id):
        return ZERO
    available, lacking = lock_wallet(conn, user_id), ZERO
    for payment in db.fetch_all(conn, _Claim, uneven, id=user_id):
        change = min(payment.claimed - payment.frozen, available)
        available, lacking = available - change, lacking + payment.claimed - payment.frozen - change
        if change:
            mutation = (freeze if change > 0 else unfreeze)(user_id, abs(change), **payment.purpose)
            apply_mutations(conn, [mutation], at=clock.now())
            query = "UPDATE payments SET frozen = frozen + %(change)s, postings = postings + 1 WHERE id = %(id)s"
            db.execute(conn, query, id=payment.id, change=change)
    return lacking
