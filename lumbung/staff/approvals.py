"""Changes that one admin asks for and another approves. The change runs in the approving transaction."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import auto
from typing import Any, Generic, TypeVar, cast

from pydantic import BaseModel, JsonValue
from sqlalchemy import Connection

from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.errors import Forbidden, Unauthenticated, VersionConflict
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Choice, Id, Record, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.staff import audit, scope
from lumbung.staff.admins import Admin, get_active_admin
from lumbung.staff.errors import ApprovalDecided, ApprovalNotFound, RequesterRevoked, SelfApproval
from lumbung.staff.permissions import Permission

Payload = TypeVar("Payload", bound=BaseModel)


class ApprovalStatus(Choice):
    PENDING = auto()
    APPROVED = auto()
    REJECTED = auto()


class Approval(Record):
    approval_id: refs.Approval[int]
    action: str
    summary: str
    before: JsonValue
    after: JsonValue
    user_id: refs.User[int] | None
    status: ApprovalStatus
    requested_by: refs.Admin[int]
    requested_at: UnixTime
    decided_by: refs.Admin[int] | None
    decided_at: UnixTime | None
    note: str | None


class ApprovalSearch(Window):
    status: ApprovalStatus | None = None
    approval_id: refs.Approval[Id] | None = None


class ApprovalRequested(Record):
    approval_id: refs.Approval[int]


@dataclass(frozen=True)
class Action(Generic[Payload]):
    """A kind of change that needs approval. Its name and payload are stored, so both must stay readable."""

    name: str
    permission: Permission
    payload_type: type[Payload]
    # A refusal here leaves the request pending.
    execute: Callable[[Connection, Runtime, Approval, Payload], None]
    # For a feature that waits on the decision.
    on_reject: Callable[[Connection, Runtime, Approval, Payload], None] | None = None
    # For what must be asked of a provider first. It runs outside any transaction.
    prepare: Callable[[Runtime, Payload], None] | None = None

    def request(
        self,
        conn: Connection,
        clock: Clock,
        admin: Admin,
        payload: Payload,
        *,
        summary: str,
        after: object,
        before: object = None,
        user_id: int | None = None,
    ) -> ApprovalRequested:
        """The approver sees `summary`, `before` and `after`, and never the payload."""
        admin.require(self.permission)
        if user_id is not None:
            scope.require_user(conn, admin, user_id)
        approval_id = db.scalar(
            conn,
            """INSERT INTO approvals (action, permission, payload, summary, before, after, user_id, requested_by,
                                      requested_at)
               VALUES (%(action)s, %(permission)s, %(payload)s, %(summary)s, %(before)s, %(after)s, %(user_id)s,
                       %(admin_id)s, %(now)s)
               RETURNING id""",
            action=self.name,
            permission=self.permission,
            payload=db.jsonb(payload),
            summary=summary,
            before=db.jsonb(before),
            after=db.jsonb(after),
            user_id=user_id,
            admin_id=admin.id,
            now=clock.now(),
        )
        subject = f"approval:{approval_id}"
        audit.record(
            conn, clock, admin.id, f"{self.name}.request", subject, user_id=user_id, before=before, after=after
        )
        return ApprovalRequested(approval_id=approval_id)

    def reject_pending(self, conn: Connection, runtime: Runtime, admin: Admin, note: str, **payload: object) -> None:
        """For requests whose payload has these values, and that events have overtaken."""
        query = """SELECT id FROM approvals WHERE action = %(action)s AND status = 'PENDING' AND payload @> %(payload)s
                 ORDER BY id FOR UPDATE"""
        for approval_id in db.column(conn, query, action=self.name, payload=db.jsonb(payload)):
            reject(conn, runtime, admin, approval_id, note)


def prepare(runtime: Runtime, admin: Admin, approval_id: int) -> None:
    """Call it just before the transaction that approves."""
    with runtime.engine.begin() as conn:
        approval = _lock(conn, runtime, admin, approval_id)
        action = _action(runtime, approval)
        if not action.prepare or approval.status is not ApprovalStatus.PENDING or approval.requested_by == admin.id:
            return
        payload = _payload(conn, action, approval_id)
    action.prepare(runtime, payload)


def approve(conn: Connection, runtime: Runtime, admin: Admin, approval_id: int) -> Approval:
    approval = _lock(conn, runtime, admin, approval_id)
    if approval.requested_by == admin.id:
        raise SelfApproval
    if approval.status is ApprovalStatus.APPROVED:
        return approval
    approval = _decide(conn, runtime.clock, admin, approval, ApprovalStatus.APPROVED, None)
    action = _action(runtime, approval)
    try:
        get_active_admin(conn, approval.requested_by).require(action.permission)
    except (Unauthenticated, Forbidden):
        raise RequesterRevoked from None
    try:
        action.execute(conn, runtime, approval, _payload(conn, action, approval_id))
    except VersionConflict as conflict:
        message = "This has been changed since the request was made. Reject the request, and ask again."
        raise type(conflict)(message) from None
    return approval


def reject(conn: Connection, runtime: Runtime, admin: Admin, approval_id: int, note: str) -> Approval:
    """An admin may also withdraw their own request this way."""
    approval = _lock(conn, runtime, admin, approval_id)
    if approval.status is ApprovalStatus.REJECTED:
        return approval
    approval = _decide(conn, runtime.clock, admin, approval, ApprovalStatus.REJECTED, note)
    action = _action(runtime, approval)
    if action.on_reject:
        action.on_reject(conn, runtime, approval, _payload(conn, action, approval_id))
    return approval


def list_approvals(conn: Connection, admin: Admin, search: ApprovalSearch) -> Listing[Approval]:
    """Those that the admin could decide."""
    return paging.fetch_listing(
        conn,
        Approval,
        "SELECT *, id AS approval_id FROM approvals WHERE permission = ANY (%(held)s::text[])",
        search,
        scope.visible(admin),
        sql.equal(status=search.status, id=search.approval_id),
        held=[permission.value for permission in admin.permissions],
    )


def _action(runtime: Runtime, approval: Approval) -> Action[Any]:
    return cast(Action[Any], runtime.catalog.actions[approval.action])


def _payload(conn: Connection, action: Action[Payload], approval_id: int) -> Payload:
    stored = db.scalar(conn, "SELECT payload FROM approvals WHERE id = %(id)s", id=approval_id)
    return action.payload_type.model_validate(stored)


def _lock(conn: Connection, runtime: Runtime, admin: Admin, approval_id: int) -> Approval:
    query = sql.select("SELECT *, id AS approval_id FROM approvals WHERE id = %(id)s", scope.visible(admin))
    approval = db.fetch_optional(conn, Approval, query.with_for_update(), id=approval_id)
    if approval is None:
        raise ApprovalNotFound
    admin.require(_action(runtime, approval).permission)
    return approval


def _decide(
    conn: Connection, clock: Clock, admin: Admin, approval: Approval, status: ApprovalStatus, note: str | None
) -> Approval:
    if approval.status is not ApprovalStatus.PENDING:
        raise ApprovalDecided
    audit.record(
        conn,
        clock,
        admin.id,
        f"{approval.action}.{'approve' if status is ApprovalStatus.APPROVED else 'reject'}",
        f"approval:{approval.approval_id}",
        user_id=approval.user_id,
        reason=note,
        before=approval.before,
        after=approval.after,
    )
    return db.fetch_one(
        conn,
        Approval,
        """UPDATE approvals SET status = %(status)s, decided_by = %(admin_id)s, decided_at = %(now)s, note = %(note)s
           WHERE id = %(id)s RETURNING *, id AS approval_id""",
        id=approval.approval_id,
        status=status,
        admin_id=admin.id,
        now=clock.now(),
        note=note,
    )
