import csv
import io
from datetime import date
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from lumbung.core.tables import grids, reading
from lumbung.core.tables.errors import FileAmbiguous, FileTooLarge, FileUnreadable
from lumbung.core.tables.reading import Column, read_table
from lumbung.core.tables.spellings import DateOrder, DecimalMark, read_day
from lumbung.core.tables.writing import csv_lines
from tests.support.statements import xls, xlsx

COLUMNS = [Column("user", "integer", ["uid"]), Column("amount", "number"), Column("note", required=False)]
EXPECTED = [(1, Decimal(1250000), "Café"), (2, Decimal("-15.5"), None)]
CLEAN = "user,amount,note\n1,1250000.00,Café\n2,-15.50,\n"
SHEET = [["Title"], [], ["User", "Amount", "Note"], [1, 1250000, "Café"], ["2", -15.5]]


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return [tuple(row.values()) for row in read_table(content, COLUMNS, **options).values()]


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        b"Stray \xff\n" + CLEAN.encode(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        "sep=;\r\nMutasi, Maret\r\n\r\n UID ;Amount (IDR);Note;\r\n1;1.250.000,00;Café;\r\n;;;\r\n2;15,50 DB;;",
        'note,x,amount,user\nCafé,,"Rp 1,250,000",1\n,,(15.50),2\n',
        "user|amount|note\n1|Rp1.250.000,-|Café\nuser|amount|note\n2|15,5-\n",
        xlsx(SHEET),
        xls(SHEET),
    ],
    ids=lambda content: "",
)
def test_the_ways_of_saving_a_table_read_alike(content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "error", "message"),
    [
        ("user,amount\n1,1.250", FileAmbiguous, "may be 1.25 or 1250.*decimal_mark"),
        ("user;amount\n1;1,5\n1;1.5", FileAmbiguous, "mixes two spellings"),
        ("user,amount,Amount\n", FileAmbiguous, "Two columns"),
        (xlsx([["user", "amount"]], [["user", "amount"]]), FileAmbiguous, "both hold"),
        ("user,amount\n\n1.5,5", FileUnreadable, "row 3, user '1.5' is not a whole number"),
        ("user,amount\n1,1.23E+11", FileUnreadable, "has an exponent"),
        ("user,amount\n1,NaN", FileUnreadable, "is not a number"),
        ("user,amount\n1,0.000000001", FileUnreadable, "at most 8 decimals"),
        ("user,amount\n1,15,50", FileUnreadable, "Row 2 has more cells"),
        ("user,amount\n1,", FileUnreadable, "Row 2 has no amount"),
        ('user,amount,note\n1,1,"a\n2,2,b\n', FileUnreadable, "Row 2 opens a quotation mark"),
        ("user,sum\n1,5", FileUnreadable, "needs: amount"),
        (b"", FileUnreadable, "needs: user"),
        (b"PK\x03\x04 cut short", FileUnreadable, "damaged"),
        (b"%PDF-1.7", FileUnreadable, "PDF"),
        (b"\x1f\x8b\x08" + bytes(range(256)), FileUnreadable, "neither text"),
    ],
    ids=lambda value: "",
)
def test_what_cannot_be_read_one_way_is_named(content, error, message):
    with pytest.raises(error, match=message):
        read(content)


def test_an_option_settles_an_ambiguity():
    assert read("user,amount\n1,1.250", decimal_mark=DecimalMark.COMMA) == [(1, 1250, None)]


def test_a_day_is_that_of_the_given_zone():
    spellings = ["02/03/2026 1:05 PM", "Senin, 2 Maret 2026 09.30", "Mar 2, 2026", "20260302", "46083", "'02/03"]
    spellings += ["2026-03-01T17:00:00Z", "2026-03-03 00:30:00.5+08:00", "1772384400"]
    days = {read_day(each, DateOrder.DAY_FIRST, ZoneInfo("Asia/Jakarta"), date(2027, 1, 5)) for each in spellings}
    assert days == {date(2026, 3, 2)}
    assert read_day("2026-02-30", DateOrder.DAY_FIRST) is None


def test_limits(monkeypatch):
    monkeypatch.setattr(reading, "ROWS_MAX", 1)
    for content in (bytes(grids.BYTES_MAX + 1), "user,amount\n" + "1," * 201, CLEAN):
        with pytest.raises(FileTooLarge):
            read(content)


def test_exported_text_stays_text_and_a_debit_stays_a_number():
    texts = ["=7*6", "+7*6", "@SUM(7,6)", " -1", "a;=7*6", 'a "b"\nc']
    exported = b"".join(csv_lines(["name", "amount"], [(text, Decimal("-15.00")) for text in texts]))
    rows = list(csv.reader(io.StringIO(exported.decode("utf-8-sig"), newline="")))[1:]
    assert [text for text, _ in rows] == ["'=7*6", "'+7*6", "'@SUM(7,6)", "' -1", "a;'=7*6", 'a "b"\nc']
    assert exported.count(b",-15\r\n") == len(texts)
