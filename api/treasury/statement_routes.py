from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import Connection

from api.bodies import RAW_UPLOAD, Upload
from api.calls import AdminCall, needs
from api.downloads import RETURNS_CSV
from api.exports import send_list
from lumbung.core import refs
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input
from lumbung.staff.permissions import Permission
from lumbung.treasury.statements import differences, layouts, service
from lumbung.treasury.statements.reading import service as reading
from lumbung.treasury.statements.reading.schemas import StatementOptions
from lumbung.treasury.statements.schemas import (
    DifferenceSearch,
    Explanation,
    Line,
    LineRef,
    LineSearch,
    OpenLine,
    OrdersRequested,
    Pairing,
    Statement,
    StatementDetail,
    StatementSearch,
)

router = APIRouter(tags=["statement"])

Reader = Annotated[AdminCall, needs(Permission.TREASURY_READ)]
Manager = Annotated[AdminCall, needs(Permission.TREASURY_MANAGE)]


class LayoutRef(Input):
    layout_id: refs.Serial[Id]


class StatementRef(Input):
    statement_id: refs.Serial[Id]


@router.post("/files/statement", openapi_extra=RAW_UPLOAD)
def upload_statement(content: Upload, options: Annotated[StatementOptions, Query()], call: Manager) -> Statement:
    """The body is the file itself: CSV, a workbook, MT940 or camt.053, up to 10 MB and 100,000 lines.

    A table that does not explain itself is refused, with its first rows in `metadata.question`. Send it again with
    the answer as parameters, which is then remembered for files with the same headings.
    """
    with call.begin() as conn:
        known = layouts.answers(conn, options.account)
    file = reading.read(content, options, known, call.runtime.clock)
    with call.begin() as conn:
        return service.upload(conn, call.runtime, call.admin, options.account, file)


@router.post("/v1/admin/statement-layout/list")
def list_layouts(body: Window, call: Reader) -> Listing[layouts.KnownLayout]:
    """The remembered answers."""
    with call.begin() as conn:
        return layouts.list_layouts(conn, body)


@router.post("/v1/admin/statement-layout/forget")
def forget_layout(body: LayoutRef, call: Manager) -> layouts.KnownLayout:
    """The next file with these headings is asked about again."""
    with call.begin() as conn:
        return layouts.forget(conn, call.runtime.clock, call.admin.id, body.layout_id)


@router.post("/v1/admin/statement/list")
def list_statements(body: StatementSearch, call: Reader) -> Listing[Statement]:
    with _caught_up(call) as conn:
        return service.list_statements(conn, body)


@router.post("/v1/admin/statement/detail")
def read_statement(body: StatementRef, call: Reader) -> StatementDetail:
    with _caught_up(call) as conn:
        return service.get_detail(conn, call.clock, body.statement_id)


@router.post("/v1/admin/statement/lines")
def list_lines(body: LineSearch, call: Reader) -> Listing[Line]:
    with _caught_up(call) as conn:
        return service.list_lines(conn, body)


@router.post("/v1/admin/statement/export", **RETURNS_CSV)
def export_lines(body: StatementRef, call: Reader) -> Response:
    """Every line with its outcome, as CSV."""
    with call.begin() as conn:
        service.catch_up(conn, call.runtime)
    return send_list(call, f"statement-{body.statement_id}.csv", list_lines, body)


@router.post("/v1/admin/statement/differences")
def list_differences(body: DifferenceSearch, call: Reader) -> Listing[OpenLine]:
    """The lines that are not matched, each with what could explain it."""
    with _caught_up(call) as conn:
        return differences.list_differences(conn, call.runtime, body)


@router.post("/v1/admin/statement/resolve")
def resolve_difference(body: Explanation, call: Manager) -> OrdersRequested:
    """Asks for the order that a line stands for. Once a second admin has approved it, the two are paired."""
    return call.idempotent(
        body, OrdersRequested, lambda conn, _: differences.resolve(conn, call.runtime, call.admin, body)
    )


@router.post("/v1/admin/statement/pair")
def pair_line(body: Pairing, call: Manager) -> Line:
    """Says which of our records a line stands for. It moves no money, and holds in later uploads too."""
    with call.begin() as conn:
        return differences.pair(conn, call.runtime, call.admin, body)


@router.post("/v1/admin/statement/unpair")
def unpair_line(body: LineRef, call: Manager) -> Line:
    """Leaves a line to be paired by its reference or amount again."""
    with call.begin() as conn:
        return differences.unpair(conn, call.runtime, call.admin, body)


@contextmanager
def _caught_up(call: AdminCall) -> Iterator[Connection]:
    with call.begin() as conn:
        service.catch_up(conn, call.runtime)
        yield conn
