from decimal import Decimal
from typing import Annotated

from pydantic import Field, PlainSerializer, PlainValidator, StringConstraints
from pydantic_core import PydanticCustomError

from lumbung.core.meanings import Unit
from lumbung.core.money import format_amount, parse_amount, round_down

RUPIAH_MAX = 10**15


def to_coin(amount_idr: Decimal, coin_idr: int) -> Decimal:
    """Exact for whole rupiah."""
    return round_down(amount_idr / coin_idr)


def _parse_whole(value: object) -> Decimal:
    amount = parse_amount(str(value) if type(value) is int else value)
    if amount != int(amount) or not 0 < amount <= RUPIAH_MAX:
        limit = {"ge": 1} if amount < 1 else {"le": RUPIAH_MAX} if amount > RUPIAH_MAX else {"decimal_places": 0}
        raise PydanticCustomError("whole_rupiah", f"must be whole rupiah from 1 to {RUPIAH_MAX}", limit)
    return Decimal(int(amount))


# Written as a decimal string, like every amount. A JSON integer is exact too, so it is also read.
WholeRupiah = Annotated[
    Decimal,
    PlainValidator(
        _parse_whole,
        json_schema_input_type=Annotated[str, StringConstraints(pattern="^[1-9][0-9]{0,14}$")]
        | Annotated[int, Field(ge=1, le=RUPIAH_MAX)],
    ),
    PlainSerializer(format_amount, return_type=str, when_used="json"),
    Unit.RUPIAH,
]
