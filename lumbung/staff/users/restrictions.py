"""Setting, lifting and renewing restrictions."""

from datetime import datetime
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts import held, identities
from lumbung.accounts.errors import NotDisabled
from lumbung.accounts.restrictions import blocks
from lumbung.accounts.restrictions.schemas import BLOCK_DURATION_MAX, Restriction, RestrictionKind, RestrictionReason
from lumbung.accounts.restrictions.service import IN_FORCE
from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.errors import InvalidRequest
from lumbung.core.records import Name, Reason, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.core.tokens import USER_TOKENS
from lumbung.messaging import notices
from lumbung.messaging.notice_texts import NoticeKind
from lumbung.staff import audit, wording
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested, Result
from lumbung.staff.permissions import Permission
from lumbung.staff.users.service import UserChange, lock_active, lock_in_scope, log_change, require_sign_out_left

_NOTICES = {
    RestrictionKind.NO_WITHDRAWAL: NoticeKind.WITHDRAWALS_BLOCKED,
    RestrictionKind.DISABLED: NoticeKind.ACCOUNT_DISABLED,
}
_IN_WORDS = {
    RestrictionKind.NO_WITHDRAWAL: ("withdrawal block", "cannot withdraw, pay or top up"),
    RestrictionKind.DISABLED: ("disabling", "cannot sign in"),
}
_ENDLESS = "If the account is empty at the approval, the disabling has no end until money reaches it."


class RestrictionChange(UserChange):
    kind: RestrictionKind


class NewRestriction(RestrictionChange):
    reason: Reason = Field(description="An internal note. The user never sees it.")
    reason_code: RestrictionReason = Field(RestrictionReason.UNDER_REVIEW, description="What the user is told.")
    expires_at: UnixTime | None = Field(None, description="Without one, it lasts as long as it may.")


class Renewal(NewRestriction):
    kind: Literal[RestrictionKind.NO_WITHDRAWAL, RestrictionKind.DISABLED]
    reference: Name | None = Field(None, description="The court order or fraud case. It makes the block a legal hold.")


class RestrictionDetail(Restriction):
    """As staff see it."""

    note: str
    legal_reference: str | None


def in_force(conn: Connection, clock: Clock, user_id: int) -> list[RestrictionDetail]:
    return db.fetch_all(
        conn,
        RestrictionDetail,
        f"""SELECT *, reason AS note FROM user_restrictions shown
            WHERE user_id = %(id)s AND EXISTS ({IN_FORCE} AND user_id = shown.user_id AND kind = shown.kind)
            ORDER BY kind""",
        id=user_id,
        now=clock.now(),
    )


def restrict(conn: Connection, runtime: Runtime, admin: Admin, change: NewRestriction) -> RestrictionDetail:
    clock, user_id = runtime.clock, change.user_id
    lock_in_scope(conn, admin, user_id)
    blocks.end_disabling_if_money_came(conn, runtime, user_id)
    is_block = blocks.is_block(conn, runtime, user_id, change.kind, has_end=change.expires_at is not None)
    latest = blocks.end_allowed_to_one_admin(conn, clock, user_id) if is_block else None
    expires_at = _end(clock, change, latest)
    before = _in_force(conn, clock, user_id, change.kind)
    if change.kind is RestrictionKind.DISABLED and before is None:
        require_sign_out_left(conn, clock, user_id)
    # One admin may reword or shorten a legal hold. Any time that they add to it is not what two have agreed.
    adds_no_time = before and before.expires_at and expires_at and expires_at <= before.expires_at
    reference = before.legal_reference if before and adds_no_time else None
    restriction = _set(conn, runtime, change, expires_at=expires_at, period_ends_at=latest, reference=reference)
    log_change(conn, clock, admin, "user.restrict", change, before, restriction)
    if change.kind is RestrictionKind.DISABLED:
        USER_TOKENS.revoke_all(runtime.token_redis, user_id)
    return restriction


def lift(conn: Connection, clock: Clock, admin: Admin, change: RestrictionChange) -> bool:
    lock_in_scope(conn, admin, change.user_id)
    if before := _in_force(conn, clock, change.user_id, change.kind):
        held.before_staff_change(conn, clock, change.user_id)
        sql = "UPDATE user_restrictions SET lifted_at = %(now)s WHERE user_id = %(id)s AND kind = %(kind)s"
        db.execute(conn, sql, id=change.user_id, kind=change.kind, now=clock.now())
        notices.tell(conn, clock, change.user_id, NoticeKind.RESTRICTION_LIFTED, restriction=change.kind)
        log_change(conn, clock, admin, "user.lift_restriction", change, before, None)
    return before is not None


def request_renewal(conn: Connection, clock: Clock, admin: Admin, renewal: Renewal) -> ApprovalRequested:
    lock_in_scope(conn, admin, renewal.user_id)
    _end(clock, renewal, clock.now() + BLOCK_DURATION_MAX)
    hold = f" as a legal hold ({renewal.reference})" if renewal.reference else ""
    length = f"until {clock.describe(renewal.expires_at)}" if renewal.expires_at else "for 30 days from approval"
    asked = renewal.model_dump(mode="json", exclude={"user_id"}, exclude_none=True)
    name, effect = _IN_WORDS[renewal.kind]
    return RENEW_BLOCK.request(
        conn,
        clock,
        admin,
        renewal,
        subject=f"user:{renewal.user_id}",
        summary=f"Renew the {name} of {wording.user(conn, renewal.user_id)}{hold}, {length}",
        effects=[
            f"The holder {effect}, and any money that they have counts as held money.",
            *([_ENDLESS] if renewal.kind is RestrictionKind.DISABLED and not (renewal.expires_at or hold) else []),
            f"They are told, with the reason: {wording.spoken(renewal.reason_code)}.",
        ],
        before=_renewable(conn, clock, renewal),
        after=asked if renewal.expires_at else asked | {"days": BLOCK_DURATION_MAX.days},
        user_id=renewal.user_id,
    )


def _renew(conn: Connection, runtime: Runtime, approval: Approval, renewal: Renewal) -> Result:
    clock = runtime.clock
    lock_active(conn, renewal.user_id)
    _renewable(conn, clock, renewal)
    has_end = bool(renewal.expires_at or renewal.reference)
    is_block = blocks.is_block(conn, runtime, renewal.user_id, renewal.kind, has_end=has_end)
    expires_at = _end(clock, renewal, clock.now() + BLOCK_DURATION_MAX if is_block else None)
    _set(conn, runtime, renewal, expires_at=expires_at, period_ends_at=expires_at, reference=renewal.reference)
    return Result(
        f"It is in force until {clock.describe(expires_at)}." if expires_at else "It is in force, with no end."
    )


def _renewable(conn: Connection, clock: Clock, renewal: Renewal) -> RestrictionDetail | None:
    """A disabling that has ended is set again by `restrict`, which also ends the sign-ins made since."""
    current = _in_force(conn, clock, renewal.user_id, renewal.kind)
    if current is None and renewal.kind is RestrictionKind.DISABLED:
        raise NotDisabled
    return current


def _end(clock: Clock, change: NewRestriction, latest: datetime | None) -> datetime | None:
    asked = change.expires_at
    if asked and asked <= clock.now():
        raise InvalidRequest("expires_at: that time has passed", field="expires_at")
    if asked and latest and asked > latest:
        raise InvalidRequest(f"expires_at: this block must end by {clock.describe(latest)}", field="expires_at")
    return asked or latest


def _in_force(conn: Connection, clock: Clock, user_id: int, kind: RestrictionKind) -> RestrictionDetail | None:
    return next((each for each in in_force(conn, clock, user_id) if each.kind is kind), None)


def _log_lapsed(conn: Connection, clock: Clock, change: RestrictionChange) -> None:
    """Its row is about to be overwritten, and may be the only record of it."""
    user_id = change.user_id
    if lapsed := db.fetch_optional(
        conn,
        RestrictionDetail,
        """SELECT *, reason AS note FROM user_restrictions
           WHERE user_id = %(id)s AND kind = %(kind)s AND lifted_at IS NULL AND expires_at <= %(now)s""",
        id=user_id,
        kind=change.kind,
        now=clock.now(),
    ):
        audit.record(conn, clock, None, "user.restriction_lapsed", f"user:{user_id}", user_id=user_id, before=lapsed)


def _set(
    conn: Connection,
    runtime: Runtime,
    change: NewRestriction,
    *,
    expires_at: datetime | None,
    period_ends_at: datetime | None,
    reference: str | None,
) -> RestrictionDetail:
    held.before_staff_change(conn, runtime.clock, change.user_id)
    _log_lapsed(conn, runtime.clock, change)
    if expires_at and (notice := _NOTICES.get(change.kind)):
        identities.notify(conn, runtime, change.user_id, notice, reason=change.reason_code, ends_at=expires_at)
    else:
        told = {"restriction": change.kind, "reason": change.reason_code, "ends_at": expires_at}
        notices.tell(conn, runtime.clock, change.user_id, NoticeKind.RESTRICTION_SET, **told)
    return db.fetch_one(
        conn,
        RestrictionDetail,
        """INSERT INTO user_restrictions (user_id, kind, reason, reason_code, set_at, expires_at, period_ends_at,
                                          legal_reference)
           VALUES (%(user_id)s, %(kind)s, %(reason)s, %(reason_code)s, %(now)s, %(expires_at)s, %(period_ends_at)s,
                   %(reference)s)
           ON CONFLICT (user_id, kind) DO UPDATE
           SET reason = excluded.reason, reason_code = excluded.reason_code, set_at = excluded.set_at,
               expires_at = excluded.expires_at, period_ends_at = excluded.period_ends_at,
               legal_reference = excluded.legal_reference, lifted_at = NULL
           RETURNING *, reason AS note""",
        **change.model_dump(include={"user_id", "kind", "reason", "reason_code"}),
        now=runtime.clock.now(),
        expires_at=expires_at,
        period_ends_at=period_ends_at,
        reference=reference,
    )


RENEW_BLOCK = Action("user.renew_block", Permission.USER_MANAGE, Renewal, _renew)
