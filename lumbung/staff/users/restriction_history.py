"""A user's restrictions over time. Only the latest of each kind is stored, so the rest is read from the audit log."""

from datetime import datetime
from enum import auto

from pydantic import AliasChoices, Field
from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.accounts.restrictions import blocks
from lumbung.accounts.restrictions.schemas import BLOCK_DURATION_MAX, RestrictionKind, RestrictionReason
from lumbung.core import db, refs
from lumbung.core.clock import Clock
from lumbung.core.records import Choice, Record, UnixTime
from lumbung.staff import scope
from lumbung.staff.admins import Admin
from lumbung.staff.users import restrictions
from lumbung.staff.users.restrictions import RENEW_BLOCK, RestrictionDetail

_ENTRIES = """
    SELECT log.action, created_at AS at, reason, log.before, log.after,
           (SELECT username FROM admins WHERE id = coalesce(requested_by, admin_id)) AS admin,
           (SELECT username FROM admins WHERE id = decided_by) AS decided_by
    FROM audit_log log
    LEFT JOIN approvals ON approvals.id = coalesce(approval_id, substring(log.subject, '^approval:([0-9]+)$')::bigint)
    WHERE log.user_id = %(id)s AND log.action IN ('user.restrict', 'user.lift_restriction', 'user.restriction_lapsed',
                                                  'user.renew_block.approve', 'user.renew_block.reject')
    ORDER BY log.id"""


class RestrictionStep(Choice):
    SET = auto()
    CHANGED = auto()
    RENEWED = auto()
    RENEWAL_REJECTED = auto()
    LIFTED = auto()
    LAPSED = auto()


class RestrictionEvent(Record):
    at: UnixTime
    kind: RestrictionKind
    step: RestrictionStep
    admin: str | None = Field(None, description="Who did it or asked for it. Null for a lapse and for the import.")
    decided_by: str | None = Field(None, description="Who approved or rejected a renewal.")
    note: str | None = None
    reason_code: RestrictionReason | None = None
    legal_reference: str | None = None
    expires_at: UnixTime | None = None


class PendingRenewal(Record):
    approval_id: refs.Approval[int]
    kind: RestrictionKind
    admin: str
    requested_at: UnixTime


class RestrictionHistory(Record):
    user_id: refs.User[int]
    nickname: str
    restrictions: list[RestrictionDetail]
    latest_end: UnixTime | None = Field(description="That one admin can give a block now. Null if they can set none.")
    needs_renewal_until: UnixTime | None = Field(description="Until then, a block takes two admins.")
    pending_renewals: list[PendingRenewal]
    events: list[RestrictionEvent] = Field(description="Newest first.")


class _Terms(Record):
    """A restriction or a renewal, as any release has logged it."""

    kind: RestrictionKind
    note: str = Field(validation_alias=AliasChoices("note", "reason"))
    reason_code: RestrictionReason | None = None
    legal_reference: str | None = Field(None, validation_alias=AliasChoices("legal_reference", "reference"))
    set_at: UnixTime | None = None
    expires_at: UnixTime | None = None


class _Entry(Record):
    action: str
    at: datetime
    before: _Terms | None
    after: _Terms | None = None
    reason: str | None = None
    admin: str | None = None
    decided_by: str | None = None


def history(conn: Connection, clock: Clock, admin: Admin, user_id: int) -> RestrictionHistory:
    scope.require_user(conn, admin, user_id)
    entries = db.fetch_all(conn, _Entry, _ENTRIES, id=user_id)
    stored = "SELECT * FROM user_restrictions WHERE user_id = %(id)s AND lifted_at IS NULL"
    entries += [
        _Entry(action="stored", at=clock.now(), before=row) for row in db.fetch_all(conn, _Terms, stored, id=user_id)
    ]
    events = [event for kind in RestrictionKind for event in _events(kind, entries)]
    allowance = blocks.allowance_of_one_admin(conn, clock, user_id)
    return RestrictionHistory(
        user_id=user_id,
        nickname=users.get_user(conn, user_id).nickname,
        restrictions=restrictions.in_force(conn, clock, user_id),
        **allowance._asdict(),
        pending_renewals=db.fetch_all(
            conn,
            PendingRenewal,
            """SELECT approvals.id AS approval_id, payload ->> 'kind' AS kind, username AS admin, requested_at
               FROM approvals JOIN admins ON admins.id = requested_by
               WHERE status = 'PENDING' AND action = %(action)s AND user_id = %(id)s ORDER BY 1""",
            action=RENEW_BLOCK.name,
            id=user_id,
        ),
        events=sorted(events, key=lambda event: event.at)[::-1],
    )


def _events(kind: RestrictionKind, entries: list[_Entry]) -> list[RestrictionEvent]:
    events: list[RestrictionEvent] = []
    current = None  # the place of the event whose terms are in force
    for entry in entries:
        before, terms = entry.before, entry.after or entry.before
        if terms is None or terms.kind is not kind:
            continue
        # The import logs nothing, so what it set first shows as something's `before`.
        if before and all(event.step is RestrictionStep.RENEWAL_REJECTED for event in events):
            current = len(events)
            events.append(_event(before.set_at or entry.at, RestrictionStep.SET, before))
        # A disabling's end depends on whether there is money, so `before` knows it best. A renewal's may be stale.
        if before and current is not None and not entry.decided_by:
            events[current] = events[current].model_copy(update={"expires_at": before.expires_at})
        if current is not None and (end := events[current].expires_at) and end <= entry.at:
            events.append(RestrictionEvent(at=end, kind=kind, step=RestrictionStep.LAPSED))
            current = None
        done = {"admin": entry.admin, "decided_by": entry.decided_by}
        undone = {"at": entry.at, "kind": kind, "note": entry.reason, **done}
        match entry.action:
            case "user.restrict":
                current, step = len(events), RestrictionStep.CHANGED if before else RestrictionStep.SET
                events.append(_event(entry.at, step, terms, **done))
            case "user.renew_block.approve":
                current, end = len(events), terms.expires_at or entry.at + BLOCK_DURATION_MAX
                events.append(_event(entry.at, RestrictionStep.RENEWED, terms, **done, expires_at=end))
            case "user.renew_block.reject":
                events.append(RestrictionEvent.model_validate(undone | {"step": RestrictionStep.RENEWAL_REJECTED}))
            case "user.lift_restriction":
                current = None
                events.append(RestrictionEvent.model_validate(undone | {"step": RestrictionStep.LIFTED}))
    return events


def _event(at: datetime, step: RestrictionStep, terms: _Terms, **more: object) -> RestrictionEvent:
    return RestrictionEvent.model_validate(dict(terms) | {"at": at, "step": step} | more)
