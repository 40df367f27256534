from collections.abc import Collection
from enum import auto

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.errors import Unauthenticated, UserNotFound
from lumbung.core.records import Choice, Record, UnixTime
from lumbung.core.tokens import SignIn


class UserType(Choice):
    NORMAL = auto()
    PARTNER = auto()
    SALESMAN = auto()
    AGENT = auto()
    FOAM = auto()


class UserStatus(Choice):
    """Being disabled is a restriction, since it has a reason and an end."""

    ACTIVE = auto()
    STAGED = auto()  # copied by an import that has not finished; cannot sign in yet
    CLOSED = auto()


class User(Record):
    id: int
    type: UserType
    status: UserStatus
    nickname: str
    avatar: str | None
    inviter_ids: list[int]
    frozen_at: UnixTime | None = None
    legacy_level: int | None = None
    legacy_highest_level: int | None = None
    created_at: UnixTime


def create_user(
    conn: Connection,
    clock: Clock,
    *,
    password_hash: str | None,
    nickname: str = "",
    user_type: UserType = UserType.NORMAL,
    inviter_id: int | None = None,
) -> User:
    """The inviter is locked, so that a correction of their chain cannot miss the new user."""
    return db.fetch_one(
        conn,
        User,
        """INSERT INTO users (type, nickname, password_hash, inviter_ids, created_at)
           VALUES (%(type)s, %(nickname)s, %(password_hash)s,
                   coalesce((SELECT id || inviter_ids FROM users WHERE id = %(inviter_id)s FOR SHARE), '{}'), %(now)s)
           RETURNING *""",
        type=user_type,
        nickname=nickname,
        password_hash=password_hash,
        inviter_id=inviter_id,
        now=clock.now(),
    )


def get_user(conn: Connection, user_id: int) -> User:
    user = db.fetch_optional(conn, User, "SELECT * FROM users WHERE id = %(id)s", id=user_id)
    if user is None:
        raise UserNotFound
    return user


def require_active(conn: Connection, user_id: int) -> None:
    """To outsiders, a closed account or one that is still being imported is not there."""
    if get_user(conn, user_id).status is not UserStatus.ACTIVE:
        raise UserNotFound


def unknown_ids(conn: Connection, user_ids: Collection[int]) -> set[int]:
    known = db.column(conn, "SELECT id FROM users WHERE id = ANY (%(ids)s::bigint[])", ids=list(user_ids))
    return set(user_ids).difference(known)


def lock_user(conn: Connection, user_id: int) -> User:
    """Waits for the user's payments and sign-ins under way, and holds off new ones until the transaction ends."""
    user = db.fetch_optional(conn, User, "SELECT * FROM users WHERE id = %(id)s FOR UPDATE", id=user_id)
    if user is None:
        raise UserNotFound
    return user


def keep_status(conn: Connection, user_id: int) -> UserStatus | None:
    """The account cannot close until the transaction ends."""
    status = db.scalar(conn, "SELECT status FROM users WHERE id = %(id)s FOR KEY SHARE", id=user_id)
    return UserStatus(status) if status else None


def stamp_of(conn: Connection, user_id: int) -> str:
    """What a token names beside the id, since a restore can give the id to someone else. Empty for an unknown id."""
    return db.scalar(conn, "SELECT stamp::text FROM users WHERE id = %(id)s", id=user_id) or ""


def require_own(conn: Connection, sign_in: SignIn) -> None:
    if stamp_of(conn, sign_in.subject_id) != sign_in.stamp:
        raise Unauthenticated
