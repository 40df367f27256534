"""An attachment changes only under the lock on its user's row."""

from datetime import UTC, datetime

from sqlalchemy import Connection

from lumbung.accounts.attachments.schemas import WAIT, Attachment, AttachmentStatus, AttachmentView
from lumbung.core import db
from lumbung.core.clock import Clock

_NEVER = datetime(9000, 1, 1, tzinfo=UTC)


def get(conn: Connection, attachment_id: int) -> Attachment:
    return db.fetch_one(conn, Attachment, "SELECT * FROM attachments WHERE id = %(id)s", id=attachment_id)


def open_of(conn: Connection, user_id: int) -> Attachment | None:
    sql = "SELECT * FROM attachments WHERE user_id = %(id)s AND status IN ('WAITING', 'UNCONFIRMED')"
    return db.fetch_optional(conn, Attachment, sql, id=user_id)


def waiting_for(conn: Connection, value: str) -> Attachment | None:
    sql = "SELECT * FROM attachments WHERE value = %(value)s AND status = 'WAITING'"
    return db.fetch_optional(conn, Attachment, sql, value=value)


def by_link(conn: Connection, link_hash: bytes) -> Attachment | None:
    query = "SELECT * FROM attachments WHERE %(hash)s IN (link_hash, second_link_hash)"
    return db.fetch_optional(conn, Attachment, query, hash=link_hash)


def view(conn: Connection, clock: Clock, attachment: Attachment) -> AttachmentView:
    takes_effect_at, paused = attachment.effective_at, False
    if attachment.status is AttachmentStatus.WAITING:
        takes_effect_at, paused = _end_of_wait(conn, clock, attachment)
    return AttachmentView(
        attachment_id=attachment.id,
        kind=attachment.kind,
        masked_target=attachment.masked,
        status=attachment.status,
        paused=paused,
        takes_effect_at=takes_effect_at,
        guarded_until=attachment.guarded_until,
    )


def view_open(conn: Connection, clock: Clock, user_id: int) -> AttachmentView | None:
    attachment = open_of(conn, user_id)
    return view(conn, clock, attachment) if attachment else None


def _end_of_wait(conn: Connection, clock: Clock, attachment: Attachment) -> tuple[datetime | None, bool]:
    """Only time without a block counts. Blocks may overlap."""
    blocks = db.rows(
        conn,
        """SELECT since, until FROM attachment_pauses WHERE attachment_id = %(id)s
           UNION ALL
           SELECT set_at, least(expires_at, lifted_at, %(never)s) FROM user_restrictions
           WHERE user_id = %(user_id)s AND kind IN ('NO_WITHDRAWAL', 'DISABLED')
           ORDER BY 1""",
        id=attachment.id,
        user_id=attachment.user_id,
        never=_NEVER,
    )
    counted_to, ends_at = attachment.approved_at, attachment.approved_at + WAIT
    for since, until in blocks:
        if since < ends_at and until > counted_to:
            ends_at += until - max(since, counted_to)
            counted_to = until
    return ends_at if ends_at < _NEVER else None, counted_to > clock.now()
