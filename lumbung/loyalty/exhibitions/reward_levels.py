"""Working out which level an earlier system's reward was for, where its record has only the points."""

import json
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.tables.reading import Line
from lumbung.loyalty.exhibitions.errors import LoadRefused
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels import rules


def fill_in(conn: Connection, lines: Sequence[Line]) -> list[Line]:
    """Levels are paid once each and from the bottom, so it is the lowest that pays these points and has no row yet."""
    unnamed = [line for line in lines if line.values["level"] is None and line.values["points"]]
    filled = [line for line in lines if line.values["level"] is not None]
    if not unnamed:
        return filled
    paying = defaultdict(list)
    for rule in rules.current(conn, Ladder.USER_HOURS).levels:
        paying[rule.points].append(rule.level)
    loaded = _loaded_levels(conn)
    taken = {(values["user_id"], values["star_id"], values["level"]) for _, values in filled}
    for place, values in unnamed:
        user_id, star_id, points = values["user_id"], values["star_id"], values["points"]
        # What an earlier run chose comes first, so a repeat adds nothing even under new rules.
        fitting = [*sorted(loaded[user_id, star_id, points]), *paying[points]]
        if not fitting:
            raise LoadRefused(f"{place}: no level of USER_HOURS pays {points} points. Give the row its level.")
        level = next((level for level in fitting if (user_id, star_id, level) not in taken), None)
        if level is None:
            raise LoadRefused(
                f"{place}: each level that pays {points} points already has a row for this user and star. "
                "Give the row its level, or remove it."
            )
        taken.add((user_id, star_id, level))
        filled.append(Line(place, values | {"level": level}))
    return filled


def _loaded_levels(conn: Connection) -> dict[tuple[int, str, int], list[int]]:
    """By user, star and points."""
    levels = defaultdict(list)
    for row in map(json.loads, db.column(conn, "SELECT figures FROM exhibition_loads WHERE subject::jsonb ? 'level'")):
        levels[row["user_id"], row["star_id"], row["points"]].append(row["level"])
    return levels
