"""Pages in an order that is not the id's alone."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from lumbung.errors import InvalidRequest
from lumbung.paging import Page, PageRequest, decode_cursor, encode_cursor
from lumbung.records import BIGINT_MAX

T = TypeVar("T")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def page_of(found: list[T], request: PageRequest, position: Callable[[T], tuple[int, int]]) -> Page[T]:
    """`found` holds one row more than the page, if there is one."""
    items = found[: request.page_size]
    return Page(items=items, next_cursor=encode_cursor(*position(items[-1])) if len(found) > len(items) else None)


def time_position(moment: datetime, row_id: int) -> tuple[int, int]:
    return (moment - _EPOCH) // _MICROSECOND, row_id


def before_time(request: PageRequest) -> dict[str, object]:
    """The parameters `before_at` and `before_id` of a newest-first list."""
    if not request.cursor:
        return {"before_at": datetime.max.replace(tzinfo=UTC), "before_id": BIGINT_MAX}
    microseconds, row_id = decode_cursor(request.cursor, 2)
    try:
        return {"before_at": _EPOCH + microseconds * _MICROSECOND, "before_id": row_id}
    except OverflowError:
        raise InvalidRequest("cursor: not one that this list gave out", field="cursor") from None
