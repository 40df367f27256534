import pytest
from playwright.sync_api import expect

from tests.support.console import click, open_section

pytestmark = pytest.mark.slow

STATEMENT = """Tanggal;Keterangan;No. Ref;Debet;Kredit;Saldo
{0};SETORAN MODAL IBU SRI WAHYUNI;BCA-7741;;2.450.000,00;2.450.000,00
{0};TRSF E-BANKING CR PT PADI MAKMUR;FT2612;;10.000.000,00;12.450.000,00
{0};<b>BIAYA ADM</b>;;17.500,50;;12.432.499,50
"""


def choose(line, title):
    line.get_by_text(title, exact=True).click()
    return line.locator("details[open]")


def test_finance_reconciles_three_differences_on_the_statements_page(
    everything, admin, make_admin, fund, browse, clock, books
):
    fund(2500, account="BANK", reference="BCA-7741")
    fund(10_000, account="BANK", reference="Slip Pak Budi")
    counted = books().counted
    page = browse(admin)
    open_section(page, "Statements")
    click(page, "Upload a statement")
    content = STATEMENT.format(clock.today()).encode()
    page.get_by_label("File").set_input_files({"name": "mutasi.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_label("Account").select_option("BANK")
    click(page, "Upload", "button")
    expect(page.get_by_role("status")).to_have_text("The statement is read. 4 lines differ from the books.")
    address = page.url

    form = choose(page.get_by_role("article", name="PT PADI MAKMUR"), "Pair with one of ours")
    form.get_by_label("Slip Pak Budi").check()
    form.get_by_role("button", name="Pair").click()
    expect(page.get_by_role("status")).to_have_text("The line is matched.")

    fee = page.get_by_role("article", name="<b>BIAYA ADM</b>")
    form = choose(fee, "Record a fee")
    expect(form.get_by_label("Amount")).to_have_value("17,500.50")
    form.get_by_label("Amount").fill("tujuh belas")
    form.get_by_role("button", name="Ask for approval").click()
    expect(page.get_by_role("alert")).to_contain_text("Amount")
    expect(form.get_by_label("Amount")).to_have_value("tujuh belas")
    form.get_by_label("Amount").fill("17.500,50")
    form.get_by_role("button", name="Ask for approval").click()
    expect(fee).to_contain_text("another admin has to approve")
    expect(fee.get_by_role("button")).to_have_text(["Withdraw"])

    form = choose(page.get_by_role("article", name="SRI WAHYUNI"), "Correct our amount")
    form.get_by_role("button", name="Ask for approval").click()
    expect(page.get_by_text("Waits for approval")).to_have_count(2)
    assert (page.url, books().bank) == (address, 12_500)

    colleague = browse(make_admin())
    colleague.goto(address)
    for left in (2, 1, 0):
        click(colleague, "Approve", "button")
        expect(colleague.get_by_role("button", name="Approve")).to_have_count(left)
    page.reload()
    expect(page.get_by_text("Fully reconciled.")).to_be_visible()
    expect(page.get_by_role("main").locator(".bad")).to_have_count(0)
    assert (page.url, colleague.url) == (address, address)
    assert books().counted <= counted

    page.get_by_role("row", name="PT PADI MAKMUR").get_by_role("button", name="Unpair").click()
    expect(page.get_by_role("article")).to_have_count(2)
