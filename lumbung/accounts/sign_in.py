import re

from sqlalchemy import Connection

from lumbung import db
from lumbung.accounts import passwords
from lumbung.accounts.errors import InvalidCredentials, InvalidTarget
from lumbung.accounts.identities import parse_identity
from lumbung.accounts.restrictions import RestrictionKind, require_unrestricted
from lumbung.clock import Clock
from lumbung.records import Record

_USER_ID = re.compile(r"[1-9][0-9]{0,17}")


class Credentials(Record):
    user_id: int
    password_hash: str | None


def find_credentials(conn: Connection, target: str) -> Credentials | None:
    """`target` is an address, a number or a user id. Digits that could be either are a user id first."""
    try:
        identity = parse_identity(target).value
    except InvalidTarget:
        identity = None
    return db.fetch_optional(
        conn,
        Credentials,
        """SELECT id AS user_id, password_hash FROM users
           WHERE status = 'ACTIVE'
             AND id IN (%(id)s::bigint, (SELECT user_id FROM identities WHERE value = %(identity)s))
           ORDER BY id IS DISTINCT FROM %(id)s::bigint LIMIT 1""",
        id=int(target) if _USER_ID.fullmatch(target.strip()) else None,
        identity=identity,
    )


def check_password(credentials: Credentials | None, password: str) -> tuple[Credentials, str | None]:
    """Returns the credentials and, if their hash is outdated, a better one. It is slow: hold no connection."""
    stored_hash = credentials.password_hash if credentials else None
    if not passwords.password_matches(password, stored_hash) or credentials is None or stored_hash is None:
        raise InvalidCredentials
    return credentials, passwords.hash_password(password) if passwords.needs_upgrade(stored_hash) else None


def admit(conn: Connection, clock: Clock, credentials: Credentials, upgraded_hash: str | None) -> None:
    require_unrestricted(conn, clock, credentials.user_id, RestrictionKind.DISABLED)
    if upgraded_hash:
        db.execute(
            conn,
            "UPDATE users SET password_hash = %(new)s WHERE id = %(id)s AND password_hash = %(old)s",
            id=credentials.user_id,
            old=credentials.password_hash,
            new=upgraded_hash,
        )
