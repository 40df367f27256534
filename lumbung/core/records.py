"""The base models and field types that rows, requests and replies share."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator, StringConstraints, ValidationError
from pydantic_core import PydanticCustomError

from lumbung.core.meanings import Format

BIGINT_MAX = 2**63 - 1
UNIX_TIME_MAX = 32_503_680_000  # the year 3000


class Record(BaseModel):
    """A row or a reply."""

    model_config = ConfigDict(frozen=True, from_attributes=True)


class Input(BaseModel):
    """Something that a caller sent. Unknown fields are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)


class Choice(StrEnum):
    """An enum whose values are its upper-case names, in Python, JSON and Postgres alike."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return name


def _to_datetime(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    if type(value) is int and 0 <= value <= UNIX_TIME_MAX:
        return datetime.fromtimestamp(value, UTC)
    limit = None if type(value) is not int else {"ge": 0} if value < 0 else {"le": UNIX_TIME_MAX}
    raise PydanticCustomError("time_type", f"must be whole Unix seconds from 0 to {UNIX_TIME_MAX}", limit)


UnixTime = Annotated[
    datetime,
    PlainValidator(_to_datetime, json_schema_input_type=Annotated[int, Field(ge=0, le=UNIX_TIME_MAX)]),
    PlainSerializer(lambda moment: int(moment.timestamp()), return_type=int, when_used="json"),
]
# The ends of a period, which a person chooses as whole days.
FirstDay = Annotated[UnixTime, Format.FIRST_DAY]
LastDay = Annotated[UnixTime, Format.LAST_DAY]
Id = Annotated[int, Field(strict=True, ge=1, le=BIGINT_MAX)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000), Format.LONG_TEXT]
Url = Annotated[str, Format.URL]


def describe_invalid(error: ValidationError) -> str:
    """Names each bad field and what is wrong with it, without repeating its value."""
    return "; ".join(
        ": ".join(filter(None, (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))))
        for problem in error.errors(include_input=False)
    )
