"""An editor publishes a drama, in Chromium."""

import os
from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from lumbung.core.provider_config import VodConfig
from lumbung.providers.vod import upload_origin
from tests.support.console import click, open_section
from tests.support.dramas import mp4
from tests.support.films import HEIGHT, WIDTH, film

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}
RECORD_PROGRESS = """() => {
    window.progress = [];
    new MutationObserver((changes) => progress.push(changes[0].target.value))
        .observe(document.querySelector("#uploader"), {subtree: true, attributeFilter: ["value"]});
}"""
PLAY = """async (url) => {
    const video = Object.assign(document.createElement("video"), {src: url, muted: true});
    await video.play();
    video.currentTime = video.duration - 0.2;
    await new Promise((resolve, reject) => Object.assign(video, {onended: resolve, onerror: reject}));
    return [video.videoWidth, video.videoHeight, video.getVideoPlaybackQuality().totalVideoFrames > 0];
}"""


def noise(side):
    """A PNG of three bytes a pixel."""
    Image.frombytes("RGB", (side, side), os.urandom(3 * side**2)).save(content := BytesIO(), "PNG", compress_level=0)
    return content.getvalue()


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_an_editor_publishes_a_drama_and_a_user_plays_it(
    worker, make_admin, make_user, browse, browser, video_sandbox, tmp_path
):
    page, user, films = browse(make_admin("DRAMA_MANAGE")), make_user(), [film(50), film(1)]
    open_section(page, "Dramas")
    click(page, "New drama")
    page.get_by_label("Title", exact=True).fill("Cinta di Ujung Senja")
    cover, covers = page.get_by_label("Cover", exact=True), page.locator("#field-covers")
    for content, message in (bytes(10_000_001), "may have 10 MB, and this one has 10.1 MB"), (b"%PDF", "not a JPEG"):
        cover.set_input_files(file("sampul.png", content))
        expect(covers).to_contain_text(message)
    cover.set_input_files(file("sampul.png", noise(1820)))  # 9.9 MB
    expect(covers.get_by_role("img")).to_have_js_property("naturalWidth", 1820)
    click(page, "Save", "button")
    expect(page.locator("#standing").get_by_role("img")).to_have_js_property("naturalWidth", 1820)

    paths = [tmp_path / "Cinta Senja 2026 Ep01 1080p.mp4", tmp_path / "cinta_senja_02.MP4"]
    for path, content in zip(paths, films, strict=True):
        path.write_bytes(content)
    page.get_by_label("Add episodes").last.set_input_files(paths[::-1])
    page.evaluate(RECORD_PROGRESS)
    click(page, "Upload 2 videos", "button")
    expect(page.locator("#episodes").get_by_text("Ready")).to_have_count(2, timeout=90_000)
    assert any(0 < share < 1 for share in page.evaluate("progress"))
    assert user.ok("/v1/drama/list")["items"] == []
    click(page, "Publish", "button")
    expect(page.locator("#standing")).to_contain_text("In the app, with 2 episodes.")

    (drama,) = user.ok("/v1/drama/list")["items"]
    assert (drama["titles"], drama["descriptions"]) == ({"id": "Cinta di Ujung Senja"}, {})
    assert Image.open(BytesIO(user.get(drama["covers"]["id"]).content)).size == (1820, 1820)
    episodes = user.ok("/v1/drama/detail", drama_id=drama["drama_id"])["episodes"]
    urls = [user.ok("/v1/drama/play", episode_id=each["episode_id"])["streams"][0]["url"] for each in episodes]
    assert [video_sandbox.fetch(url).content == sent for url, sent in zip(urls, films, strict=True)] == [True, True]
    with browser.new_context() as phone:
        player = phone.new_page()
        player.goto(video_sandbox.url)
        assert player.evaluate(PLAY, urls[0]) == [WIDTH, HEIGHT, True]


def test_a_failed_upload_is_tried_again_and_nothing_is_replaced_unannounced(
    admin, browse, make_drama, make_episode, video_sandbox
):
    make_episode(drama_id := make_drama())
    page = browse(admin)
    page.goto(f"/console/drama/detail?drama_id={drama_id}")
    chooser, rows = page.locator("#videos"), page.locator("#uploader li")
    chooser.set_input_files([file("eps 1.mp4", mp4()), file("naskah.docx", b"PK")])
    expect(rows).to_contain_text(["It replaces this episode's video.", "This is not a video file."])
    expect(page.get_by_role("button", name="Upload 2 videos")).to_be_disabled()
    rows.last.get_by_role("button", name="Remove").click()

    rows.get_by_label("Episode").fill("2")
    make_episode(drama_id)  # a colleague's
    click(page, "Upload the video", "button")
    expect(rows).to_contain_text("already has an episode with that number")

    click(page, "Upload the video", "button")
    expect(rows).to_contain_text("already has an episode with that number")

    rows.get_by_label("Episode").fill("3")
    page.route("**/vod-uploads/**", lambda route: route.fulfill(status=403, headers=ANY_ORIGIN), times=1)
    click(page, "Upload the video", "button")
    expect(rows).to_contain_text("The video provider refused the file")
    click(page, "Upload the video", "button")
    expect(rows).to_contain_text("Uploaded")
    videos = admin.ok("/v1/admin/video/list", drama_id=drama_id)["items"]
    assert [video["episode_no"] for video in videos] == [3, 2, 1]
    assert video_sandbox.vod.videos.by_id[videos[0]["vod_id"]].duration_seconds == 90

    page.locator("#episodes").get_by_role("link", name="Episode 1").click()
    chooser.set_input_files(file("revisi 7.mp4", mp4()))
    expect(rows).to_contain_text("It replaces this episode's video.")
    click(page, "Upload the video", "button")
    expect(page.get_by_label("Videos", exact=True).locator("tbody tr")).to_have_count(2)


def test_an_edit_keeps_a_cover_that_it_cannot_show(admin, browse, make_drama):
    covers = {"id": "https://old.example/sampul.jpg"}
    drama_id, page = make_drama(covers=covers), browse(admin)
    page.goto(f"/console/drama/update?drama_id={drama_id}")
    expect(page.locator("#field-covers").get_by_role("link")).to_have_text(covers["id"])
    page.get_by_label("Description", exact=True).fill("Sari pulang ke Yogyakarta.")
    click(page, "Save", "button")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    saved = admin.ok("/v1/admin/drama/detail", drama_id=drama_id)
    assert (saved["covers"], saved["banner_covers"], list(saved["descriptions"])) == (covers, {}, ["id"])


def test_what_the_pages_may_send_and_where(admin, make_admin, visitor, bare_episode, config):
    staff, episode = visitor(admin), {"episode_id": bare_episode}
    token = {"form_token": staff.open("").forms["sign-out"]["form_token"]}
    assert staff.send_form("video/upload/json", episode).status_code == 403
    assert staff.send_form("episode/delete/json", token | episode).status_code == 404
    other = visitor(make_admin("COMMENT_MODERATE"))
    assert other.send_form("video/upload/json", other.open("").forms["sign-out"] | episode).status_code == 403
    assert visitor().send_form("files/drama-picture/json", {}, files={"file": noise(600)}).status_code == 413

    too_large = staff.send_form("files/subtitle", token, files={"file": bytes(11**7)}, headers={"Accept": "text/html"})
    assert 'role="alert">A file may have 10 MB' in too_large.text

    def may_reach(address):
        return staff.get(address).headers["content-security-policy"].partition("connect-src ")[2]

    assert may_reach(f"/console/episode/detail?episode_id={bare_episode}") == f"'self' {config.vod.url}"
    assert may_reach("/console/drama/list") == "'self'"
    live = VodConfig(**dict(config.vod) | {"url": "https://vod.ap-southeast-5.aliyuncs.com"})
    assert upload_origin(live) == "https://*.aliyuncs.com"
