"""The list of sensitive words, and the screen that comments pass through."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints
from sqlalchemy import Connection

from lumbung.core import db, paging, refs
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input, Record
from lumbung.dramas.texts import Query, fold
from lumbung.staff import audit
from lumbung.staff.admins import Admin

WORDS_PER_REQUEST_MAX = 5000
WORD_LENGTH_MAX = 100
# Scripts that put no spaces between words, so that a word's edges cannot be seen.
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


def visible(text: str) -> str:
    if not fold(text):
        raise ValueError("must hold something that can be seen")
    return text


_Word = Annotated[str, StringConstraints(strip_whitespace=True, max_length=WORD_LENGTH_MAX), AfterValidator(visible)]


class NewWords(Input):
    words: list[_Word] = Field(min_length=1, max_length=WORDS_PER_REQUEST_MAX)
    allowed: bool = Field(False, description="Innocent phrases, which excuse the listed words inside them.")


class WordRemoval(Input):
    word_ids: list[refs.Word[Id]] = Field(min_length=1, max_length=WORDS_PER_REQUEST_MAX)


class WordSearch(Window):
    query: Query | None = None


class Word(Record):
    word_id: refs.Serial[int]
    word: str
    allowed: bool


def found_in(conn: Connection, text: str) -> list[str]:
    """The listed words that stand in the text as words, as the list spells them."""
    folded = fold(text)
    sql = "SELECT word, folded, allowed FROM sensitive_words WHERE strpos(%(text)s, folded) > 0 ORDER BY id"
    entries = db.rows(conn, sql, text=folded)
    excused = [span for _, phrase, allowed in entries if allowed for span in _spans(folded, phrase)]
    return [
        word
        for word, phrase, _ in entries
        if any(
            not any(first <= start and end <= last for first, last in excused) for start, end in _spans(folded, phrase)
        )
    ]


def _spans(text: str, phrase: str) -> Iterator[tuple[int, int]]:
    for match in re.finditer(f"(?={re.escape(phrase)})", text):
        start, end = match.start(), match.start() + len(phrase)
        if not (_inside_word(text, start) or _inside_word(text, end)):
            yield start, end


def _inside_word(text: str, position: int) -> bool:
    if not 0 < position < len(text):
        return False
    pair = text[position - 1 : position + 1]
    return pair.isdigit() or all(map(_is_spaced_letter, pair))


def _is_spaced_letter(char: str) -> bool:
    is_letter = unicodedata.category(char).startswith(("L", "Mn", "Mc"))
    return is_letter and not unicodedata.name(char, "").startswith(_UNSPACED_SCRIPTS)


def search(conn: Connection, request: WordSearch) -> Listing[Word]:
    sql = "SELECT *, id AS word_id FROM sensitive_words WHERE strpos(folded, %(query)s) > 0"
    return paging.fetch_listing(conn, Word, sql, request, order_by="folded", query=fold(request.query or ""))


def add(conn: Connection, clock: Clock, admin: Admin, new: NewWords) -> list[Word]:
    """Returns the entries that are new or changed."""
    by_folded = {fold(word): word for word in reversed(new.words)}
    added = db.fetch_all(
        conn,
        Word,
        """INSERT INTO sensitive_words AS listed (folded, word, allowed)
           SELECT *, %(allowed)s FROM unnest(%(folded)s::text[], %(words)s::text[]) ORDER BY 1
           ON CONFLICT (folded) DO UPDATE SET allowed = excluded.allowed WHERE listed.allowed <> excluded.allowed
           RETURNING *, id AS word_id""",
        folded=list(by_folded),
        words=list(by_folded.values()),
        allowed=new.allowed,
    )
    if added:
        audit.record(conn, clock, admin.id, "sensitive_word.add", "sensitive_words", after=added)
    return added


def remove(conn: Connection, clock: Clock, admin: Admin, word_ids: list[int]) -> list[Word]:
    sql = "DELETE FROM sensitive_words WHERE id = ANY (%(ids)s::bigint[]) RETURNING *, id AS word_id"
    removed = db.fetch_all(conn, Word, sql, ids=word_ids)
    if removed:
        audit.record(conn, clock, admin.id, "sensitive_word.remove", "sensitive_words", before=removed)
    return removed
