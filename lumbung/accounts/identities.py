"""Which user holds which identity. A user has at most one of each kind."""

import psycopg
from sqlalchemy import Connection

from lumbung.accounts.errors import IdentityTaken
from lumbung.core import db
from lumbung.core.identities import Identity, IdentityKind
from lumbung.core.records import Record
from lumbung.core.runtime import Runtime
from lumbung.messaging import codes, notices
from lumbung.messaging.codes import Holder
from lumbung.messaging.notice_texts import NoticeKind


class HeldIdentity(Record):
    kind: IdentityKind
    value: str
    verified: bool  # one that 1.0 never verified allows password sign-in only


def holder(conn: Connection, identity: Identity) -> Holder | None:
    """One that an attachment has replaced is still its holder's, until that attachment ends."""
    sql = "SELECT user_id, verified FROM usable_identities WHERE value = %(value)s"
    return db.fetch_optional(conn, Holder, sql, value=identity.value)


def holder_of(conn: Connection, identity: Identity) -> int | None:
    found = holder(conn, identity)
    return found.user_id if found else None


def is_anothers(conn: Connection, user_id: int, identity: Identity) -> bool:
    return holder_of(conn, identity) not in (None, user_id)


def of_users(conn: Connection, user_ids: list[int]) -> dict[tuple[int, IdentityKind], str]:
    sql = "SELECT user_id, kind, value FROM identities WHERE user_id = ANY (%(ids)s::bigint[])"
    return {(user_id, IdentityKind(kind)): value for user_id, kind, value in db.rows(conn, sql, ids=user_ids)}


def targets_of(conn: Connection, user_id: int) -> list[str]:
    return db.column(conn, "SELECT value FROM usable_identities WHERE user_id = %(id)s ORDER BY value", id=user_id)


def identities_of(conn: Connection, user_id: int) -> list[HeldIdentity]:
    return db.fetch_all(conn, HeldIdentity, "SELECT * FROM identities WHERE user_id = %(id)s ORDER BY kind", id=user_id)


def attach(conn: Connection, user_id: int, identity: Identity) -> None:
    """It takes the place of the user's identity of that kind."""
    if is_anothers(conn, user_id, identity):
        raise IdentityTaken
    try:
        db.execute(
            conn,
            """INSERT INTO identities (value, kind, user_id, verified) VALUES (%(value)s, %(kind)s, %(user_id)s, true)
               ON CONFLICT (user_id, kind) DO UPDATE SET value = excluded.value, verified = true""",
            value=identity.value,
            kind=identity.kind,
            user_id=user_id,
        )
    except psycopg.errors.UniqueViolation:
        raise IdentityTaken from None
    codes.attribute(conn, identity, user_id)


def notify(conn: Connection, runtime: Runtime, user_id: int, kind: NoticeKind, **params: notices.Param) -> None:
    """Tells the holder at each of their identities, once the transaction commits."""
    notices.send(conn, runtime, user_id, targets_of(conn, user_id), kind, params)
