"""Reading and changing the rows of top-ups and payments."""

from sqlalchemy import Connection

from lumbung.core import db, paging, sql
from lumbung.core.paging import Listing, Page, PageRequest
from lumbung.payments import callbacks
from lumbung.payments.errors import OrderNotFound, PaymentNotFound
from lumbung.payments.search import search_conditions
from lumbung.payments.topups.schemas import (
    Payment,
    PaymentSearch,
    PaymentStatus,
    Topup,
    TopupDetail,
    TopupRow,
    TopupSearch,
    TopupStatus,
    TopupView,
)
from lumbung.payments.workflow_kinds import TOPUP_WORKFLOW
from lumbung.staff import scope
from lumbung.staff.admins import Admin

_PAYMENTS = "SELECT *, id AS payment_id FROM payments"
_TOPUPS = """SELECT *, (SELECT coalesce(sum(amount - returned), 0) FROM payments
                       WHERE order_no = topups.order_no AND status = 'CREDITED') AS credited FROM topups"""
_OWN_TOPUPS = f"""SELECT id, order_no, amount_idr, amount, status, created_at, expires_at, paid_at, channel_code,
                        CASE status WHEN 'PENDING' THEN pay_url END AS pay_url,
                        CASE status WHEN 'PENDING' THEN qr_string END AS qr_string,
                        CASE status WHEN 'PENDING' THEN virtual_account_number END AS virtual_account_number,
                        credited
                 FROM ({_TOPUPS}) topups WHERE user_id = %(user_id)s"""


def get_topup(conn: Connection, topup_id: int) -> Topup:
    if topup := db.fetch_optional(conn, Topup, "SELECT * FROM topups WHERE id = %(id)s", id=topup_id):
        return topup
    raise OrderNotFound


def end_unpaid(conn: Connection, topup_id: int, status: TopupStatus) -> None:
    query = "UPDATE topups SET status = %(status)s WHERE id = %(id)s AND status = 'PENDING'"
    db.execute(conn, query, id=topup_id, status=status)


def count_pending(conn: Connection) -> int:
    return int(db.scalar(conn, "SELECT count(*) FROM topups WHERE status = 'PENDING'"))


def payments_of(conn: Connection, order_no: str) -> list[Payment]:
    return db.fetch_all(conn, Payment, f"{_PAYMENTS} WHERE order_no = %(order_no)s ORDER BY id", order_no=order_no)


def get_payment(conn: Connection, payment_id: int) -> Payment:
    if payment := db.fetch_optional(conn, Payment, f"{_PAYMENTS} WHERE id = %(id)s", id=payment_id):
        return payment
    raise PaymentNotFound


def lock_payment(conn: Connection, payment_id: int) -> Payment:
    lock_order(conn, get_payment(conn, payment_id).order_no)
    return get_payment(conn, payment_id)


def update_payment(conn: Connection, payment: Payment, **changes: object) -> Payment:
    """Changes a locked payment, and its order's status with it."""
    db.execute(conn, sql.update("payments", changes, id=payment.payment_id))
    restate_order(conn, payment.order_no)
    return get_payment(conn, payment.payment_id)


def find_payment(conn: Connection, provider_id: str) -> Payment | None:
    return db.fetch_optional(conn, Payment, f"{_PAYMENTS} WHERE provider_id = %(id)s", id=provider_id)


def lock_order(conn: Connection, order_no: str) -> None:
    """Covers all of an order's payments. It is not a row lock, since a restore may have lost the order."""
    db.lock_name(conn, f"order:{order_no}")


def restate_order(conn: Connection, order_no: str) -> None:
    db.execute(
        conn,
        """UPDATE topups SET (status, paid_at) = (
               SELECT CASE WHEN bool_or(status = 'CREDITED') THEN 'PAID'
                           WHEN bool_or(status IN ('SUSPENDED', 'REFUNDING')) THEN 'REVIEW'
                           WHEN bool_or(status = 'REVERSED') THEN 'REVERSED' ELSE 'REFUNDED' END, min(received_at)
               FROM payments WHERE order_no = %(order_no)s)
           WHERE order_no = %(order_no)s""",
        order_no=order_no,
    )


def topups_of(conn: Connection, user_id: int, page: PageRequest) -> Page[TopupView]:
    return paging.fetch_page(conn, TopupView, _OWN_TOPUPS, page, user_id=user_id)


def own_topup(conn: Connection, user_id: int, order_no: str) -> TopupView:
    query = f"{_OWN_TOPUPS} AND order_no = %(order_no)s"
    if topup := db.fetch_optional(conn, TopupView, query, user_id=user_id, order_no=order_no):
        return topup
    raise OrderNotFound


def search_topups(conn: Connection, admin: Admin, search: TopupSearch) -> Listing[TopupRow]:
    return paging.fetch_listing(
        conn, TopupRow, _TOPUPS, search, *search_conditions(admin, search, search.status, "created_at")
    )


def search_payments(conn: Connection, admin: Admin, search: PaymentSearch) -> Listing[Payment]:
    """A queue is oldest first."""
    return paging.fetch_listing(
        conn,
        Payment,
        _PAYMENTS,
        search,
        *search_conditions(admin, search, search.status, "received_at"),
        sql.given("(taken_back_at IS NOT NULL) = %(taken_back)s", taken_back=search.taken_back),
        order_by="id" if search.status is PaymentStatus.SUSPENDED else "id DESC",
    )


def topup_detail(conn: Connection, admin: Admin, order_no: str) -> TopupDetail:
    query = sql.select(f"{_TOPUPS} WHERE order_no = %(order_no)s", scope.visible(admin))
    if (topup := db.fetch_optional(conn, TopupRow, query, order_no=order_no)) is None:
        raise OrderNotFound
    return TopupDetail(
        **topup.model_dump(),
        workflow_id=TOPUP_WORKFLOW.workflow_id(topup.id),
        payments=payments_of(conn, order_no),
        callbacks=callbacks.of_order(conn, order_no),
    )


def payment_detail(conn: Connection, admin: Admin, payment_id: int) -> Payment:
    query = sql.select(f"{_PAYMENTS} WHERE id = %(id)s", scope.visible(admin))
    if payment := db.fetch_optional(conn, Payment, query, id=payment_id):
        return payment
    raise PaymentNotFound
