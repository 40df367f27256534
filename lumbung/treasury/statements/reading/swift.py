"""MT940."""

import logging
import re
from datetime import date
from typing import Any

import mt940

from lumbung.core.tables.errors import FileUnreadable
from lumbung.treasury.statements.reading.pages import Page, bind, require_rupiah
from lumbung.treasury.statements.reading.schemas import Contents, TheirLine, joined, require_few_lines

ENTRY_LENGTH_MAX = 5000  # the library takes quadratic time over one entry's fields

logging.getLogger("mt940").setLevel(logging.CRITICAL)  # it would log the lines that it cannot read

_OPTIONS = mt940.Options.all()  # without them, a reversed credit is money in
_TAGS: dict[int | str, mt940.tags.Tag] = {61: mt940.tags.StatementGLS()}  # takes a reference of any length
_DECIMAL_POINT = re.compile(r"^(:6[012][FM]?:\w+\d)\.", re.MULTILINE)


def is_swift(text: str) -> bool:
    return all(re.search(rf"(^|[\r\n]|\{{4:):{tag}:", text[:5000]) for tag in ("20", "25"))


def read_swift(text: str) -> Contents:
    text = _DECIMAL_POINT.sub(r"\1,", re.sub(r"\r\n?", "\n", text.replace("\0", "")))
    if "\n:34F:" in text and "\n:60" not in text:
        raise FileUnreadable("This is MT942, an interim report with no balances. Download the MT940 statement.")
    if text.count("\n:62M:") > text.count("\n:60M:") and "\n:62F:" not in text[text.rindex("\n:62M:") :]:
        raise FileUnreadable("The file is cut short: it ends on an intermediate balance (:62M:). Add the next page.")
    require_few_lines(max(text.count("\n:61:"), text.count("\n:") // 4))  # other fields cost as much
    pages, row = [], 1
    for index, part in enumerate(re.split(r"(?m)^(?=:60[FM]?:)", text)):
        if index:
            pages.append(_page(part, row))
        row += part.count("\n")
    if sum(len(page.lines) for page in pages) != text.count("\n:61:"):
        raise FileUnreadable("An entry (:61:) stands outside the opening and closing balances (:60F: and :62F:).")
    return bind(pages, {account.strip() for account in re.findall(r"(?m)^:25:(.*)", text)})


def _page(text: str, row: int) -> Page:
    name = f"the statement at row {row}"
    if not (end := re.search(r"(?m)^:62[FM]?:.*", text)):
        raise FileUnreadable(f"The file is cut short: {name} has no closing balance (:62F:).", row=row)
    head, *entries = re.split(r"(?m)^(?=:61:)", text[: end.start()])
    opening, closing = (_balance(field, row) for field in (head.partition("\n")[0], end[0]))
    lines = []
    row += head.count("\n")
    for entry in entries:
        lines.append(_line(entry, row, _plain(closing.date)))
        row += entry.count("\n")
    return Page(name, opening.amount.amount, closing.amount.amount, _plain(closing.date), lines)


def _parsed(text: str, row: int) -> mt940.models.Transactions:
    parsed = mt940.models.Transactions({"post_transaction_details": []}, _TAGS, options=_OPTIONS)
    try:
        if len(text) <= ENTRY_LENGTH_MAX:
            parsed.parse(text)
            return parsed
    except (RuntimeError, ValueError, ArithmeticError):
        pass
    raise FileUnreadable(f"The field at row {row} is not MT940: '{text[:40].strip()}'.", row=row)


def _balance(text: str, row: int) -> Any:
    (balance,) = _parsed(text, row).data.values()
    require_rupiah(balance.amount.currency, f"the statement at row {row}")
    return balance


def _line(text: str, row: int, closing_day: date) -> TheirLine:
    entry = _parsed(text, row)[0].data
    reference = joined(entry["customer_reference"])
    return TheirLine(
        row,
        _plain(entry.get("entry_date") or min(entry["date"], closing_day)),  # a value date may be still to come
        entry["amount"].amount,
        None if reference in ("NONREF", "NOREF") else reference,
        joined(*(entry.get(name) for name in ("transaction_details", "extra_details", "bank_reference"))),
    )


def _plain(day: date) -> date:
    return date(day.year, day.month, day.day)
