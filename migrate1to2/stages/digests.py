"""Comparing many rows without fetching them: each server sums the hashes of its own."""

from collections.abc import Callable, Iterator
from secrets import randbits

from lumbung.core import db
from migrate1to2.checks import Result, Sides
from migrate1to2.connection import Row
from migrate1to2.runs import Tally


def queries(expected: str, found: str, width: int, group: str = "true") -> tuple[str, str]:
    """For each side of `Sides.compare`, with `width` values: each group, its number of rows and their hashes' sum.

    The hashes have 64 bits and a new seed each time. Servers that would hash one row differently only seem to differ.
    """
    values = ", ".join(f"value_{number}" for number in range(width))
    summed = f"count(*), sum(hashtextextended(ROW(key, {values})::text, {randbits(63)}))"
    return (
        f"SELECT {group}, {summed} FROM ({expected}) side (key, moved, {values}) GROUP BY 1",
        f"SELECT {group}, {summed} FROM ({found}) side (key, {values}) GROUP BY 1",
    )


def compare(
    sides: Sides,
    name: str,
    table: str,
    expected: str,
    found: str,
    width: int,
    differs: Callable[[Row, Row], str | None] | None = None,
    user_of: Callable[[int, Row], int | None] = lambda key, values: None,
    **params: object,
) -> Iterator[Result]:
    """Of two queries in no order. If their digests differ, it goes row by row to name the differences."""
    of_expected, of_found = queries(expected, found, width)
    ours = db.rows(sides.conn, of_found, **params)
    if ours == sides.source.rows(of_expected):
        count = str(ours[0][1] if ours else 0)
        yield Tally(name=name, source=count, imported=count)
    else:
        theirs = sides.source.stream(f"{expected} ORDER BY 1")
        yield from sides.compare(name, table, theirs, sides.ours(f"{found} ORDER BY 1", **params), differs, user_of)
