import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.console import PHONE
from tests.support.reports import count_figures
from tests.support.waiting import DAY, eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def test_a_manager_reads_the_charts_and_downloads_them(runtime, clock, make_user, make_admin, browse):
    first = clock.today()
    make_user("1234567890123.00000001")
    clock.advance(DAY)
    make_user("0.5")
    count_figures(runtime)
    clock.advance(DAY)
    page = browse(make_admin("REPORT_READ"))

    page.get_by_label("Sections").get_by_role("link", name="Daily figures").click()

    topups = page.get_by_role("region", name="Top-ups")
    expect(topups).to_contain_text(re.compile(r"1,234,567,890,123\.50000001\sCOIN"))
    expect(page.get_by_text("have not been counted yet")).to_be_visible()
    page.wait_for_load_state()
    assert (
        page.locator("canvas").evaluate_all("all => all.map(each => Chart.getChart(each).data.labels.length)")
        == [89] * 7
    )

    page.set_viewport_size(PHONE)
    page.locator("[name=since]").fill(str(first))
    page.get_by_role("button", name="Show").click()
    page.wait_for_url(re.compile("since="))
    topups.locator("canvas").hover(position={"x": 170, "y": 100})
    tooltip = "canvas => Chart.getChart(canvas).tooltip.body?.[0].lines[0]"
    assert (
        eventually(lambda: topups.locator("canvas").evaluate(tooltip)) == "Top-ups: 1,234,567,890,123.00000001\xa0COIN"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    with page.expect_download() as started:
        page.get_by_role("link", name="Download CSV").click()
    lines = Path(started.value.path()).read_text("utf-8-sig").splitlines()
    assert (len(lines), lines[1].split(",")[:4]) == (3, [f'"{first}"', "1", "1", "1234567890123.00000001"])
