"""ISO 20022's camt.053, in any of its versions."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import count
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from lumbung.core.clock import Clock
from lumbung.core.tables.errors import FileTooLarge, FileUnreadable
from lumbung.core.tables.spellings import DateOrder, DecimalMark, read_day, read_number
from lumbung.treasury.statements.reading.pages import Page, bind, require_rupiah
from lumbung.treasury.statements.reading.schemas import Contents, TheirLine, joined

ELEMENTS_MAX = 700_000
_SIGNS = {"CRDT": 1, "DBIT": -1}
_REFERENCES = ("Refs/EndToEndId", "RmtInf/Strd/CdtrRefInf/Ref", "Refs/InstrId")


def is_camt(text: str) -> bool:
    return text.lstrip().startswith("<") and "BkToCstmr" in text[:5000]


def read_camt(text: str, clock: Clock) -> Contents:
    if text.count("<") - text.count("</") > ELEMENTS_MAX:
        raise FileTooLarge(f"The file has over {ELEMENTS_MAX:,} elements. Split it.")
    try:
        root = ElementTree.fromstring(text.lstrip(), forbid_dtd=True)
    except DefusedXmlException:
        raise FileUnreadable("The file declares a DOCTYPE, which camt.053 never does.") from None
    except (ParseError, ValueError) as error:
        raise FileUnreadable(f"The XML is damaged: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if not (statements := [each for message in root.iter("BkToCstmrStmt") for each in message.findall("Stmt")]):
        raise FileUnreadable("This is camt.052, camt.054 or another report. Download the statement, camt.053.")
    numbers = count(1)
    pages = [_page(statement, f"statement {at}", numbers, clock) for at, statement in enumerate(statements, 1)]
    return bind(pages, {_text(each, "Acct/Id/IBAN", "Acct/Id/Othr/Id") for each in statements})


def _page(statement: Element, name: str, numbers: Iterator[int], clock: Clock) -> Page:
    require_rupiah(_text(statement, "Acct/Ccy"), name)
    balances = [(_text(each, "Tp/CdOrPrtry/Cd"), each) for each in statement.findall("Bal")]
    # The pages of a long statement run between interim balances.
    interim = [each for code, each in balances if code == "ITBD"]
    opening = [each for code, each in balances if code in ("OPBD", "PRCD")] + interim
    closing = interim + [each for code, each in balances if code == "CLBD"]
    if not opening or not closing or opening[0] is closing[-1]:
        raise FileUnreadable(f"In {name}, the opening or the closing booked balance (OPBD, CLBD) is missing.")
    lines = []
    for entry, number in zip(statement.findall("Ntry"), numbers, strict=False):
        if (status := _text(entry, "Sts/Cd", "Sts")) == "BOOK":
            lines.append(_line(entry, number, clock))
        elif status not in ("PDNG", "INFO", "FUTR"):
            raise FileUnreadable(f"The status of entry {number}, '{status[:10]}', is not understood.", row=number)
    place = f"a balance of {name}"
    return Page(
        name, _amount(opening[0], place), _amount(closing[-1], place), _day(closing[-1], place, clock, "Dt"), lines
    )


def _line(entry: Element, number: int, clock: Clock) -> TheirLine:
    """A reversal needs nothing more: its indicator already gives the way that the money went."""
    details = entry.findall("NtryDtls/TxDtls")
    references = [
        text for each in details for path in _REFERENCES if (text := _text(each, path)) not in ("", "NOTPROVIDED")
    ]
    remarks = [line.text for each in details for line in each.findall("RmtInf/Ustrd")]
    return TheirLine(
        number,
        _day(entry, f"entry {number}", clock, "BookgDt", "ValDt"),
        _amount(entry, f"entry {number}"),
        joined(*references[:1]) if len(details) == 1 else None,
        joined(*remarks, _text(entry, "AddtlNtryInf"), *references[len(details) == 1 :]),
    )


def _amount(element: Element, place: str) -> Decimal:
    amount, sign = element.find("Amt"), _SIGNS.get(_text(element, "CdtDbtInd"))
    text = _text(element, "Amt")
    value = read_number(text, DecimalMark.POINT, 2) if re.fullmatch(r"[\d.]+", text) else None
    if amount is None or value is None or sign is None:
        raise FileUnreadable(f"In {place}, the amount or its direction (Amt, CdtDbtInd) is missing or not valid.")
    require_rupiah(amount.get("Ccy"), place)
    return sign * value


def _day(element: Element, place: str, clock: Clock, *names: str) -> date:
    text = _text(element, *(f"{name}/{kind}" for name in names for kind in ("Dt", "DtTm")))
    if day := read_day(text if "T" in text else text[:10], DateOrder.DAY_FIRST, clock.zone):
        return day
    raise FileUnreadable(f"In {place}, the date is missing or not valid.")


def _text(element: Element, *paths: str) -> str:
    return next((text for path in paths if (text := (element.findtext(path) or "").strip())), "")
