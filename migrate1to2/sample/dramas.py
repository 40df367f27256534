"""Sample dramas, and 24 months of watching them. The addresses lead nowhere."""

from datetime import timedelta
from random import Random
from typing import Any

import psycopg

from migrate1to2.sample.people import FIRST_SIGN_UP, SIGN_UP_PERIOD, user_id

DRAMAS, EPISODES_PER_DRAMA = 12, 20
HISTORY_PERIOD = timedelta(days=730)
LAST_PLAY = FIRST_SIGN_UP + SIGN_UP_PERIOD
_CDN = "https://cdn.example.com"


def _text(sql: str) -> str:
    return f"jsonb_build_array(jsonb_build_object('language', 'id', 'value', {sql}))"


def add_catalogue(conn: psycopg.Connection[Any], chance: Random, users: int) -> None:
    conn.execute(
        f"""
        INSERT INTO playlet_groups (titles, updated_at)
          SELECT {_text("name")}, '{LAST_PLAY}' FROM unnest(ARRAY['Romansa', 'Keluarga']) name;
        INSERT INTO playlets (group_id, titles, descriptions, covers, status, created_at, updated_at)
          SELECT 1 + n % 2, {_text("'Musim Panen ' || n")}, {_text("'Sebuah contoh.'")},
                 {_text(f"'{_CDN}/covers/' || n || '.jpg'")}, 1, '{FIRST_SIGN_UP}', '{LAST_PLAY}'
          FROM generate_series(1, {DRAMAS}) n;
        UPDATE playlets SET titles = titles || '[{{"language": "EN_us", "value": "Harvest Season"}}]' WHERE id = 1;
        UPDATE playlets SET group_id = 99, covers = '[{{"language": "id", "value": "cover.jpg"}}]' WHERE id = 2;
        UPDATE playlets SET status = 2, titles = NULL WHERE id = 3;
        INSERT INTO playlet_episodes (playlet_id, episode_no, video_id, video_info, is_old_ali, duration_seconds,
                                      updated_at)
          SELECT drama, no, md5(drama || '/' || no), CASE WHEN (drama, no) <> (4, {EPISODES_PER_DRAMA}) THEN
                   jsonb_build_array(jsonb_build_object('definition', 'HD', 'url',
                                                        '{_CDN}/videos/' || drama || '-' || no || '.mp4')) END,
                 drama = 2 AND no <= 2, 90, '{LAST_PLAY}'
          FROM (SELECT * FROM generate_series(1, {DRAMAS}) drama, generate_series(1, {EPISODES_PER_DRAMA}) no
                UNION ALL VALUES (1, 1), (99, 1)) episodes ORDER BY no, drama;
        INSERT INTO subtitles (episode_id, language, url, updated_at)
          SELECT *, '{LAST_PLAY}' FROM (VALUES (1, 'id', '{_CDN}/old.srt'), (1, 'ID', '{_CDN}/id.srt'),
            (1, 'zh_cn', '{_CDN}/zh.srt'), (3, NULL, '{_CDN}/unknown.srt'), (9999, 'id', '{_CDN}/gone.srt')) files;
        INSERT INTO playlet_materials (playlet_id, titles, url, updated_at)
          SELECT drama, {_text("'Cuplikan'")}, '{_CDN}/trailer.mp4', '{LAST_PLAY}' FROM unnest(ARRAY[1, 99]) drama;
        INSERT INTO sensitive_words (word) VALUES ('judi'), ('JUDI '), ('togel'), ('')"""
    )


def _plays(rows: int, users: int) -> str:
    """Spread evenly over the period. A few name a user, drama or episode that 1.0 has lost, or have no position."""
    return f"""(
        SELECT CASE WHEN n % 1000 = 7 THEN 99
                    ELSE {user_id(0)} + {user_id(1) - user_id(0)} * (n * 2654435761 % {users}) END AS user_id,
               CASE WHEN n % 1000 = 8 THEN 99 ELSE 1 + n * 31 % 101 % {DRAMAS} END AS playlet_id,
               CASE WHEN n % 1000 = 9 THEN 99 ELSE 1 + n * 17 % 103 % {EPISODES_PER_DRAMA} END AS episode_no,
               CASE WHEN n % 1000 <> 10 THEN n % 90 END AS seconds,
               '{LAST_PLAY}'::timestamptz - interval '{HISTORY_PERIOD.days} days' * (1 - n / {rows}.0) AS at
        FROM generate_series(0::bigint, {rows} - 1) n) plays"""


def add_history(conn: psycopg.Connection[Any], rows: int, users: int) -> None:
    conn.execute(
        f"""INSERT INTO user_playlet_ledgers (user_id, playlet_id, episode_no, position_seconds, created_at)
            SELECT * FROM {_plays(rows, users)}"""
    )


def add_viewing(conn: psycopg.Connection[Any], chance: Random, users: int) -> None:
    add_history(conn, users, users)
    some = _plays(12 + users // 10, users)
    conn.execute(
        f"""
        INSERT INTO user_playlet_episodes (user_id, playlet_id, episode_no, position_seconds, updated_at)
          SELECT * FROM {some} UNION ALL SELECT {user_id(0)}, 1, 1, 42, '{LAST_PLAY}';
        INSERT INTO user_playlet_collects (user_id, playlet_id, created_at)
          SELECT user_id, playlet_id, at FROM {some} UNION ALL SELECT {user_id(0)}, 1, '{LAST_PLAY}';
        INSERT INTO ad_records (user_id, playlet_id, episode_no, created_at)
          SELECT user_id, playlet_id, episode_no, at FROM {some};
        INSERT INTO chats (user_id, episode_id, offset_seconds, content, created_at)
          SELECT user_id, playlet_id * episode_no, seconds, CASE WHEN seconds <> 5 THEN 'Seru sekali' END, at
          FROM {some}"""
    )
