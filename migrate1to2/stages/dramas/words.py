"""Sensitive words. Spellings that fold to the same word become one entry."""

from collections.abc import Iterator

from lumbung.core import db
from lumbung.dramas.texts import fold
from migrate1to2 import source
from migrate1to2.checks import Result, Sides
from migrate1to2.stages.dramas.cases import case
from migrate1to2.steps import Step, Work

_TABLE = "sensitive_words"
FOLDED_LENGTH_MAX = 500  # what the index can hold


def _usable(word: str) -> str:
    """Folded, or empty."""
    return folded if len(folded := fold(word)) <= FOLDED_LENGTH_MAX else ""


def _latest(words: list[tuple[int, str]]) -> dict[str, tuple[int, str]]:
    return {folded: (word_id, word) for word_id, word in words if (folded := _usable(word))}


def _examine(work: Work) -> None:
    words = work.source.rows(source.WORDS)
    taken = {word_id for word_id, _ in _latest(words).values()}
    work.note(
        (case(_TABLE, "REPEATED_ROW" if _usable(word) else "UNUSABLE_ROW"), word_id, None, word[:FOLDED_LENGTH_MAX])
        for word_id, word in words
        if word_id not in taken
    )


def _write(work: Work) -> int:
    latest = _latest(work.source.rows(source.WORDS))
    wanted = "SELECT * FROM unnest(%(ids)s::bigint[], %(words)s::text[], %(folded)s::text[])"
    params = {"ids": [row[0] for row in latest.values()], "words": [row[1] for row in latest.values()]}
    outdated = work.execute(
        f"""DELETE FROM sensitive_words WHERE legacy_id IN (
                SELECT legacy_id FROM (SELECT legacy_id, word, folded FROM sensitive_words EXCEPT {wanted}) stale)""",
        folded=list(latest),
        **params,
    )
    sql = f"INSERT INTO sensitive_words (legacy_id, word, folded) {wanted} ON CONFLICT DO NOTHING"
    return outdated + work.execute(sql, folded=list(latest), **params)


def match(sides: Sides) -> Iterator[Result]:
    if not sides.run.has_opened:
        expected = {_usable(word) for _, word in sides.source.rows(source.WORDS)} - {""}
        found = expected.intersection(db.column(sides.conn, "SELECT folded FROM sensitive_words"))
        yield from sides.tally("Sensitive words", _TABLE, len(expected), len(found))


STEP = Step(name="sensitive words", examine=_examine, write=_write)
