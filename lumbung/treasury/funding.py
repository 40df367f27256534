"""The operator's cash: paying it in, taking it out, moving it, and writing it off. Each needs a second admin."""

from sqlalchemy import Connection

from lumbung.clock import Clock
from lumbung.ledger.books import lock_books
from lumbung.ledger.mutations import Account, BizType, move
from lumbung.money import PositiveAmount, format_amount
from lumbung.receipts import RepeatableRequest
from lumbung.records import Name
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested
from lumbung.staff.permissions import Permission
from lumbung.treasury import operations
from lumbung.treasury.operations import CashAccount, purpose


class Funding(RepeatableRequest):
    amount: PositiveAmount
    reference: Name
    account: CashAccount = CashAccount.PROVIDER


def request_funding(conn: Connection, clock: Clock, admin: Admin, funding: Funding) -> ApprovalRequested:
    summary = f"Record {format_amount(funding.amount)} COIN paid into {funding.account}"
    summary += operations.reference_warning(conn, funding.reference)
    return _FUND.request(
        conn, clock, admin, funding, summary=summary, after=funding.model_dump(mode="json", exclude={"request_id"})
    )


def _fund(conn: Connection, clock: Clock, approval: Approval, funding: Funding) -> None:
    closing = min(funding.amount, lock_books(conn).shortfall)
    legs = [
        move(amount, source=funding.account.in_ledger, destination=to, **purpose(approval, BizType.FUNDING, f":{to}"))
        for to, amount in ((Account.SHORTFALL, closing), (Account.RESERVE, funding.amount - closing))
        if amount
    ]
    operations.post(conn, clock, approval, legs, reference=funding.reference)


_FUND = Action("treasury.fund", Permission.TREASURY_MANAGE, Funding, _fund)
