from collections.abc import Callable
from functools import partial

from api.screens.kinds import Action, Caution, Page, Screen, Table, any_title, status_in
from lumbung.core.paging import Items
from lumbung.dramas.comments.words import Word

_TEXTS = "titles descriptions covers banner_covers"
_on_episode = partial(Action, about="episode_id", subject="episode/detail")
_order = partial(_on_episode, offered=lambda episode: episode.video_id, then="subtitle-job/detail", done="Ordered.")
_on_video = partial(Action, about="video_id", subject="video/detail")
_on_job = partial(Action, about="job_id", subject="subtitle-job/detail")
_WORDS_NAMED_MAX = 10


def _edit_and_delete(module: str, key: str, after_deleting: str) -> list[Screen]:
    on_it = partial(Action, about=key, subject=f"{module}/detail")
    return [
        on_it(f"{module}/update", "Edit", edits=True, leads_with=_TEXTS),
        on_it(f"{module}/delete", "Delete", grave=True, then=after_deleting, done="Deleted."),
    ]


def _words(verb: str, why_none: str) -> Callable[[Items[Word]], str]:
    def message(reply: Items[Word]) -> str:
        named = [each.word for each in reply.items]
        more = f" and {len(named) - _WORDS_NAMED_MAX:,} more" if len(named) > _WORDS_NAMED_MAX else ""
        return (
            f"{verb}: {', '.join(named[:_WORDS_NAMED_MAX])}{more}."
            if named
            else Caution(f"Nothing changed: {why_none}.")
        )

    return message


SCREENS: list[Screen] = [
    Table(
        "drama/list",
        "Dramas",
        columns="titles as Title, status, episode_count as Episodes, views, sort_weight, created_at",
        opens="drama/detail",
        buttons="drama/create",
        empty="No dramas to show.",
    ),
    Page(
        "drama/detail",
        "Drama",
        about="drama_id",
        heading=any_title,
        template="panels/drama.html",
        columns="titles, descriptions, banner_covers as Banners, group_id, sort_weight, views, "
        "legacy_id as Id in 1.0, created_at",
        buttons="drama/update episode/create drama-material/create drama/delete",
        parts="drama-material/list comment/list",
    ),
    Action(
        "drama/create",
        "New drama",
        leads_with=_TEXTS,
        done="The drama is created. Add its episodes below.",
        then="drama/detail",
    ),
    *_edit_and_delete("drama", "drama_id", "drama/list"),
    Table(
        "episode/list",
        "Episodes",
        about="drama_id",
        columns="episode_no as Episode, titles, status, latest_video_status as Video, playable as In the app, views",
        opens="episode/detail",
    ),
    Page(
        "episode/detail",
        "Episode",
        about="episode_id",
        heading=lambda episode: f"Episode {episode.episode_no}",
        template="panels/episode.html",
        columns="drama_id, titles, descriptions, covers, status, latest_video_status as Video, "
        "latest_video_error as Problem, playable as In the app, duration_seconds as Length in seconds, views",
        buttons="episode/update files/subtitle subtitle-job/translate subtitle-job/erase episode/delete",
        parts="video/list subtitle/list subtitle-job/list",
    ),
    Action("episode/create", "New episode", about="drama_id", subject="drama/detail", then="episode/detail"),
    *_edit_and_delete("episode", "episode_id", "drama/detail"),
    Table(
        "drama-group/list",
        "Groups",
        columns="titles as Title, status, sort_weight",
        opens="drama-group/detail",
        buttons="drama-group/create",
    ),
    Page(
        "drama-group/detail",
        "Group",
        about="group_id",
        heading=any_title,
        buttons="drama-group/update drama-group/delete",
    ),
    Action("drama-group/create", "New group"),
    *_edit_and_delete("drama-group", "group_id", "drama-group/list"),
    Table(
        "drama-material/list",
        "Materials",
        about="drama_id",
        columns="titles as Title, status, url",
        opens="drama-material/detail",
    ),
    Page(
        "drama-material/detail",
        "Material",
        about="material_id",
        heading=any_title,
        buttons="drama-material/update drama-material/delete",
    ),
    Action("drama-material/create", "New material", about="drama_id", subject="drama/detail"),
    *_edit_and_delete("drama-material", "material_id", "drama/detail"),
    Table("drama/daily-views", "Views"),
    Table("drama/ad-views", "Ad views", columns="created_at as Time, user_id, drama_id, episode_id"),
    Table(
        "video/list",
        "Videos",
        about="episode_id",
        columns="video_id, drama_id, episode_no as Episode, status, in_use, error, created_at",
        opens="video/detail",
    ),
    Page(
        "video/detail",
        "Video",
        about="video_id",
        heading=lambda video: f"Video {video.video_id}",
        buttons="video/use video/recheck",
        workflow="video-{video_id}",
        changing=status_in("UPLOADING", "TRANSCODING"),
    ),
    _on_video("video/recheck", "Check again", at_once=True, done="The provider is being asked again."),
    _on_video(
        "video/use",
        "Play this one",
        offered=lambda video: video.status == "READY" and not video.in_use,
        done="The episode now has this video.",
        unchanged="Nothing changed: the episode had this video already.",
    ),
    Table(
        "subtitle/list",
        "Subtitles",
        about="episode_id",
        columns="language, url as File, origin",
        row_buttons="subtitle/delete",
    ),
    _on_episode(
        "files/subtitle",
        "Upload subtitles",
        intro="SRT, WebVTT or ASS. It replaces that language's file.",
        done="The subtitles are stored.",
    ),
    _on_episode(
        "subtitle/delete",
        "Delete subtitles",
        carries="language",
        grave=True,
        done="Deleted.",
        unchanged="Nothing changed: there are no subtitles in that language.",
    ),
    _order(
        "subtitle-job/translate",
        "Order a translation",
        intro="GhostCut bills for it. The result replaces the target language's subtitles.",
    ),
    _order("subtitle-job/erase", "Erase burnt-in text"),
    Table(
        "subtitle-job/list",
        "Subtitle jobs",
        about="episode_id",
        columns="job_id, kind, episode_id, status, target_language as Into, error, created_at",
        opens="subtitle-job/detail",
    ),
    Page(
        "subtitle-job/detail",
        "Subtitle job",
        about="job_id",
        heading=lambda job: f"Subtitle job {job.job_id}",
        buttons="subtitle-job/recheck subtitle-job/link subtitle-job/cancel",
        workflow="subtitle-{kind}-{job_id}",
        changing=status_in("QUEUED", "SUBMITTING", "RUNNING"),
    ),
    _on_job(
        "subtitle-job/recheck",
        "Check again",
        offered=lambda job: job.status not in ("SUCCEEDED", "CANCELLED"),
        at_once=True,
        done="The provider is being asked again.",
    ),
    _on_job(
        "subtitle-job/link",
        "Link to its work",
        offered=status_in("UNCONFIRMED", "FAILED"),
        done="The job is linked, and the provider is being asked about that work.",
    ),
    _on_job(
        "subtitle-job/cancel",
        "Cancel the job",
        offered=lambda job: job.status not in ("SUCCEEDED", "FAILED", "CANCELLED"),
        grave=True,
        done="The job is cancelled here. Work that the provider has begun goes on, and is billed.",
        unchanged="Nothing changed: the job was cancelled already.",
    ),
    Table(
        "comment/list",
        "Comments",
        about="drama_id",
        columns="content as Comment, nickname, user_id, episode_id, created_at, removed_at",
        opens="comment/detail",
        row_buttons="comment/remove",
        empty="No comments to show.",
    ),
    Page(
        "comment/detail",
        "Comment",
        about="comment_id",
        columns="content, nickname, user_id, drama_id, episode_id, offset_seconds, created_at, removed_at, removed_by",
        buttons="comment/remove",
    ),
    Action(
        "comment/remove",
        "Remove",
        about="comment_id",
        subject="comment/detail",
        offered=lambda comment: not comment.removed_at,
        grave=True,
        done="The comment is removed.",
        unchanged="Nothing changed: the comment was removed already.",
    ),
    Table(
        "sensitive-word/list",
        "Sensitive words",
        columns="word, allowed as Is an exception",
        buttons="sensitive-word/add sensitive-word/remove",
    ),
    Action(
        "sensitive-word/add",
        "Add words",
        intro="Ticking Allowed lists them as exceptions.",
        done=_words("Listed", "every word was listed so already"),
    ),
    Action("sensitive-word/remove", "Remove words", grave=True, done=_words("Removed", "no such word is listed")),
    Table("sensitive-word/try", "Try a text", template="panels/words.html", empty="No listed word blocks this text."),
]
