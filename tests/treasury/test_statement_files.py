"""Files as banks produce them, through the admin API."""

import io
import json
import re
import zipfile
from datetime import date, datetime

import pytest

from tests.support import statements as samples
from tests.support.http import outcome
from tests.support.statements import BCA_BUSINESS, BRI, BRI_REPORT, CAMT, MANDIRI, MANDIRI_LIVIN, MT940, xls, xlsx

DAY = "2026-11-17"
SIDES = "Date,Description,Debit,Credit\n"
RUNNING = "Tanggal,Keterangan,Jumlah,Saldo\n17/11/2026,SETOR,500,1500\n18/11/2026,ADM,-30,1470\n"


@pytest.fixture(autouse=True)
def late_december(clock):
    clock.moment = datetime(2026, 12, 29, 10, tzinfo=clock.zone)


@pytest.fixture
def read(upload, admin):
    """The days and amounts of a file's lines, and its closing balance."""

    def run(content, **options):
        statement = upload(content, **options).json()
        assert "statement_id" in statement, (statement["message"], content[:300])
        lines = admin.ok("/v1/admin/statement/lines", statement_id=statement["statement_id"])["items"]
        run.descriptions = [line["description"] for line in lines]
        run.quoted = [f"{line['their_reference']} {line['description']}" for line in lines]
        return [(line["day"], line["their_amount_idr"]) for line in lines], statement["closing_balance_idr"]

    return run


@pytest.fixture
def ask(upload):
    def run(content, option, **options):
        response = upload(content, **options)
        assert outcome(response) == (400, "FILE_AMBIGUOUS"), (response.text, content)
        assert response.json()["metadata"]["option"] == option, content
        return json.loads(response.json()["metadata"]["question"])

    return run


def with_rows(rows):
    """A workbook with this XML after its header."""
    content = io.BytesIO()
    source = zipfile.ZipFile(io.BytesIO(xlsx([["Date", "Amount"]])))
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b"</row></sheetData>", b"</row>%s</sheetData>" % rows))
    return content.getvalue()


def test_the_banks_own_files_need_no_questions(read):
    typed = [
        ["Tanggal", "Keterangan", "Debet", "Kredit", "Saldo"],
        [date(2026, 11, 2), "TRF-001", 0, 7500000, 8500000],
        [date(2026, 11, 3), "ADM", 30000, 0, 8470000],
        [date(2026, 11, 5), "SEWA", 1250000.5, 0, 7219999.5],
    ]
    workbooks = {"Livin'": xlsx(MANDIRI_LIVIN), "xls": xls(typed), "Windows": MT940.replace("\n", "\r\n")}
    for name, content in (samples.WITH_BALANCES | workbooks | samples.WITHOUT_BALANCES).items():
        closing = None if name in samples.WITHOUT_BALANCES else samples.CLOSING
        assert read(content) == (samples.LINES, closing), name
        assert "TRF-001" in read.quoted[0], name


def test_direction_status_and_year_are_what_the_file_says(read):
    pending = "2026-12-28,Posted,SETOR,4000000,4000000\n2026-12-29,Pending,KLIRING,1000000,"
    assert read(f"Date,Status,Description,Amount,Balance\n{pending}") == ([("2026-12-28", "4000000")], "4000000")
    for content, amounts in [
        (f"{SIDES}{DAY},ADM,30000,\n{DAY},KOREKSI,-30000,", ["-30000", "30000"]),
        (f"{SIDES}{DAY},BUNGA,,500\n{DAY},KOREKSI,,-500", ["500", "-500"]),
        (f"{SIDES}{DAY},ADM,30000 DB,", ["-30000"]),
        (f"Date,Debit,Credit,Balance\n{DAY},,50,150\n{DAY},-30,,120", ["50", "-30"]),
        ("Tanggal,Keterangan,Jumlah,Status\n17/11/2026,ADM,30000.00,DB", ["-30000"]),
        (f"Date,Type,Amount\n{DAY},Withdrawal,200000", ["-200000"]),
        (f"Date,Type,Amount\n{DAY},Debit,-20\n{DAY},Fee,-1\n{DAY},Credit,5", ["-20", "-1", "5"]),
        ("Tanggal,Keterangan,Pengeluaran,Kredit\n17/11/2026,ADM,30000,0", ["-30000"]),
        (f"Date,Amount,Hasil\n{DAY},-5,Berhasil\n{DAY},-7,Gagal", ["-5"]),
        (f"Date,Posting Date,Amount\n{DAY},{DAY},-5\n{DAY},Pending,-7", ["-5"]),
        (f"Date,Memo,Amount\n{DAY},Opening balance,100\n{DAY},ADM,-5\n{DAY},Closing balance,95", ["-5"]),
        (
            f"Date,Memo,Amount\n{DAY},Balance b/f,100\n{DAY},A,-5\n{DAY},Saldo akhir,95\n{DAY},B,-7\nSaldo akhir,,88",
            ["-5", "-7"],
        ),
        (f"Tanggal,Jumlah,Keterangan\n{DAY},-5,Berhasil\n{DAY},7,Gagal", ["-5"]),
        (f"Tanggal,Tipe,Nominal\n{DAY},D,5", ["-5"]),
        (f"{SIDES}{DAY},ADM,+30,", ["-30"]),
        (f"Saldo Awal,100\nTanggal,Mutasi,,Saldo\n{DAY},50,,\n{DAY},30,DB,120", ["50", "-30"]),
        ("Date (UTC),Amount\n2026-11-16 18:30:00,-5", ["-5"]),
        (f"Saldo Awal,:,100\nDate,Amount\n{DAY},30\n{DAY},20\nSaldo Akhir,50", ["-30", "-20"]),
    ]:
        assert read(content)[0] == [(DAY, amount) for amount in amounts], content
    for title in ('"Periode : 01/11/2025 - 30/11/2025"', "Periode,November 2025", "Dari,1 Nov 2025\nSampai,9 Nov 2025"):
        assert read(f"{title}\nTanggal,Jumlah\n03/11,-5")[0] == [("2025-11-03", "-5")], title
    assert read("Rekening Koran November 2025\nTanggal,Jumlah\n17/11,-5")[0] == [("2025-11-17", "-5")]
    new_year = "Periode : 20/12/2025 - 10/01/2026\nTanggal,Jumlah\n30/12,-5\n02/01,7"
    assert read(new_year)[0] == [("2025-12-30", "-5"), ("2026-01-02", "7")]


def test_dates_follow_the_heading_and_the_closing_balance(read, upload):
    assert read("Posted Date (mm/dd/yyyy),Amount\n11/03/2026,-5")[0] == [("2026-11-03", "-5")]
    later = upload(MT940.replace(":62F:C261105", ":62F:C261130").replace(":61:2611041105", ":61:261231")).json()
    assert later["until"] == "2026-11-30"
    years = upload("Tanggal,Jumlah\n17/11,-5\n17/03,-5\n17/12,-5", until="2026-12-20").json()
    assert "may span more than one" in years["message"]


def test_a_currency_counts_wherever_a_workbook_names_it(read, upload):
    table = [["Date", "Amount"], [DAY, -5]]
    for content, cause in [
        (xlsx(table, title="Giro_USD"), "a sheet is named 'Giro_USD'"),
        (xlsx([["Mata Uang", ":", "ZAR"]], table), "row 1 says 'ZAR'. That is in the sheet"),
        (xlsx(table, [["Catatan"]] * 60 + [["All amounts in SGD"]]), "row 61 says 'SGD'"),
        *((xlsx(table, number_format=code), "number format") for code in ('"$"0.00', "[$R-1C09]0", r"0\ \E\U\R")),
    ]:
        assert cause in upload(content).json().get("message", ""), cause
    for code in ("[$Rp-421]#,##0", "[$-409]0.00", r"#,##0.00\ _€"):
        assert read(xlsx(table, [["Currency", "IDR"]], title="IDR", number_format=code))[0] == [(DAY, "-5")], code
    assert read(xlsx([table[0], [], table[1]], number_format='"$"0'))[0] == [(DAY, "-5")]


def test_an_overdrawn_balance_keeps_its_sign(read, ask):
    for content, amounts, closing in [
        (f"Date,Amount,D/C,Balance,D/C\n{DAY},500,D,1500,D", ["-500"], "-1500"),
        (f"Date,Amount,D/C,Balance,D/C\n{DAY},500,D,1500,C", ["-500"], "1500"),
        (f"Date,Amount,,Balance,\n{DAY},500,DB,200,DB\n{DAY},300,CR,100,CR", ["-500", "300"], "100"),
        (f"Tanggal,Debet,Kredit,Saldo,Saldo D/K\n{DAY},,500,1500,D", ["500"], "-1500"),
        (f"Date,Amount\n{DAY},-500\nClosing balance,1500,D", ["-500"], "-1500"),
        (f"Date,Amount,D/C,Balance\n{DAY},500,D,1500", ["-500"], "1500"),
        ("\n".join(BRI.replace("11-03", "11-17").splitlines()[::2]), ["-30000"], "8470000"),
    ]:
        assert read(content) == ([(DAY, amount) for amount in amounts], closing), content
    ask(f"Date,Amount,Balance,D/C\n{DAY},500,1500,C", "columns")
    either = f"Date,Debit,Credit,Balance,D/C\n{DAY},500,,1500,D"
    *known, unknown = ask(either, "columns")["columns"]
    assert unknown is None
    assert read(either, columns=[*known, "DIRECTION"])[1] == "1500"
    assert read(either, columns=[*known, "BALANCE_SIGN"])[1] == read(either)[1] == "-1500"
    assert ask(either.replace("0,D", "0,X"), "money_in")["direction_words"] == ["x"]


def test_one_days_date_cells_are_read_only_if_they_cannot_have_been_swapped(read, upload):
    def book(day, *titles):
        return xlsx([*titles, ["Date", "Amount"], [day, -5], [day, 7]])

    march, november = date(2026, 3, 11), date(2026, 11, 3)
    for content, options in [
        (book(march), {}),
        (book(november), {"since": "2026-03-11"}),
        (book(march, ["Periode : 03/11/2026 - 03/11/2026"]), {}),
        (book(march, ["Periode", march, march]), {}),
    ]:
        assert "swapped day and month" in upload(content, **options).json().get("message", ""), options
    assert "outside the file's own period" in upload(book(march, ["Periode : November 2026"])).json()["message"]
    assert read(book(november), since="2026-11-03")[0][0] == ("2026-11-03", "-5")
    assert read(book(november, ["Periode : November 2026"]))[0][0] == ("2026-11-03", "-5")
    assert read(book(date(2026, 11, 11)))[0][0] == ("2026-11-11", "-5")
    assert "still to come" in upload(book(date(2027, 1, 2))).json()["message"]


def test_a_stray_byte_spoils_no_other_letter(read):
    read(f"{SIDES}{DAY},café,1,\n{DAY},a".encode() + b"\x81b,2,")
    assert read.descriptions == ["café", "a\ufffdb"]


def test_what_cannot_be_trusted_is_refused_with_its_cause(upload, admin):
    mixed = xlsx([["Date", "Amount"], [date(2026, 3, 11), -5000], ["17/11/2026", 7000]])
    laughs = CAMT.replace("<Document", '<!DOCTYPE d [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><Document')
    for content, cause in [
        (f"Mata Uang,:,USD\n{RUNNING}", "not in rupiah: row 1"),
        (f"Currency: ZAR\n{RUNNING}", "not in rupiah: row 1"),
        (RUNNING.replace("Jumlah", "Jumlah (SGD)"), "not in rupiah"),
        (f"Date,Amount,\n{DAY},-5,EUR", "Row 2 is not in rupiah"),
        (MT940.replace("IDR", "USD"), "not in rupiah"),
        (CAMT.replace('"IDR">30000', '"USD">30000'), "not in rupiah: entry 2"),
        (mixed, "mixes text, as in row 3"),
        (xlsx([["Date", "Amount"], [DAY, -15], [DAY, "1.250.000"]]), "mixes text"),
        (f"{RUNNING}Saldo Akhir,,,1500", "Row 4 gives the closing balance as Rp 1,500, but the lines make it Rp 1,470"),
        (f"{RUNNING}Saldo Akhir Rekening:96", "closing balance as Rp 96"),
        (f"Account,Currency\n123,ZAR\n{RUNNING}", "not in rupiah"),
        (f"{SIDES}{DAY},ADM,30,\nPending transactions\n{DAY},KLIRING,,9", "Row 3 heads lines that are not booked"),
        (f"Saldo Awal : 900\n{RUNNING}", "opening balance as Rp 900"),
        (BCA_BUSINESS.replace("Debet : 1,280", "Debet : 1,290"), "total of debits"),
        (BRI_REPORT.replace("50;7.500.000,00;7.2", "50;7.600.000,00;7.2"), "total of credits"),
        (f"{SIDES}{DAY},ADM,30,\n,Total,40,0", "total of debits"),
        (BRI.replace("TRF-001,1000000", "TRF-001,1100000"), "row 2 does not follow"),
        (BRI.replace(",Cr", ",Db"), "row 2, the amount and the word for its direction disagree"),
        (BCA_BUSINESS.replace('"05/11"', '"15/10"'), "outside the file's own period"),
        ("Tanggal,Jumlah\n17/12,-5", "have no year"),
        ("Tanggal cetak: 20/12/2026\nTanggal,Jumlah\n17/11,-5", "have no year"),
        (f"{RUNNING}Saldo per 30/11/2026 : 96", "balance as Rp 96"),
        (f"{RUNNING}Last Balance,,,96", "closing balance as Rp 96"),
        (f"{RUNNING}All amounts in USD", "not in rupiah: row 4"),
        (f"Rekening : 11\n{SIDES}{DAY},ADM,30,\nRekening : 22\n{SIDES}{DAY},ADM,5,", "Row 4 names another account"),
        (f"{SIDES}{DAY},ADM,30,\nPending\n{DAY},KLIRING,,9", "Row 3 heads lines that are not booked"),
        (f"{SIDES}{DAY},ADM,30,\n{DAY},SETOR,,70\n{DAY},Total,30,70", "Row 4 seems to be a total"),
        (xlsx([["Date", "Debit", "Credit"], [DAY, 0, 5], [DAY, "=10*3", 0]]), "Row 3 lacks its amount"),
        (xlsx([["Date", "Amount"], [DAY, -5]], [[DAY, -7]]), "seems to go on in the sheet"),
        (xlsx([["Date", "Amount"], [date(2026, 2, 11), -5], [date(2026, 3, 11), 7]]), "swapped day and month"),
        (MT940[: MT940.index(":20:NOV-2")], "intermediate balance"),
        ("Mutasi 2025\nTanggal,Jumlah\n17/11,-5", "have no year"),
        (MANDIRI.replace("5678,05", "9999,05"), "several accounts"),
        (f"{SIDES}{DAY},ADM,30,\nDate,Description,Credit,Debit\n{DAY},ADM,,30", "Row 3 starts another table"),
        (MT940.replace("D30000,", "D3000,"), "closing balance of the statement at row 5 is Rp 8,470,000"),
        (MT940.replace("D30000,", "X30000,"), "row 9 is not MT940"),
        (MT940[: MT940.index(":62F:")], "cut short"),
        (MT940 + MT940, "missing or repeated"),
        (MT940.replace("12345\n:28C:1/2", "99999\n:28C:1/2"), "2 accounts"),
        (CAMT.replace("PDNG", "BOOK"), "entry 4, the date"),
        (CAMT.replace(">30000<", ">3000<"), "closing balance of statement 1"),
        (CAMT[:-40], "XML is damaged"),
        (laughs, "DOCTYPE"),
        (CAMT.replace("BkToCstmrStmt", "BkToCstmrAcctRpt"), "camt.052"),
        (":20:A\n:25:1\n:34F:IDR0,\n:61:261103D3,NCHGNONREF", "MT942"),
        ("OFXHEADER:100\nDATA:OFXSGML", "OFX"),
        ("<html><table><tr><td>Tanggal", "a web page"),
        ("%PDF-1.7", "a PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0", "a picture"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0", "a picture"),
        (f"{DAY},ADM,-30", "is a header"),
    ]:
        response = upload(content)
        assert (response.status_code, cause in response.json().get("message", "")) == (400, True), (
            cause,
            response.text,
        )
    wide = with_rows(b'<row r="2">' + b"<c/>" * 12_000_000 + b"</row>")
    sparse = with_rows(b'<row r="400000"><c r="GR400000"><v>1</v></c></row>')
    for content in (wide, sparse, RUNNING + "\n" * 9_000_000):
        assert outcome(upload(content)) == (413, "FILE_TOO_LARGE")
    assert admin.ok("/v1/admin/statement/list")["total"] == 0


def test_what_the_file_leaves_open_is_asked(ask, read, upload):
    unsigned = f"Date,Description,Amount,Balance\n{DAY},ADM,30,970\n{DAY},SETOR,500,1470"
    ask(unsigned, "unsigned_amounts")
    ask(f"Date,Description,Amount,Balance\n{DAY},TARIK TUNAI,500,500", "unsigned_amounts")
    ask(re.sub(r"(\d\d)/11/", r"11/\1/", MANDIRI), "date_order")
    ask(f"Date,Amount,Info\n{DAY},-5,Transaksi gagal karena saldo kurang", "columns")
    for open_ended in (f"{RUNNING}19/11/2026,KLIRING,700,", f"Date,Amount\n{DAY},-5\nPEND,100\nSaldo Akhir,195"):
        assert upload(open_ended).json()["metadata"]["option"] == "closing_balance_idr"
    ask(f"Date,Amount\n{DAY},500 CR\n{DAY},30", "unsigned_amounts")
    ask(f"{SIDES}{DAY},KOREKSI,-30000,", "negative_debits")
    assert read(f"{SIDES}{DAY},ADM,-30000,", negative_debits="MONEY_OUT")[0] == [(DAY, "-30000")]
    assert ask(f"Date,Amount,Fee\n{DAY},-500,5", "columns")["columns"] == ["DATE", "AMOUNT", None]
    assert ask(f"Date,Amount,Status\n{DAY},-5,Posted\n{DAY},-5,Held", "booked")["status_words"] == ["held"]
    assert ask(f"Date,Amount,Status\n{DAY},500,C", "columns")["columns"] == ["DATE", "AMOUNT", None]


def test_an_answer_is_remembered_for_its_layout_until_it_is_forgotten(ask, read, upload, admin):
    header = "Hari,Perihal,Besaran,Sisi,Saldo\n"
    first = f"{header}02/11/2026,SETOR,500,H,1500\n03/11/2026,ADM,30,S,1470"
    question = ask(first, "columns")
    assert question["headings"] == ["Hari", "Perihal", "Besaran", "Sisi", "Saldo"]
    assert question["rows"][1] == ["03/11/2026", "ADM", "30", "S", "1470"]
    assert question["columns"] == [None, None, None, None, "BALANCE"]
    answer = {"columns": ["DATE", "DESCRIPTION", "AMOUNT", "DIRECTION", "IGNORE"]}
    assert ask(first, "money_in", **answer)["direction_words"] == ["h", "s"]
    answer |= {"date_order": "DAY_FIRST", "money_in": "S", "money_out": "H"}
    assert "does not follow" in upload(first, **answer).json()["message"]
    assert admin.ok("/v1/admin/statement-layout/list")["total"] == 0

    assert read(first, **answer | {"money_in": "H", "money_out": "S"})[1] == "1470"

    later = f"{header.upper()}04/11/2026,ADM,70,S,1400\n05/11/2026,BUNGA,5,H,1405"
    assert read(later) == ([("2026-11-04", "-70"), ("2026-11-05", "5")], "1405")
    for options in ({}, {"closing_balance_idr": "1409"}):
        assert "row 3 does not follow" in upload(later.replace("1405", "1409"), **options).json()["message"]
    assert ask(later.replace(",H,", ",X,"), "money_in")["direction_words"] == ["x"]
    ask(later, "columns", account="PROVIDER")
    (layout,) = admin.ok("/v1/admin/statement-layout/list")["items"]
    assert (layout["headings"][0], layout["answer"]["money_in"]) == ("Hari", ["h"])

    admin.ok("/v1/admin/statement-layout/forget", layout_id=layout["layout_id"])

    ask(later, "columns")
    again = admin.post("/v1/admin/statement-layout/forget", layout_id=layout["layout_id"])
    assert outcome(again) == (404, "LAYOUT_NOT_FOUND")


def test_a_remembered_answer_yields_to_what_a_later_file_says(read, ask):
    header = "Date,Amount,Lain\n"
    read(
        f"{header}02/11/2026,500,7",
        columns=["DATE", "AMOUNT", "IGNORE"],
        unsigned_amounts="MONEY_OUT",
        date_order="DAY_FIRST",
    )
    assert read(f"{header}11/17/2026,500,\n11/17/2026,-30,\n11/17/2026,9,Pending")[0] == [(DAY, "500"), (DAY, "-30")]
    header = "Date,Amount,\n"
    read(f"{header}{DAY},500,", columns=["DATE", "AMOUNT", "IGNORE"], unsigned_amounts="MONEY_IN")
    assert read(f"{header}{DAY},30,DB")[0] == [(DAY, "-30")]
