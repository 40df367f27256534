"""S4: 1.0's team level, kept as a badge. It gives nothing, and the VIP tier starts at 1 for everyone."""

from migrate1to2 import source
from migrate1to2.steps import Stage, Step, Work

_CODES = f"ARRAY{source.TEAM_LEVEL_CODES}::smallint[]"
_LEVEL, _HIGHEST = (f"coalesce(array_position({_CODES}, {code}) - 1, 0)" for code in ("level_code", "highest_code"))
LEVELS = f"{_LEVEL}, greatest({_LEVEL}, {_HIGHEST})"


def _write(work: Work) -> int:
    return work.execute(
        f"""UPDATE users SET (legacy_level, legacy_highest_level) = ({LEVELS}) FROM migration_users wanted
            WHERE users.id = wanted.id AND (legacy_level, legacy_highest_level) <> ({LEVELS})"""
    )


STAGE = Stage("S4", "Team levels", [Step(name="badges", write=_write)])
