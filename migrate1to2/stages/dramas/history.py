"""Which of the watch history a run must read. 1.0 does not stamp a change to it, so each side sums its own rows.

Nothing is remembered from a rehearsal. Whatever makes the sides differ, be it a new row, another mapping or another
source, shows in the digests.
"""

from lumbung.core.records import BIGINT_MAX
from migrate1to2 import source
from migrate1to2.connection import BELOW_EVERY_KEY
from migrate1to2.stages import digests
from migrate1to2.stages.dramas.comparison import HISTORY
from migrate1to2.steps import Part, Work

RANGE_ROWS_MAX = 1000
PART_BATCHES_MAX = 5


def changed_parts(work: Work) -> list[Part]:
    size = min(RANGE_ROWS_MAX, work.run.batch_size)
    ((total, starts),) = work.source.rows(source.HISTORY_RANGES, size=size)
    edges = [BELOW_EVERY_KEY, *(start - 1 for start in starts), BIGINT_MAX]
    same = _equal_ranges(work, starts)
    parts: list[Part] = []
    for number in range(len(starts) + 1):
        if number in same:
            continue
        part = Part(edges[number], edges[number + 1], min(size, total - number * size))
        # A part that fills its last batch would need one more to find that it is done.
        if parts and parts[-1].last == part.after and parts[-1].rows + size < PART_BATCHES_MAX * work.run.batch_size:
            earlier = parts.pop()
            part = Part(earlier.after, part.last, earlier.rows + part.rows)
        parts.append(part)
    return parts or [Part(BIGINT_MAX, BIGINT_MAX, 0)]


def _equal_ranges(work: Work, starts: list[int]) -> set[int]:
    work.execute("SET LOCAL work_mem = '64MB'")
    by_range = "width_bucket(key, %(starts)s::bigint[])"
    expected, found = digests.queries(HISTORY.expected, HISTORY.found, HISTORY.width, by_range)
    ours = set(work.select(found, starts=starts))
    return {number for number, *_ in ours.intersection(work.source.rows(expected, starts=starts))} if ours else set()
