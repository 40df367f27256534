from enum import auto
from typing import Literal

from lumbung.core import refs
from lumbung.core.findings import Finding
from lumbung.core.paging import Window
from lumbung.core.records import Choice, Record, UnixTime


class CheckCause(Choice):
    NIGHTLY = auto()
    RECHECK = auto()  # of cash alone; found only among those that 0.1.0 stored
    ADMIN = auto()
    COMMAND = auto()


class CheckStatus(Choice):
    PENDING = auto()
    PASSED = auto()
    FAILED = auto()


class BookCheck(Record):
    check_id: refs.Serial[int]
    cause: CheckCause
    status: CheckStatus
    results: dict[str, list[Finding]]
    seal_head: str | None
    requested_at: UnixTime
    finished_at: UnixTime | None


class CheckSearch(Window):
    status: CheckStatus | None = None
    cause: CheckCause | None = None


class CheckFailed(Record):
    type: Literal["CHECK_FAILED"] = "CHECK_FAILED"
    event_id: str
    check_id: int
    failed: list[str]
    created_at: UnixTime
