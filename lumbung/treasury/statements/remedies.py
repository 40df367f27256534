"""Which orders can explain a difference. They are the treasury's own, with all their conditions."""

from decimal import Decimal
from typing import Any

from lumbung.core.money import round_down
from lumbung.ledger.mutations import BizType
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.orders.funding import CashMove, Drawing, Funding, Loss
from lumbung.treasury.orders.reversals import Reversal
from lumbung.treasury.orders.service import Order
from lumbung.treasury.statements.matching import OurLine, Outcome
from lumbung.treasury.statements.schemas import Explanation, Line, Remedy, Statement

_REVERSIBLE = {BizType.FUNDING.value: Remedy.FUNDING, BizType.CASH_MOVE.value: Remedy.MOVE}
_TREASURY_KINDS = (*_REVERSIBLE, BizType.DRAWING, BizType.LOSS)
_REASONS = {
    Remedy.FEE: "A fee",
    Remedy.LOSS: "A loss",
    Remedy.CORRECTION: "The amount differs",
    Remedy.CANCELLATION: "It is not",
}


def offered(line: Line, ours: list[OurLine]) -> list[Remedy]:
    """A holder's payment is never cancelled or corrected here: only the provider's word changes one."""
    kinds = [our.kind for our in ours]
    if line.outcome is Outcome.ONLY_OURS:
        return [Remedy.CANCELLATION] if kinds and kinds[0] in _TREASURY_KINDS else []
    if not line.difference_idr:
        return []
    same_way = (line.their_amount_idr or 0) * (line.our_amount_idr or 0) > 0
    correction = [Remedy.CORRECTION] if same_way and len(kinds) == 1 and kinds[0] in _REVERSIBLE else []
    if line.difference_idr > 0:
        return [*correction, Remedy.FUNDING, Remedy.MOVE]
    return [*correction, Remedy.FEE, Remedy.DRAWING, Remedy.MOVE, Remedy.LOSS]


def orders_for(asked: Explanation, statement: Statement, line: Line, ours: list[OurLine], coin_idr: int) -> list[Order]:
    account, remedy = statement.account, asked.remedy
    reason = asked.reason or f"{_REASONS.get(remedy)} on statement {statement.statement_id}, for {line.day}"

    def record(kind: Remedy, change_idr: Decimal) -> Order:
        amount = asked.amount or round_down(abs(change_idr) / coin_idr)
        reference = asked.reference or line.likely_reference
        fields: dict[str, Any] = {"request_id": asked.request_id, "amount": amount, "reference": reference}
        if kind is Remedy.MOVE:
            other = CashAccount.BANK if account is CashAccount.PROVIDER else CashAccount.PROVIDER
            source, destination = (other, account) if change_idr > 0 else (account, other)
            return CashMove(**fields, from_account=source, to_account=destination)
        if kind in (Remedy.FEE, Remedy.LOSS):
            return Loss(**fields, account=account, reason=reason)
        return (Funding if kind is Remedy.FUNDING else Drawing)(**fields, account=account)

    if remedy not in (Remedy.CORRECTION, Remedy.CANCELLATION):
        return [record(remedy, line.difference_idr)]
    (wrong,) = ours
    if wrong.kind not in _REVERSIBLE:  # a drawing or a loss
        return [record(Remedy.FUNDING, line.difference_idr)]
    reversal = Reversal(request_id=asked.request_id, entry_id=wrong.entry_id, reason=reason)
    if line.their_amount_idr is None:
        return [reversal]
    # In this order a funding's reversal finds the reserve that it needs, and makes no shortfall.
    if wrong.kind == BizType.FUNDING:
        return [record(Remedy.FUNDING, line.their_amount_idr), reversal]
    return [reversal, record(Remedy.MOVE, line.their_amount_idr)]
