"""CSV that a spreadsheet opens with text as text and numbers as numbers."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import chain

from lumbung.core.money import format_amount

ROWS_BETWEEN_PAUSES = 10

Value = str | int | float | Decimal | date | None

# A spreadsheet that splits on semicolons or tabs starts a new cell there, whatever the quotes say.
_FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[ "\u00a0]*[-=+@\uff0d\uff1d\uff0b\uff20])|^(?=[\t\r\n])""")


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[Value]]) -> Iterator[bytes]:
    """Text that could run as a formula gets an apostrophe before it. A time is written in its own zone."""
    yield "\ufeff".encode()  # without it, Excel does not read UTF-8
    for number, row in enumerate(chain([header], rows)):
        if number % ROWS_BETWEEN_PAUSES == 0:
            time.sleep(0)  # or every other thread would wait 5 ms for the interpreter, at each of its steps
        yield (",".join(map(_cell, row)) + "\r\n").encode()


def _cell(value: Value) -> str:
    match value:
        case None:
            return ""
        case Decimal():
            return format_amount(value)
        case datetime():
            return value.isoformat(" ", "seconds")
        case bool():
            return str(value).upper()
        case int() | float() | date():
            return str(value)
    return '"' + _FORMULA_START.sub(lambda start: start[0] + "'", value).replace('"', '""') + '"'
