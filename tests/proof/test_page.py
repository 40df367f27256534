import pytest

from api.proof.page import _WORDS
from lumbung.proof.building import publish_now
from tests.support.waiting import DAY


def text(app, language="", **query):
    reply = app.request("GET", "/transparency", {"Accept-Language": language}, params=query)
    return reply.text.replace("\N{NO-BREAK SPACE}", " ")


def test_the_page_gives_real_figures_and_its_limits_in_both_languages(runtime, app, clock, make_user, open_vault):
    assert _WORDS["id"].keys() == _WORDS["en"].keys()
    assert all(words in text(app) for words in ("not been published yet", "That the cash figure is true."))
    user = make_user("1234.5")
    publish_now(runtime)
    assert all(words in text(app) for words in ("Rp 1,234,500", "covers what we owe", "100.0%", "licensed or audited"))

    clock.advance(DAY)
    open_vault(user, "0.00000001")
    publish_now(runtime)
    page = text(app, "id-ID,id;q=0.9")
    assert all(words in page for words in ("Rp 1.234.501", "kurang Rp 1 ", "99,9%", "Yang tidak dibuktikan"))
    assert app.get("/transparency.json").json()["root"] in page
    assert "covers what we owe" in text(app, "id", lang="en", snapshot_id=1)
    assert app.get("/transparency", snapshot_id=3).status_code == 404

    assert "out of date" not in text(app)
    clock.advance(2 * DAY)
    assert "out of date" in text(app)


@pytest.mark.slow
def test_the_page_fits_a_small_phone(runtime, app, clock, make_user, open_vault, browser):
    make_user("9876543210.123")
    for _ in range(3):
        publish_now(runtime)
        open_vault(make_user(), "123456789")
        clock.advance(DAY)
    with browser.new_context(viewport={"width": 320, "height": 640}) as context:
        page = context.new_page()
        for lang in _WORDS:
            page.goto(f"{app.url}/transparency?lang={lang}")
            assert page.locator("table a").count() == 2
            assert page.evaluate("document.documentElement.scrollWidth") == 320
