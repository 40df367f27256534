"""A statement file as signed lines and a closing balance."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from lumbung.core.clock import Clock
from lumbung.core.money import ZERO, Rupiah, format_amount
from lumbung.core.records import Input
from lumbung.core.tables.errors import FileAmbiguous, FileUnreadable
from lumbung.core.tables.reading import Column, Row, read_table
from lumbung.core.tables.spellings import DateOrder, DecimalMark
from lumbung.treasury.cash.schemas import CashAccount

LINES_MAX = 100_000
TEXT_LENGTH_MAX = 500

Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 1, 1))]


def _money(name: str, aliases: str) -> Column:
    return Column(name, "number", aliases.split(","), required=False, places_max=2)


def _text(name: str, aliases: str) -> Column:
    return Column(name, "text", aliases.split(","), required=False)


_DATE_HEADINGS = (
    "tanggal,transaction date,tanggal transaksi,tgl,tgl transaksi,posting date,post date,booking date,created date,"
    "created,created at,date time,waktu,value date"
)
_COLUMNS = [
    Column("date", "date", _DATE_HEADINGS.split(",")),
    _money("amount", "jumlah,nominal,mutasi,amount idr,transaction amount,nilai"),
    _money("debit", "debet,mutasi debit,mutasi debet,debit amount,money out,withdrawal,keluar,dana keluar"),
    _money("credit", "kredit,mutasi kredit,credit amount,money in,deposit,masuk,dana masuk"),
    _money("balance", "saldo,running balance,saldo akhir,closing balance"),
    _text("direction", "db/cr,cr/db,dr/cr,d/k,d/c,debit or credit,debit/credit,debit/kredit,cashflow,type,tipe,jenis"),
    _text(
        "reference", "referensi,ref,reference id,reference no,reference number,ref no,no ref,no referensi,external id"
    ),
    _text("description", "keterangan,uraian,uraian transaksi,deskripsi,remark,remarks,details,narrative,memo,berita"),
    _text("currency", "mata uang,ccy"),
]
_DIRECTIONS = {
    **dict.fromkeys(("cr", "c", "k", "credit", "kredit", "in", "money_in", "masuk"), 1),
    **dict.fromkeys(("db", "dr", "d", "debit", "debet", "out", "money_out", "keluar"), -1),
}
_SUMMARY = re.compile(
    r"(saldo (awal|akhir)|(opening|closing|starting|ending) balance|(grand |sub)?total( \w+)?|jumlah|(mutasi )?"
    r"(kredit|credit|debit|debet))\W*(:.*)?",
    re.IGNORECASE,
)


class StatementOptions(Input):
    account: CashAccount
    since: Day | None = Field(None, description="The first day covered. By default, that of the first line.")
    until: Day | None = Field(None, description="The last day covered. By default, that of the last line.")
    closing_balance_idr: Rupiah | None = Field(None, description="By default, read from the balance column.")
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class TheirLine:
    row: int
    day: date
    amount_idr: Decimal  # money in is positive
    reference: str | None
    description: str | None
    balance_idr: Decimal | None


def read_lines(content: bytes, options: StatementOptions, clock: Clock) -> list[TheirLine]:
    rows = read_table(
        content,
        _COLUMNS,
        decimal_mark=options.decimal_mark,
        date_order=options.date_order,
        zone=clock.zone,
        latest=options.until or clock.today(),
        skip=_is_no_transaction,
        rows_max=LINES_MAX,
    )
    return [
        TheirLine(
            row.number,
            row["date"],
            _signed_amount(row),
            _cut(row["reference"]),
            _cut(row["description"]),
            row["balance"],
        )
        for row in rows
    ]


def closing_balance(lines: list[TheirLine]) -> Decimal | None:
    """Following the running balance shows which end of the file is the newest, and that no line is missing."""
    if all(line.balance_idr is None for line in lines):
        return None
    orders = [order for order in (lines, lines[::-1]) if order[0].day <= order[-1].day]
    ends = [_follow_balance(order) for order in orders]
    balances = {end for end in ends if isinstance(end, Decimal)}
    if len(balances) > 1:
        raise FileAmbiguous(
            "Either end of the file could be the newest. Give closing_balance_idr.", option="closing_balance_idr"
        )
    for end in ends:
        if isinstance(end, TheirLine) and not balances:
            raise FileUnreadable(
                f"The balance in row {end.row} does not follow from its amount, {format_amount(end.amount_idr)}. "
                "A line is missing, out of order or lacks its sign. Correct the file, or give closing_balance_idr.",
                row=end.row,
            )
    return balances.pop()


def closing_balance_if_clear(lines: list[TheirLine]) -> Decimal | None:
    try:
        return closing_balance(lines)
    except (FileAmbiguous, FileUnreadable):
        return None


def _follow_balance(lines: list[TheirLine]) -> Decimal | TheirLine:
    """The last balance, or the first line that does not follow."""
    opening, moved = None, ZERO
    for line in lines:
        moved += line.amount_idr
        if line.balance_idr is not None:
            if opening not in (None, line.balance_idr - moved):
                return line
            opening = line.balance_idr - moved
    return (opening or ZERO) + moved


def _cut(text: str | None) -> str | None:
    return text and text[:TEXT_LENGTH_MAX]


def _is_no_transaction(cells: Mapping[str, str]) -> bool:
    """Totals, opening and closing balances, notes below the table, and lines that the bank has not booked yet."""
    if _SUMMARY.fullmatch(cells["date"]) or cells["date"].strip("'").lower() in ("pend", "pending"):
        return True
    labelled = any(_SUMMARY.fullmatch(cells[name]) for name in ("description", "reference"))
    if any(cells[name].strip("0.,-") for name in ("amount", "debit", "credit")):
        return labelled and not cells["date"]
    return labelled or (not cells["date"][:1].isdigit() and sum(map(bool, cells.values())) <= 1)


def _signed_amount(row: Row) -> Decimal:
    if (row["currency"] or "IDR").upper().rstrip(".") not in ("IDR", "RP"):
        raise FileUnreadable(f"Row {row.number} is not in rupiah.", row=row.number)
    if row["debit"] is not None or row["credit"] is not None:
        return abs(row["credit"] or ZERO) - abs(row["debit"] or ZERO)
    if (amount := row["amount"]) is None:
        raise FileUnreadable(f"Row {row.number} has no amount, debit or credit.", row=row.number)
    for cell in (row["direction"] or "", *row.unlabelled):
        if sign := _DIRECTIONS.get(cell.lower().rstrip(".").replace(" ", "_")):
            return sign * abs(Decimal(amount))
    return Decimal(amount)
