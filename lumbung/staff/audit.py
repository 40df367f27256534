from pydantic import JsonValue
from sqlalchemy import Connection

from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.core.records import FirstDay, Id, LastDay, Name, Record, UnixTime


class AuditEntry(Record):
    id: refs.Serial[int]
    admin_id: refs.Admin[int] | None  # None: the command line
    username: str | None
    action: str
    subject: str
    user_id: refs.User[int] | None
    reason: str | None
    before: JsonValue
    after: JsonValue
    created_at: UnixTime


class AuditSearch(Window):
    admin_id: refs.Admin[Id] | None = None
    user_id: refs.User[Id] | None = None
    action: Name | None = None  # or its beginning, such as "vault."
    subject: Name | None = None
    since: FirstDay | None = None
    until: LastDay | None = None


def record(
    conn: Connection,
    clock: Clock,
    admin_id: int | None,
    action: str,
    subject: str,
    *,
    user_id: int | None = None,
    reason: str | None = None,
    before: object = None,
    after: object = None,
) -> None:
    """Logs a change in the transaction that makes it. `before` and `after` are shown to staff: no secrets."""
    db.execute(
        conn,
        """INSERT INTO audit_log (admin_id, action, subject, user_id, reason, before, after, created_at)
           VALUES (%(admin_id)s, %(action)s, %(subject)s, %(user_id)s, %(reason)s, %(before)s, %(after)s, %(now)s)""",
        admin_id=admin_id,
        action=action,
        subject=subject,
        user_id=user_id,
        reason=reason,
        before=db.jsonb(before),
        after=db.jsonb(after),
        now=clock.now(),
    )


def search_log(conn: Connection, search: AuditSearch) -> Listing[AuditEntry]:
    return paging.fetch_listing(
        conn,
        AuditEntry,
        "SELECT *, (SELECT username FROM admins WHERE id = admin_id) FROM audit_log",
        search,
        sql.equal(admin_id=search.admin_id, user_id=search.user_id, subject=search.subject),
        sql.given("starts_with(action, %(prefix)s)", prefix=search.action),
        sql.period("created_at", search.since, search.until),
    )
