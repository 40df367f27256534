"""Who is an admin. Whatever gives access needs a second admin; taking it all away is done at once."""

from typing import Annotated

from pydantic import Field, StringConstraints
from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.accounts.sign_in.passwords import hash_password
from lumbung.accounts.users import UserType
from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input, Reason, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.core.tokens import ADMIN_TOKENS
from lumbung.core.versions import Edit, Versioned
from lumbung.staff import admins, audit, roles, wording
from lumbung.staff.admins import OWNER_ROLE, Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested, Result
from lumbung.staff.errors import (
    AdminNotFound,
    FirstAdminsExist,
    InvalidScope,
    NothingToChange,
    OwnAccount,
    UsernameTaken,
)
from lumbung.staff.permissions import SCOPED_PERMISSIONS, Permission
from lumbung.staff.roles import RoleName
from lumbung.staff.sign_in import AdminPassword

FIRST_ADMINS = 2
_ACCESS = {"roles", "scope_user_id", "active"}

_MEMBERS = """SELECT *, id AS admin_id, totp_step IS NOT NULL AS otp_bound,
                     ARRAY(SELECT role FROM admin_roles WHERE admin_id = admins.id ORDER BY 1) AS roles
              FROM admins"""

Username = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\s*[\w.@+-]{1,100}\s*$")]


class Access(Input):
    roles: list[refs.Role[RoleName]] = Field(max_length=50)
    scope_user_id: refs.User[Id] | None = Field(
        None, description="An agent or salesman: the admin sees only users below them."
    )


class FirstAdmin(Input):
    username: Username
    password: AdminPassword


class NewAdmin(Access, FirstAdmin):
    pass


class AccessChange(Access, Edit):
    also_sets = ("active",)

    admin_id: refs.Admin[Id]


class Member(Versioned):
    edit_type = AccessChange

    admin_id: refs.Serial[int]
    username: str
    roles: list[refs.Role[str]]
    scope_user_id: refs.User[int] | None
    active: bool
    otp_bound: bool
    created_at: UnixTime


class MemberSearch(Window):
    admin_id: refs.Admin[Id] | None = None


class Deactivation(Input):
    admin_id: refs.Admin[Id]
    reason: Reason


class CredentialsReset(Deactivation):
    password: AdminPassword


class _HashedAdmin(Access):
    username: str
    password_hash: str


class _HashedReset(Input):
    admin_id: int
    password_hash: str


def list_members(conn: Connection, search: MemberSearch) -> Listing[Member]:
    return paging.fetch_listing(
        conn, Member, _MEMBERS, search, sql.equal(id=search.admin_id), order_by="active DESC, username"
    )


def get_member(conn: Connection, admin_id: int) -> Member:
    member = db.fetch_optional(conn, Member, f"{_MEMBERS} WHERE id = %(id)s", id=admin_id)
    if member is None:
        raise AdminNotFound
    return member


def create_first_admin(conn: Connection, clock: Clock, new: FirstAdmin) -> int:
    """For the command line, while there are too few admins to approve a new one."""
    db.execute(conn, "LOCK admins IN SHARE ROW EXCLUSIVE MODE")
    active = [admins.get_active_admin(conn, id_) for id_ in db.column(conn, "SELECT id FROM admins WHERE active")]
    if sum(Permission.STAFF_MANAGE in admin.permissions for admin in active) >= FIRST_ADMINS:
        raise FirstAdminsExist
    password_hash = hash_password(new.password)
    return admins.create_admin(conn, clock, username=new.username, password_hash=password_hash, roles=[OWNER_ROLE])


def request_admin(conn: Connection, clock: Clock, admin: Admin, new: NewAdmin) -> ApprovalRequested:
    _check_access(conn, new)
    if db.rows(conn, "SELECT FROM admins WHERE username = %(username)s", username=new.username):
        raise UsernameTaken
    shown = new.model_dump(exclude={"password"})
    hashed = _HashedAdmin(**shown, password_hash=hash_password(new.password))
    summary = f"Make {new.username} an admin"
    effects = [*_describe_access(conn, new), _password_warning(admin, new.username)]
    return CREATE.request(conn, clock, admin, hashed, subject=None, summary=summary, effects=effects, after=shown)


def request_access(conn: Connection, clock: Clock, admin: Admin, change: AccessChange) -> ApprovalRequested:
    """It also brings a deactivated admin back."""
    member = _lock_as_read(conn, change)
    _check_access(conn, change)
    is_same = (set(member.roles), member.scope_user_id) == (set(change.roles), change.scope_user_id)
    if change.version and member.active and is_same:
        raise NothingToChange
    return SET_ACCESS.request(
        conn,
        clock,
        admin,
        change,
        subject=f"admin:{member.admin_id}",
        summary=f"Change the access of {member.username}",
        effects=[
            *([] if member.active else ["They are deactivated now, and can then sign in again."]),
            *_describe_access(conn, change),
        ],
        before=member.model_dump(include=_ACCESS),
        after=change.model_dump(exclude={"admin_id", "version"}) | {"active": True},
    )


def request_reset(conn: Connection, runtime: Runtime, admin: Admin, reset: CredentialsReset) -> ApprovalRequested:
    """Whoever holds the old credentials is shut out now. The approval lets the admin back in."""
    deactivate(conn, runtime, admin, reset)
    username = get_member(conn, reset.admin_id).username
    hashed = _HashedReset(admin_id=reset.admin_id, password_hash=hash_password(reset.password))
    return RESET.request(
        conn,
        runtime.clock,
        admin,
        hashed,
        subject=f"admin:{reset.admin_id}",
        summary=f"Give {username} a new password and clear their authenticator",
        effects=[
            f"{username} is locked out already. Approving lets them back in, and rejecting leaves them locked out.",
            _password_warning(admin, username),
        ],
        after={"username": username, "reason": reset.reason},
    )


def deactivate(conn: Connection, runtime: Runtime, admin: Admin, request: Deactivation) -> bool:
    if request.admin_id == admin.id:
        raise OwnAccount
    member = get_member(conn, request.admin_id)
    for lets_back_in in (SET_ACCESS, RESET):
        lets_back_in.reject_pending(conn, runtime, admin, "The admin was deactivated.", admin_id=member.admin_id)
    was_active = db.execute(conn, "UPDATE admins SET active = false WHERE id = %(id)s AND active", id=member.admin_id)
    if was_active:
        subject, before, after = f"admin:{member.admin_id}", {"active": True}, {"active": False}
        audit.record(
            conn,
            runtime.clock,
            admin.id,
            "admin.deactivate",
            subject,
            reason=request.reason,
            before=before,
            after=after,
        )
    # Or they would work again if the admin came back.
    ADMIN_TOKENS.revoke_all(runtime.token_redis, member.admin_id)
    return bool(was_active)


def _describe_access(conn: Connection, access: Access) -> list[str]:
    held = [role for role in roles.list_roles(conn) if role.name in access.roles]
    possible = SCOPED_PERMISSIONS if access.scope_user_id else frozenset(Permission)
    granted = [each for each in Permission if each in possible and any(each in role.permissions for role in held)]
    may = "every one" if len(granted) == len(Permission) else wording.listed(map(wording.spoken, granted))
    seen = f"only the users below {wording.user(conn, access.scope_user_id)}" if access.scope_user_id else "every user"
    return [
        f"Their roles are then: {wording.listed(role.name for role in held)}.",
        f"Their permissions are then: {may}.",
        f"These reach {seen}.",
    ]


def _password_warning(requester: Admin, username: str) -> str:
    return f"{requester.username} chose the password. Approve only if {username} is another person."


def _lock_as_read(conn: Connection, change: AccessChange) -> Member:
    db.execute(conn, "SELECT FROM admins WHERE id = %(id)s FOR NO KEY UPDATE", id=change.admin_id)
    member = get_member(conn, change.admin_id)
    change.require_current(member)
    return member


def _check_access(conn: Connection, access: Access) -> None:
    roles.require_roles(conn, access.roles)
    scope_user = users.get_user(conn, access.scope_user_id) if access.scope_user_id else None
    if scope_user and scope_user.type not in (UserType.AGENT, UserType.SALESMAN):
        raise InvalidScope


def _create(conn: Connection, runtime: Runtime, approval: Approval, new: _HashedAdmin) -> Result:
    _check_access(conn, new)
    admin_id = admins.create_admin(conn, runtime.clock, **new.model_dump(), created_by=approval.requested_by)
    return Result(subject=f"admin:{admin_id}")


def _set_access(conn: Connection, runtime: Runtime, approval: Approval, change: AccessChange) -> Result:
    member = _lock_as_read(conn, change)
    _check_access(conn, change)
    query = "UPDATE admins SET active = true, scope_user_id = %(scope_user_id)s WHERE id = %(id)s"
    db.execute(conn, query, id=change.admin_id, scope_user_id=change.scope_user_id)
    admins.set_roles(conn, change.admin_id, change.roles)
    return Result(before=member.model_dump(include=_ACCESS))


def _reset(conn: Connection, runtime: Runtime, approval: Approval, reset: _HashedReset) -> None:
    db.execute(
        conn,
        """UPDATE admins SET password_hash = %(hash)s, totp_secret = NULL, totp_step = NULL, active = true
           WHERE id = %(id)s""",
        id=reset.admin_id,
        hash=reset.password_hash,
    )


CREATE = Action("admin.create", Permission.STAFF_MANAGE, _HashedAdmin, _create)
SET_ACCESS = Action("admin.set_access", Permission.STAFF_MANAGE, AccessChange, _set_access)
RESET = Action("admin.reset", Permission.STAFF_MANAGE, _HashedReset, _reset)
