from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, Nothing, needs
from lumbung.core import refs
from lumbung.core.paging import Items, Listing
from lumbung.core.records import Id, Input, Record
from lumbung.staff.permissions import Permission
from lumbung.treasury import seal
from lumbung.treasury.book_checks import service as book_checks
from lumbung.treasury.book_checks.schemas import BookCheck, CheckSearch
from lumbung.treasury.coverage import report
from lumbung.treasury.coverage import service as coverage
from lumbung.treasury.coverage.schemas import CoveragePoint, CoverageReport, DueOnDay, HistoryRequest, Interval
from lumbung.treasury.orders import operations
from lumbung.treasury.orders import service as orders
from lumbung.treasury.orders.funding import CashMove, Drawing, Funding, Loss, ShortfallCover
from lumbung.treasury.orders.grants import ConsumeGrant, Goodwill
from lumbung.treasury.orders.reversals import Reversal
from lumbung.treasury.orders.schemas import Operation, OperationSearch, OrderRequested
from lumbung.treasury.orders.service import Order
from lumbung.treasury.seal import Head
from lumbung.vaults.grants import VaultGrant

router = APIRouter(prefix="/v1/admin/treasury", tags=["treasury"])

Reader = Annotated[AdminCall, needs(Permission.TREASURY_READ)]
Manager = Annotated[AdminCall, needs(Permission.TREASURY_MANAGE)]


class FineHistoryRequest(HistoryRequest):
    interval: Interval = Interval.DAY


class OperationRef(Input):
    operation_id: refs.Serial[Id]


class CheckRef(Input):
    check_id: refs.Serial[Id]


class Chain(Record):
    seal: Head | None


@router.post("/coverage")
def read_coverage(body: Nothing, call: Reader) -> CoverageReport:
    with call.begin() as conn:
        return report.coverage_report(conn, call.runtime)


@router.post("/coverage-history")
def read_coverage_history(body: FineHistoryRequest, call: Reader) -> Items[CoveragePoint]:
    with call.begin_on_replica() as conn:
        return Items(items=coverage.history(conn, call.clock, body.days, body.interval))


@router.post("/falling-due")
def read_falling_due(body: HistoryRequest, call: Reader) -> Items[DueOnDay]:
    """Vault releases, maturities and yield for each day from today."""
    with call.begin_on_replica() as conn:
        return Items(items=report.falling_due(conn, call.runtime, body.days))


@router.post("/fund")
def fund(body: Funding, call: Manager) -> OrderRequested:
    """The operator's own money, paid in. It closes the shortfall first; the rest goes to the reserve."""
    return _request(body, call)


@router.post("/draw")
def draw(body: Drawing, call: Manager) -> OrderRequested:
    """Takes money out of the free reserve. Refused while intake is closed."""
    return _request(body, call)


@router.post("/move")
def move(body: CashMove, call: Manager) -> OrderRequested:
    """Records a transfer between the bank and the provider."""
    return _request(body, call)


@router.post("/loss")
def loss(body: Loss, call: Manager) -> OrderRequested:
    """Writes off missing cash: against the reserve first, then as shortfall."""
    return _request(body, call)


@router.post("/cover-shortfall")
def cover_shortfall(body: ShortfallCover, call: Manager) -> OrderRequested:
    """Closes shortfall with money that is in the reserve already."""
    return _request(body, call)


@router.post("/goodwill")
def goodwill(body: Goodwill, call: Manager) -> OrderRequested:
    """Credits a wallet from the free reserve."""
    return _request(body, call)


@router.post("/grant-vault")
def grant_vault(body: VaultGrant, call: Manager) -> OrderRequested:
    """A bonus that vests, from the free reserve."""
    return _request(body, call)


@router.post("/grant-consume")
def grant_consume(body: ConsumeGrant, call: Manager) -> OrderRequested:
    """Promotional credit, which is not money."""
    return _request(body, call)


@router.post("/reverse")
def reverse(body: Reversal, call: Manager) -> OrderRequested:
    """Undoes a funding or a cash move, or refunds what a user paid the operator."""
    return _request(body, call)


@router.post("/operations")
def list_operations(body: OperationSearch, call: Reader) -> Listing[Operation]:
    with call.begin() as conn:
        return operations.list_operations(conn, body)


@router.post("/operation")
def read_operation(body: OperationRef, call: Reader) -> Operation:
    with call.begin() as conn:
        return operations.get_operation(conn, body.operation_id)


@router.post("/run-check")
def run_check(body: Nothing, call: Manager) -> BookCheck:
    """Starts the nightly check now. Read its outcome with `/check`."""
    with call.begin() as conn:
        return book_checks.request_check(conn, call.clock, call.admin)


@router.post("/checks")
def list_checks(body: CheckSearch, call: Reader) -> Listing[BookCheck]:
    with call.begin() as conn:
        return book_checks.list_checks(conn, body)


@router.post("/check")
def read_check(body: CheckRef, call: Reader) -> BookCheck:
    with call.begin() as conn:
        return book_checks.get_check(conn, body.check_id)


@router.post("/seal")
def read_seal(body: Nothing, call: Reader) -> Chain:
    """The head of the ledger's hash chain, to keep outside the database."""
    with call.begin() as conn:
        return Chain(seal=seal.head(conn))


def _request(order: Order, call: AdminCall) -> OrderRequested:
    return call.idempotent(order, OrderRequested, lambda conn, _: orders.request(conn, call.runtime, call.admin, order))
