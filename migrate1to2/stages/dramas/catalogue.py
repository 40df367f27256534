"""Groups, dramas, episodes with their videos and subtitles, and promotional materials."""

from functools import partial

from lumbung.core import db
from lumbung.core.languages import language_tag
from lumbung.dramas.texts import PerLanguage, is_web_address, search_text
from migrate1to2 import source
from migrate1to2.connection import Row
from migrate1to2.stages.dramas.cases import case, survey
from migrate1to2.stages.dramas.mirror import IN_BATCH, Mirror, Remarks
from migrate1to2.stages.dramas.values import per_language, streams
from migrate1to2.steps import Step, Work

_STATUSES = {source.DRAMA_PUBLISHED: "PUBLISHED", source.DRAMA_DRAFT: "DRAFT"}


def _titles(stored: object, remarks: Remarks) -> PerLanguage:
    if not (titles := per_language(stored, remarks.unusable("titles"))):
        remarks.add("NO_TITLE", "titles holds no usable text")
    return titles


def _drama(row: Row, remarks: Remarks) -> Row:
    drama_id, group_id, stored_titles, descriptions, covers, banner_covers, status, created_at = row
    titles = _titles(stored_titles, remarks)
    texts = (
        titles,
        per_language(descriptions, remarks.unusable("descriptions")),
        per_language(covers, remarks.unusable("covers"), pictures=True),
        per_language(banner_covers, remarks.unusable("banner_covers"), pictures=True),
    )
    return drama_id, group_id, *map(db.jsonb, texts), search_text(titles), _STATUSES[status], created_at


def _video(row: Row, remarks: Remarks) -> Row:
    episode_id, vod_id, video_info, *rest = row
    if not (found := streams(video_info, remarks.unusable("video_info"))):
        remarks.add("NO_PLAY_ADDRESS", f"video {vod_id or 'unknown'}")
    state = ("READY", None) if found else ("FAILED", "1.0 had no play address for this episode.")
    return episode_id, vod_id, db.jsonb(found), *state, *rest


def _material(row: Row, remarks: Remarks) -> Row:
    material_id, drama_id, titles, descriptions, url = row
    if url and not is_web_address(url):
        remarks.unusable("url")(url)
        url = None
    texts = _titles(titles, remarks), per_language(descriptions, remarks.unusable("descriptions"))
    return material_id, drama_id, *map(db.jsonb, texts), url


_GROUPS = Mirror(
    name="groups",
    source_table="playlet_groups",
    query=source.GROUPS,
    translate=lambda row, remarks: (row[0], db.jsonb(_titles(row[1], remarks))),
    incoming="titles jsonb",
    table="drama_groups",
    columns="titles, status",
    wanted="SELECT *, 'PUBLISHED' FROM incoming",
)
_DRAMAS = Mirror(
    name="dramas",
    source_table="playlets",
    query=source.DRAMAS,
    translate=_drama,
    incoming="""group_id bigint, titles jsonb, descriptions jsonb, covers jsonb, banner_covers jsonb, search_text text,
                status text, created_at timestamptz""",
    table="dramas",
    columns="group_id, titles, descriptions, covers, banner_covers, search_text, status, created_at",
    wanted="""SELECT i.legacy_id, g.id, i.titles, descriptions, covers, banner_covers, search_text, i.status, created_at
              FROM incoming i LEFT JOIN drama_groups g ON g.legacy_id = i.group_id AND g.status <> 'DELETED'""",
)
_EPISODES = Mirror(
    name="episodes",
    source_table="playlet_episodes",
    query=source.EPISODES,
    incoming="drama_id bigint, episode_no int",
    table="drama_episodes",
    columns="drama_id, episode_no, status",
    # A live 1.0 may have added an episode since the survey, with a number that is negative or taken.
    wanted="""SELECT min(i.legacy_id), d.id, episode_no, 'PUBLISHED'
              FROM incoming i JOIN dramas d ON d.legacy_id = i.drama_id WHERE episode_no >= 0 GROUP BY 2, 3""",
)
_VIDEOS = Mirror(
    name="videos",
    source_table="playlet_episodes",
    query=source.VIDEOS,
    translate=_video,
    incoming="vod_id text, streams jsonb, status text, error text, is_old boolean, seconds int, at timestamptz",
    table="drama_videos",
    columns="episode_id, vod_id, streams, status, error, in_old_account, duration_seconds, status_since, created_at",
    wanted="""SELECT legacy_id, e.id, vod_id, streams, i.status, error, is_old, seconds, at, at
              FROM incoming i JOIN drama_episodes e USING (legacy_id)""",
)
_MATERIALS = Mirror(
    name="materials",
    source_table="playlet_materials",
    query=source.MATERIALS,
    translate=_material,
    incoming="drama_id bigint, titles jsonb, descriptions jsonb, url text",
    table="drama_materials",
    columns="drama_id, titles, descriptions, url, status",
    wanted="""SELECT i.legacy_id, d.id, i.titles, i.descriptions, url, 'PUBLISHED'
              FROM incoming i JOIN dramas d ON d.legacy_id = i.drama_id""",
)
_SUBTITLES = Mirror(
    name="subtitles",
    source_table="subtitles",
    query=source.SUBTITLES,
    translate=lambda row, remarks: (*row[:2], language_tag(row[2]), *row[3:]),
    incoming="episode_id bigint, language text, url text, updated_at timestamptz",
    table="drama_subtitles",
    columns="episode_id, language, file, origin, updated_at",
    wanted="""SELECT i.legacy_id, e.id, language, url, 'IMPORT', updated_at
              FROM incoming i JOIN drama_episodes e ON e.legacy_id = i.episode_id""",
)


def _write_episodes(mirror: Mirror, work: Work) -> int:
    """Whatever holds a wanted number makes way. If 1.0 has only renumbered it, its own batch brings it back."""
    make_way = f"""UPDATE drama_episodes held SET status = 'DELETED' FROM ({mirror.wanted}) wanted (id, drama_id, no)
                   WHERE (held.drama_id, episode_no) = (wanted.drama_id, no) AND held.status <> 'DELETED'"""
    work.note_selected(
        case("playlet_episodes", "EPISODE_DISPLACED"),
        f"{make_way} AND legacy_id IS NULL RETURNING wanted.id, NULL, 'our episode ' || held.id",
    )
    work.execute(f"{make_way} AND legacy_id <> wanted.id")
    return mirror.shelve(work)


def _write_videos(mirror: Mirror, work: Work) -> int:
    written = mirror.upsert(work)
    work.execute(
        f"""UPDATE drama_episodes e SET video_id = v.id
            FROM (SELECT id, episode_id FROM drama_videos WHERE {IN_BATCH} AND status = 'READY') v
            WHERE e.id = v.episode_id AND e.video_id IS NULL"""
    )
    return written


def _analyze(work: Work) -> int:
    work.analyze("dramas", "drama_episodes")
    return 0


STEPS = [
    _GROUPS.step(Mirror.shelve),
    survey("playlets"),
    _DRAMAS.step(Mirror.shelve),
    survey("playlet_episodes"),
    _EPISODES.step(_write_episodes),
    Step(name="update statistics", write=_analyze),
    _VIDEOS.step(_write_videos),
    survey("playlet_materials"),
    _MATERIALS.step(Mirror.shelve),
    survey("subtitles"),
    _SUBTITLES.step(partial(Mirror.replace, unique="episode_id, language")),
]
