import csv
from datetime import date, datetime, timedelta

import pytest

from tests.support.http import outcome
from tests.support.statements import xlsx

CLEAN = """date,description,reference,amount,balance
2026-03-02,Capital,TRF-001,1250000.00,1250000.00
2026-03-05,TRANSFER trf 002 PT LUMBUNG,,499000.00,1749000.00
2026-03-14,=Monthly charge,,-15000.50,1733999.50
2026-03-20,To the owner,,-100000.00,1633999.50
"""
INDONESIAN = """Mutasi Rekening;;;;;
Periode: 01/03/2026 - 31/03/2026

TANGGAL;KETERANGAN;NO. REF;DEBET;KREDIT;SALDO
01/03/2026;SALDO AWAL;;;;0,00
02/03/2026;Capital;TRF-001;0,00;1.250.000,00;1.250.000,00
05/03/2026;TRANSFER trf 002 PT LUMBUNG;;0,00;499.000,00;1.749.000,00
;;;;;
14/03/2026;=Monthly charge;;15.000,50;0,00;1.733.999,50
20/03/2026;To the owner;;100.000,00;0,00;1.633.999,50
;Total;;115.000,50;1.749.000,00;
Dicetak oleh sistem
"""
WITHOUT_YEARS = """No. rekening : ,'123
Mutasi Maret 2026
Tanggal,Keterangan,Ref,Jumlah,,Saldo
'02/03,Capital,TRF-001,"1,250,000.00",CR,
'05/03,TRANSFER trf 002 PT LUMBUNG,,"499,000.00",CR,"1,749,000.00"
'14/03,=Monthly charge,,"15,000.50",DB,
'20/03,To the owner,,"100,000.00",DB,
PEND,Not booked yet,,1.00,DB,
Saldo Awal,:,0.00
Mutasi Kredit,:,"1,749,000.00"
"""
HEADER, *LINES = CLEAN.splitlines()


def as_workbook():
    rows = [
        [date.fromisoformat(day), f" {description}", reference, *map(float, amounts)]
        for day, description, reference, *amounts in csv.reader(LINES)
    ]
    return xlsx([["Account statement"], [], HEADER.title().split(","), *rows])


@pytest.fixture
def march(clock, fund, operate):
    clock.moment = datetime(2026, 3, 2, 10, tzinfo=clock.zone)
    fund(1250, account="BANK", reference="TRF-001")
    clock.moment += timedelta(days=8)
    fund(500, account="BANK", reference="TRF-002")
    fund(30, account="BANK", reference="TRF-003")
    fund(177, account="PROVIDER", reference="TRF-004")
    clock.moment += timedelta(days=12)
    operate("draw", amount="100", account="BANK", reference="OWNER-1")


def test_every_way_of_saving_a_statement_matches_alike(march, upload, admin):
    newest_first = "\n".join([HEADER, *reversed(LINES)])
    for content in (CLEAN, newest_first, INDONESIAN, INDONESIAN.encode("utf-16"), WITHOUT_YEARS, as_workbook()):
        statement = upload(content).json()
        assert statement.get("closing_balance_idr") == "1633999.5", statement
        assert statement["counts"] == {"MATCHED": 2, "AMOUNT_DIFFERS": 1, "ONLY_OURS": 1, "ONLY_THEIRS": 1}
        lines = admin.ok("/v1/admin/statement/lines", statement_id=statement["statement_id"])["items"]
        assert [(each["day"], each["outcome"], each["their_amount_idr"], each["our_reference"]) for each in lines] == [
            ("2026-03-02", "MATCHED", "1250000", "TRF-001"),
            ("2026-03-05", "AMOUNT_DIFFERS", "499000", "TRF-002"),
            ("2026-03-10", "ONLY_OURS", None, "TRF-003"),
            ("2026-03-14", "ONLY_THEIRS", "-15000.5", None),
            ("2026-03-20", "MATCHED", "-100000", "OWNER-1"),
        ]
    exported = admin.post("/v1/admin/statement/export", statement_id=statement["statement_id"]).text
    assert '"\'=Monthly charge",-15000.5,' in exported


def test_a_line_that_the_bank_shows_twice_matches_once(march, upload):
    counts = upload("date,reference,amount\n" + "2026-03-02,TRF-001,+1250000\n" * 2).json()["counts"]
    assert (counts["MATCHED"], counts["ONLY_THEIRS"]) == (1, 1)


def test_a_doubtful_statement_is_refused_with_the_cause_and_not_stored(march, upload, admin):
    early = "tanggal;jumlah\n02/03/2026;1.250.000 CR\n"
    for content, options, name, cause in [
        (early, {}, "FILE_AMBIGUOUS", "'02/03/2026' may be 2026-03-02 or 2026-02-03"),
        ("date;amount\n2026-03-02;1.250\n", {}, "FILE_AMBIGUOUS", "decimal_mark"),
        (CLEAN.replace("-15000.50", "15000.50"), {}, "FILE_UNREADABLE", "row 4 does not follow"),
        (CLEAN.replace("2026-03-14", ""), {}, "FILE_UNREADABLE", "Row 4 has no date"),
        (CLEAN, {"closing_balance_idr": "9999999"}, "INVALID_REQUEST", "ends at Rp 1,633,999.50"),
        (CLEAN, {"until": "2026-03-15"}, "FILE_UNREADABLE", "Row 5 is dated"),
        (CLEAN, {"until": "2027-01-01"}, "INVALID_REQUEST", "still to come"),
        (CLEAN, {"since": "0001-01-01"}, "INVALID_REQUEST", "since"),
        ("date,amount,currency\n2026-03-02,5,USD", {}, "FILE_UNREADABLE", "not in rupiah"),
        ("date,amount\n", {}, "FILE_UNREADABLE", "no lines"),
    ]:
        response = upload(content, **options)
        assert outcome(response) == (400, name)
        assert cause in response.json()["message"]
    assert admin.ok("/v1/admin/statement/list")["total"] == 0
    assert upload(early, date_order="DAY_FIRST").json()["counts"]["MATCHED"] == 1
