"""Every admin list as a CSV file. The list's own route gives the rows, so its permission, filters and scope apply."""

import time
from collections.abc import Callable, Container, Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Any, get_args, get_type_hints
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, JsonValue
from pydantic_core import to_json
from sqlalchemy import Connection

from api.calls import AdminCall
from api.downloads import RETURNS_CSV, StreamedCsv
from lumbung.core import db, paging
from lumbung.core.errors import Fault
from lumbung.core.paging import Items, Listing
from lumbung.core.tables.writing import Value, csv_lines
from lumbung.staff import audit

Endpoint = Callable[..., Any]

FIRST_LINES = 100  # made before the reply starts
SECONDS_MAX = 1800  # an open snapshot keeps Postgres from clearing away old rows


@dataclass(frozen=True)
class _OnOneConnection(AdminCall):
    """Lends a list's route the export's transaction, in which its cursor lives."""

    conn: Connection

    def begin(self) -> AbstractContextManager[Connection]:
        return nullcontext(self.conn)

    def begin_on_replica(self) -> AbstractContextManager[Connection]:
        return nullcontext(self.conn)


def send_csv(
    call: AdminCall, file_name: str, filters: BaseModel, write: Callable[[Connection], Generator[bytes]]
) -> Response:
    """From one snapshot of the replica. A refusal comes before the reply starts, and so does the audit log's entry."""

    def in_one_transaction() -> Generator[bytes]:
        with call.begin_on_replica() as conn:
            db.use_one_snapshot(conn)
            db.execute(conn, "SET TRANSACTION READ ONLY")
            db.extend_deadline(conn)
            ends_at = time.monotonic() + SECONDS_MAX
            with closing(write(conn)) as written:
                for line in written:
                    if time.monotonic() > ends_at:
                        raise Fault("An export was cut off, since it took too long.")
                    yield line

    asked = filters.model_dump(mode="json", exclude_none=True)
    subject = call.request.scope["path"].removeprefix("/v1/admin/").removesuffix("/export")
    with ExitStack() as on_failure:
        lines = on_failure.enter_context(closing(in_one_transaction()))
        first = b"".join(islice(lines, FIRST_LINES))
        with call.begin() as conn:
            audit.record(conn, call.clock, call.admin.id, "export", subject, user_id=asked.get("user_id"), after=asked)
        on_failure.pop_all()
    return StreamedCsv(file_name, first, lines)


def send_list(call: AdminCall, file_name: str, endpoint: Endpoint, filters: BaseModel) -> Response:
    """All the rows of a list's route. `filters` is its body, or as much of it as was asked for."""
    hints = get_type_hints(endpoint)
    body = paging.without_window(hints["body"]).model_construct(filters.model_fields_set, **dict(filters))
    row_type = _row_type(hints["return"])
    shown = [name for name, field in row_type.model_fields.items() if not field.exclude]
    names = [*shown, *row_type.model_computed_fields]

    def write(conn: Connection) -> Generator[bytes]:
        lent = _OnOneConnection(call.request, call.token, call.sign_in, call.admin, conn)
        with closing(paging.every_row(body, lambda: endpoint(body=body, call=lent))) as rows:
            yield from csv_lines(names, (_cells(row_type, row, names, call.clock.zone) for row in rows))

    return send_csv(call, file_name, filters, write)


def export_router(routers: Sequence[APIRouter], changing: Container[str]) -> APIRouter:
    """Has `<path>/export` for each route that answers with a list of records, unless its path is in `changing`."""
    exports = APIRouter()
    for route in (route for router in routers for route in router.routes if isinstance(route, APIRoute)):
        if _is_list(route.response_model) and route.path not in changing:
            exports.post(f"{route.path}/export", tags=route.tags, **RETURNS_CSV)(_exporter(route))
    return exports


def _exporter(route: APIRoute) -> Endpoint:
    name = route.path.removeprefix("/v1/admin/")

    def export(body: Any, call: Any) -> Response:
        return send_list(call, f"{name.replace('/', '-')}-{call.clock.today()}.csv", route.endpoint, body)

    hints = get_type_hints(route.endpoint, include_extras=True)
    export.__annotations__ |= {"body": paging.without_window(hints["body"]), "call": hints["call"]}
    export.__doc__ = f"All the rows of `{name}` that meet the filters, as CSV. At most {paging.EXPORT_ROWS_MAX:,}."
    return export


def _is_list(reply: object) -> bool:
    return isinstance(reply, type) and issubclass(reply, Listing | Items) and issubclass(_row_type(reply), BaseModel)


def _row_type(reply: type[BaseModel]) -> type[BaseModel]:
    row_type: type[BaseModel] = get_args(reply.model_fields["items"].annotation)[0]
    return row_type


def _cells(row_type: type[BaseModel], row: BaseModel, names: list[str], zone: ZoneInfo) -> list[Value]:
    """From the row as the list sends it, so that whatever its reply leaves out or masks stays so."""
    sent = row_type.__pydantic_serializer__.to_python(row, mode="json")
    return [_cell(sent[name], getattr(row, name), zone) for name in names]


def _cell(sent: JsonValue, value: object, zone: ZoneInfo) -> Value:
    """JSON has lost the types of amounts and times."""
    if isinstance(sent, str):
        return Decimal(sent) if isinstance(value, Decimal) else sent
    if isinstance(sent, int) and isinstance(value, datetime):
        return datetime.fromtimestamp(sent, zone)
    return to_json(sent).decode() if isinstance(sent, list | dict) else sent
