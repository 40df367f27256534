"""Pairing their lines with ours. Each line is used once, and the surest pairs are made first."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from enum import auto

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
    day: date
    amount_idr: Decimal
    reference: str | None


@dataclass(frozen=True)
class Pair:
    outcome: Outcome
    day: date
    theirs: TheirLine | None
    ours: OurLine | None


def match(theirs: list[TheirLine], ours: list[OurLine], since: date, until: date) -> list[Pair]:
    """`ours` may reach past the period, since a transfer is often recorded days after it was made."""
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

    pairs = [
        Pair(_outcome(their, partners.get(their.row)), their.day, their, partners.get(their.row)) for their in theirs
    ]
    pairs += [
        Pair(Outcome.ONLY_OURS, our.day, None, our) for our in ours if our not in taken and since <= our.day <= until
    ]
    return sorted(pairs, key=lambda each: each.day)


def _outcome(theirs: TheirLine, ours: OurLine | None) -> Outcome:
    if ours is None:
        return Outcome.ONLY_THEIRS
    return Outcome.MATCHED if ours.amount_idr == theirs.amount_idr else Outcome.AMOUNT_DIFFERS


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
