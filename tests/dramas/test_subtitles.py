import json
import socket
from dataclasses import replace

import pytest

from activities.dramas import SubtitleActivities
from activities.payloads import Ref
from lumbung.dramas.subtitles import jobs, orders, results
from lumbung.dramas.videos import uploads
from lumbung.providers import ghostcut
from lumbung.providers.vod import Vod, VodFault
from tests.support.dramas import mp4
from tests.support.people import new_key
from tests.support.waiting import DAY, race

TRANSLATE, ERASE = "/v1/admin/subtitle-job/translate", "/v1/admin/subtitle-job/erase"
SRT = "1\n00:00:01,000 --> 00:00:02,500\n<i>Kamu</i> di mana?\nCafé → 2\n\n2\n00:00:03,000 --> 00:00:04,000\n你好\n\n"


@pytest.fixture
def order(bare_episode, upload_video, video_sandbox):
    """The body of an order for an episode with a video. No callback comes."""
    video_sandbox.ok("/behaviour", video_callbacks="lose")
    upload_video(bare_episode)
    return lambda **fields: {"request_id": new_key(), "episode_id": bare_episode, "source_language": "zh"} | fields


@pytest.fixture
def activities(runtime):
    return SubtitleActivities(runtime, None)


@pytest.fixture
def run(runtime):
    """Sends the order if it is still to be sent, and keeps the result if there is one."""

    def order_and_collect(reply):
        job = orders.send(runtime, reply["job_id"])
        return (results.save_subtitles if job.kind == "TRANSLATE" else results.copy_erased_video)(runtime, job.job_id)

    return order_and_collect


def upload(admin, episode_id, content, language="id"):
    params = {"episode_id": episode_id, "language": language}
    return admin.request("POST", "/files/subtitle", params=params, content=content)


def stored(admin, app, episode_id):
    items = admin.ok("/v1/admin/subtitle/list", episode_id=episode_id)["items"]
    return {item["language"]: app.get(item["url"]).content.decode() for item in items}


def test_racing_orders_and_steps_are_billed_once(admin, app, order, run, runtime, video_sandbox, bare_episode):
    upload(admin, bare_episode, SRT.encode(), "zh")
    bodies = [order(target_language="id") for _ in range(4)]
    replies = race(lambda body=body: admin.post(TRANSLATE, **body) for body in bodies)
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409]
    body, job = next((body, reply.json()) for body, reply in zip(bodies, replies, strict=True) if reply.is_success)
    assert admin.ok(TRANSLATE, **body) == job

    race([lambda: orders.send(runtime, job["job_id"])] * 4)
    assert run(job).status == "SUCCEEDED"
    assert len(video_sandbox.ghostcut.works.by_id) == 1
    subtitles = stored(admin, app, bare_episode)
    assert subtitles["zh"] == SRT
    assert "subtitle in id" in subtitles["id"]

    assert admin.refused(TRANSLATE, **order(target_language="id")) == (409, "SUBTITLE_JOB_EXISTS")
    assert run(admin.ok(TRANSLATE, **order(target_language="id", redo=True))).status == "SUCCEEDED"
    assert run(admin.ok(TRANSLATE, **order(target_language="zh", from_speech=True))).status == "SUCCEEDED"
    assert "subtitle in zh" in stored(admin, app, bare_episode)["zh"]
    # GhostCut takes none of these as a source by that name.
    for source, target, from_speech in (("zh-TW", "en", False), ("th", "ja", False), ("zh-Hant", "zh-Hant", True)):
        languages = {"source_language": source, "target_language": target}
        assert run(admin.ok(TRANSLATE, **order(**languages, from_speech=from_speech))).status == "SUCCEEDED"


def test_a_step_that_dies_after_sending_does_not_send_again(
    admin, app, order, run, runtime, activities, video_sandbox, config, monkeypatch
):
    job = admin.ok(TRANSLATE, **order(target_language="id"))
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "adopt_work", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            orders.send(runtime, job["job_id"])
    assert run(job).status == "SUBMITTING"
    assert activities.mark_order_unconfirmed(Ref(job["job_id"])).status == "UNCONFIRMED"
    ((work_id, work),) = video_sandbox.ghostcut.works.by_id.items()

    def call_back(url, secret):
        body = json.dumps(video_sandbox.ghostcut.describe(work_id)).encode()
        return app.request("POST", url, {"Callback-Sign": ghostcut.sign(body, secret)}, content=body).status_code

    secret, url = config.ghostcut.app_secret.get_secret_value(), work.order["callback"]
    assert call_back(url, "other") == 401
    assert run(job).status == "UNCONFIRMED"
    assert race([lambda: call_back(url, secret)] * 3) == [200] * 3
    assert run(job).status == "SUCCEEDED"
    assert len(video_sandbox.ghostcut.works.by_id) == 1


def test_failures_name_their_cause_and_allow_a_new_order(admin, order, run, video_sandbox, activities, clock):
    for behaviour, cause in ("refuse", "code 3006"), ("fail", "out of credit"):
        video_sandbox.ok("/behaviour", subtitles=behaviour)
        job = run(admin.ok(TRANSLATE, **order(target_language="id")))
        assert job.status == "FAILED"
        assert cause in job.error
    link = {"job_id": job.job_id, "work_id": "7"}
    assert run(admin.ok("/v1/admin/subtitle-job/link", **link)).error == "GhostCut does not know this work."

    video_sandbox.ok("/behaviour", subtitles="hold")
    cancelled = run(admin.ok(TRANSLATE, **order(target_language="id")))
    assert admin.ok("/v1/admin/subtitle-job/cancel", job_id=cancelled.job_id)["status"] == "CANCELLED"
    link["work_id"] = cancelled.work_id
    assert admin.refused("/v1/admin/subtitle-job/link", **link) == (409, "SUBTITLE_JOB_STATE_CONFLICT")
    slow = admin.ok(TRANSLATE, **order(target_language="id"))
    assert run(slow).status == "RUNNING"
    assert activities.give_up_on_subtitle_job(Ref(slow["job_id"])).status == "RUNNING"
    clock.advance(DAY)
    assert activities.ask_ghostcut(Ref(slow["job_id"])).overdue
    assert activities.give_up_on_subtitle_job(Ref(slow["job_id"])).status == "FAILED"
    assert "did not finish in time" in run(slow).error
    video_sandbox.ok("/behaviour", subtitles="succeed")
    assert run(slow).status == "SUCCEEDED"
    assert run({"job_id": cancelled.job_id}).status == "CANCELLED"


def test_an_order_that_never_left_is_sent_later(admin, order, run, runtime, activities, config, clock):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        away = config.ghostcut.model_copy(update={"url": f"http://127.0.0.1:{not_listening.getsockname()[1]}"})
        cut_off = replace(runtime, config=config.model_copy(update={"ghostcut": away}))
        delayed, given_up = (admin.ok(TRANSLATE, **order(target_language=language)) for language in ("id", "en"))
        assert orders.send(cut_off, delayed["job_id"]).status == "QUEUED"
        clock.advance(3600)
        assert orders.send(cut_off, given_up["job_id"]).is_overdue(clock.now())
    activities.give_up_on_subtitle_job(Ref(given_up["job_id"]))
    failed = run(given_up)
    assert (failed.status, failed.error) == ("FAILED", "GhostCut could not be reached.")
    assert run(delayed).status == "SUCCEEDED"


def test_an_erased_copy_is_uploaded_once_and_displaces_no_later_upload(
    admin, order, run, runtime, video_sandbox, upload_video, bare_episode, monkeypatch
):
    def break_off(*_):
        raise VodFault("The upload broke off.")

    job = admin.ok(ERASE, **order())
    with monkeypatch.context() as patch:
        patch.setattr(Vod, "upload", break_off)
        with pytest.raises(VodFault):
            run(job)
    later = upload_video(bare_episode)
    erased = uploads.inspect(runtime, run(job).result_video_id)
    assert (erased.status, erased.in_use, len(video_sandbox.vod.videos.by_id)) == ("READY", False, 3)

    assert uploads.inspect(runtime, run(admin.ok(ERASE, **order())).result_video_id).in_use
    assert run(admin.ok(TRANSLATE, **order(target_language="id"))).video_id == later.video_id


def test_orders_that_could_not_succeed_are_refused(admin, order, upload_video, bare_episode, make_drama):
    assert admin.refused(TRANSLATE, **order(target_language="id", from_speech=True)) == (400, "INVALID_REQUEST")
    assert admin.refused(ERASE, **order(top_percent=80, bottom_percent=80)) == (400, "INVALID_REQUEST")
    empty = admin.ok("/v1/admin/episode/create", drama_id=make_drama())["episode_id"]
    assert admin.refused(ERASE, **order(episode_id=empty)) == (409, "VIDEO_NOT_READY")
    upload_video(bare_episode, mp4(901))
    assert admin.refused(ERASE, **order()) == (409, "VIDEO_UNSUITABLE")
