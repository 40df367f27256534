"""Numbers as people type them, in the Indonesian way (1.250,50) or the English (1,250.50)."""

import re
from decimal import Decimal

from lumbung.core.meanings import Unit
from lumbung.core.money import format_amount, spell_amount

IN_RUPIAH = (Unit.RUPIAH, Unit.BANKED)
IN_PERCENT = (Unit.PERCENT, Unit.SHARE)
_RUPIAH_MARKS = r"^(?:rp\.?|idr) ?| ?(?:idr|rupiah)$|[,.]-+$"
_MARKS = {Unit.COIN: r" ?coin$", Unit.CONSUME: r" ?consume$"}
_MARKS |= dict.fromkeys(IN_RUPIAH, _RUPIAH_MARKS) | dict.fromkeys(IN_PERCENT, r" ?%$")
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<mark>[., ])[0-9]{3}(?:(?P=mark)[0-9]{3})*)(?:(?!(?P=mark))[.,](?P<part>[0-9]+))?"
)
_PLAIN = re.compile(r"(?P<whole>[0-9]+)(?:[.,](?P<part>[0-9]+))?")
_THREE_DECIMALS = re.compile(r"(?P<whole>[0-9]+)[.,](?P<part>[0-9]{3})")
_LENGTH_MAX = 60


def read(typed: str, unit: Unit | None, *, is_whole: bool = False) -> Decimal:
    """Raises a ValueError that says how to write it."""
    text = " ".join(typed.lower().replace("\N{MINUS SIGN}", "-").split())
    sign, text = ("-", text[1:].lstrip()) if text.startswith("-") else ("", text.removeprefix("+"))
    if unit in _MARKS:
        text = re.sub(_MARKS[unit], "", text)
    found = _GROUPED.fullmatch(text) or _PLAIN.fullmatch(text)
    if not found or len(text) > _LENGTH_MAX:
        raise ValueError(_advice(text, unit, is_whole))
    if doubtful := _THREE_DECIMALS.fullmatch(text):
        whole, part = doubtful["whole"], doubtful["part"]
        has_no_thousandths = is_whole or unit in IN_RUPIAH
        if unit in IN_PERCENT or not (has_no_thousandths or int(whole)):  # nobody means thousands there
            found = doubtful
        elif not (has_no_thousandths and found.re is _GROUPED):
            raise ValueError(f"This can be read two ways. Write {int(whole + part)} or {whole}.{part}0.")
    number = Decimal(f"{sign}{re.sub('[., ]', '', found['whole'])}.{found['part'] or 0}")
    if (is_whole and number != int(number)) or (unit is Unit.SHARE and not 0 <= number <= 100):
        raise ValueError(_advice(text, unit, is_whole))
    return number


def write(number: Decimal, unit: Unit | None) -> str:
    """A spelling that `read` takes for the same number."""
    if unit in IN_RUPIAH:
        return spell_amount(number, 0 if number == int(number) else 2)
    text = format_amount(number)
    is_doubtful = unit not in IN_PERCENT and abs(number) >= 1 and _THREE_DECIMALS.fullmatch(text.lstrip("-"))
    return f"{text}0" if is_doubtful else text


def _advice(text: str, unit: Unit | None, is_whole: bool) -> str:
    if unit in IN_RUPIAH:
        return "Write it in rupiah, like 1.250.000 or 1250000."
    if unit in (Unit.COIN, Unit.CONSUME) and re.search(_RUPIAH_MARKS, text):
        return f"This is in {unit.name}, not in rupiah."
    if unit is Unit.SHARE:
        return "Write a percentage from 0 to 100."
    return "Write a whole number." if is_whole else "Write a number, like 1500 or 12.5."
