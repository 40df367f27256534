"""An episode's SRT files, one for each language."""

from datetime import timedelta

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.files.stores import ObjectStore, new_key
from lumbung.dramas.shelf import EPISODES
from lumbung.dramas.subtitles import reading
from lumbung.dramas.subtitles.schemas import Subtitle, SubtitleOrigin
from lumbung.dramas.texts import is_web_address
from lumbung.staff import audit
from lumbung.staff.admins import Admin

LINK_LIFETIME = timedelta(hours=6)


def store_file(files: ObjectStore, content: bytes, language: str) -> str:
    """Stores the cues as a regular SRT file, which any player reads, and returns its key."""
    key = new_key("subtitles", "srt")
    files.put(key, reading.to_srt(content, language).encode())
    return key


def attach(
    conn: Connection, clock: Clock, episode_id: int, language: str, key: str, origin: SubtitleOrigin, *, replace: bool
) -> None:
    db.execute(
        conn,
        """INSERT INTO drama_subtitles (episode_id, language, file, origin, updated_at)
           VALUES (%(episode_id)s, %(language)s, %(key)s, %(origin)s, %(now)s)
           ON CONFLICT (episode_id, language) DO UPDATE
           SET file = excluded.file, origin = excluded.origin, updated_at = excluded.updated_at, legacy_id = NULL
           WHERE %(replace)s""",
        episode_id=episode_id,
        language=language,
        key=key,
        origin=origin,
        now=clock.now(),
        replace=replace,
    )


def attach_upload(conn: Connection, clock: Clock, admin: Admin, episode_id: int, language: str, key: str) -> None:
    EPISODES.require(conn, episode_id)
    attach(conn, clock, episode_id, language, key, SubtitleOrigin.UPLOAD, replace=True)
    audit.record(conn, clock, admin.id, "subtitle.upload", f"episode:{episode_id}", after={language: key})


def remove(conn: Connection, clock: Clock, admin: Admin, episode_id: int, language: str) -> bool:
    EPISODES.require(conn, episode_id)
    sql = "DELETE FROM drama_subtitles WHERE episode_id = %(id)s AND language = %(language)s RETURNING file"
    if file := db.scalar(conn, sql, id=episode_id, language=language):
        audit.record(conn, clock, admin.id, "subtitle.delete", f"episode:{episode_id}", before={language: file})
    return file is not None


def of_episode(conn: Connection, files: ObjectStore, episode_id: int) -> list[Subtitle]:
    sql = "SELECT language, file, origin FROM drama_subtitles WHERE episode_id = %(id)s ORDER BY language"
    return [
        Subtitle(
            language=language, url=file if is_web_address(file) else files.link(file, LINK_LIFETIME), origin=origin
        )
        for language, file, origin in db.rows(conn, sql, id=episode_id)
    ]
