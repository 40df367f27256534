"""S2: inviter chains. A link that names nobody is left out, and the rest of the chain stays, in its order."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lumbung.core.records import BIGINT_MAX
from migrate1to2 import source
from migrate1to2.checks import Result, Sides
from migrate1to2.connection import Row
from migrate1to2.notes import Case, Entry
from migrate1to2.steps import Stage, Step, Work

BAD_CODE = Case("S2", "users", "BAD_INVITE_CODE", "The chain is imported without this link.")
UNKNOWN_INVITER = Case("S2", "users", "UNKNOWN_INVITER", "The chain is imported without these links.")
CYCLE_WITHIN = Case("S2", "users", "CHAIN_CYCLE", "The chain is imported without the user's own id and the repeats.")
CYCLE_BETWEEN = Case("S2", "users", "INVITED_EACH_OTHER", "Imported as it is. A chain is a list, so nothing loops.")

_CODE = re.compile(r" *([Ff]?)([1-9][0-9]{0,19}) *")


@lru_cache(maxsize=1 << 15)  # a few users are in most chains
def _id_in(code: str | None) -> str | None:
    """A code is F and the id doubled plus one, or a bare id."""
    if parsed := _CODE.fullmatch(code or ""):
        number, odd = divmod(int(parsed[2]), 2) if parsed[1] else (int(parsed[2]), 1)
        if odd and number <= BIGINT_MAX:
            return str(number)
    return None


def decode(user_id: int, codes: list[str | None], noted: list[Entry]) -> str:
    """As an array's text."""
    chain = list(filter(None, map(_id_in, codes)))
    if len(chain) < len(codes):
        bad = (repr(code)[:80] if code else "an empty code" for code in codes if not _id_in(code))
        noted += ((BAD_CODE, user_id, user_id, detail) for detail in bad)
    distinct = dict.fromkeys(chain)
    distinct.pop(str(user_id), None)
    if len(distinct) < len(chain):
        noted.append((CYCLE_WITHIN, user_id, user_id, f"the chain is [{', '.join(chain)}]"))
    return f"{{{','.join(distinct)}}}"


def _examine(work: Work) -> None:
    if preferred := work.run.prefer_chain:
        both = Case("S2", "users", "BOTH_CHAINS", f"{preferred.lower()} is imported, as --prefer-chain said.")
        work.note_from_source(both, source.BOTH_CHAINS)
    work.note_selected(
        UNKNOWN_INVITER,
        """UPDATE migration_users
           SET chain = ARRAY(SELECT link FROM unnest(chain) WITH ORDINALITY links (link, position)
                             WHERE link <> ALL (unknown) ORDER BY position)
           FROM (SELECT id, array_agg(link ORDER BY link) AS unknown
                 FROM (SELECT id, unnest(chain) AS link FROM migration_users) links
                 WHERE NOT EXISTS (SELECT FROM migration_users known WHERE known.id = link) GROUP BY id) broken
           WHERE migration_users.id = broken.id
           RETURNING broken.id, broken.id, 'no user has the id ' || array_to_string(unknown, ', ')""",
    )
    # Chains cannot grow shorter all the way round a ring, so each ring has a member to start from.
    work.note_selected(
        CYCLE_BETWEEN,
        """WITH RECURSIVE walk (path, next_id) AS (
               SELECT ARRAY[child.id], parent.id
               FROM migration_users child JOIN migration_users parent ON parent.id = child.chain[1]
               WHERE cardinality(parent.chain) >= cardinality(child.chain)
               UNION ALL
               SELECT path || next_id, (SELECT chain[1] FROM migration_users WHERE id = next_id)
               FROM walk WHERE next_id <> ALL (path) AND cardinality(path) < 100)
           SELECT DISTINCT id, id, 'following the inviters leads back here in ' || cardinality(path) || ' steps'
           FROM walk, unnest(path) id WHERE next_id = path[1]""",
    )


def _write(work: Work) -> int:
    return work.execute(
        """UPDATE users SET inviter_ids = chain FROM migration_users wanted
           WHERE users.id = wanted.id AND inviter_ids <> chain"""
    )


def chains_match(sides: Sides) -> Iterator[Result]:
    def differs(theirs: Row, ours: Row) -> str | None:
        if theirs == ours:
            return None
        expected, found = (text[1:-1].split(",") for (text,) in (theirs, ours))
        expected = list(dict.fromkeys(expected))
        return None if expected == found else f"is [{', '.join(expected)}] in 1.0, [{', '.join(found)}] here"

    ours = sides.ours(
        "SELECT id, inviter_ids::text FROM users WHERE legacy_level IS NOT NULL AND inviter_ids <> '{}' ORDER BY 1"
    )
    return sides.compare("Inviter chains", "users", sides.source.stream(source.EXPECTED_CHAINS), ours, differs)


def head_counts_match(sides: Sides) -> Iterator[Result]:
    """Counted the way a scoped admin's lists find their users."""
    ours = sides.ours(
        """SELECT * FROM (
               SELECT leader, (SELECT count(*) FROM users
                               WHERE inviter_ids @> ARRAY[leader] AND legacy_level IS NOT NULL)
               FROM unnest(%(leaders)s::bigint[]) leader OFFSET 0) teams
           WHERE count > 0 ORDER BY leader""",
        leaders=[leader for (leader,) in sides.source.rows(source.TEAM_LEADERS)],
    )
    return sides.compare("Agents' head counts", "users", sides.source.stream(source.EXPECTED_HEAD_COUNTS), ours)


STAGE = Stage(
    "S2", "Inviter chains", [Step(name="chains", examine=_examine, write=_write)], [chains_match, head_counts_match]
)
