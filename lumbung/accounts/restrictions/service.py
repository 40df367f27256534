from sqlalchemy import Connection

from lumbung.accounts.errors import AccountDisabled, AccountRestricted
from lumbung.accounts.restrictions.schemas import Restriction, RestrictionKind
from lumbung.core import db
from lumbung.core.clock import Clock

NOT_LAPSED = "lifted_at IS NULL AND (expires_at IS NULL OR expires_at > %(now)s)"
# For other queries, which add whose and which kind. It needs the parameter `now`.
IN_FORCE = f"SELECT user_id FROM user_restrictions WHERE {NOT_LAPSED}"


def in_force(conn: Connection, clock: Clock, user_id: int) -> list[Restriction]:
    return db.fetch_all(
        conn,
        Restriction,
        f"SELECT * FROM user_restrictions WHERE user_id = %(user_id)s AND {NOT_LAPSED} ORDER BY kind",
        user_id=user_id,
        now=clock.now(),
    )


def require_unrestricted(conn: Connection, clock: Clock, user_id: int, kind: RestrictionKind) -> None:
    """A disabled account is restricted from everything."""
    for restriction in in_force(conn, clock, user_id):
        if restriction.kind in (kind, RestrictionKind.DISABLED):
            refusal = AccountDisabled if restriction.kind is RestrictionKind.DISABLED else AccountRestricted
            told = restriction.model_dump(mode="json", exclude={"kind", "set_at"}, exclude_none=True)
            raise refusal(None, restriction=restriction.kind, **told)


def kinds_in_force(conn: Connection, clock: Clock, user_ids: list[int]) -> dict[int, str]:
    """By user, with spaces between them."""
    query = f"""SELECT user_id, string_agg(kind, ' ' ORDER BY kind) FROM user_restrictions
                WHERE user_id = ANY (%(ids)s::bigint[]) AND {NOT_LAPSED} GROUP BY 1"""
    return dict(db.rows(conn, query, ids=user_ids, now=clock.now()))
