"""S6, on the sample's catalogue, and its checks in S8."""

from collections import Counter

import pytest

from migrate1to2 import runs
from migrate1to2.runs import Mode
from migrate1to2.sample import SAMPLE_SIGN_IN
from migrate1to2.sample.generate import generate
from migrate1to2.sample.people import user_id
from migrate1to2.stages import dramas
from migrate1to2.stages.verification import verify
from tests.support.legacy import Legacy, listed, mapping

USER = user_id(0)
TABLES = {
    "playlet_groups": "drama_groups",
    "playlets": "dramas",
    "playlet_episodes": "drama_episodes",
    "playlet_materials": "drama_materials",
    "subtitles": "drama_subtitles",
    "sensitive_words": "sensitive_words",
    "chats": "drama_comments",
    "ad_records": "drama_ad_views",
    "user_playlet_collects": "drama_favourites",
    "user_playlet_episodes": "drama_progress",
    "user_playlet_ledgers": "drama_history",
}


def written(report):
    steps = next(stage.steps for stage in report.stages if stage.stage == "S6")
    return {step.step: step.rows_written for step in steps if step.rows_written}


@pytest.fixture
def differences(runtime):
    def find():
        with runtime.engine.begin() as conn:
            run = runs.get(conn)
        return verify(runtime, run, dramas.STAGE.checks).differences

    return find


def test_every_row_is_imported_or_listed_and_a_user_carries_on_watching(sample, run_import, sql, app, differences):
    sample.sql("""UPDATE playlets SET descriptions = '[7, {"language": "Bahasa", "value": "x"}]' WHERE id = 5;
                  UPDATE playlets SET status = 2 WHERE id = 5;
                  UPDATE playlets SET descriptions = '"text"' WHERE id = 6;
                  UPDATE user_playlet_ledgers SET created_at = '2019-05-01Z' WHERE id = 2;
                  UPDATE user_playlet_ledgers SET created_at = 'infinity' WHERE id = 3""")

    report = run_import(sample, batch_size=50)

    assert report.run.state == "PASSED"
    for theirs, ours in TABLES.items():
        left_out = [int(note.id) for note in report.notes if (note.table, note.kind) == (theirs, "LEFT_OUT")]
        imported = [row_id for (row_id,) in sql(f"SELECT legacy_id FROM {ours}")]
        assert sorted(imported + left_out) == [
            row_id for (row_id,) in sample.sql(f"SELECT id FROM {theirs} ORDER BY 1")
        ]
    reasons = Counter(note.reason for note in report.notes if note.stage == "S6")
    assert (reasons["OLD_VOD_ACCOUNT"], reasons["NO_PLAY_ADDRESS"], reasons["UNKNOWN_EPISODE"]) == (2, 1, 3)
    assert listed(report, "UNUSABLE_VALUE") == [2, 5, 5, 6]
    assert [listed(report, name) for name in ("UNKNOWN_GROUP", "NO_TITLE")] == [[2], [3]]
    assert sql("SELECT legacy_id FROM drama_history_2019_05") == [(2,)]
    assert sql("SELECT legacy_id FROM drama_history_unsorted") == [(3,)]

    target, password = SAMPLE_SIGN_IN
    user = app.with_token(app.ok("/v1/user/login", target=target, password=password)["access_token"])
    assert len(user.ok("/v1/drama/list")["items"]) == 10
    (drama,) = user.ok("/v1/drama/list", query="harvest")["items"]
    assert (drama["titles"], drama["views"]) == ({"id": "Musim Panen 1", "en-US": "Harvest Season"}, 0)
    resume = user.ok("/v1/drama/resume", drama_id=drama["drama_id"])
    assert (resume["favourite"], resume["latest"]["episode_no"], resume["latest"]["position_seconds"]) == (True, 1, 42)
    playback = user.ok("/v1/drama/play", episode_id=resume["latest"]["episode_id"])
    assert playback["streams"][0]["url"] == "https://cdn.example.com/videos/1-1.mp4"
    assert [(file["language"], file["url"][-6:]) for file in playback["subtitles"]] == [
        ("id", "id.srt"),
        ("zh-CN", "zh.srt"),
    ]
    assert len(user.ok("/v1/drama/history")["items"]) == 2
    user.ok("/v1/drama/clear-history")
    assert differences() == []
    sql("DELETE FROM drama_comments WHERE legacy_id = 1")
    assert [(found.table, found.id) for found in differences()] == [("chats", 1)]


def test_a_later_run_takes_only_what_changed_and_keeps_what_staff_added(sample, run_import, sql, admin, make_episode):
    assert run_import(sample, mode=Mode.REHEARSAL, batch_size=30).run.state == "PASSED"
    ((drama_id, episode_id),) = sql("SELECT drama_id, id FROM drama_episodes WHERE legacy_id = 1")
    srt, subtitle = b"1\n00:00:01,000 --> 00:00:02,000\nHai", {"episode_id": episode_id, "language": "id"}
    assert admin.request("POST", "/files/subtitle", params=subtitle, content=srt).status_code == 200
    made_here = make_episode(drama_id, episode_no=21)
    assert written(again := run_import(sample, mode=Mode.REHEARSAL, batch_size=30)) == {}
    assert again.run.state == "PASSED"

    sample.sql(
        f"""UPDATE playlet_episodes SET episode_no = 22 - episode_no WHERE playlet_id = 7 AND episode_no IN (2, 20);
            INSERT INTO playlet_episodes (id, playlet_id, episode_no) VALUES (900, 1, 21);
            DELETE FROM playlets WHERE id = 12;
            DELETE FROM user_playlet_episodes WHERE position_seconds = 42;
            DELETE FROM user_playlet_ledgers WHERE id IN (1, 60);
            DELETE FROM sensitive_words WHERE word = 'togel';
            UPDATE chats SET content = 'Diubah' WHERE id = 1;
            INSERT INTO user_playlet_collects (user_id, playlet_id) VALUES ({USER}, 2)"""
    )
    untouched = sql("SELECT xmin::text FROM drama_history WHERE legacy_id = 2")
    final = run_import(sample, batch_size=30)

    assert (final.run.state, listed(final, "EPISODE_DISPLACED")) == ("PASSED", [900])
    assert sql("SELECT xmin::text FROM drama_history WHERE legacy_id = 2") == untouched
    assert written(final)["dramas"] == written(final)["sensitive words"] == 1
    assert sql("SELECT status FROM drama_episodes WHERE id = %(id)s", id=made_here) == [("DELETED",)]
    assert sql("SELECT origin FROM drama_subtitles ORDER BY language") == [("UPLOAD",), ("IMPORT",)]
    assert sql(f"SELECT position_seconds FROM drama_progress WHERE user_id = {USER}") == [(0,)]


def test_after_a_rehearsal_only_history_that_differs_is_read(sample, new_database, run_import, sql):
    def history_read(source=sample, mode=Mode.REHEARSAL, **options):
        report = run_import(source, mode=mode, batch_size=10, **options)
        assert report.run.state == "PASSED"
        return next(step.rows_read for stage in report.stages for step in stage.steps if step.step == "history")

    other = Legacy(new_database())
    generate(other.dsn, 60)
    other.sql("UPDATE user_playlet_ledgers SET position_seconds = 500 + id")
    sample.sql("ALTER TABLE user_playlet_ledgers ALTER created_at TYPE timestamp")
    assert [history_read(other), history_read(), history_read()] == [60, 60, 0]
    in_jakarta = mapping('time_zone = "Asia/Jakarta"')
    assert history_read(mapping=in_jakarta) == 60

    sample.sql(
        f"""UPDATE user_playlet_ledgers SET position_seconds = 77 WHERE id = 15;
            DELETE FROM user_playlet_ledgers WHERE id = 60;
            INSERT INTO user_playlet_ledgers (user_id, playlet_id) VALUES ({USER}, 1), ({USER}, 2)"""
    )
    sql("DELETE FROM drama_history WHERE legacy_id = 35")

    assert history_read(mode=Mode.FINAL, mapping=in_jakarta) == 3 * 10 + 1
    changed = sql("SELECT legacy_id, position_seconds FROM drama_history WHERE legacy_id IN (15, 35, 60, 61, 62)")
    assert sorted(changed) == [(15, 77), (35, 34), (61, 0), (62, 0)]


def test_history_months_leaves_older_rows_behind(sample, run_import, sql):
    run_import(sample, mode=Mode.REHEARSAL)
    sample.sql("UPDATE user_playlet_ledgers SET created_at = now() - interval '80 days' WHERE id IN (1, 30)")

    final = run_import(sample, history_months=3)

    assert (final.run.state, sql("SELECT legacy_id FROM drama_history ORDER BY 1")) == ("PASSED", [(1,), (30,)])
    assert [note.detail for note in final.notes if note.reason == "OLDER_HISTORY"] == ["58 rows"]


def test_verification_names_each_altered_row(sample, run_import, sql):
    run_import(sample, stop_after="S7")
    sql(
        """UPDATE drama_groups SET titles = '{}' WHERE legacy_id = 1;
           UPDATE dramas SET status = 'PUBLISHED' WHERE legacy_id = 3;
           UPDATE drama_videos SET streams = '[{"definition": "HD", "url": "https://x.test"}]' WHERE legacy_id = 5;
           UPDATE drama_materials SET status = 'DELETED';
           DELETE FROM drama_subtitles WHERE language = 'id';
           DELETE FROM sensitive_words WHERE word = 'togel';
           UPDATE drama_comments SET content = 'x' WHERE legacy_id = 1;
           DELETE FROM drama_ad_views WHERE legacy_id = 1;
           DELETE FROM drama_favourites WHERE legacy_id = 2;
           UPDATE drama_progress SET position_seconds = 80 WHERE legacy_id = 2;
           UPDATE drama_history SET watched_at = watched_at + interval '1 s' WHERE legacy_id = 1"""
    )

    failed = run_import(sample)

    named = {(note.table, note.id): note.user_id for note in failed.notes if note.reason == "DIFFERS"}
    assert (failed.run.state, named["user_playlet_ledgers", "1"]) == ("FAILED", USER)
    assert ({table for table, _ in named}, len(named)) == (TABLES.keys() - {"subtitles"}, len(TABLES))
    assert run_import(sample).run.state == "PASSED"
