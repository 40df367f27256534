from pydantic import Field, JsonValue
from sqlalchemy import Connection

from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.core.records import FirstDay, Id, LastDay, Name, Record, UnixTime

# An entry made before its approval had a subject is `approval:N`, and is read with the subject that it has now.
_ENTRIES = """
    SELECT log.id, admin_id, (SELECT username FROM admins WHERE id = admin_id), log.action, log.user_id, reason,
           log.before, log.after, created_at, log.subject AS logged_subject, log.approval_id AS logged_approval_id,
           coalesce(approvals.subject, log.subject) AS subject, approvals.id AS approval_id, summary,
           coalesce(effects, '{}') AS effects, requested_by,
           CASE WHEN log.action <> approvals.action || '.request' THEN decided_by END AS decided_by,
           CASE WHEN log.action <> approvals.action || '.request' THEN outcome END AS outcome
    FROM audit_log log
    LEFT JOIN approvals
      ON approvals.id = coalesce(approval_id, substring(log.subject, '^approval[:]([0-9]+)$')::bigint)"""
_OF_SUBJECT = """logged_subject = ANY (%(subject)s::text || ARRAY(
                     SELECT 'approval:' || id FROM approvals WHERE subject = %(subject)s))
                 OR logged_approval_id = substring(%(subject)s::text, '^approval[:]([0-9]{1,18})$')::bigint"""
_OF_BARE_NAME = """lower(%(name)s) IN (split_part(lower(subject), ':', 1), split_part(lower(subject), ':', 2))
                   OR subject = (SELECT 'admin:' || id FROM admins WHERE username = lower(%(name)s))"""


class AuditEntry(Record):
    id: refs.Serial[int]
    admin_id: refs.Admin[int] | None  # None: the command line
    username: str | None
    action: str
    subject: refs.Subject[str]
    user_id: refs.User[int] | None
    reason: str | None
    before: JsonValue
    after: JsonValue
    created_at: UnixTime
    # Of a change that takes two admins:
    approval_id: refs.Approval[int] | None
    summary: str | None
    effects: list[str]
    requested_by: refs.Admin[int] | None
    decided_by: refs.Admin[int] | None
    outcome: str | None


class AuditSearch(Window):
    admin_id: refs.Admin[Id] | None = None
    user_id: refs.User[Id] | None = None
    action: Name | None = None  # or its beginning, such as "vault."
    subject: Name | None = Field(
        None, description="Like `role:SUPPORT`, or either half of that, or an admin's username."
    )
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
    approval_id: int | None = None,
) -> None:
    """Logs a change in the transaction that makes it. `before` and `after` are shown to staff: no secrets."""
    db.execute(
        conn,
        """INSERT INTO audit_log (admin_id, action, subject, user_id, reason, before, after, approval_id, created_at)
           VALUES (%(admin_id)s, %(action)s, %(subject)s, %(user_id)s, %(reason)s, %(before)s, %(after)s,
                   %(approval_id)s, %(now)s)""",
        admin_id=admin_id,
        action=action,
        subject=subject,
        user_id=user_id,
        reason=reason,
        before=db.jsonb(before),
        after=db.jsonb(after),
        approval_id=approval_id,
        now=clock.now(),
    )


def search_log(conn: Connection, search: AuditSearch) -> Listing[AuditEntry]:
    return paging.fetch_listing(
        conn,
        AuditEntry,
        _ENTRIES,
        search,
        sql.equal(admin_id=search.admin_id, user_id=search.user_id),
        _of_subject(search.subject),
        sql.given("starts_with(action, %(prefix)s)", prefix=search.action),
        sql.period("created_at", search.since, search.until),
    )


def _of_subject(subject: str | None) -> sql.Filter:
    return sql.given(_OF_SUBJECT, subject=subject) if ":" in (subject or "") else sql.given(_OF_BARE_NAME, name=subject)
