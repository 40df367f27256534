"""The staff's side: the queue, one record with its photos, and the decision."""

from collections.abc import Sequence
from datetime import timedelta

import psycopg
from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts import held, identities
from lumbung.accounts.kyc import photos
from lumbung.accounts.kyc.documents import NUMBER_FIELD, number_remarks
from lumbung.accounts.kyc.errors import DocumentInUse, KycAlreadyReviewed, KycNotFound, KycNotPassed
from lumbung.accounts.kyc.service import KycStatus, KycSummary, RejectReason
from lumbung.accounts.names import KYC_NAME_MATCHES
from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.crypto import Keyring
from lumbung.core.files.stores import ObjectStore
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Name
from lumbung.core.runtime import Runtime
from lumbung.messaging import notices
from lumbung.messaging.notice_texts import NoticeKind
from lumbung.staff import audit, scope
from lumbung.staff.admins import Admin

OVERDUE_AFTER = timedelta(days=1)
_OTHER_IS_CLOSED = "EXISTS (SELECT FROM users WHERE users.id = other.user_id AND users.status = 'CLOSED')"


class KycSearch(Window):
    status: KycStatus | None = None
    user_id: refs.User[Id] | None = None
    name: Name | None = None


class KycDetail(KycSummary):
    number: str
    front_photo: str | None
    back_photo: str | None
    holder_photo: str | None
    document_in_use: bool  # it has passed in another record, so this one cannot
    number_remarks: Sequence[str] = ()  # why the number cannot be a real one
    duplicates: Sequence[KycSummary] = Field((), description="Other users' records of this document, within the scope.")
    decided_by: str | None = Field(None, description="The admin who last passed it, rejected it or undid its pass.")
    decision_note: str | None = None


def search(conn: Connection, admin: Admin, request: KycSearch) -> Listing[KycSummary]:
    """The pending queue is oldest first; anything else is newest first."""
    return paging.fetch_listing(
        conn,
        KycSummary,
        "SELECT *, id AS kyc_id FROM kyc_records",
        request,
        scope.visible(admin),
        sql.equal(status=request.status, user_id=request.user_id),
        sql.given(f"id = ANY (ARRAY(SELECT id FROM kyc_records WHERE {KYC_NAME_MATCHES}))", name=request.name),
        order_by="submitted_at, id" if request.status is KycStatus.PENDING else "id DESC",
    )


def count_overdue(conn: Connection, clock: Clock) -> int:
    query = "SELECT count(*) FROM kyc_records WHERE status = 'PENDING' AND submitted_at <= %(long_ago)s"
    count: int = db.scalar(conn, query, long_ago=clock.now() - OVERDUE_AFTER)
    return count


def detail(conn: Connection, keyring: Keyring, admin: Admin, kyc_id: int) -> KycDetail:
    """With the number in clear."""
    record = _find(conn, admin, kyc_id)
    number = keyring.decrypt(record.number, NUMBER_FIELD, kyc_id)
    remarks = number_remarks(record.document_type, number)
    decisions = db.rows(
        conn,
        """SELECT username, reason FROM audit_log JOIN admins ON admins.id = admin_id
           WHERE user_id = %(user_id)s AND subject = %(subject)s AND action IN ('kyc.review', 'kyc.undo_pass')
           ORDER BY audit_log.id DESC LIMIT 1""",
        user_id=record.user_id,
        subject=f"kyc:{kyc_id}",
    )
    decided_by, note = decisions[0] if decisions else (None, None)
    found = {"duplicates": _duplicates(conn, admin, kyc_id), "decided_by": decided_by, "decision_note": note}
    return record.model_copy(update={**found, "number": number, "number_remarks": remarks})


def with_photo_links(store: ObjectStore, record: KycDetail) -> KycDetail:
    names = ("front_photo", "back_photo", "holder_photo")
    return record.model_copy(update={name: photos.link(store, getattr(record, name)) for name in names})


def holder_of(conn: Connection, admin: Admin, kyc_id: int) -> int:
    return _find(conn, admin, kyc_id).user_id


def decide(
    conn: Connection,
    clock: Clock,
    admin: Admin,
    kyc_id: int,
    reject_reason: RejectReason | None,
    note: str | None = None,
) -> KycSummary:
    """Passes the record, or rejects it if there is a reason. The same decision again changes nothing."""
    record = _find(conn, admin, kyc_id, lock=True)
    status = KycStatus.REJECTED if reject_reason else KycStatus.PASSED
    if (record.status, record.reject_reason) == (status, reject_reason):
        return KycSummary.model_validate(record.model_dump())
    if record.status is not KycStatus.PENDING:
        raise KycAlreadyReviewed(status=record.status)
    audit.record(
        conn,
        clock,
        admin.id,
        "kyc.review",
        f"kyc:{kyc_id}",
        user_id=record.user_id,
        reason=note,
        before={"status": record.status},
        after={"status": status, "reject_reason": reject_reason},
    )
    held.before_staff_change(conn, clock, record.user_id)
    if status is KycStatus.PASSED:
        _take_from_closed_account(conn, clock, admin, kyc_id)
        notices.tell(conn, clock, record.user_id, NoticeKind.KYC_PASSED)
    else:
        notices.tell(conn, clock, record.user_id, NoticeKind.KYC_REJECTED, reason=reject_reason)
    try:
        return db.fetch_one(
            conn,
            KycSummary,
            """UPDATE kyc_records
               SET status = %(status)s, reject_reason = %(reason)s, reviewed_by = %(admin_id)s, reviewed_at = %(now)s
               WHERE id = %(id)s RETURNING *, id AS kyc_id""",
            id=kyc_id,
            status=status,
            reason=reject_reason,
            admin_id=admin.id,
            now=clock.now(),
        )
    except psycopg.errors.UniqueViolation:
        raise DocumentInUse from None


def undo_pass(
    conn: Connection, runtime: Runtime, admin: Admin, kyc_id: int, reject_reason: RejectReason, note: str | None
) -> KycSummary:
    """Frees the document, and the holder may submit again. Their balance is held money until they have a pass."""
    clock, record = runtime.clock, _find(conn, admin, kyc_id, lock=True)
    if record.undone_at and record.reject_reason is reject_reason:
        return KycSummary.model_validate(record.model_dump())
    if record.status is not KycStatus.PASSED:
        raise KycNotPassed(status=record.status)
    audit.record(
        conn,
        clock,
        admin.id,
        "kyc.undo_pass",
        f"kyc:{kyc_id}",
        user_id=record.user_id,
        reason=note,
        before={"status": record.status},
        after={"status": KycStatus.REJECTED, "reject_reason": reject_reason},
    )
    held.before_staff_change(conn, clock, record.user_id)
    identities.notify(conn, runtime, record.user_id, NoticeKind.KYC_PASS_UNDONE)
    return db.fetch_one(
        conn,
        KycSummary,
        """UPDATE kyc_records SET status = 'REJECTED', reject_reason = %(reason)s, undone_at = %(now)s
           WHERE id = %(id)s RETURNING *, id AS kyc_id""",
        id=kyc_id,
        reason=reject_reason,
        now=clock.now(),
    )


def _take_from_closed_account(conn: Connection, clock: Clock, admin: Admin, kyc_id: int) -> None:
    """Or someone who closed an account and came back could pay in, and never withdraw."""
    for earlier_id, user_id in db.rows(
        conn,
        f"""UPDATE kyc_records other
            SET status = 'REJECTED', reject_reason = 'DOCUMENT_IN_USE',
                reviewed_by = %(admin_id)s, reviewed_at = %(now)s
            WHERE document_hash = (SELECT document_hash FROM kyc_records WHERE id = %(id)s) AND status = 'PASSED'
              AND {_OTHER_IS_CLOSED} RETURNING id, user_id""",
        id=kyc_id,
        admin_id=admin.id,
        now=clock.now(),
    ):
        audit.record(
            conn, clock, admin.id, "kyc.retire", f"kyc:{earlier_id}", user_id=user_id, after={"kyc_id": kyc_id}
        )


def _duplicates(conn: Connection, admin: Admin, kyc_id: int) -> list[KycSummary]:
    """The one that has passed comes first."""
    return paging.fetch_listing(
        conn,
        KycSummary,
        """SELECT other.*, other.id AS kyc_id FROM kyc_records kyc JOIN kyc_records other USING (document_hash)
           WHERE kyc.id = %(id)s AND other.user_id <> kyc.user_id""",
        Window(),
        scope.visible(admin),
        order_by="status <> 'PASSED', id DESC",
        id=kyc_id,
    ).items


def _find(conn: Connection, admin: Admin, kyc_id: int, *, lock: bool = False) -> KycDetail:
    query = sql.select(
        f"""SELECT *, id AS kyc_id,
                   EXISTS (SELECT FROM kyc_records other WHERE other.document_hash = kyc.document_hash
                           AND other.status = 'PASSED' AND other.id <> kyc.id
                           AND NOT {_OTHER_IS_CLOSED}) AS document_in_use
            FROM kyc_records kyc WHERE id = %(id)s""",
        scope.visible(admin),
    )
    record = db.fetch_optional(conn, KycDetail, query.with_for_update(key_share=True) if lock else query, id=kyc_id)
    if record is None:
        raise KycNotFound
    return record
