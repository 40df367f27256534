"""Reading a statement of each format at one length and at ten times that. Matching and storing are left out.

Each is read in a process of its own. Its memory is how far that process's peak rose, plus a workbook reader's peak.
"""

import io
import os
import re
import resource
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl

from bench.harness import Size, say
from lumbung.core.clock import Clock
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.statements.reading.schemas import StatementOptions
from lumbung.treasury.statements.reading.service import read

LINES = {Size.QUICK: 20, Size.USUAL: 10_000, Size.LARGE: 10_000}
OPENING = 10**10
HEADER = ["Tanggal", "Keterangan", "Debet", "Kredit", "Saldo"]


def _lines(count: int) -> Iterator[tuple[date, str, int, int]]:
    amounts = [(number + 1000) * (-1) ** number for number in range(count)]
    for number, (amount, moved) in enumerate(zip(amounts, accumulate(amounts), strict=True)):
        yield date(2025, 1, 1) + timedelta(number * 360 // count), f"TRF-{number}", amount, OPENING + moved


def _csv(count: int) -> bytes:
    rows = (
        f"{day:%d/%m/%Y};{text};{max(-amount, 0):,}.00;{max(amount, 0):,}.00;{balance:,}.00"
        for day, text, amount, balance in _lines(count)
    )
    return "\n".join([";".join(HEADER), *rows]).encode()


def _xlsx(count: int) -> bytes:
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    sheet.append(HEADER)
    for day, text, amount, balance in _lines(count):
        sheet.append([day, text, max(-amount, 0), max(amount, 0), balance])
    book.save(content)
    return content.getvalue()


def _mt940(count: int) -> bytes:
    lines = list(_lines(count))
    entries = "".join(
        f":61:{day:%y%m%d}{'CD'[amount < 0]}{abs(amount)},NTRFNONREF\n:86:{text}\n" for day, text, amount, _ in lines
    )
    return f":20:1\n:25:1\n:60F:C250101IDR{OPENING},\n{entries}:62F:C251231IDR{lines[-1][3]},\n".encode()


def _camt(count: int) -> bytes:
    lines = list(_lines(count))
    balances = "".join(
        f"<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp><Amt>{amount}</Amt><CdtDbtInd>CRDT</CdtDbtInd>"
        "<Dt><Dt>2025-12-31</Dt></Dt></Bal>"
        for code, amount in (("OPBD", OPENING), ("CLBD", lines[-1][3]))
    )
    entries = "".join(
        f'<Ntry><Amt Ccy="IDR">{abs(amount)}</Amt><CdtDbtInd>{"DBIT" if amount < 0 else "CRDT"}</CdtDbtInd>'
        f"<Sts>BOOK</Sts><BookgDt><Dt>{day}</Dt></BookgDt><AddtlNtryInf>{text}</AddtlNtryInf></Ntry>"
        for day, text, amount, _ in lines
    )
    return f"<Document><BkToCstmrStmt><Stmt>{balances}{entries}</Stmt></BkToCstmrStmt></Document>".encode()


def _peak_kb() -> int:
    # Not ru_maxrss, which a new process inherits from its parent.
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def _measure(content: bytes, count: int) -> dict[str, float]:
    before_kb, started = _peak_kb(), sum(os.times()[:4])
    file = read(content, StatementOptions(account=CashAccount.BANK), {}, Clock(ZoneInfo("Asia/Jakarta")))
    if len(file.lines) != count:
        raise SystemExit("Lines were lost.")
    used_kb = _peak_kb() - before_kb + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return {
        "cpu_seconds": round(max(sum(os.times()[:4]) - started, 0.01), 2),
        "megabytes": round(max(used_kb / 1000, 0.1), 1),
    }


def run(size: Size) -> dict[str, object]:
    # 10 MB of camt.053 holds only half as many lines.
    formats: dict[str, tuple[Callable[[int], bytes], int]] = {
        "csv": (_csv, LINES[size]),
        "xlsx": (_xlsx, LINES[size]),
        "mt940": (_mt940, LINES[size]),
        "camt": (_camt, LINES[size] // 2),
    }
    figures: dict[str, object] = {}
    ratios: dict[str, float] = {}
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, (write, count) in formats.items():
            small, large = (pool.submit(_measure, write(lines), lines).result() for lines in (count, 10 * count))
            figures[name] = {count: small, 10 * count: large}
            ratios |= {f"{name}_{what}_growth": round(large[what] / small[what], 1) for what in small}
            say(f"{name}: {figures[name]}")
    return {**figures, "ratios": ratios}
