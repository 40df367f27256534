"""The provider's callbacks. One only wakes its order's workflow, which asks the provider what is true."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from lumbung.core import db, outbox, refs
from lumbung.core.records import Record, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.payments import order_numbers
from lumbung.payments.provider import payment_provider
from lumbung.payments.workflow_kinds import TOPUP_WORKFLOW, WITHDRAWAL_WORKFLOW


class StoredCallback(Record):
    id: refs.Serial[int]
    event: str
    object_id: str
    payment_id: str | None
    received: int  # how many times
    handled: int
    received_at: UnixTime

    @property
    def is_about_return(self) -> bool:
        return self.event.startswith(("dispute.", "refund.", "payout."))


def accept(runtime: Runtime, headers: Mapping[str, str], body: bytes) -> None:
    """Returns once it is stored. One that is about something else on the provider's account is dropped."""
    callback = payment_provider(runtime).read_callback(headers, body)
    if callback is None:
        return
    with runtime.engine.begin() as conn:
        of_payment = "SELECT order_no FROM payments WHERE provider_id = %(id)s"
        order_no = db.scalar(conn, of_payment, id=callback.payment_id) or order_numbers.find_in(callback.reference)
        if order_no is None:
            return
        db.execute(
            conn,
            """INSERT INTO payment_callbacks AS stored (event, object_id, order_no, payment_id, received_at)
               VALUES (%(event)s, %(object_id)s, %(order_no)s, %(payment_id)s, %(now)s)
               ON CONFLICT (order_no, object_id, event) DO UPDATE SET received = stored.received + 1""",
            order_no=order_no,
            now=runtime.clock.now(),
            **callback.model_dump(),
        )
        for kind, orders in (
            (TOPUP_WORKFLOW, "SELECT id FROM topups WHERE order_no = %(order_no)s"),
            (WITHDRAWAL_WORKFLOW, "SELECT id FROM withdrawals WHERE order_no = %(order_no)s"),
        ):
            if ids := db.column(conn, orders, order_no=order_no):
                outbox.wake(conn, kind, ids)


def of_order(conn: Connection, order_no: str) -> list[StoredCallback]:
    sql = "SELECT * FROM payment_callbacks WHERE order_no = %(order_no)s ORDER BY id"
    return db.fetch_all(conn, StoredCallback, sql, order_no=order_no)


def unhandled(conn: Connection, order_no: str) -> list[StoredCallback]:
    return [callback for callback in of_order(conn, order_no) if callback.handled < callback.received]


def mark_handled(conn: Connection, seen: Sequence[StoredCallback]) -> None:
    """A repeat that arrived after they were read stays unhandled."""
    for callback in seen:
        sql = "UPDATE payment_callbacks SET handled = greatest(handled, %(received)s) WHERE id = %(id)s"
        db.execute(conn, sql, id=callback.id, received=callback.received)
