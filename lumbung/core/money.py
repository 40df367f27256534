"""Exact amounts: `Decimal` in Python, `numeric(30,8)` in Postgres, strings in JSON."""

import decimal
import re
from decimal import ROUND_DOWN, Decimal
from typing import Annotated

from pydantic import AfterValidator, PlainSerializer, PlainValidator, StringConstraints
from pydantic_core import PydanticCustomError

from lumbung.core.meanings import CurrencyIn, Unit

# The default of 28 digits cannot even hold one amount. Set for every thread, so that no calculation can forget it.
decimal.DefaultContext.prec = decimal.getcontext().prec = 80

ZERO = Decimal(0)
SMALLEST_AMOUNT = Decimal("0.00000001")
_DECIMAL_TEXT = re.compile(r"^-?[0-9]{1,22}(\.[0-9]{1,8})?$")


def round_down(value: Decimal) -> Decimal:
    return value.quantize(SMALLEST_AMOUNT, ROUND_DOWN)


def format_amount(amount: Decimal) -> str:
    """Plain digits with no exponent and no trailing zeros."""
    return format(amount.normalize(), "f") if amount else "0"


def spell_amount(amount: Decimal, places: int = 2) -> str:
    """For people: exact, grouped, and never with three decimals, since in Indonesia 12.500 is thousands."""
    places = max(places, len(format_amount(amount).partition(".")[2]))
    return f"{amount:,.{4 if places == 3 else places}f}"


def spell_coin(amount: Decimal) -> str:
    return f"{spell_amount(amount)} COIN"


def parse_amount(value: object) -> Decimal:
    if isinstance(value, Decimal) and value.is_finite() and value == round_down(value):
        return value
    if isinstance(value, str) and _DECIMAL_TEXT.fullmatch(value):
        return Decimal(value)
    message = 'must be a decimal string such as "12.5", with at most 22 digits before the point and 8 after'
    if isinstance(value, str) and (parts := re.fullmatch(r"-?([0-9]+)(\.[0-9]+)?", value)):
        limit = {"whole_digits": 22} if len(parts[1]) > 22 else {"decimal_places": 8}
        raise PydanticCustomError("amount_too_long", message, limit)
    raise PydanticCustomError("amount_type", message)


def _positive(amount: Decimal) -> Decimal:
    if amount <= 0:
        raise PydanticCustomError("greater_than", "must be more than zero", {"gt": 0})
    return amount


def _not_negative(amount: Decimal) -> Decimal:
    if amount < 0:
        raise PydanticCustomError("greater_than_equal", "must not be negative", {"ge": 0})
    return amount


_AmountText = Annotated[str, StringConstraints(pattern=_DECIMAL_TEXT.pattern)]
Amount = Annotated[
    Decimal,
    PlainValidator(parse_amount, json_schema_input_type=_AmountText),
    PlainSerializer(format_amount, return_type=str, when_used="json"),
]
PositiveAmount = Annotated[Amount, AfterValidator(_positive)]
NonNegativeAmount = Annotated[Amount, AfterValidator(_not_negative)]

# An amount that staff see says what it counts.
Coin = Annotated[Amount, Unit.COIN]
PositiveCoin = Annotated[PositiveAmount, Unit.COIN]
NonNegativeCoin = Annotated[NonNegativeAmount, Unit.COIN]
BankedCoin = Annotated[Amount, Unit.BANKED]
Consume = Annotated[Amount, Unit.CONSUME]
Rupiah = Annotated[Amount, Unit.RUPIAH]
Money = Annotated[Amount, CurrencyIn("currency")]
Percent = Annotated[Amount, Unit.PERCENT]
NonNegativePercent = Annotated[NonNegativeAmount, Unit.PERCENT]
Share = Annotated[Amount, Unit.SHARE]
CoverageRatio = Annotated[Amount, Unit.COVERAGE]
Quantity = Annotated[Amount, Unit.NUMBER]
