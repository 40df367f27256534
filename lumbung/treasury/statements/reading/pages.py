"""MT940 and camt.053 both come in pages, each with the balances that it runs between."""

from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from lumbung.core.tables.errors import FileUnreadable
from lumbung.staff.wording import rupiah
from lumbung.treasury.statements.reading.schemas import Contents, TheirLine


class Page(NamedTuple):
    name: str  # for a refusal
    opening: Decimal
    closing: Decimal
    closing_day: date
    lines: list[TheirLine]


def require_rupiah(currency: str | None, place: str) -> None:
    if (currency or "IDR").upper() != "IDR":
        raise FileUnreadable(f"The statement is not in rupiah: {place} says '{str(currency)[:10]}'.")


def bind(pages: list[Page], accounts: set[str]) -> Contents:
    if len(accounts) > 1:
        raise FileUnreadable(f"The file covers {len(accounts)} accounts. Upload one account's statement.")
    if not pages:
        raise FileUnreadable("The file holds no statement with an opening and a closing balance.")
    for page in pages:
        if (reached := page.opening + sum(line.amount_idr for line in page.lines)) != page.closing:
            raise FileUnreadable(
                f"The closing balance of {page.name} is {rupiah(page.closing)}, but its lines make it "
                f"{rupiah(reached)}. A line is missing or changed."
            )
    pages = sorted(pages, key=lambda page: page.closing_day)
    for before, page in pairwise(pages):
        if page.opening != before.closing:
            raise FileUnreadable(
                f"The balance of {page.name} does not follow from {before.name}. One is missing or repeated."
            )
    lines = [line for page in pages for line in page.lines]
    return Contents(lines, {pages[-1].closing}, (pages[0].closing_day, pages[-1].closing_day), pages[-1].closing_day)
