"""Cursor pages for the app, offset listings for admins, and whole lists for exports."""

import base64
from collections.abc import Callable, Generator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import islice
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import BigInteger, Connection, bindparam, cast, func, select, text, tuple_

from lumbung.core import db, sql
from lumbung.core.errors import Fault, InvalidRequest
from lumbung.core.records import BIGINT_MAX, Input, Record
from lumbung.core.tables.errors import ExportTooLong

T = TypeVar("T")
R = TypeVar("R", bound=Record)

EXPORT_ROWS_MAX = 1_000_000  # a spreadsheet holds little more
EXPORT_BATCH_ROWS = 500

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class PageRequest(Input):
    cursor: Annotated[str, Field(max_length=200)] | None = None
    page_size: int = Field(20, strict=True, ge=1, le=100)


class Page(Record, Generic[T]):
    items: list[T]
    next_cursor: str | None


class Window(Input):
    offset: int = Field(0, strict=True, ge=0, le=10**9)
    limit: int = Field(20, strict=True, ge=1, le=200)


class _Whole(Window):
    """Takes a window's place in an export. Each `fetch_listing` then gives the next batch of one open cursor."""

    offset: ClassVar[int] = 0  # type: ignore[misc]
    limit: ClassVar[int] = EXPORT_BATCH_ROWS  # type: ignore[misc]
    _rows: Generator[Any] | None = None
    _total: int = 0
    _has_more: bool = False


class Listing(Record, Generic[T]):
    items: list[T]
    total: int


class Items(Record, Generic[T]):
    """A list that is always short enough to send whole."""

    items: list[T]


def encode_cursor(*position: int) -> str:
    return base64.urlsafe_b64encode(b"".join(part.to_bytes(8, signed=True) for part in position)).decode()


def decode_cursor(cursor: str | None, parts: int = 1) -> list[int]:
    """The position that a newest-first list continues below. No cursor means the very top."""
    if not cursor:
        return [BIGINT_MAX] * parts
    try:
        raw = base64.b64decode(cursor, altchars=b"-_", validate=True)
    except ValueError:
        raw = b""
    if len(raw) != 8 * parts:
        raise InvalidRequest("cursor: not one that this list gave out", field="cursor")
    return [int.from_bytes(raw[start : start + 8], signed=True) for start in range(0, len(raw), 8)]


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


def page_of(found: list[T], request: PageRequest, position: Callable[[T], tuple[int, ...]]) -> Page[T]:
    """`found` holds one row more than the page, if there is one."""
    items = found[: request.page_size]
    return Page(items=items, next_cursor=encode_cursor(*position(items[-1])) if len(found) > len(items) else None)


def fetch_page(
    conn: Connection,
    model: type[R],
    fixed: str,
    page: PageRequest,
    /,
    *conditions: sql.Condition,
    key: str | tuple[str, ...] = "id",
    **params: object,
) -> Page[R]:
    """A page of a fixed SELECT, highest `key` first: integer columns, unique together, that the model also has."""
    keys = (key,) if isinstance(key, str) else key
    below = {f"below_{place}": value for place, value in enumerate(decode_cursor(page.cursor, len(keys)))}
    query, filters = sql.prepare(_page, fixed, conditions, keys, page.page_size)
    found = db.fetch_all(conn, model, query, **below, **filters, **params)
    return page_of(found, page, lambda row: tuple(getattr(row, name) for name in keys))


def fetch_listing(
    conn: Connection,
    model: type[R],
    source: str | sql.Select,
    window: Window,
    /,
    *conditions: sql.Condition,
    order_by: str = "id DESC",
    total_max: int | None = None,
    **params: object,
) -> Listing[R]:
    """A window on a SELECT. Counting stops at `total_max`."""
    if isinstance(window, _Whole):
        return _next_batch(conn, model, sql.select(source, *conditions), window, order_by, params)
    shown, filters = sql.prepare(_window, source, conditions, order_by, window.limit, window.offset)
    counted, _ = sql.prepare(_count, source, conditions, total_max)
    params |= filters
    return Listing(items=db.fetch_all(conn, model, shown, **params), total=db.scalar(conn, counted, **params))


@cache
def without_window(search: type[BaseModel]) -> type[BaseModel]:
    """A list's request without `offset` and `limit`, for `every_row`."""
    if not issubclass(search, Window):
        return search
    name = f"{search.__name__.removesuffix('Window')}Export"
    return type(name, (_Whole, search), {"__module__": search.__module__})


def every_row(search: BaseModel, ask: Callable[[], Listing[T] | Items[T]]) -> Generator[T]:
    """`ask` answers this very `search`, each time in the same transaction. Close this before that ends."""
    whole = search if isinstance(search, _Whole) else _Whole()
    try:
        reply = ask()
        if whole._rows is None and isinstance(reply, Listing) and reply.total > len(reply.items):
            raise Fault("A list that does not page with `fetch_listing` would be exported in part.")
        yield from reply.items
        while whole._has_more:
            yield from ask().items
    finally:
        if whole._rows:
            whole._rows.close()


def _next_batch(
    conn: Connection, model: type[R], query: sql.Select, whole: _Whole, order_by: str, params: dict[str, object]
) -> Listing[R]:
    if whole._rows is None:
        whole._total = db.scalar(conn, _count(query, EXPORT_ROWS_MAX + 1), **params)
        if whole._total > EXPORT_ROWS_MAX:
            raise ExportTooLong(max_rows=EXPORT_ROWS_MAX)
        # Or Postgres would plan for the first tenth, and walk a whole table in order for the few rows of a scope.
        db.execute(conn, "SET LOCAL cursor_tuple_fraction = 1")
        whole._rows = db.stream(conn, query.order_by(text(order_by)), **params)
    found: list[Any] = list(islice(whole._rows, EXPORT_BATCH_ROWS))
    whole._has_more = len(found) == EXPORT_BATCH_ROWS
    names = found[0]._fields if found else ()
    items = [model.model_validate(dict(zip(names, row, strict=True))) for row in found]
    return Listing(items=items, total=whole._total)


def _page(query: sql.Select, keys: tuple[str, ...], page_size: int) -> sql.Select:
    position = tuple_(*(cast(bindparam(f"below_{place}"), BigInteger) for place in range(len(keys))))
    below = query.where(tuple_(*map(sql.column, keys)) < position)
    return below.order_by(*(sql.column(name).desc() for name in keys)).limit(sql.number(page_size + 1))


def _window(query: sql.Select, order_by: str, limit: int, offset: int) -> sql.Select:
    return query.order_by(text(order_by)).limit(sql.number(limit)).offset(sql.number(offset))


def _count(query: sql.Select, total_max: int | None) -> sql.Select:
    counted = query.with_only_columns(sql.number(1)).limit(sql.number(total_max) if total_max else None)
    return select(func.count()).select_from(counted.subquery())
