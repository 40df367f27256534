"""Finding users, for staff."""

from contextlib import suppress

from sqlalchemy import Connection

from lumbung.accounts import identities, users
from lumbung.accounts.open_business import open_business
from lumbung.accounts.profile import invites
from lumbung.accounts.profile import service as profile
from lumbung.accounts.profile.schemas import Profile
from lumbung.accounts.restrictions.schemas import RestrictionKind
from lumbung.accounts.restrictions.service import IN_FORCE
from lumbung.accounts.safety import devices
from lumbung.accounts.safety.schemas import SignInView
from lumbung.accounts.settings import InviteSettings
from lumbung.accounts.sign_in.service import USER_ID
from lumbung.accounts.users import UserStatus, UserType
from lumbung.core import db, paging, refs, sql
from lumbung.core.errors import InvalidTarget
from lumbung.core.identities import Target, parse_identity
from lumbung.core.paging import Listing, Window
from lumbung.core.records import FirstDay, Id, LastDay, Record, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.staff import scope
from lumbung.staff.admins import Admin
from lumbung.staff.users import restrictions
from lumbung.staff.users.restrictions import RestrictionDetail
from lumbung.staff.users.service import TypedUser


class UserSearch(Window):
    query: Target | None = None
    type: UserType | None = None
    status: UserStatus | None = None
    restriction: RestrictionKind | None = None
    below_user_id: refs.User[Id] | None = None
    since: FirstDay | None = None
    until: LastDay | None = None


class UserSummary(Record):
    user_id: refs.Serial[int]
    type: UserType
    status: UserStatus
    nickname: str
    email: str | None
    mobile: str | None
    inviter_id: refs.User[int] | None
    disabled: bool
    created_at: UnixTime


class UserDetail(Profile, TypedUser):
    restrictions: list[RestrictionDetail]  # type: ignore[assignment]
    status: UserStatus
    inviter_ids: list[refs.User[int]]
    users_below: int
    open_business: list[str]


def search(conn: Connection, runtime: Runtime, admin: Admin, request: UserSearch) -> Listing[UserSummary]:
    if request.below_user_id and request.below_user_id != admin.scope_user_id:
        scope.require_user(conn, admin, request.below_user_id)
    named = request.query and _ids_named(conn, runtime, request.query)
    return paging.fetch_listing(
        conn,
        UserSummary,
        f"""SELECT users.*, id AS user_id, inviter_ids[1] AS inviter_id,
                   (SELECT value FROM identities WHERE user_id = users.id AND kind = 'EMAIL') AS email,
                   (SELECT value FROM identities WHERE user_id = users.id AND kind = 'MOBILE') AS mobile,
                   EXISTS ({IN_FORCE} AND user_id = users.id AND kind = 'DISABLED') AS disabled
            FROM users""",
        request,
        scope.visible(admin, "id"),
        sql.equal(type=request.type, status=request.status),
        sql.period("created_at", request.since, request.until),
        sql.given("id = ANY (%(ids)s::bigint[])", ids=named or None),
        sql.given("strpos(lower(nickname), lower(%(part)s)) > 0", part=None if named else request.query),
        sql.given("inviter_ids @> ARRAY[%(inviter)s::bigint]", inviter=request.below_user_id),
        sql.given(f"id IN ({IN_FORCE} AND kind = %(kind)s)", kind=request.restriction),
        now=runtime.clock.now(),
    )


def sign_ins(conn: Connection, runtime: Runtime, admin: Admin, user_id: int) -> list[SignInView]:
    scope.require_user(conn, admin, user_id)
    return devices.sign_ins_of(conn, runtime, user_id)


def detail(conn: Connection, runtime: Runtime, admin: Admin, user_id: int) -> UserDetail:
    scope.require_user(conn, admin, user_id)
    user = users.get_user(conn, user_id)
    chain = user.inviter_ids
    return UserDetail(
        **dict(
            profile.profile(conn, runtime, user_id), restrictions=restrictions.in_force(conn, runtime.clock, user_id)
        ),
        status=user.status,
        # A scoped admin sees the chain as far as their own agent.
        inviter_ids=chain[: chain.index(admin.scope_user_id) + 1] if admin.scope_user_id else chain,
        users_below=db.scalar(
            conn, "SELECT count(*) FROM users WHERE inviter_ids @> ARRAY[%(id)s::bigint]", id=user_id
        ),
        open_business=open_business(conn, runtime, user_id),
    )


def _ids_named(conn: Connection, runtime: Runtime, query: str) -> list[int]:
    """Everyone whom the text could mean: as an id, an invite code, an address or a number."""
    ids = [invites.owner_of(conn, runtime.settings.get(InviteSettings), query)]
    if USER_ID.fullmatch(query.strip()):
        ids.append(int(query.strip()))
    with suppress(InvalidTarget):
        ids.append(identities.holder_of(conn, parse_identity(query)))
    return [user_id for user_id in ids if user_id is not None]
