from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Annotated

from pydantic import Field

from lumbung.core import refs
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.paging import Window
from lumbung.core.records import BIGINT_MAX, FirstDay, Id, Input, LastDay, Name, Reason, Record, UnixTime

OWN_SOURCE = "lumbung"


class PointReason(StrEnum):
    """In lower case, as partners already send them."""

    CONTENT_APPROVED = auto()
    CONTENT_REMOVED = auto()
    DAILY_CHECKIN = auto()
    LIKED = auto()

    ADMIN_GRANT = auto()
    ADMIN_DEDUCT = auto()
    MIGRATION = auto()
    LEVEL_UP = auto()
    LEVEL_REVERSAL = auto()
    REGISTER_GIFT = auto()


@dataclass(frozen=True, slots=True)
class Change:
    user_id: int
    delta: int
    reason: PointReason
    idempotency_key: str  # unique within the source
    source_app: str = OWN_SOURCE
    ref: str | None = None
    actor_user_id: int | None = None
    admin_id: int | None = None
    note: str | None = None


DELTA_MAX = 1_000_000

PARTNER_REASONS = (
    PointReason.CONTENT_APPROVED,
    PointReason.CONTENT_REMOVED,
    PointReason.DAILY_CHECKIN,
    PointReason.LIKED,
)

# Checked by the service, since partners expect a code of its own for a bad delta.
Delta = Annotated[int, Field(strict=True, description="Not zero, and within 1,000,000 either way.")]


class PartnerAward(Input):
    delta: Delta
    reason: str = Field(description=f"One of {', '.join(PARTNER_REASONS)}.")
    idempotency_key: str = Field(min_length=1, max_length=200)
    ref: Annotated[str, Field(max_length=200)] | None = None
    actor_user_id: Annotated[int, Field(strict=True, ge=0, le=BIGINT_MAX)] | None = None
    note: Annotated[str, Field(max_length=1000)] | None = None


class Adjustment(RepeatableRequest):
    user_id: refs.User[Id]
    delta: Delta
    note: Reason


class PointBalance(Record):
    user_id: refs.User[int]
    balance: int


class Awarded(PointBalance):
    applied: bool


class PointEntry(Record):
    id: refs.Serial[int]
    delta: int
    reason: PointReason
    source_app: str
    ref: str | None
    created_at: UnixTime


class StaffPointEntry(PointEntry):
    user_id: refs.User[int]
    actor_user_id: refs.User[int] | None
    admin_id: refs.Admin[int] | None
    note: str | None


class PointLog(Record):
    items: list[PointEntry]
    has_more: bool


class LogQuery(Input):
    limit: int = Field(20, ge=1, le=100)
    before_id: int = Field(0, ge=0, le=BIGINT_MAX, description="The last id of the page before.")
    reason: str = ""


class PointSearch(Window):
    user_id: refs.User[Id] | None = None
    reason: PointReason | None = None
    source_app: Name | None = None
    since: FirstDay | None = None
    until: LastDay | None = Field(None, description="Exclusive.")


class PointTotal(Record):
    entries: int
    added: int
    taken: int
    net: int


class ReasonTotal(PointTotal):
    reason: PointReason


class SourceTotal(PointTotal):
    source_app: str
