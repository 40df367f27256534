from typing import Annotated

from fastapi import APIRouter, Response

from api.calls import AdminCall, needs
from api.downloads import RETURNS_CSV
from api.exports import send_csv
from lumbung.core import refs
from lumbung.core.paging import Items, Listing
from lumbung.core.records import Id, Input
from lumbung.ledger.schemas import Balance
from lumbung.staff.permissions import Permission
from lumbung.wallet import queries
from lumbung.wallet.schemas import BookedEntry, EntrySearch, StatementRequest

router = APIRouter(prefix="/v1/admin/ledger", tags=["ledger"])

Reader = Annotated[AdminCall, needs(Permission.LEDGER_READ)]


class WalletOwner(Input):
    user_id: refs.User[Id]


@router.post("/list")
def list_entries(body: EntrySearch, call: Reader) -> Listing[BookedEntry]:
    """Newest first. For an admin with a data scope, a total of 10,001 means "more than 10,000"."""
    with call.begin_on_replica() as conn:
        return queries.search_entries(conn, call.admin, body)


@router.post("/balances")
def balances(body: WalletOwner, call: Reader) -> Items[Balance]:
    with call.begin() as conn:
        return Items(items=queries.balances_of(conn, call.admin, body.user_id))


@router.post("/statement", **RETURNS_CSV)
def statement(body: StatementRequest, call: Reader) -> Response:
    name = f"statement-{body.user_id}.csv"
    return send_csv(call, name, body, lambda conn: queries.statement_of(conn, call.clock, call.admin, body))
