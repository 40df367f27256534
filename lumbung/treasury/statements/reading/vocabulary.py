"""What the words of a statement mean, in English and Indonesian. A heading is understood from its words."""

import re
import unicodedata
from functools import lru_cache

from lumbung.treasury.statements.reading.schemas import WORD_LENGTH_MAX, ColumnRole

_IN = "cr credit credits kredit in incoming inflow masuk pemasukan penerimaan deposit deposits setoran received"
_OUT = "db dr debit debits debet out outgoing outflow keluar pengeluaran withdrawal withdrawals penarikan spent"
_WORDS = {
    "in": _IN,
    "out": _OUT,
    "date": "date tanggal tgl datetime",
    "time": "time waktu jam created timestamp",
    "value": "value val effective efektif",
    "posting": "post posting posted booking pembukuan",
    "amount": "amount amt jumlah nominal nilai",
    "movement": "mutasi mutation mutations",
    "balance": "balance bal saldo",
    "opening": "awal opening open start starting beginning initial previous sebelumnya before lalu pindahan",
    "closing": "akhir closing close end ending final after new last terakhir",
    "running": "running ledger current",
    "available": "available tersedia",
    "direction": "dc dk cd sign direction arah cashflow",
    "status": "status state",
    "currency": "currency ccy curr mata valuta",
    "account": "account acct rekening rek",
    "reference": "reference referensi ref external",
    "description": "description desc desk deskripsi keterangan ket uraian remark remarks details detail narrative "
    "narration memo berita rincian particulars catatan note notes additional",
    "number": "no nomor number num id",
    "label": "code kode branch cabang cbg teller user seq name nama channel journal jurnal payee counterparty cheque",
    "total": "total",
    "filler": "transaction transactions transaksi trans tran trx txn idr rp rupiah money dana uang paid of or and dan "
    "at bulan month",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_WORD = re.compile("|".join(sorted(_MEANINGS, key=len, reverse=True)))

DIRECTIONS = {
    **dict.fromkeys([*_IN.split(), "c", "k", "+", "crdt", "setor", "income"], 1),
    **dict.fromkeys([*_OUT.split(), "d", "-", "dbit", "tarik", "tarikan", "withdraw", "expense"], -1),
}
_BOOKED = "posted booked book completed complete success successful succeeded settled cleared sukses berhasil selesai"
_NOT_BOOKED = (
    "pending pend pdng processing uncleared unposted tertunda menunggu diproses failed gagal cancelled canceled batal "
    "dibatalkan declined rejected ditolak expired kedaluwarsa void voided"
)
IS_BOOKED = {**dict.fromkeys(_BOOKED.split(), True), **dict.fromkeys(_NOT_BOOKED.split(), False)}
RUPIAH = {"idr", "rp", "rupiah", "indonesian rupiah", "idr rupiah", "idr indonesian rupiah", "360"}
FOREIGN = re.compile(
    r"(?<![A-Za-z])(USD|EUR|SGD|JPY|GBP|AUD|CNY|CNH|HKD|MYR|THB|PHP|CHF|CAD|NZD|SAR|AED|KRW|INR|VND)(?![A-Za-z])"
    r"|[$€£¥]|(?i:\b(usd|sgd|doll?ars?|euros?|valas)\b)"
)
_BANKS_HEADINGS = (
    "valdate transactioncode",
    "branchjournalno",
    "cabangjournalno",
    "uraiantransaksi teller",
    "uraiantransaksi tipe",
    "tgltran mutasidebet",
)
_KLIKBCA_HEADINGS = (
    ("keterangan", "cabang", "saldo"),
    ("keterangan", "cbg", "saldo"),
    ("description", "branch", "amount", "", "balance"),
)


def word_of(cell: object) -> str:
    """`Money_In` and `Cr.` as `in` and `cr`."""
    text = unicodedata.normalize("NFKC", str(cell)[:WORD_LENGTH_MAX]).casefold()[:WORD_LENGTH_MAX]
    return re.sub(r"^(money|dana|uang) ", "", " ".join(re.findall(r"[^\W_]+", text))) or text


@lru_cache(1024)
def _meanings(heading: str) -> frozenset[str]:
    found: set[str] = set()
    heading = re.sub(r"brought forward|\bb/f\b", "opening", re.sub(r"carried forward|\bc/f\b", "closing", heading))
    for run in re.findall(r"[^\W_]+", re.sub(r"\b(d\W*[ck]|[ck]\W*d)\b|\+/-", "dc", heading)):
        words = _WORD.findall(run := re.sub(r"(?<=[a-z])\d$", "", run))  # AccountNo, REMARK2
        found.update(map(_MEANINGS.__getitem__, words) if "".join(words) == run else ["unknown"])
    return frozenset(found - {"filler"})


def says_money_in(description: str) -> bool:
    return {DIRECTIONS[word] for word in word_of(description).split() if word in DIRECTIONS} == {1}


def meanings(heading: object) -> frozenset[str]:
    text = str(heading)
    return _meanings(text.casefold()) if len(text) <= 2 * WORD_LENGTH_MAX else frozenset(["unknown"])


def role_of(heading: object) -> ColumnRole | None:
    """A heading over money counts only if all its words are known: `Fee Amount` is no amount."""
    said = meanings(heading)
    figure = said - {"amount", "movement", "total"}
    if said & {"date", "time"} and not said & {"balance", "amount", "in", "out"}:
        return ColumnRole.DATE
    if "balance" in said and figure <= {"balance", "opening", "closing", "running"}:
        return ColumnRole.BALANCE_BEFORE if "opening" in said else ColumnRole.BALANCE
    if figure <= {"in", "out"} and said - {"total"}:
        both = ColumnRole.AMOUNT if "amount" in said else ColumnRole.DIRECTION
        return {"": ColumnRole.AMOUNT, "in": ColumnRole.CREDIT, "out": ColumnRole.DEBIT}.get("".join(figure), both)
    if said - {"number"} == {"account"}:
        return ColumnRole.ACCOUNT
    if said == {"value"}:
        return ColumnRole.AMOUNT
    for meaning in ("direction", "status", "currency", "reference", "description"):
        if meaning in said and not said & {"amount", "balance"}:
            return ColumnRole(meaning.upper())
    return ColumnRole.IGNORE if said & {"number", "label"} and not said & {"amount", "balance", "in", "out"} else None


def date_rank(heading: object) -> tuple[bool, ...]:
    """Of several dates, the lowest is the transaction's own."""
    said = meanings(heading)
    return "date" not in said, "value" in said, bool(said - {"date", "time", "posting"}), "posting" in said


def writes_day_first(headings: list[str]) -> bool:
    """Headings that only the exports of BCA, Mandiri, BNI and BRI have together."""
    text = "".join(re.findall(r"[a-z]+", "".join(headings).casefold()))
    return is_klikbca(headings) or any(all(part in text for part in parts.split()) for parts in _BANKS_HEADINGS)


def is_klikbca(headings: list[str]) -> bool:
    words = {word_of(heading) for heading in headings}
    return any(words >= {*each} for each in _KLIKBCA_HEADINGS)
