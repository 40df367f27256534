from decimal import Decimal

from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.ledger.mutations import Account, BizType, expense, income
from lumbung.ledger.posting import apply_mutations
from lumbung.receipts import Receipt
from lumbung.runtime import Runtime
from lumbung.wallet import limits
from lumbung.wallet.errors import TransferToSelf


def transfer(
    conn: Connection,
    runtime: Runtime,
    *,
    receipt: Receipt,
    from_user_id: int,
    to_user_id: int,
    amount: Decimal,
    otp: str | None,
) -> Decimal:
    """Returns what the sender had left. For a repeat the ledger replays its first answer, so none need be stored."""
    if from_user_id == to_user_id:
        raise TransferToSelf
    if not receipt.is_repeat:
        users.require_parties(conn, runtime.clock, payer_id=from_user_id, receiver_ids=[to_user_id])
        limits.count_outgoing(conn, runtime, from_user_id, amount, otp)
    legs = [
        expense(
            from_user_id,
            amount,
            destination=Account.CLEARING,
            biz_type=BizType.TRANSFER_OUT,
            key=f"transfer:{receipt.id}:out",
            reference=f"user:{to_user_id}",
        ),
        income(
            to_user_id,
            amount,
            source=Account.CLEARING,
            biz_type=BizType.TRANSFER_IN,
            key=f"transfer:{receipt.id}:in",
            reference=f"user:{from_user_id}",
        ),
    ]
    sent, _ = apply_mutations(conn, legs, at=runtime.clock.now())
    return sent.available
