from sqlalchemy import Connection

from lumbung import db
from lumbung.clock import Clock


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
