from api.screens.directories import Directory
from lumbung.staff.permissions import Permission

_STAFF = (Permission.DRAMA_MANAGE, Permission.COMMENT_MODERATE)
_TITLE = "coalesce(d.titles ->> 'id', (SELECT min(value) FROM jsonb_each_text(d.titles)), '')"
_EPISODES = "drama_episodes e JOIN dramas d ON d.id = e.drama_id AND 'DELETED' NOT IN (d.status, e.status)"

DIRECTORIES = [
    Directory(
        "drama",
        "drama/detail",
        "drama_id",
        rows=f"SELECT id AS key, {_TITLE} AS name FROM dramas d WHERE status <> 'DELETED'",
        picked_with=_STAFF,
    ),
    Directory(
        "drama_group",
        "drama-group/detail",
        "group_id",
        rows=f"SELECT id AS key, {_TITLE} AS name FROM drama_groups d WHERE status <> 'DELETED'",
        picked_with=_STAFF,
    ),
    Directory(
        "episode",
        "episode/detail",
        "episode_id",
        rows=f"SELECT e.id AS key, {_TITLE} || ', episode ' || e.episode_no AS name FROM {_EPISODES}",
        picked_with=_STAFF,
    ),
    Directory(
        "video",
        "video/detail",
        "video_id",
        rows=f"SELECT v.id AS key, '' AS name FROM {_EPISODES} JOIN drama_videos v ON v.episode_id = e.id",
    ),
    Directory(
        "word", rows="SELECT id AS key, word AS name FROM sensitive_words", picked_with=[Permission.COMMENT_MODERATE]
    ),
]
