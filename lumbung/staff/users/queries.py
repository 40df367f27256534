"""Finding users, for staff."""

import re
from contextlib import suppress
from enum import auto

from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts import identities, users
from lumbung.accounts.names import KYC_NAME_MATCHES, NICKNAME_MATCHES
from lumbung.accounts.open_business import open_business
from lumbung.accounts.profile import chains, invites
from lumbung.accounts.profile import service as profile
from lumbung.accounts.profile.schemas import Profile
from lumbung.accounts.restrictions.schemas import RestrictionKind
from lumbung.accounts.restrictions.service import IN_FORCE
from lumbung.accounts.safety import devices
from lumbung.accounts.safety.schemas import SignInView
from lumbung.accounts.settings import InviteSettings
from lumbung.accounts.sign_in.service import USER_ID
from lumbung.accounts.users import UserStatus, UserType
from lumbung.core import paging, refs, sql
from lumbung.core.errors import InvalidTarget
from lumbung.core.identities import Target, parse_identity
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Choice, FirstDay, Id, LastDay, Record, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.staff import scope
from lumbung.staff.admins import Admin
from lumbung.staff.permissions import Permission
from lumbung.staff.users import restrictions
from lumbung.staff.users.restrictions import RestrictionDetail
from lumbung.staff.users.service import TypedUser

# A holder could take someone's id, number or address for a nickname, and so be found in their place.
_NO_NAME = re.compile(r"[\d\s+().-]*|\S+@\S+\.\S+")
_FOUND = f"""id = ANY (%(ids)s::bigint[] || ARRAY(
                 SELECT id FROM users WHERE {NICKNAME_MATCHES}
                 UNION SELECT user_id FROM kyc_records WHERE %(reads_kyc)s AND {KYC_NAME_MATCHES}))"""


class Standing(Choice):
    """The status as a person would give it: a disabled account's is still ACTIVE."""

    ACTIVE = auto()
    DISABLED = auto()
    STAGED = auto()
    CLOSED = auto()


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
    standing: Standing
    nickname: str
    kyc_name: str | None = Field(description="Null for an admin who may not review KYC.")
    email: str | None
    mobile: str | None
    inviter_id: refs.User[int] | None
    disabled: bool
    created_at: UnixTime


class UserDetail(Profile, TypedUser):
    restrictions: list[RestrictionDetail]  # type: ignore[assignment]
    status: UserStatus
    standing: Standing
    inviter_ids: list[refs.User[int]]
    users_below: int
    open_business: list[str]


def search(conn: Connection, runtime: Runtime, admin: Admin, request: UserSearch) -> Listing[UserSummary]:
    if request.below_user_id and request.below_user_id != admin.scope_user_id:
        scope.require_user(conn, admin, request.below_user_id)
    reads_kyc = Permission.KYC_REVIEW in admin.permissions
    return paging.fetch_listing(
        conn,
        UserSummary,
        f"""SELECT users.*, id AS user_id, inviter_ids[1] AS inviter_id,
                   (SELECT value FROM identities WHERE user_id = users.id AND kind = 'EMAIL') AS email,
                   (SELECT value FROM identities WHERE user_id = users.id AND kind = 'MOBILE') AS mobile,
                   EXISTS ({IN_FORCE} AND user_id = users.id AND kind = 'DISABLED') AS disabled,
                   CASE WHEN status = 'ACTIVE' AND EXISTS ({IN_FORCE} AND user_id = users.id AND kind = 'DISABLED')
                        THEN 'DISABLED' ELSE status END AS standing,
                   (SELECT rtrim(first_name || ' ' || last_name) FROM kyc_records
                    WHERE %(reads_kyc)s AND user_id = users.id
                    ORDER BY status <> 'PASSED', id DESC LIMIT 1) AS kyc_name
            FROM users""",
        request,
        scope.visible(admin, "id"),
        sql.equal(type=request.type, status=request.status),
        sql.period("created_at", request.since, request.until),
        _found_by(conn, runtime, request.query, reads_kyc=reads_kyc),
        sql.given("inviter_ids @> ARRAY[%(inviter)s::bigint]", inviter=request.below_user_id),
        sql.given(f"id IN ({IN_FORCE} AND kind = %(kind)s)", kind=request.restriction),
        now=runtime.clock.now(),
        reads_kyc=reads_kyc,
    )


def sign_ins(conn: Connection, runtime: Runtime, admin: Admin, user_id: int) -> list[SignInView]:
    scope.require_user(conn, admin, user_id)
    return devices.sign_ins_of(conn, runtime, user_id)


def detail(conn: Connection, runtime: Runtime, admin: Admin, user_id: int) -> UserDetail:
    scope.require_user(conn, admin, user_id)
    user = users.get_user(conn, user_id)
    chain, in_force = user.inviter_ids, restrictions.in_force(conn, runtime.clock, user_id)
    is_disabled = user.status is UserStatus.ACTIVE and any(each.kind is RestrictionKind.DISABLED for each in in_force)
    return UserDetail(
        **dict(profile.profile(conn, runtime, user_id), restrictions=in_force),
        status=user.status,
        standing=Standing.DISABLED if is_disabled else Standing(user.status),
        # A scoped admin sees the chain as far as their own agent.
        inviter_ids=chain[: chain.index(admin.scope_user_id) + 1] if admin.scope_user_id else chain,
        users_below=chains.count_below(conn, user_id),
        open_business=open_business(conn, runtime, user_id),
    )


def _found_by(conn: Connection, runtime: Runtime, query: str | None, *, reads_kyc: bool) -> sql.Filter:
    if query is None:
        return sql.ALWAYS
    name = "" if _NO_NAME.fullmatch(query.strip()) else query
    return sql.given(_FOUND, ids=_ids_named(conn, runtime, query), name=name, reads_kyc=reads_kyc)


def _ids_named(conn: Connection, runtime: Runtime, query: str) -> list[int]:
    """Everyone whom the text could mean: as an id, an invite code, an address or a number."""
    ids = [invites.owner_of(conn, runtime.settings.get(InviteSettings), query)]
    if USER_ID.fullmatch(query.strip()):
        ids.append(int(query.strip()))
    with suppress(InvalidTarget):
        ids.append(identities.holder_of(conn, parse_identity(query)))
    return [user_id for user_id in ids if user_id is not None]
