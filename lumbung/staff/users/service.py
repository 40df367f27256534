"""What staff can do to an account. Each change is within the admin's scope, has a reason, and is logged."""

from datetime import timedelta
from math import ceil

from sqlalchemy import Connection

from lumbung.accounts import held, identities, users
from lumbung.accounts.errors import AccountNotActive, OtpNotBound
from lumbung.accounts.profile import service as profile
from lumbung.accounts.safety import totp
from lumbung.accounts.users import User, UserStatus, UserType
from lumbung.core import db, refs
from lumbung.core.clock import Clock
from lumbung.core.errors import TooManyRequests
from lumbung.core.records import Id, Input, Reason
from lumbung.core.runtime import Runtime
from lumbung.core.tokens import USER_TOKENS
from lumbung.core.versions import Edit, Versioned
from lumbung.messaging.notice_texts import NoticeKind
from lumbung.staff import audit, scope
from lumbung.staff.admins import Admin

# Fixed. Ending each new sign-in would keep a holder from their money with nothing counted as held.
SIGN_OUTS_MAX = 5
SIGN_OUTS_WINDOW = timedelta(days=1)


class UserChange(Input):
    user_id: refs.User[Id]
    reason: Reason


class TypeChange(UserChange, Edit):
    type: UserType


class TypedUser(Versioned):
    edit_type = TypeChange

    user_id: refs.User[int]
    type: UserType


def clear_authenticator(conn: Connection, runtime: Runtime, admin: Admin, change: UserChange) -> None:
    lock_in_scope(conn, admin, change.user_id)
    held.before_staff_change(conn, runtime.clock, change.user_id)
    if not totp.clear(conn, runtime.clock, change.user_id):
        raise OtpNotBound("This user has no authenticator to clear.")
    log_change(conn, runtime.clock, admin, "user.clear_otp", change, {"otp_bound": True}, {"otp_bound": False})
    identities.notify(conn, runtime, change.user_id, NoticeKind.AUTHENTICATOR_CLEARED)


def set_type(conn: Connection, clock: Clock, admin: Admin, change: TypeChange) -> bool:
    user = lock_in_scope(conn, admin, change.user_id)
    change.require_current(TypedUser(user_id=user.id, type=user.type))
    if user.type is change.type:
        return False
    db.execute(conn, "UPDATE users SET type = %(type)s WHERE id = %(id)s", id=user.id, type=change.type)
    log_change(conn, clock, admin, "user.set_type", change, {"type": user.type}, {"type": change.type})
    return True


def clear_profile(conn: Connection, clock: Clock, admin: Admin, change: UserChange) -> bool:
    """For a nickname or an avatar that offends or impersonates."""
    user = lock_in_scope(conn, admin, change.user_id)
    if not (user.nickname or user.avatar):
        return False
    profile.set_nickname(conn, user.id, "")
    profile.set_avatar(conn, user.id, None)
    log_change(
        conn, clock, admin, "user.clear_profile", change, {"nickname": user.nickname, "avatar": user.avatar}, None
    )
    return True


def sign_out(conn: Connection, runtime: Runtime, admin: Admin, change: UserChange) -> None:
    lock_in_scope(conn, admin, change.user_id)
    require_sign_out_left(conn, runtime.clock, change.user_id)
    log_change(conn, runtime.clock, admin, "user.sign_out", change, None, None)
    identities.notify(conn, runtime, change.user_id, NoticeKind.SIGNED_OUT_BY_STAFF)
    USER_TOKENS.revoke_all(runtime.token_redis, change.user_id)


def require_sign_out_left(conn: Connection, clock: Clock, user_id: int) -> None:
    """Disabling an account ends its sign-ins too, however soon it is lifted. The caller has locked the user."""
    recent = db.column(
        conn,
        """SELECT created_at FROM audit_log
           WHERE user_id = %(id)s AND created_at > %(since)s
             AND (action = 'user.sign_out'
                  OR (action = 'user.restrict' AND after->>'kind' = 'DISABLED' AND before->>'kind' IS NULL))
           ORDER BY id DESC LIMIT %(most)s""",
        id=user_id,
        since=clock.now() - SIGN_OUTS_WINDOW,
        most=SIGN_OUTS_MAX,
    )
    if len(recent) == SIGN_OUTS_MAX:
        raise TooManyRequests(
            f"Staff have ended this user's sign-ins {SIGN_OUTS_MAX} times in a day. A withdrawal block stops payments.",
            retry_after=ceil(clock.seconds_until(recent[-1] + SIGN_OUTS_WINDOW)),
            limit="sign-outs",
        )


def lock_in_scope(conn: Connection, admin: Admin, user_id: int) -> User:
    scope.require_user(conn, admin, user_id)
    return lock_active(conn, user_id)


def lock_active(conn: Connection, user_id: int) -> User:
    user = users.lock_user(conn, user_id)
    if user.status is not UserStatus.ACTIVE:
        raise AccountNotActive(status=user.status)
    return user


def log_change(
    conn: Connection, clock: Clock, admin: Admin, action: str, change: UserChange, before: object, after: object
) -> None:
    user_id, subject = change.user_id, f"user:{change.user_id}"
    audit.record(
        conn, clock, admin.id, action, subject, user_id=user_id, reason=change.reason, before=before, after=after
    )
