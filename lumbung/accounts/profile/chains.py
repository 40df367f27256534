"""Moving a user, and everyone below them, under another inviter."""

from sqlalchemy import Connection

from lumbung.accounts.errors import InviterCycle
from lumbung.core import db

# Chains from 1.0 may be cut short or disagree with each other, so every link of every chain is followed.
_IS_ABOVE = """
    WITH RECURSIVE above (id) AS (
        SELECT %(inviter_id)s::bigint UNION SELECT unnest(inviter_ids) FROM users JOIN above USING (id))
    SELECT EXISTS (SELECT FROM above WHERE id = %(user_id)s)"""
_KEPT = "inviter_ids[:array_position(inviter_ids, %(user_id)s::bigint)]"
_FOLLOWING = f"""{_KEPT} || ARRAY(SELECT link FROM unnest(%(chain)s::bigint[]) WITH ORDINALITY links (link, position)
                                  WHERE link <> ALL ({_KEPT}) ORDER BY position)"""
_FOLLOW = f"""UPDATE users SET inviter_ids = {_FOLLOWING}
              WHERE inviter_ids @> ARRAY[%(user_id)s::bigint] AND inviter_ids <> {_FOLLOWING}"""


def count_below(conn: Connection, user_id: int) -> int:
    count: int = db.scalar(conn, "SELECT count(*) FROM users WHERE inviter_ids @> ARRAY[%(id)s::bigint]", id=user_id)
    return count


def lock(conn: Connection) -> None:
    """One move at a time: two that are each sound could close a ring between them."""
    db.lock_name(conn, "inviter chains")


def require_no_cycle(conn: Connection, user_id: int, inviter_id: int | None) -> None:
    if db.scalar(conn, _IS_ABOVE, user_id=user_id, inviter_id=inviter_id):
        raise InviterCycle(field="inviter_id")


def move(conn: Connection, user_id: int, inviter_id: int | None) -> None:
    """The caller has called `lock`. Payments do not wait for this, since it changes no key."""
    require_no_cycle(conn, user_id, inviter_id)
    db.extend_deadline(conn)
    chain = db.scalar(conn, "SELECT id || inviter_ids FROM users WHERE id = %(id)s", id=inviter_id) or []
    db.execute(conn, "UPDATE users SET inviter_ids = %(chain)s WHERE id = %(id)s", id=user_id, chain=chain)
    # A registration locks its inviter. It waits for us and copies the new chain, or else the next pass finds it.
    while db.execute(conn, _FOLLOW, user_id=user_id, chain=chain):
        pass
