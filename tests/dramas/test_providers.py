"""Fixed vectors, so that a client and the sandbox cannot agree on a mistake."""

import hashlib
from datetime import UTC, datetime

import pytest
from pydantic import SecretStr

from devstack.sandbox.video.signatures import api_signature
from lumbung.providers import ghostcut, oss, vod


def test_vod_request_signature():
    headers = {
        "host": "vod.ap-southeast-5.aliyuncs.com",
        "x-acs-action": "GetPlayInfo",
        "x-acs-content-sha256": hashlib.sha256().hexdigest(),
        "x-acs-date": "2026-01-01T00:00:00Z",
        "x-acs-signature-nonce": "n1",
        "x-acs-version": "2017-03-21",
    }
    expected = "8aeb420a00790587a03e55b1e5dc80ce2bcdc53b5ce6c8bf61932e6a49e2acc1"
    assert api_signature("test-secret", {"VideoId": "v1"}, headers, b"") == expected


def test_vod_callback_signature():
    signature = vod.callback_signature("https://www.example.com/your/callback", "1519375990", "test123")
    assert signature == "c72b60894140fa98920f1279219b7ed4"


def test_presigned_upload():
    url = oss.presign_put(
        oss.Credentials("test-id", "test-secret"),
        endpoint="https://oss-ap-southeast-5.aliyuncs.com",
        region="ap-southeast-5",
        bucket="demo-bucket",
        key="a.jpg",
        content_type="image/jpeg",
        now=datetime(2026, 1, 1, tzinfo=UTC),
        lifetime_seconds=900,
    )
    assert url.startswith("https://demo-bucket.oss-ap-southeast-5.aliyuncs.com/a.jpg?")
    assert "x-oss-signature=4751453048103b6e4e686b928de00541387cbf9e9685040dfc93cf5ccb439d72" in url


def test_ghostcut_signature():
    assert ghostcut.sign(b'{"idWorks":[1]}', "test-secret") == "8774cb120b32926153e424eef8e02dab"


def test_the_sandbox_refuses_wrong_secrets_and_downloads_are_bounded(video_sandbox, config, clock):
    wrong = SecretStr("wrong")
    with pytest.raises(vod.VodFault, match=r"^VOD refused get_video_info with SignatureDoesNotMatch\.$"):
        vod.Vod(config.vod.model_copy(update={"access_key_secret": wrong}), clock).inspect("v1")
    with pytest.raises(ghostcut.Rejected, match="code 2004"):
        ghostcut.GhostCut(config.ghostcut.model_copy(update={"app_secret": wrong})).find("1")

    client = ghostcut.GhostCut(config.ghostcut)
    work_id = client.create("https://video.example/1.mp4", ghostcut.transcribe_speech("id"), "")
    assert "could not fetch" in client.find(work_id).describe_failure()
    results = f"{config.ghostcut.url}/results"
    for url, problem in {
        f"{results}/{work_id}/id.srt": "over 10 bytes",
        f"{results}/1/id.srt": "answered 404",
        f"{video_sandbox.url}/healthz": "no https address",
    }.items():
        with pytest.raises(ghostcut.ResultUnusable, match=problem):
            list(client.download(url, 10))
