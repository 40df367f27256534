"""S8's checks of the drama tables, row by row.

Once the accounts are open, users and staff change and remove these rows at will. Then only the tables whose rows are
never removed are checked, and only for each row's presence.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from migrate1to2 import source
from migrate1to2.checks import Check, Result, Sides, show
from migrate1to2.connection import Row
from migrate1to2.stages import digests
from migrate1to2.stages.dramas.values import per_language, streams

_DRAMA = "LEFT JOIN dramas d ON d.id = t.drama_id"
_EPISODE = "LEFT JOIN drama_episodes e ON e.id = t.episode_id"


@dataclass(frozen=True)
class _Comparison:
    name: str
    source_table: str
    expected: str
    values: str
    rows: str  # our table, as `t`, and its joins
    read_first: Callable[[object], object] | None = None  # for a first value that 1.0 keeps as JSON
    removable: bool = False

    @property
    def found(self) -> str:
        kept = "t.status <> 'DELETED'" if self.read_first else "true"
        return f"SELECT t.legacy_id, {self.values} FROM {self.rows} WHERE t.legacy_id IS NOT NULL AND {kept}"

    @property
    def width(self) -> int:
        return len(self.values.split(","))

    def __call__(self, sides: Sides) -> Iterable[Result]:
        about = self.name, self.source_table
        if not sides.run.has_opened and not self.read_first:
            return digests.compare(sides, *about, self.expected, self.found, self.width, None, lambda _, row: row[0])
        expected = sides.source.stream(f"{self.expected} ORDER BY 1")
        if not sides.run.has_opened:
            return sides.compare(*about, expected, sides.ours(f"{self.found} ORDER BY 1"), self._differs)
        # What a rehearsal saw and the final run did not is still here, as deleted.
        found = sides.ours(f"SELECT t.legacy_id FROM {self.rows} WHERE t.legacy_id IS NOT NULL ORDER BY 1")
        return () if self.removable else sides.compare(*about, expected, found, lambda *_: None, extra=True)

    def _differs(self, theirs: Row, ours: Row) -> str | None:
        wanted = (self.read_first(theirs[0]), *theirs[1:]) if self.read_first else theirs
        return None if wanted == ours else f"is {show(wanted)} in 1.0, {show(ours)} here"


def _subtitles_match(sides: Sides) -> Iterator[Result]:
    """By episode. A file that staff have put in the place of an imported one is no difference."""

    def differs(theirs: Row, ours: Row) -> str | None:
        (expected,), (imported, replaced) = theirs, ours
        expected = {language: url for language, url in expected.items() if language not in (replaced or ())}
        return None if expected == (imported or {}) else f"are {expected} in 1.0, {imported} here"

    if not sides.run.has_opened:
        ours = sides.ours(
            """SELECT e.legacy_id, jsonb_object_agg(lower(language), file) FILTER (WHERE origin = 'IMPORT'),
                      array_agg(lower(language)) FILTER (WHERE origin <> 'IMPORT')
               FROM drama_subtitles JOIN drama_episodes e ON e.id = episode_id
               WHERE e.legacy_id IS NOT NULL GROUP BY 1 ORDER BY 1"""
        )
        expected = sides.source.stream(source.EXPECTED_SUBTITLES)
        yield from sides.compare("Episodes with subtitles", "playlet_episodes", expected, ours, differs, extra=True)


HISTORY = _Comparison(
    "Watch history",
    "user_playlet_ledgers",
    source.EXPECTED_HISTORY,
    "user_id, d.legacy_id, e.legacy_id, position_seconds, watched_at::text",
    f"drama_history t {_DRAMA} {_EPISODE}",
    removable=True,
)
CHECKS: list[Check] = [
    HISTORY,
    _Comparison("Drama groups", "playlet_groups", source.EXPECTED_GROUPS, "titles", "drama_groups t", per_language),
    _Comparison(
        "Dramas",
        "playlets",
        source.EXPECTED_DRAMAS,
        "t.titles, t.status = 'PUBLISHED', g.legacy_id",
        "dramas t LEFT JOIN drama_groups g ON g.id = t.group_id",
        per_language,
    ),
    _Comparison(
        "Episodes",
        "playlet_episodes",
        source.EXPECTED_EPISODES,
        "v.streams, d.legacy_id, episode_no, vod_id",
        f"drama_episodes t {_DRAMA} LEFT JOIN drama_videos v ON v.legacy_id = t.legacy_id",
        streams,
    ),
    _Comparison(
        "Promotional materials",
        "playlet_materials",
        source.EXPECTED_MATERIALS,
        "t.titles, d.legacy_id",
        f"drama_materials t {_DRAMA}",
        per_language,
    ),
    _subtitles_match,
    _Comparison(
        "Bullet comments",
        "chats",
        source.EXPECTED_COMMENTS,
        "user_id, e.legacy_id, offset_seconds, content",
        f"drama_comments t {_EPISODE}",
    ),
    _Comparison(
        "Ad records", "ad_records", source.EXPECTED_AD_VIEWS, "user_id, e.legacy_id", f"drama_ad_views t {_EPISODE}"
    ),
    _Comparison(
        "Favourites",
        "user_playlet_collects",
        source.EXPECTED_FAVOURITES,
        "user_id, d.legacy_id",
        f"drama_favourites t {_DRAMA}",
        removable=True,
    ),
    _Comparison(
        "Saved positions",
        "user_playlet_episodes",
        source.EXPECTED_PROGRESS,
        "user_id, e.legacy_id, position_seconds",
        f"drama_progress t {_EPISODE}",
        removable=True,
    ),
]
