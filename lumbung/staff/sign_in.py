"""An admin's own credentials: the password, and an optional authenticator."""

from typing import Annotated
from uuid import UUID

from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts.errors import InvalidCredentials, OtpAlreadyBound, OtpNotGenerated, WrongPassword
from lumbung.accounts.safety import totp
from lumbung.accounts.safety.totp import NewSecret, OtpCode
from lumbung.accounts.sign_in import passwords
from lumbung.core import db
from lumbung.core.meanings import Format
from lumbung.core.records import Input, Record
from lumbung.core.runtime import Runtime
from lumbung.core.throttle import Throttle, client_of
from lumbung.core.tokens import ADMIN_TOKENS, TokenPair
from lumbung.staff import audit
from lumbung.staff.admins import Admin

_FAILURES_BY_NAME = Throttle("admin-sign-in", limit=10, seconds=900)
_FAILURES_BY_CLIENT = Throttle("admin-sign-in-client", limit=30, seconds=900)
_SECRET_FIELD = "admins.totp_secret"

AdminPassword = Annotated[str, Field(min_length=12, max_length=1024), Format.PASSWORD]


class AdminLogin(Input):
    username: Annotated[str, Field(min_length=1, max_length=320)]
    password: passwords.Password
    otp: OtpCode | None = None


class PasswordChange(Input):
    old_password: passwords.Password
    new_password: AdminPassword


class _Credentials(Record):
    id: int
    stamp: UUID
    active: bool
    password_hash: str | None
    totp_secret: str | None
    totp_step: int | None


def sign_in(runtime: Runtime, login: AdminLogin, client_address: str) -> TokenPair:
    with _FAILURES_BY_CLIENT.counting(InvalidCredentials, runtime.redis, client_of(client_address)):
        checked = _check_password(runtime, login.username, login.password)
    old_hash = checked.password_hash or ""
    new_hash = passwords.hash_password(login.password) if passwords.needs_upgrade(old_hash) else old_hash
    with runtime.engine.begin() as conn:
        credentials = _lock(conn, checked.id)
        if not credentials.active:
            raise InvalidCredentials
        changed_meanwhile = credentials.password_hash != old_hash
        if changed_meanwhile and not passwords.password_matches(login.password, credentials.password_hash):
            raise InvalidCredentials
        if credentials.totp_step is not None:
            _spend_code(conn, runtime, credentials, login.otp)
        _set_password(conn, checked.id, new_hash)
        # Under the row's lock, so that a password change cannot slip in between the check and the token.
        return ADMIN_TOKENS.issue(runtime.token_redis, runtime.clock, checked.id, str(checked.stamp))


def change_password(runtime: Runtime, admin: Admin, change: PasswordChange) -> None:
    """Ends every sign-in of the admin, this one too."""
    try:
        _check_password(runtime, admin.username, change.old_password)
    except InvalidCredentials:
        raise WrongPassword from None
    new_hash = passwords.hash_password(change.new_password)
    with runtime.engine.begin() as conn:
        _set_password(conn, admin.id, new_hash)
        audit.record(conn, runtime.clock, admin.id, "admin.change_password", f"admin:{admin.id}")
        ADMIN_TOKENS.revoke_all(runtime.token_redis, admin.id)


def generate_secret(conn: Connection, runtime: Runtime, admin: Admin) -> NewSecret:
    if _lock(conn, admin.id).totp_step is not None:
        raise OtpAlreadyBound
    generated = totp.new_secret(f"admin {admin.username}")
    secret = runtime.keyring.encrypt(generated.secret, _SECRET_FIELD, admin.id)
    db.execute(conn, "UPDATE admins SET totp_secret = %(secret)s WHERE id = %(id)s", id=admin.id, secret=secret)
    return generated


def bind_secret(conn: Connection, runtime: Runtime, admin: Admin, code: str) -> None:
    credentials = _lock(conn, admin.id)
    if credentials.totp_step is not None:
        raise OtpAlreadyBound
    _spend_code(conn, runtime, credentials, code)
    audit.record(conn, runtime.clock, admin.id, "admin.bind_otp", f"admin:{admin.id}")


def _check_password(runtime: Runtime, username: str, password: str) -> _Credentials:
    """The hash is worked out with no connection held."""
    username = username.strip().lower()
    with _FAILURES_BY_NAME.counting(InvalidCredentials, runtime.redis, username):
        with runtime.engine.begin() as conn:
            sql = "SELECT * FROM admins WHERE username = %(username)s AND active"
            found = db.fetch_optional(conn, _Credentials, sql, username=username)
        if not passwords.password_matches(password, found.password_hash if found else None) or found is None:
            raise InvalidCredentials
    return found


def _lock(conn: Connection, admin_id: int) -> _Credentials:
    return db.fetch_one(conn, _Credentials, "SELECT * FROM admins WHERE id = %(id)s FOR NO KEY UPDATE", id=admin_id)


def _set_password(conn: Connection, admin_id: int, password_hash: str) -> None:
    db.execute(conn, "UPDATE admins SET password_hash = %(hash)s WHERE id = %(id)s", id=admin_id, hash=password_hash)


def _spend_code(conn: Connection, runtime: Runtime, credentials: _Credentials, code: str | None) -> None:
    if credentials.totp_secret is None:
        raise OtpNotGenerated
    secret = runtime.keyring.decrypt(credentials.totp_secret, _SECRET_FIELD, credentials.id)
    step = totp.accept_code(runtime, f"admin:{credentials.id}", secret, code, credentials.totp_step)
    db.execute(conn, "UPDATE admins SET totp_step = %(step)s WHERE id = %(id)s", id=credentials.id, step=step)
