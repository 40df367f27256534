"""Pairing their lines with ours. Each line is used once, and the surest pairs are made first."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from enum import auto

from lumbung.core.money import format_amount
from lumbung.core.records import Choice
from lumbung.treasury.statements.reading.schemas import TheirLine

DAYS_APART_MAX = 3  # for a line that names no reference
QUOTED_WORDS_MAX = 6
QUOTED_LENGTH_MIN = 4


class Outcome(Choice):
    MATCHED = auto()
    AMOUNT_DIFFERS = auto()
    ONLY_OURS = auto()
    ONLY_THEIRS = auto()


@dataclass(frozen=True, eq=False)
class OurLine:
    entry_id: int  # its first in the ledger
    kind: str
    day: date
    amount_idr: Decimal
    reference: str | None
    line_key: str | None = None  # of their line, if staff have said which it is


@dataclass(frozen=True)
class Pair:
    day: date
    theirs: TheirLine | None
    ours: Sequence[OurLine]
    by_hand: bool = False

    @property
    def our_amount_idr(self) -> Decimal | None:
        return sum((our.amount_idr for our in self.ours), Decimal(0)) if self.ours else None

    @property
    def outcome(self) -> Outcome:
        if self.theirs is None:
            return Outcome.ONLY_OURS
        if not self.ours:
            return Outcome.ONLY_THEIRS
        return Outcome.MATCHED if self.our_amount_idr == self.theirs.amount_idr else Outcome.AMOUNT_DIFFERS


def line_keys(theirs: list[TheirLine]) -> dict[int, str]:
    """By row. A line has the same key in every file that holds its day, whatever the format and the order."""
    seen = Counter[str]()
    keys = {}
    for line in sorted(theirs, key=lambda line: (line.reference or "", line.description or "", line.row)):
        alike = f"{line.day}:{format_amount(line.amount_idr)}"
        seen[alike] += 1
        keys[line.row] = f"{alike}:{seen[alike]}"
    return keys


def match(theirs: list[TheirLine], ours: list[OurLine], since: date, until: date) -> list[Pair]:
    """`ours` may reach past the period, since a transfer is often recorded days after it was made."""
    rows = {key: row for row, key in line_keys(theirs).items()}
    by_hand: dict[int, list[OurLine]] = defaultdict(list)
    free: list[OurLine] = []
    for our in ours:
        (by_hand[rows[our.line_key]] if our.line_key in rows else free).append(our)
    found = _find_partners([their for their in theirs if their.row not in by_hand], free)
    partners = {row: [our] for row, our in found.items()} | by_hand
    taken = set(found.values())
    pairs = [Pair(their.day, their, partners.get(their.row, []), their.row in by_hand) for their in theirs]
    pairs += [Pair(our.day, None, [our]) for our in free if our not in taken and since <= our.day <= until]
    return sorted(pairs, key=lambda each: each.day)


def _find_partners(theirs: list[TheirLine], ours: list[OurLine]) -> dict[int, OurLine]:
    by_reference: dict[str, list[OurLine]] = defaultdict(list)
    by_amount_and_day: dict[tuple[Decimal, date], list[OurLine]] = defaultdict(list)
    for line in ours:
        by_reference["".join(_words(line.reference))].append(line)
        by_amount_and_day[line.amount_idr, line.day].append(line)
    by_reference.pop("", None)
    partners: dict[int, OurLine] = {}
    taken: set[OurLine] = set()

    def pair(their: TheirLine, candidates: Iterator[OurLine]) -> None:
        free = (our for our in candidates if our not in taken)
        if their.row not in partners and (our := min(free, key=lambda our: abs(our.day - their.day), default=None)):
            partners[their.row] = our
            taken.add(our)

    named = {
        their.row: next((by_reference[key] for key in _references(their) if key in by_reference), [])
        for their in theirs
    }
    for their in theirs:
        pair(their, (our for our in named[their.row] if our.amount_idr == their.amount_idr))
    for their in theirs:
        pair(their, (our for our in named[their.row] if (our.amount_idr > 0) == (their.amount_idr > 0)))
    unnamed = [their for their in theirs if not their.reference and not named[their.row]]
    for days in sorted(range(-DAYS_APART_MAX, DAYS_APART_MAX + 1), key=abs):
        for their in unnamed:
            alike = by_amount_and_day.get((their.amount_idr, their.day + timedelta(days)), [])
            while alike and their.row not in partners:
                pair(their, iter([alike.pop(0)]))
    return partners


def _words(text: str | None) -> list[str]:
    return re.findall(r"[^\W_]+", (text or "").casefold())


def _references(line: TheirLine) -> Iterator[str]:
    """Its reference, then every run of words that could quote ours, longest first. A provider may add a suffix."""
    yield "".join(_words(line.reference))
    for words in (_words(line.reference), _words(line.description)):
        for length in range(min(len(words), QUOTED_WORDS_MAX), 0, -1):
            for start in range(len(words) - length + 1):
                if len(quoted := "".join(words[start : start + length])) >= QUOTED_LENGTH_MIN:
                    yield quoted
