"""S1: accounts, identities and restrictions. Accounts stay STAGED, and cannot sign in, until S8 opens them."""

from collections.abc import Iterator

from lumbung.accounts.restrictions.schemas import BLOCK_DURATION_MAX
from lumbung.core import db
from migrate1to2 import blocks, source
from migrate1to2.checks import Result, Sides
from migrate1to2.connection import Row
from migrate1to2.notes import Case, NoteKind
from migrate1to2.stages import admins, digests, levels, user_rows
from migrate1to2.steps import Copy, Stage, Step, Walk, Work

IDENTITY_CLASH = Case("S1", "users", "IDENTITY_CLASH", "Both accounts and both balances stay. This one loses it.")
NO_SIGN_IN = Case(
    "S1",
    "users",
    "NO_WAY_TO_SIGN_IN",
    "Imported with its balance. Staff can attach an identity when its owner comes forward.",
    NoteKind.WARNING,
)
ID_ONLY = Case(
    "S1", "users", "SIGN_IN_BY_ID_ONLY", "Imported. Its owner signs in with the user id and password.", NoteKind.WARNING
)
GONE = Case("S1", "users", "GONE_FROM_SOURCE", "The rehearsed account is closed.")
BLOCK_LAPSES = Case(
    "S1", "users", "BLOCK_LAPSES", "Imported for 30 days from the final run, unless two admins renew it."
)
NOT_COPIED = Case("S1", "users", "NOT_COPIED", "Stays in 1.0.", NoteKind.LEFT_OUT)

_IS_BLOCK = "(kind = 'NO_WITHDRAWAL' OR (kind = 'DISABLED' AND balance::numeric > 0))"
_IDENTITY_NOTES = [case.reason for case in (IDENTITY_CLASH, user_rows.UNUSABLE_EMAIL, user_rows.UNUSABLE_MOBILE)]


def _settle_clashes(work: Work) -> None:
    work.analyze("migration_users")
    for column in ("email", "mobile"):
        # An account made in 2.0 is in use already, so it comes before any from 1.0.
        work.note_selected(
            IDENTITY_CLASH,
            f"""UPDATE migration_users loser SET {column} = NULL FROM identities JOIN users ON users.id = user_id
                WHERE value = loser.{column} AND legacy_level IS NULL
                RETURNING loser.id, loser.id, 'user ' || user_id || ', made in 2.0, keeps the {column}'""",
        )
        work.note_selected(
            IDENTITY_CLASH,
            f"""UPDATE migration_users loser SET {column} = NULL
                FROM (SELECT id, first_value(id) OVER (
                                     PARTITION BY {column} ORDER BY terminated, {column}_verified DESC, created_at, id)
                      FROM migration_users
                      WHERE {column} IN (SELECT {column} FROM migration_users GROUP BY 1 HAVING count(*) > 1)
                ) ranked (id, keeper_id)
                WHERE loser.id = ranked.id AND ranked.id <> keeper_id
                RETURNING loser.id, loser.id, 'user ' || keeper_id || ' keeps the {column}'""",
        )
    listed = "SELECT id, id, 'balance ' || balance FROM migration_users WHERE NOT closed"
    work.note_selected(
        NO_SIGN_IN,
        f"""{listed} AND NOT has_password AND (email IS NULL OR NOT email_verified)
                     AND (mobile IS NULL OR NOT mobile_verified)""",
    )
    work.note_selected(ID_ONLY, f"{listed} AND has_password AND email IS NULL AND mobile IS NULL")
    work.note([(NOT_COPIED, None, None, "payment passwords, authenticator secrets, tokens and third-party sign-ins")])


def _clear_the_way(work: Work) -> int:
    """Takes back what a rehearsal wrote and 1.0 no longer says, so that an identity can pass to another account."""
    # With room beside each row, opening its account writes to no index. The table would double in size anyway.
    work.execute("ALTER TABLE users SET (fillfactor = 48)")
    work.execute(
        """SELECT setval('user_id_steps', highest + 1)
           FROM (SELECT max(id) AS highest FROM migration_users WHERE id < 1000000000) imported, user_id_steps
           WHERE highest >= last_value"""
    )
    closed = work.note_selected(
        GONE,
        """UPDATE users SET status = 'CLOSED', password_hash = NULL, inviter_ids = '{}'
           WHERE legacy_level IS NOT NULL AND (status <> 'CLOSED' OR inviter_ids <> '{}')
             AND NOT EXISTS (SELECT FROM migration_users WHERE id = users.id)
           RETURNING id, id, 'deleted from 1.0, or made an admin, since a rehearsal'""",
    )
    return closed + work.execute(
        """DELETE FROM identities USING users LEFT JOIN migration_users wanted USING (id)
           WHERE users.id = user_id AND legacy_level IS NOT NULL
             AND CASE kind WHEN 'EMAIL' THEN (email, email_verified) IS DISTINCT FROM (value, verified)
                           ELSE (mobile, mobile_verified) IS DISTINCT FROM (value, verified) END"""
    )


_BATCH = "(SELECT * FROM migration_users WHERE id > %(after)s AND id <= %(last)s) wanted"
_STATUS = "CASE WHEN closed THEN 'CLOSED' ELSE 'STAGED' END"


def _write_users(work: Work) -> int:
    """A new row gets its chain and level at once. S2 and S4 correct the few that need it, and rewrite no other."""
    ours = "users.id > %(after)s AND users.id <= %(last)s"
    changed = work.execute(
        f"""UPDATE users
            SET type = wanted.type, status = {_STATUS}, nickname = wanted.nickname, avatar = wanted.avatar,
                password_hash = wanted.password_hash, created_at = wanted.created_at
            FROM {_BATCH} WHERE users.id = wanted.id AND {ours} AND legacy_level IS NOT NULL
             AND (users.type, status, users.nickname, users.avatar, users.password_hash, users.created_at)
                 IS DISTINCT FROM
                 (wanted.type, {_STATUS}, wanted.nickname, wanted.avatar, wanted.password_hash, wanted.created_at)"""
    )
    # An id that an account made in 2.0 has taken since S0 violates the key, and so is never merged.
    changed += work.execute(
        f"""INSERT INTO users (id, type, status, nickname, avatar, password_hash, created_at, inviter_ids,
                               legacy_level, legacy_highest_level)
            SELECT id, type, {_STATUS}, nickname, avatar, password_hash, created_at, chain, {levels.LEVELS}
            FROM {_BATCH}
            WHERE id NOT IN (SELECT id FROM users WHERE {ours} AND legacy_level IS NOT NULL)"""
    )
    work.execute(
        f"""INSERT INTO identities (value, kind, user_id, verified)
            SELECT value, kind, id, verified
            FROM {_BATCH}, LATERAL (VALUES (email, 'EMAIL', email_verified), (mobile, 'MOBILE', mobile_verified))
                           identity (value, kind, verified)
            WHERE value IS NOT NULL AND (id, kind) NOT IN (
                SELECT user_id, kind FROM identities WHERE user_id > %(after)s AND user_id <= %(last)s)"""
    )
    return changed


def _list_blocks(work: Work) -> None:
    work.note_selected(
        BLOCK_LAPSES,
        f"""SELECT id, id, 'user ' || id || ': ' || kind FROM migration_users, unnest(restrictions) kind
            WHERE restrictions IS NOT NULL AND NOT closed AND {_IS_BLOCK}""",
    )


def _write_restrictions(work: Work) -> int:
    """A block that keeps someone from their money counts its 30 days from the final run."""
    work.execute("ALTER TABLE users RESET (fillfactor)")
    work.analyze("users", "identities")
    lifted = work.execute(
        """DELETE FROM user_restrictions USING migration_users wanted
           WHERE wanted.id = user_id AND reason = %(reason)s AND (kind = ANY (restrictions)) IS NOT TRUE""",
        reason=blocks.NOTE,
    )
    return lifted + work.execute(
        f"""INSERT INTO user_restrictions AS old (user_id, kind, reason, reason_code, set_at, expires_at)
           SELECT id, kind, %(reason)s, 'CARRIED_OVER', %(now)s,
                  CASE WHEN {_IS_BLOCK} THEN %(expires_at)s::timestamptz END
           FROM migration_users, unnest(restrictions) kind WHERE restrictions IS NOT NULL
           ON CONFLICT (user_id, kind) DO UPDATE SET set_at = excluded.set_at, expires_at = excluded.expires_at
           WHERE %(is_final)s AND old.reason = excluded.reason
             AND (old.set_at, old.expires_at) IS DISTINCT FROM (excluded.set_at, excluded.expires_at)""",
        reason=blocks.NOTE,
        now=work.run.started_at,
        expires_at=work.run.started_at + BLOCK_DURATION_MAX,
        is_final=work.run.is_final,
    )


def accounts_match(sides: Sides) -> Iterator[Result]:
    def differs(theirs: Row, ours: Row) -> str | None:
        if theirs[0] != ours[0]:
            return f"the team level is {theirs[0]} in 1.0, {ours[0]} here"
        return None if theirs[1] == ours[1] else "the password hash differs"

    opened = sides.run.has_opened
    closed_here = db.column(sides.conn, "SELECT id FROM users WHERE status = 'CLOSED' AND legacy_level IS NOT NULL")
    known = [row[0] for row in sides.source.rows(source.USERS_AMONG, ids=closed_here)]
    # An account that only a rehearsal saw was closed, and is no difference.
    found = """SELECT id, legacy_level, CASE WHEN NOT %(opened)s THEN password_hash END FROM users
               WHERE legacy_level IS NOT NULL AND (status <> 'CLOSED' OR id = ANY (%(known)s::bigint[]))"""
    yield from digests.compare(
        sides, "Accounts", "users", source.EXPECTED_ACCOUNTS, found, 2, differs, opened=opened, known=known
    )
    if not opened:
        accounted_for = db.scalar(
            sides.conn,
            """SELECT (SELECT count(*) FROM identities
                       WHERE user_id NOT IN (SELECT id FROM users WHERE legacy_level IS NULL))
                    + (SELECT count(*) FROM migration_notes WHERE run_id = %(id)s AND reason = ANY (%(reasons)s))""",
            id=sides.run.id,
            reasons=_IDENTITY_NOTES,
        )
        typed = sides.source.scalar(source.EXPECTED_IDENTITY_COUNT)
        yield from sides.tally("Addresses and numbers, imported or listed", "users", typed, accounted_for)


STAGE = Stage(
    "S1",
    "Users",
    [
        Copy(name="read users", table="users", query=source.USERS, examine=user_rows.read_users),
        Step(name="settle clashes", examine=_settle_clashes, write=_clear_the_way),
        Walk(name="write users", table="migration_users", write=_write_users),
        Step(name="restrictions", examine=_list_blocks, write=_write_restrictions),
        Step(name="admins", examine=admins.list_admins, write=admins.write_admins),
    ],
    checks=[accounts_match, admins.admins_match],
)
