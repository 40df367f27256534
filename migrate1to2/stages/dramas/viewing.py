"""Comments, ad records, favourites, saved positions and watch history. None of them counts as a view."""

from functools import partial

from lumbung.dramas.playback import partitions
from migrate1to2 import source
from migrate1to2.stages.dramas.cases import case, survey
from migrate1to2.stages.dramas.history import changed_parts
from migrate1to2.stages.dramas.mirror import Mirror
from migrate1to2.steps import Step, Work

# A live 1.0 has users that S1 did not see. A lookup for each row: a join might read every user for every batch.
_ROWS = "incoming i JOIN LATERAL (SELECT FROM migration_users WHERE id = i.user_id LIMIT 1) known ON true"
_DRAMA = "dramas d ON d.legacy_id = i.drama_id AND d.status <> 'DELETED'"
_EPISODE = """drama_episodes e ON (e.drama_id, e.episode_no) = (d.id, i.episode_no)
              AND e.status <> 'DELETED' AND e.legacy_id IS NOT NULL"""
_WATCHED = "user_id bigint, drama_id bigint, episode_no int, seconds int, at timestamptz"

_COMMENTS = Mirror(
    name="comments",
    source_table="chats",
    query=source.COMMENTS,
    incoming="user_id bigint, episode_id bigint, seconds int, content text, at timestamptz",
    table="drama_comments",
    columns="user_id, episode_id, offset_seconds, content, created_at",
    wanted=f"""SELECT i.legacy_id, user_id, e.id, seconds, content, at
               FROM {_ROWS} JOIN drama_episodes e ON e.legacy_id = i.episode_id WHERE content IS NOT NULL""",
)
_AD_VIEWS = Mirror(
    name="ad records",
    source_table="ad_records",
    query=source.AD_VIEWS,
    incoming="user_id bigint, drama_id bigint, episode_no int, at timestamptz",
    table="drama_ad_views",
    columns="user_id, drama_id, episode_id, created_at",
    wanted=f"SELECT i.legacy_id, user_id, d.id, e.id, at FROM {_ROWS} LEFT JOIN {_DRAMA} LEFT JOIN {_EPISODE}",
)
_FAVOURITES = Mirror(
    name="favourites",
    source_table="user_playlet_collects",
    query=source.FAVOURITES,
    incoming="user_id bigint, drama_id bigint, at timestamptz",
    table="drama_favourites",
    columns="user_id, drama_id, created_at",
    wanted=f"SELECT i.legacy_id, user_id, d.id, at FROM {_ROWS} JOIN {_DRAMA}",
)
_PROGRESS = Mirror(
    name="progress",
    source_table="user_playlet_episodes",
    query=source.PROGRESS,
    incoming=_WATCHED,
    table="drama_progress",
    columns="user_id, episode_id, position_seconds, updated_at",
    wanted=f"SELECT i.legacy_id, user_id, e.id, seconds, at FROM {_ROWS} JOIN {_DRAMA} JOIN {_EPISODE}",
)
_HISTORY = Mirror(
    name="history",
    source_table="user_playlet_ledgers",
    query=source.HISTORY,
    incoming=_WATCHED,
    table="drama_history",
    columns="user_id, drama_id, episode_id, position_seconds, watched_at",
    wanted=f"SELECT i.legacy_id, user_id, d.id, e.id, seconds, at FROM {_ROWS} JOIN {_DRAMA} LEFT JOIN {_EPISODE}",
    parts=changed_parts,
)


def _list_older_history(work: Work) -> None:
    work.note_from_source(case(_HISTORY.source_table, "OLDER_HISTORY"), source.OLDER_HISTORY)


def _add_months(work: Work) -> int:
    wanted = (month for (month,) in work.source.rows(source.HISTORY_MONTHS))
    months = partitions.missing(work.conn, work.runtime.clock, wanted)
    for month in months:
        partitions.add_month(work.conn, month)
    return len(months)


STEPS = [
    *(survey(mirror.source_table) for mirror in (_COMMENTS, _AD_VIEWS, _FAVOURITES, _PROGRESS, _HISTORY)),
    Step(name="history months", examine=_list_older_history, write=_add_months),
    _COMMENTS.step(Mirror.replace, independent=True),
    _AD_VIEWS.step(Mirror.replace, independent=True),
    _FAVOURITES.step(partial(Mirror.replace, unique="user_id, drama_id"), independent=True),
    _PROGRESS.step(partial(Mirror.replace, unique="user_id, episode_id"), independent=True),
    _HISTORY.step(Mirror.replace, independent=True),
]
