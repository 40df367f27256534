"""What staff can do to an account. Each change is within the admin's scope, has a reason, and is logged."""

from datetime import datetime
from typing import Literal

from sqlalchemy import Connection

from lumbung import db
from lumbung.accounts import blocks, holders, profile, restrictions, totp, users
from lumbung.accounts.errors import AccountNotActive, IdentityTaken, NotDisabled, OtpNotBound
from lumbung.accounts.identities import Target, parse_identity
from lumbung.accounts.open_business import open_business
from lumbung.accounts.restrictions import BLOCK_DURATION_MAX, Restriction, RestrictionKind
from lumbung.accounts.users import User, UserStatus, UserType
from lumbung.clock import Clock
from lumbung.records import Id, Input, Reason
from lumbung.runtime import Runtime
from lumbung.staff import audit, scope
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested
from lumbung.staff.permissions import Permission
from lumbung.tokens import USER_TOKENS


class UserChange(Input):
    user_id: Id
    reason: Reason


class RestrictionChange(UserChange):
    kind: RestrictionKind


class Renewal(UserChange):
    kind: Literal[RestrictionKind.NO_WITHDRAWAL, RestrictionKind.DISABLED]


class TypeChange(UserChange):
    type: UserType


class Attachment(UserChange):
    target: Target


def restrict(conn: Connection, runtime: Runtime, admin: Admin, change: RestrictionChange) -> Restriction:
    """The user sees the reason."""
    clock, user_id = runtime.clock, change.user_id
    _lock(conn, admin, user_id)
    expires_at = blocks.end_allowed_to_one_admin(conn, clock, user_id, change.kind)
    before = _in_force(conn, clock, user_id, change.kind)
    restriction = _set(conn, clock, user_id, change.kind, change.reason, expires_at)
    _log(conn, clock, admin, "user.restrict", change, before, restriction)
    if change.kind is RestrictionKind.DISABLED:
        USER_TOKENS.revoke_all(runtime.token_redis, user_id)
    return restriction


def lift(conn: Connection, clock: Clock, admin: Admin, change: RestrictionChange) -> None:
    _lock(conn, admin, change.user_id)
    if before := _in_force(conn, clock, change.user_id, change.kind):
        sql = "UPDATE user_restrictions SET lifted_at = %(now)s WHERE user_id = %(id)s AND kind = %(kind)s"
        db.execute(conn, sql, id=change.user_id, kind=change.kind, now=clock.now())
        _log(conn, clock, admin, "user.lift_restriction", change, before, None)


def request_renewal(conn: Connection, clock: Clock, admin: Admin, renewal: Renewal) -> ApprovalRequested:
    _lock(conn, admin, renewal.user_id)
    return RENEW_BLOCK.request(
        conn,
        clock,
        admin,
        renewal,
        summary=f"Renew {renewal.kind} for user {renewal.user_id}, for 30 days from approval",
        before=_renewable(conn, clock, renewal),
        after={"kind": renewal.kind, "reason": renewal.reason, "days": BLOCK_DURATION_MAX.days},
        user_id=renewal.user_id,
    )


def request_attachment(conn: Connection, clock: Clock, admin: Admin, attachment: Attachment) -> ApprovalRequested:
    scope.require_user(conn, admin, attachment.user_id)
    reopens = _lock_for_attachment(conn, attachment.user_id)
    identity = parse_identity(attachment.target)
    # The approval checks this for everyone. Here it would let a scoped admin look up other people's numbers.
    if admin.scope_user_id is None and holders.holder_of(conn, identity) not in (None, attachment.user_id):
        raise IdentityTaken
    return ATTACH_IDENTITY.request(
        conn,
        clock,
        admin,
        attachment,
        summary=f"Attach {identity.value} to user {attachment.user_id}{', and reopen the account' if reopens else ''}",
        before=[held for held in holders.identities_of(conn, attachment.user_id) if held.kind is identity.kind],
        after={"kind": identity.kind, "value": identity.value, "reason": attachment.reason},
        user_id=attachment.user_id,
    )


def clear_authenticator(conn: Connection, clock: Clock, admin: Admin, change: UserChange) -> None:
    _lock(conn, admin, change.user_id)
    if not totp.clear(conn, clock, change.user_id):
        raise OtpNotBound("This user has no authenticator to clear.")
    _log(conn, clock, admin, "user.clear_otp", change, {"otp_bound": True}, {"otp_bound": False})


def set_type(conn: Connection, clock: Clock, admin: Admin, change: TypeChange) -> None:
    user = _lock(conn, admin, change.user_id)
    db.execute(conn, "UPDATE users SET type = %(type)s WHERE id = %(id)s", id=user.id, type=change.type)
    _log(conn, clock, admin, "user.set_type", change, {"type": user.type}, {"type": change.type})


def clear_profile(conn: Connection, clock: Clock, admin: Admin, change: UserChange) -> None:
    """For a nickname or an avatar that offends or impersonates."""
    user = _lock(conn, admin, change.user_id)
    profile.set_nickname(conn, user.id, "")
    profile.set_avatar(conn, user.id, None)
    _log(conn, clock, admin, "user.clear_profile", change, {"nickname": user.nickname, "avatar": user.avatar}, None)


def sign_out(conn: Connection, runtime: Runtime, admin: Admin, change: UserChange) -> None:
    _lock(conn, admin, change.user_id)
    _log(conn, runtime.clock, admin, "user.sign_out", change, None, None)
    USER_TOKENS.revoke_all(runtime.token_redis, change.user_id)


def _renew(conn: Connection, clock: Clock, approval: Approval, renewal: Renewal) -> None:
    _lock_active(conn, renewal.user_id)
    _renewable(conn, clock, renewal)
    expires_at = clock.now() + BLOCK_DURATION_MAX if blocks.is_block(conn, renewal.user_id, renewal.kind) else None
    _set(conn, clock, renewal.user_id, renewal.kind, renewal.reason, expires_at)


def _renewable(conn: Connection, clock: Clock, renewal: Renewal) -> Restriction | None:
    """A disabling that has ended is set again by `restrict`, which also ends the sign-ins made since."""
    current = _in_force(conn, clock, renewal.user_id, renewal.kind)
    if current is None and renewal.kind is RestrictionKind.DISABLED:
        raise NotDisabled
    return current


def _attach(conn: Connection, clock: Clock, approval: Approval, attachment: Attachment) -> None:
    if _lock_for_attachment(conn, attachment.user_id):
        db.execute(conn, "UPDATE users SET status = 'ACTIVE' WHERE id = %(id)s", id=attachment.user_id)
    holders.attach(conn, attachment.user_id, parse_identity(attachment.target))


def _lock_for_attachment(conn: Connection, user_id: int) -> bool:
    """Whether the account must reopen: money can come back to a closed one, as when a bank returns a payout."""
    if users.lock_user(conn, user_id).status is UserStatus.CLOSED and open_business(conn, user_id):
        return True
    _lock_active(conn, user_id)
    return False


def _lock(conn: Connection, admin: Admin, user_id: int) -> User:
    scope.require_user(conn, admin, user_id)
    return _lock_active(conn, user_id)


def _lock_active(conn: Connection, user_id: int) -> User:
    user = users.lock_user(conn, user_id)
    if user.status is not UserStatus.ACTIVE:
        raise AccountNotActive(status=user.status)
    return user


def _in_force(conn: Connection, clock: Clock, user_id: int, kind: RestrictionKind) -> Restriction | None:
    return next((each for each in restrictions.in_force(conn, clock, user_id) if each.kind is kind), None)


def _set(
    conn: Connection, clock: Clock, user_id: int, kind: RestrictionKind, reason: str, expires_at: datetime | None
) -> Restriction:
    return db.fetch_one(
        conn,
        Restriction,
        """INSERT INTO user_restrictions (user_id, kind, reason, set_at, expires_at)
           VALUES (%(user_id)s, %(kind)s, %(reason)s, %(now)s, %(expires_at)s)
           ON CONFLICT (user_id, kind) DO UPDATE
           SET reason = excluded.reason, set_at = excluded.set_at, expires_at = excluded.expires_at, lifted_at = NULL
           RETURNING *""",
        user_id=user_id,
        kind=kind,
        reason=reason,
        now=clock.now(),
        expires_at=expires_at,
    )


def _log(
    conn: Connection, clock: Clock, admin: Admin, action: str, change: UserChange, before: object, after: object
) -> None:
    user_id, subject = change.user_id, f"user:{change.user_id}"
    audit.record(
        conn, clock, admin.id, action, subject, user_id=user_id, reason=change.reason, before=before, after=after
    )


RENEW_BLOCK = Action("user.renew_block", Permission.USER_MANAGE, Renewal, _renew)
ATTACH_IDENTITY = Action("user.attach_identity", Permission.USER_MANAGE, Attachment, _attach)
