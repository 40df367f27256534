"""A hash chain over the ledger, a block of entries to each link, made after the entries have committed."""

import math
from collections.abc import Iterator
from itertools import islice

from sqlalchemy import Connection, Engine

from lumbung.core import db, refs
from lumbung.core.clock import Clock
from lumbung.core.findings import FINDINGS_PER_QUERY_MAX, Finding, Incremental, Since, find
from lumbung.core.records import BIGINT_MAX, Record, UnixTime
from lumbung.ledger.books import last_final_entry_id

BLOCK_ENTRIES_MAX = 5000
BLOCKS_PER_CALL_MAX = 40
REREAD_ENTRIES = 50_000


class Head(Record):
    """Kept outside the database, it proves later that nothing up to `through_id` was rewritten."""

    head: str  # "through_id:hash", as `lumbung verify --head` takes it
    through_id: refs.Entry[int]
    sealed_at: UnixTime


def head(conn: Connection) -> Head | None:
    return db.fetch_optional(
        conn,
        Head,
        """SELECT through_id || ':' || encode(hash, 'hex') AS head, through_id, sealed_at
           FROM ledger_seals ORDER BY through_id DESC LIMIT 1""",
    )


def sealed_through(conn: Connection) -> int:
    """No entry can still appear at or below this id."""
    through_id: int = db.scalar(conn, "SELECT coalesce(max(through_id), 0) FROM ledger_seals")
    return through_id


def seal_entries(conn: Connection, clock: Clock) -> bool:
    """Returns whether more is waiting. The transaction must not have posted anything itself."""
    db.lock_name(conn, "seal")
    final_id = last_final_entry_id(conn)
    params = {"final_id": final_id, "size": BLOCK_ENTRIES_MAX, "now": clock.now()}
    sql = "SELECT * FROM seal_block(%(final_id)s, %(size)s, %(now)s)"
    return final_id is not None and all(db.scalar(conn, sql, **params) for _ in range(BLOCKS_PER_CALL_MAX))


def seal_all(engine: Engine, clock: Clock) -> None:
    more = True
    while more:
        with engine.begin() as conn:
            more = seal_entries(conn, clock)


@Incremental
def entries_match_seals(conn: Connection, since: Since) -> Iterator[Finding]:
    """The new blocks, and each night the next stretch of the earlier ones."""
    broken = _broken_blocks(conn, since.after_id, BIGINT_MAX)
    if since.after_id:
        nights = db.scalar(conn, "SELECT count(*) FROM book_checks WHERE cause = 'NIGHTLY'")
        starts_after = nights % math.ceil(since.after_id / REREAD_ENTRIES) * REREAD_ENTRIES
        broken += _broken_blocks(conn, starts_after, min(starts_after + REREAD_ENTRIES, since.after_id))
    return islice((finding for block in broken for finding in _what_changed(conn, *block)), FINDINGS_PER_QUERY_MAX)


def _broken_blocks(conn: Connection, ending_after: int, ending_by: int) -> list[tuple[int, int]]:
    return db.rows(
        conn,
        f"""SELECT after_id, through_id
            FROM (SELECT through_id, hash, lag(through_id, 1, 0::bigint) OVER chain AS after_id,
                         lag(hash, 1, ''::bytea) OVER chain AS previous
                  FROM ledger_seals
                  WHERE through_id >= (SELECT coalesce(max(through_id), 0) FROM ledger_seals
                                       WHERE through_id <= %(after)s)
                    AND through_id <= %(by)s
                  WINDOW chain AS (ORDER BY through_id)) links
            WHERE CASE WHEN through_id > %(after)s THEN
                  hash IS DISTINCT FROM (SELECT sha256(previous || string_agg(entry_hash(e), '' ORDER BY id))
                                         FROM asset_ledgers e WHERE id > after_id AND id <= through_id) END
            LIMIT {FINDINGS_PER_QUERY_MAX}""",
        after=ending_after,
        by=ending_by,
    )


def _what_changed(conn: Connection, after_id: int, through_id: int) -> list[Finding]:
    block = {"after_id": after_id, "through_id": through_id}
    if db.scalar(conn, "SELECT after_id = %(after_id)s FROM ledger_seals WHERE through_id = %(through_id)s", **block):
        changed = find(
            conn,
            """SELECT 'entry ' || id, CASE WHEN present.mark IS NULL THEN 'was removed after it was sealed'
                                           WHEN sealed.mark IS NULL THEN 'was added among sealed entries'
                                           ELSE 'was edited after it was sealed' END
               FROM (SELECT id, mark FROM ledger_seals, unnest(entry_ids, entry_marks) entry (id, mark)
                     WHERE through_id = %(through_id)s) sealed
               FULL JOIN (SELECT id, entry_mark(entry_hash(e)) AS mark FROM asset_ledgers e
                          WHERE id > %(after_id)s AND id <= %(through_id)s) present USING (id)
               WHERE sealed.mark IS DISTINCT FROM present.mark ORDER BY id""",
            **block,
        )
        if findings := list(changed):
            return findings
    return [Finding(subject=f"seal {through_id}", problem="does not follow from the seal before it")]


def chain_holds_head(conn: Connection, kept_head: str) -> Iterator[Finding]:
    """Finds a chain that was cut short or made anew, which no check inside the database can."""
    through_id, _, digest = kept_head.strip().lower().partition(":")
    sql = "SELECT encode(hash, 'hex') FROM ledger_seals WHERE through_id::text = %(id)s"
    if db.scalar(conn, sql, id=through_id) != digest:
        yield Finding(subject=f"seal {through_id}", problem="is not the head that was kept: the chain was rewritten")
