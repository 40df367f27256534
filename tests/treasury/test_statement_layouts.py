"""Random transactions in random layouts: each file is read exactly, or refused with its cause."""

import csv
import io
import os
import random
from collections import Counter
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from lumbung.core.clock import Clock
from lumbung.core.errors import Refusal
from lumbung.treasury.statements.reading.schemas import StatementOptions
from lumbung.treasury.statements.reading.service import read
from tests.support import statements as samples

OPTIONS = StatementOptions(account="BANK")
# The last of each is a word that the reader does not know.
DATES = ["Date", "Tanggal", "TGL_TRAN", "Posting Date", "Tanggal & Waktu", "Hari"]
AMOUNTS = ["Amount", "Jumlah", "Nominal (IDR)", "Mutasi", "Besaran"]
SIDES = [("Credit", "Debit"), ("Kredit", "Pengeluaran"), ("Money In", "Money Out"), ("Kredit", "Beban")]
WORDS = [("CR", "DB"), ("K", "D"), ("C", "D"), ("Deposit", "Withdrawal"), ("+", "-"), ("Masuk", "Bayar"), ("H", "S")]
MARKS = [("{}", "-{}"), ("+{}", "-{}"), ("{}", "({})"), ("{}", "{}-"), ("{} CR", "{} DB"), ("{}", "{} DB")]
UNPROVEN_MARKS = [("{}", "{}"), ("{} CR", "{}"), ("+{}", "{}")]
STATUSES = [("Posted", "Pending"), ("Berhasil", "Gagal"), ("", "Pending"), ("Posted", "Ditahan"), ("Oke", "Nanti")]
DAY_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%y", "%d %b %Y", "%b %d, %Y", "%d/%m/%Y 09:30", "%d/%m"]


class December(Clock):
    def wall(self):
        return datetime(2026, 12, 29, tzinfo=self.zone)


CLOCK = December(ZoneInfo("Asia/Jakarta"))


def random_file(dice):
    """The file, its booked lines, and its closing balance if it states one."""
    group, point = dice.choice([("", "."), (",", "."), (".", ","), (" ", ","), ("", ",")])
    places, unit = dice.choice([0, 2]), dice.choice(["", "", "Rp "])

    def figure(value):
        return unit + f"{abs(value):,.{places}f}".translate({44: group, 46: point})

    start, day_format = date(dice.choice([2025, 2026]), dice.randint(1, 11), 1), dice.choice(DAY_FORMATS)
    days = sorted(start + timedelta(dice.randrange(dice.choice([2, 12, 28]))) for _ in range(dice.randint(1, 7)))
    sizes = [Decimal(dice.choice([30_000, dice.randrange(1, 10**7)])).scaleb(-places) for _ in days]
    lines = [(day, size * dice.choice([1, -1])) for day, size in zip(days, sizes, strict=True)]
    opening = Decimal(dice.randrange(10**8, 10**9))
    statuses = dice.choice(STATUSES) if dice.random() < 0.4 else None
    everything = [(*line, True) for line in lines] + [(days[-1], Decimal(777), False)] * bool(statuses)

    columns = {dice.choice(DATES): [day.strftime(day_format) for day, _, _ in everything]}
    amounts = [amount for _, amount, _ in everything]
    columns["Keterangan"] = [dice.choice(["ADM", "KARTU KREDIT", "Total", "Debit", "SEWA, AIR"]) for _ in amounts]
    match dice.choice(["marks", "words", "sides"]):
        case "marks":
            marks = dice.choice(MARKS + UNPROVEN_MARKS)
            columns[dice.choice(AMOUNTS)] = [marks[amount < 0].format(figure(amount)) for amount in amounts]
        case "words":
            words, minus = dice.choice(WORDS), dice.choice(["", "", "-"])
            columns[dice.choice(AMOUNTS)] = [minus * (amount < 0) + figure(amount) for amount in amounts]
            columns[dice.choice(["Db/Cr", "Type", "", "Status", "Sisi"])] = [words[amount < 0] for amount in amounts]
        case "sides":
            (credit, debit), nothing, minus = (
                dice.choice(SIDES),
                dice.choice(["", "0", "-"]),
                dice.choice(["", "", "-"]),
            )
            columns[credit] = [figure(amount) if amount > 0 else nothing for amount in amounts]
            columns[debit] = [minus + figure(amount) if amount < 0 else nothing for amount in amounts]
    if statuses:
        columns[dice.choice(["State", "Kondisi"])] = [statuses[not is_booked] for _, _, is_booked in everything]
    balances = [opening + sum(amounts[: count + 1]) for count in range(len(lines))]
    has_balance, has_opening, has_footer = (dice.random() < 0.4 for _ in range(3))
    if has_balance:
        columns[dice.choice(["Saldo", "Running Balance"])] = [*map(figure, balances), *[""] * bool(statuses)]

    headings = dice.sample(list(columns), len(columns))
    rows = list(zip(*(columns[heading] for heading in headings), strict=True))[:: dice.choice([1, -1])]
    titles = [["Mutasi Rekening"], [], ["No. rekening", ":", "0000012345"], ["Mata Uang : IDR"]][: dice.randrange(5)]
    if day_format == "%d/%m" or dice.random() < 0.3:
        titles.append([f"Periode : {start:%d/%m/%Y} - {start + timedelta(27):%d/%m/%Y}"])
    titles += [["Saldo Awal", figure(opening)]] * has_opening
    footers = [[f"Saldo Akhir : {figure(balances[-1])}"]] * has_footer
    text = io.StringIO()
    csv.writer(text, delimiter=dice.choice(",;\t|")).writerows([*titles, headings, *rows, *footers])
    return text.getvalue(), lines, balances[-1] if has_balance or has_opening or has_footer else None


def test_each_layout_is_read_exactly_or_refused_with_its_cause():
    causes = ("not understood", "which column", "nothing in the file says", "nothing else in the file says")
    causes += ("does not follow", "but the lines make it", "Either end", "seems to be a total", "Beside the balance")
    outcomes = Counter()
    for seed in range(int(os.environ.get("LAYOUT_EXAMPLES", 2000))):
        text, lines, closing = random_file(random.Random(seed))
        try:
            file = read(text.encode(), OPTIONS, {}, CLOCK)
        except Refusal as refusal:
            outcomes[next((cause for cause in causes if cause in refusal.message), f"{refusal.message}\n{text}")] += 1
        else:
            outcomes["read"] += 1
            assert sorted((line.day, line.amount_idr) for line in file.lines) == sorted(lines), text
            assert file.closing_balance_idr == closing, text
    assert outcomes.keys() - {"read", *causes} == set()
    assert outcomes["read"] > outcomes.total() / 3, outcomes


def damaged(content, dice):
    content = bytearray(content)
    for _ in range(dice.randint(1, 4)):
        at, other = dice.randrange(len(content) + 1), dice.randrange(len(content) + 1)
        pieces = [b"", dice.randbytes(1), content[other : other + dice.randrange(80)], b"9" * dice.randrange(40)]
        content[at : at + dice.choice([0, 1, 1, 20])] = dice.choice([*pieces, bytes([dice.choice(b'\n",;:.-<>0')])])
    return bytes(content)


def test_a_damaged_file_is_refused_or_still_agrees_with_its_balances():
    files = [text.encode() for text in (samples.WITH_BALANCES | samples.WITHOUT_BALANCES).values()]
    for seed in range(int(os.environ.get("LAYOUT_EXAMPLES", 2000))):
        dice = random.Random(seed)
        original = dice.choice(files)
        with suppress(Refusal):
            file = read(damaged(original, dice), OPTIONS, {}, CLOCK)
            if original in (samples.MT940.encode(), samples.CAMT.encode()) and len(file.lines) == 3:
                assert [line.amount_idr for line in file.lines] == [Decimal(each) for _, each in samples.LINES], seed
