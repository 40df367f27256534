"""The record of what two admins did with the operator's money."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Unpack

from sqlalchemy import Connection

from lumbung.core import db, paging, sql
from lumbung.core.clock import Clock
from lumbung.core.findings import Finding, compare
from lumbung.core.money import ZERO
from lumbung.core.paging import Listing
from lumbung.ledger.books import read_books
from lumbung.ledger.mutations import Account, BizType, Mutation, Purpose
from lumbung.ledger.posting import apply_mutations
from lumbung.staff.approvals import Approval
from lumbung.treasury.errors import OperationNotFound
from lumbung.treasury.orders.schemas import Details, Operation, OperationSearch

_OPERATIONS = """SELECT o.*, o.id AS operation_id, reversal.id AS reversed_by_id
                 FROM treasury_operations o LEFT JOIN treasury_operations reversal ON reversal.reverses_id = o.id"""


def purpose(approval: Approval, biz_type: BizType, leg: str = "") -> Purpose:
    reference = f"treasury:{approval.approval_id}"
    return {"biz_type": biz_type, "key": reference + leg, "reference": reference}


def post(
    conn: Connection, clock: Clock, approval: Approval, legs: Sequence[Mutation], **details: Unpack[Details]
) -> None:
    def cash_change(account: Account) -> Decimal:
        # Cash that arrives is a source of money for the other accounts.
        return sum((leg.amount * ((leg.source is account) - (leg.destination is account)) for leg in legs), ZERO)

    details["entry_ids"] = [posting.entry_id for posting in apply_mutations(conn, legs, at=clock.now())]
    details["bank_change"], details["provider_change"] = cash_change(Account.BANK), cash_change(Account.PROVIDER)
    record(conn, clock, approval, legs[0].biz_type, sum((leg.amount for leg in legs), ZERO), **details)


def record(
    conn: Connection, clock: Clock, approval: Approval, kind: BizType, amount: Decimal, **details: Unpack[Details]
) -> None:
    row: dict[str, object] = {"id": approval.approval_id, "user_id": approval.user_id, "kind": kind, "amount": amount}
    row |= {"created_at": clock.now(), "entry_ids": [], "bank_change": ZERO, "provider_change": ZERO, **details}
    db.execute(conn, sql.insert("treasury_operations", row))


def get_operation(conn: Connection, operation_id: int) -> Operation:
    if operation := db.fetch_optional(conn, Operation, f"{_OPERATIONS} WHERE o.id = %(id)s", id=operation_id):
        return operation
    raise OperationNotFound


def list_operations(conn: Connection, search: OperationSearch) -> Listing[Operation]:
    return paging.fetch_listing(
        conn, Operation, _OPERATIONS, search, sql.equal(kind=search.kind, user_id=search.user_id)
    )


def same_reference(conn: Connection, reference: str | None) -> str | None:
    """A warning, since one bank transfer recorded twice is the likeliest mistake. Case and punctuation do not count."""
    found = db.rows(
        conn,
        """SELECT id, status FROM approvals
           WHERE starts_with(action, 'treasury.') AND status <> 'REJECTED'
             AND lower(regexp_replace(payload ->> 'reference', '[^[:alnum:]]', '', 'g'))
                 = lower(regexp_replace(%(given)s, '[^[:alnum:]]', '', 'g'))
           ORDER BY status = 'PENDING' DESC, id DESC LIMIT 1""",
        given=reference,
    )
    for number, status in found:
        twin = f"Request {number}, which waits for approval," if status == "PENDING" else f"Operation {number}"
        return f"{twin} has the same reference"
    return None


def reference_warning(conn: Connection, reference: str) -> str:
    """Ends the summary that the approver reads."""
    return f". {warning}" if (warning := same_reference(conn, reference)) else ""


def drawn_at_provider(conn: Connection) -> list[Decimal]:
    return db.column(conn, "SELECT -provider_change FROM treasury_operations WHERE kind = 'DRAWING'")


def operations_match_bank(conn: Connection) -> Iterator[Finding]:
    recorded = db.scalar(conn, "SELECT coalesce(sum(bank_change), 0) FROM treasury_operations")
    return compare("BANK", read_books(conn).bank, "the treasury's operations", recorded)
