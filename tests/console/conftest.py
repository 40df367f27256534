import pytest

from lumbung.treasury.webhooks import targets
from migrate1to2.runs import Mode
from tests.support.people import new_key


@pytest.fixture
def config_overrides():
    return {"temporal_ui_url": "https://temporal.example"}


@pytest.fixture
def everything(business, admin, clock, upload_video, bare_episode, sample, run_import, sandbox, monkeypatch):
    """`business`, and one of each thing that belongs to no user."""
    upload_video(bare_episode)
    episode = {"episode_id": bare_episode}
    admin.ok("/v1/admin/subtitle-job/erase", request_id=new_key(), source_language="zh", **episode)
    srt = b"1\n00:00:01,000 --> 00:00:02,000\nHai"
    admin.request("POST", "/files/subtitle", params=episode | {"language": "id"}, content=srt).raise_for_status()
    admin.ok("/v1/admin/drama-group/create", titles={"id": "Romansa"})
    admin.ok("/v1/admin/drama-material/create", drama_id=1, titles={"id": "Cuplikan"}, url="https://cdn.example/1.mp4")
    admin.ok("/v1/admin/sensitive-word/add", words=["judi"])
    admin.ok("/v1/admin/rebuild/start", request_id=new_key(), ladder="WEALTH", reason="New rules")
    admin.ok("/v1/admin/repair/start", request_id=new_key(), reason="Counted twice")
    monkeypatch.setattr(targets, "is_public", lambda address: True)  # no worker runs, so nothing is sent
    admin.ok("/v1/admin/webhook/create", url=sandbox.url.replace("http", "https"))
    admin.ok("/v1/admin/webhook/retry", webhook_id=1)
    admin.ok("/v1/admin/role/save", name="SUPPORT", permissions=["USER_READ"])
    statement = f"date,reference,amount\n{clock.today()},Bank interest,+1250.5\n".encode()
    admin.request("POST", "/files/statement", params={"account": "BANK"}, content=statement).raise_for_status()
    run_import(sample, mode=Mode.DRY_RUN)
    return business
