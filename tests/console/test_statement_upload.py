from datetime import datetime

import pytest
from playwright.sync_api import expect

from tests.support.console import click, open_section

pytestmark = pytest.mark.slow

UNKNOWN = """Hari,Perihal,Besaran,Sisi,Saldo,
02/11/2026,<b>SETOR</b>,500000,H,1500000,
03/11/2026,BIAYA ADM,30000,S,1470000,
"""


def choose(page, text):
    page.get_by_label("File").set_input_files({"name": "bank.csv", "mimeType": "text/csv", "buffer": text.encode()})


def test_the_page_asks_which_column_is_which_and_finishes_the_upload(admin, browse, clock):
    clock.moment = datetime(2026, 12, 29, 10, tzinfo=clock.zone)
    page = browse(admin)
    open_section(page, "Statements")
    click(page, "Upload a statement")
    choose(page, UNKNOWN)
    page.get_by_label("Account").select_option("BANK")
    click(page, "Upload", "button")

    expect(page.get_by_role("alert")).to_have_text("Row 1 does not say which column is the date.")
    expect(page.get_by_role("cell", name="<b>SETOR</b>")).to_be_visible()
    for heading, role in (("Hari", "Date"), ("Perihal", "Description"), ("Besaran", "Amount"), ("Sisi", "In or out")):
        page.get_by_label(f"{heading} holds").select_option(label=role)
    page.get_by_label("Column 6 holds").select_option(label="Leave out")
    click(page, "Upload", "button")
    page.get_by_label("“h” means").select_option(label="Money out")
    page.get_by_label("“s” means").select_option(label="Money in")
    click(page, "Upload", "button")
    page.get_by_label("Dates are written").select_option("DAY_FIRST")
    click(page, "Upload", "button")

    expect(page.get_by_role("alert")).to_contain_text("The balance in row 3 does not follow")
    page.get_by_label("“h” means").select_option(label="Money in")
    page.get_by_label("“s” means").select_option(label="Money out")
    click(page, "Upload", "button")

    expect(page.get_by_role("heading", name="Statement 1")).to_be_visible()
    lines = admin.ok("/v1/admin/statement/lines", statement_id=1)["items"]
    assert [line["their_amount_idr"] for line in lines] == ["500000", "-30000"]

    # Answers about one file are not applied to the next one that is chosen.
    page.goto("/console/files/statement")
    choose(page, "Date,Amount,Lain\n2026-11-04,-70,1")
    page.get_by_label("Account").select_option("BANK")
    click(page, "Upload", "button")
    page.get_by_label("Lain holds").select_option(label="Leave out")
    choose(page, UNKNOWN.replace("/11/", "/12/"))
    click(page, "Upload", "button")
    expect(page.get_by_role("heading", name="Statement 2")).to_be_visible()

    open_section(page, "Statements")
    click(page, "Remembered layouts")
    expect(page.get_by_role("article")).to_contain_text("“h”: Money in")
    click(page, "Forget", "button")
    expect(page.get_by_text("Nothing has had to be asked.")).to_be_visible()
