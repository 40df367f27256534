"""Changes that one admin asks for and another approves. The change runs in the approving transaction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import auto
from typing import Any, Generic, TypeVar, cast

from pydantic import BaseModel, Field, JsonValue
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
    subject: refs.Subject[str] | None = Field(description="As the audit log names it. Null for an admin not yet made.")
    summary: str
    effects: list[str] = Field(description="What approving it does, in words, as things stood at the request.")
    outcome: str | None = Field(description="What the approval did.")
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
class Result:
    """What an approval did, where that is not simply what was asked for."""

    outcome: str = "It is carried out."
    subject: str | None = None  # that it created
    before: object = None  # if that may have changed since the request


@dataclass(frozen=True)
class Action(Generic[Payload]):
    """A kind of change that needs approval. Its name and payload are stored, so both must stay readable."""

    name: str
    permission: Permission
    payload_type: type[Payload]
    # A refusal here leaves the request pending.
    execute: Callable[[Connection, Runtime, Approval, Payload], Result | None]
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
        subject: str | None,
        summary: str,
        effects: Sequence[str],
        after: object,
        before: object = None,
        user_id: int | None = None,
    ) -> ApprovalRequested:
        """The approver sees all of it but the payload. `summary` and `effects` are sentences, with names and units."""
        admin.require(self.permission)
        if user_id is not None:
            scope.require_user(conn, admin, user_id)
        approval = db.fetch_one(
            conn,
            Approval,
            """INSERT INTO approvals (action, permission, payload, subject, summary, effects, before, after, user_id,
                                      requested_by, requested_at)
               VALUES (%(action)s, %(permission)s, %(payload)s, %(subject)s, %(summary)s, %(effects)s, %(before)s,
                       %(after)s, %(user_id)s, %(admin_id)s, %(now)s)
               RETURNING *, id AS approval_id""",
            action=self.name,
            permission=self.permission,
            payload=db.jsonb(payload),
            subject=subject,
            summary=summary,
            effects=list(effects),
            before=db.jsonb(before),
            after=db.jsonb(after),
            user_id=user_id,
            admin_id=admin.id,
            now=clock.now(),
        )
        _log(conn, clock, admin, approval, "request")
        return ApprovalRequested(approval_id=approval.approval_id)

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
    approval = _decided(runtime.clock, admin, approval, ApprovalStatus.APPROVED)
    action = _action(runtime, approval)
    try:
        get_active_admin(conn, approval.requested_by).require(action.permission)
    except (Unauthenticated, Forbidden):
        raise RequesterRevoked from None
    try:
        result = action.execute(conn, runtime, approval, _payload(conn, action, approval_id)) or Result()
    except VersionConflict as conflict:
        message = "This has been changed since the request was made. Reject the request, and ask again."
        raise type(conflict)(message) from None
    done = {"subject": result.subject or approval.subject, "outcome": result.outcome}
    return _close(conn, runtime.clock, admin, approval.model_copy(update=done), "approve", result.before)


def reject(conn: Connection, runtime: Runtime, admin: Admin, approval_id: int, note: str) -> Approval:
    """An admin may also withdraw their own request this way."""
    approval = _lock(conn, runtime, admin, approval_id)
    if approval.status is ApprovalStatus.REJECTED:
        return approval
    approval = _decided(runtime.clock, admin, approval, ApprovalStatus.REJECTED)
    approval = _close(conn, runtime.clock, admin, approval.model_copy(update={"note": note}), "reject")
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


def _decided(clock: Clock, admin: Admin, approval: Approval, status: ApprovalStatus) -> Approval:
    """Not yet stored: a decided row can never change, so it is written once its outcome is known."""
    if approval.status is not ApprovalStatus.PENDING:
        raise ApprovalDecided
    return approval.model_copy(update={"status": status, "decided_by": admin.id, "decided_at": clock.now()})


def _close(
    conn: Connection, clock: Clock, admin: Admin, approval: Approval, verb: str, before: object = None
) -> Approval:
    db.execute(
        conn,
        """UPDATE approvals SET status = %(status)s, decided_by = %(decided_by)s, decided_at = %(decided_at)s,
                                note = %(note)s, subject = %(subject)s, outcome = %(outcome)s
           WHERE id = %(approval_id)s""",
        **dict(approval),
    )
    _log(conn, clock, admin, approval, verb, before)
    return approval


def _log(conn: Connection, clock: Clock, admin: Admin, approval: Approval, verb: str, before: object = None) -> None:
    audit.record(
        conn,
        clock,
        admin.id,
        f"{approval.action}.{verb}",
        approval.subject or f"approval:{approval.approval_id}",
        user_id=approval.user_id,
        reason=approval.note,
        before=before or approval.before,
        after=approval.after,
        approval_id=approval.approval_id,
    )
