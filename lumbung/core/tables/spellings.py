"""One number or date, read under one convention. Each function gives None for what does not fit it."""

import re
import unicodedata
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from enum import auto

from lumbung.core.records import Choice
from lumbung.core.tables.workbooks import Cell

WHOLE_DIGITS_MAX = 18
NOTHING = ("", "-", "--")  # where a number could be


class DecimalMark(Choice):
    POINT = auto()
    COMMA = auto()


class DateOrder(Choice):
    DAY_FIRST = auto()
    MONTH_FIRST = auto()


_DIGITS = {
    DecimalMark.POINT: re.compile(r"(?P<whole>\d{0,30}|[1-9]\d{0,2}(?:[, '’]\d{3}){1,9})(?:\.(?P<part>\d{0,30}))?"),  # noqa: RUF001
    DecimalMark.COMMA: re.compile(r"(?P<whole>\d{0,30}|[1-9]\d{0,2}(?:[. '’]\d{3}){1,9})(?:,(?P<part>\d{0,30}))?"),  # noqa: RUF001
}
_CURRENCY = re.compile(r"rp\.?|idr|[.,]-$")
_SIGNED = re.compile(r"(?P<before>[-+(]?) *(?P<digits>[^-+()a-z]*?) *(?P<after>[-+)]|cr|db|dr|c|d|k|)\.?")
_SIGNS = {
    **dict.fromkeys([("", ""), ("+", ""), ("", "+"), ("", "cr"), ("", "c"), ("", "k")], 1),
    **dict.fromkeys([("-", ""), ("", "-"), ("(", ")"), ("", "db"), ("", "dr"), ("", "d")], -1),
}

_MONTH_NAMES = (
    "jan january januari, feb february februari peb, mar march maret, apr april, may mei, jun june juni, jul july juli,"
    "aug august agu agt ags agustus, sep sept september, oct october okt oktober, nov november nop nopember,"
    "dec december des desember"
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()}
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wib": 7, "wita": 8, "wit": 9}
_TIME = re.compile(
    r"[ t,]+(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.]\d\d(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|wib|wita|wit)? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun|sen|sel|rab|kam|jum|sab|min)[a-z']*,? ")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_LENGTH_MAX = 80


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().replace("\u2212", "-").lstrip("'").split())


def read_number(cell: Cell, mark: DecimalMark, places_max: int) -> Decimal | None:
    """Takes `Rp 1.250.000,00`, `(15.00)`, `15.00-` and `15.00 DB`."""
    value = cell if isinstance(cell, Decimal) else _spelt_number(str(cell), mark)
    return None if value is None or abs(value) >= 10**WHOLE_DIGITS_MAX or value.scaleb(places_max) % 1 else value


def _spelt_number(text: str, mark: DecimalMark) -> Decimal | None:
    if len(text) > _LENGTH_MAX or not (signed := _SIGNED.fullmatch(_CURRENCY.sub("", _plain(text)).strip())):
        return None
    sign, digits = _SIGNS.get((signed["before"], signed["after"])), _DIGITS[mark].fullmatch(signed["digits"])
    if not sign or not digits or not (digits["whole"] or digits["part"]):
        return None
    return sign * Decimal(f"0{''.join(filter(str.isdigit, digits['whole']))}.{digits['part'] or 0}")


def read_day(cell: Cell, order: DateOrder, zone: tzinfo = UTC, latest: date | None = None) -> date | None:
    """The day in `zone`, if the cell names another. A date with no year is the last such day up to `latest`."""
    if len(text := str(cell)) > _LENGTH_MAX:
        return None
    text = _WEEKDAY.sub("", _plain(format(cell.normalize(), "f") if isinstance(cell, Decimal) else text))
    try:
        if re.fullmatch(r"[2-7]\d{4}(\.\d+)?", text):
            return _SPREADSHEET_EPOCH + timedelta(int(float(text)))
        if re.fullmatch(r"\d{10}", text):
            return datetime.fromtimestamp(int(text), zone).date()
        time = _TIME.search(text)
        day = _day(text[: time.start()] if time else text, order, latest)
        day = _at_time(day, time, zone).astimezone(zone).date() if time else day
    except (ValueError, OverflowError):
        return None
    return day if 1900 < day.year < 2100 else None


def _day(text: str, order: DateOrder, latest: date | None) -> date:
    if re.fullmatch(r"(19|20)\d{6}", text):
        return date.fromisoformat(text)
    parts = re.split(r"[-/., ]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text).rstrip("."))
    if len(parts[0]) == 4 and parts[0].isdigit():
        year, month, day = parts
    else:
        day, month, year = parts if len(parts) == 3 else (*parts, "")
        if day in _MONTHS or (order is DateOrder.MONTH_FIRST and month not in _MONTHS):
            day, month = month, day
    if len(day) > 2 or (month not in _MONTHS and len(month) > 2):
        raise ValueError("not a day and a month")
    month_and_day = (_MONTHS.get(month) or int(month), int(day))
    if not year and latest:
        return date(latest.year - (month_and_day > (latest.month, latest.day)), *month_and_day)
    if not re.fullmatch(r"(19|20)?\d\d", year):
        raise ValueError("not a year")
    return date(int(year) + (2000 if len(year) == 2 else 0), *month_and_day)


def _at_time(day: date, time: re.Match[str], zone: tzinfo) -> datetime:
    hour = int(time["hour"]) % 12 + 12 * (time["half"] == "pm") if time["half"] else int(time["hour"])
    if time["sign"]:
        offset = timedelta(hours=int(time["hours"]), minutes=int(time["minutes"] or 0))
        zone = timezone(-offset if time["sign"] == "-" else offset)
    elif time["zone"]:
        zone = timezone(timedelta(hours=_ZONE_HOURS[time["zone"]]))
    return datetime(day.year, day.month, day.day, hour, int(time["minute"]), tzinfo=zone)
