"""Reading and changing withdrawals' rows."""

from sqlalchemy import Connection, column

from lumbung.core import db, outbox, paging, sql
from lumbung.core.crypto import Keyring
from lumbung.core.paging import Listing, Page, PageRequest
from lumbung.core.runtime import Runtime
from lumbung.payments import callbacks
from lumbung.payments.errors import OrderNotFound
from lumbung.payments.search import search_conditions
from lumbung.payments.withdrawals.destinations import opened
from lumbung.payments.withdrawals.schemas import (
    REVIEW_TIME_MAX,
    UNSENT,
    Price,
    Withdrawal,
    WithdrawalDetail,
    WithdrawalSearch,
    WithdrawalStatus,
    WithdrawalView,
)
from lumbung.payments.workflow_kinds import WITHDRAWAL_WORKFLOW
from lumbung.providers.payment import Destination
from lumbung.staff import scope
from lumbung.staff.admins import Admin
from lumbung.staff.permissions import Permission

_NUMBER_FIELD = "withdrawals.account_number"
_BY_ID = "SELECT * FROM withdrawals WHERE id = %(id)s"


def get(conn: Connection, withdrawal_id: int, *, lock: bool = False) -> Withdrawal:
    query = f"{_BY_ID} FOR NO KEY UPDATE" if lock else _BY_ID
    if withdrawal := db.fetch_optional(conn, Withdrawal, query, id=withdrawal_id):
        return withdrawal
    raise OrderNotFound


def find(conn: Connection, order_no: str, *conditions: sql.Condition) -> Withdrawal | None:
    query = sql.select("SELECT * FROM withdrawals WHERE order_no = %(order_no)s", *conditions)
    return db.fetch_optional(conn, Withdrawal, query, order_no=order_no)


def last_paid(conn: Connection, user_id: int) -> Withdrawal | None:
    query = "SELECT * FROM withdrawals WHERE user_id = %(id)s AND status = 'SUCCEEDED' ORDER BY id DESC LIMIT 1"
    return db.fetch_optional(conn, Withdrawal, query, id=user_id)


def last_paid_to(conn: Connection, keyring: Keyring, user_ids: list[int]) -> dict[int, Destination]:
    query = """SELECT DISTINCT ON (user_id) user_id, id, channel_code, account_name, account_number FROM withdrawals
               WHERE user_id = ANY (%(ids)s::bigint[]) AND status = 'SUCCEEDED' ORDER BY user_id, id DESC"""
    return opened(keyring, _NUMBER_FIELD, db.rows(conn, query, ids=user_ids))


def unsent_of(conn: Connection, user_id: int) -> list[Withdrawal]:
    query = "SELECT * FROM withdrawals WHERE user_id = %(id)s AND is_open AND status <> 'SENDING' ORDER BY id DESC"
    return db.fetch_all(conn, Withdrawal, query, id=user_id)


def destination(conn: Connection, keyring: Keyring, withdrawal: Withdrawal) -> Destination:
    sealed = db.scalar(conn, "SELECT account_number FROM withdrawals WHERE id = %(id)s", id=withdrawal.id)
    return Destination(
        channel_code=withdrawal.channel_code,
        account_number=keyring.decrypt(sealed, _NUMBER_FIELD, withdrawal.id),
        account_name=withdrawal.account_name,
    )


def insert(
    conn: Connection,
    runtime: Runtime,
    order_no: str,
    user_id: int,
    price: Price,
    to: Destination,
    status: WithdrawalStatus,
) -> Withdrawal:
    withdrawal_id = db.scalar(conn, "SELECT nextval(pg_get_serial_sequence('withdrawals', 'id'))")
    now = runtime.clock.now()
    return db.fetch_one(
        conn,
        Withdrawal,
        """INSERT INTO withdrawals (id, order_no, user_id, amount, fee, payout_idr, channel_code, account_name,
                                    account_number, account_tail, status, created_at, review_ends_at)
           VALUES (%(id)s, %(order_no)s, %(user_id)s, %(amount)s, %(fee)s, %(payout_idr)s, %(channel_code)s,
                   %(account_name)s, %(account_number)s, %(account_tail)s, %(status)s, %(now)s, %(review_ends_at)s)
           RETURNING *""",
        id=withdrawal_id,
        order_no=order_no,
        user_id=user_id,
        channel_code=to.channel_code,
        account_name=to.account_name,
        account_number=runtime.keyring.encrypt(to.account_number, _NUMBER_FIELD, withdrawal_id),
        account_tail=to.account_number[-4:],
        status=status,
        now=now,
        review_ends_at=now + REVIEW_TIME_MAX if status is WithdrawalStatus.REVIEW else None,
        **price.model_dump(),
    )


def update(conn: Connection, withdrawal: Withdrawal, **changes: object) -> Withdrawal:
    """Changes a locked row. A new status ends the old one's obstacle."""
    if changes.get("status", withdrawal.status) != withdrawal.status:
        changes = {"obstacle": None} | changes
    if all(getattr(withdrawal, name) == value for name, value in changes.items()):
        return withdrawal
    changed = db.fetch_one(conn, Withdrawal, sql.update("withdrawals", changes, id=withdrawal.id))
    has_moved = (changed.status, changed.payout_id) != (withdrawal.status, withdrawal.payout_id)
    if has_moved and withdrawal.status in (WithdrawalStatus.WAITING_FUNDS, WithdrawalStatus.SENDING):
        _wake_line(conn, withdrawal.id)
    return changed


def _wake_line(conn: Connection, moved_id: int) -> None:
    """The first in the line for funds, and the one behind the one that moved, may have been waiting for it."""
    if next_ids := db.column(
        conn,
        """(SELECT id FROM withdrawals WHERE is_open AND status = 'WAITING_FUNDS' ORDER BY id LIMIT 1) UNION
           (SELECT id FROM withdrawals WHERE is_open AND status = 'WAITING_FUNDS' AND id > %(id)s
            ORDER BY id LIMIT 1)""",
        id=moved_id,
    ):
        outbox.wake(conn, WITHDRAWAL_WORKFLOW, next_ids)


def find_in_scope(conn: Connection, admin: Admin, order_no: str) -> Withdrawal:
    if withdrawal := find(conn, order_no, scope.visible(admin)):
        return withdrawal
    raise OrderNotFound


def withdrawals_of(conn: Connection, user_id: int, page: PageRequest) -> Page[WithdrawalView]:
    query = "SELECT * FROM withdrawals WHERE user_id = %(user_id)s"
    return paging.fetch_page(conn, WithdrawalView, query, page, user_id=user_id)


def own_withdrawal(conn: Connection, user_id: int, order_no: str) -> WithdrawalView:
    if withdrawal := find(conn, order_no, column("user_id") == user_id):
        return withdrawal.view
    raise OrderNotFound


def search_withdrawals(conn: Connection, admin: Admin, search: WithdrawalSearch) -> Listing[Withdrawal]:
    """A queue is oldest first."""
    conditions = search_conditions(admin, search, search.status, "created_at")
    if search.status in UNSENT:
        queue = "SELECT * FROM withdrawals WHERE is_open"
        return paging.fetch_listing(conn, Withdrawal, queue, search, *conditions, order_by="id")
    return paging.fetch_listing(conn, Withdrawal, "SELECT * FROM withdrawals", search, *conditions)


def withdrawal_detail(conn: Connection, keyring: Keyring, admin: Admin, order_no: str) -> WithdrawalDetail:
    withdrawal = find_in_scope(conn, admin, order_no)
    is_reviewer = Permission.WITHDRAWAL_REVIEW in admin.permissions
    return WithdrawalDetail(
        **withdrawal.model_dump(),
        workflow_id=WITHDRAWAL_WORKFLOW.workflow_id(withdrawal.id),
        account_number=destination(conn, keyring, withdrawal).account_number if is_reviewer else None,
        callbacks=callbacks.of_order(conn, order_no),
    )


def was_paid_before(conn: Connection, keyring: Keyring, user_id: int, to: Destination) -> bool:
    alike = db.rows(
        conn,
        """SELECT id, account_number FROM withdrawals
           WHERE user_id = %(id)s AND status = 'SUCCEEDED' AND channel_code = %(channel)s
             AND account_tail = %(tail)s""",
        id=user_id,
        channel=to.channel_code,
        tail=to.account_number[-4:],
    )
    return any(keyring.decrypt(sealed, _NUMBER_FIELD, row_id) == to.account_number for row_id, sealed in alike)
