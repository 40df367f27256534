from datetime import date

from lumbung.core import refs
from lumbung.core.money import Rupiah
from lumbung.core.paging import Window
from lumbung.core.records import Id, Record, UnixTime
from lumbung.treasury.cash.schemas import CashAccount
from lumbung.treasury.statements.matching import Outcome


class Statement(Record):
    statement_id: refs.Serial[int]
    account: CashAccount
    since: date
    until: date
    closing_balance_idr: Rupiah | None  # a bank's may lower its counted cash, until the feed has caught up
    counts: dict[Outcome, int]
    file_sha256: str
    uploaded_by: refs.Admin[int]
    uploaded_at: UnixTime


class Line(Record):
    outcome: Outcome
    day: date
    file_row: refs.Serial[int] | None
    their_reference: str | None
    description: str | None
    their_amount_idr: Rupiah | None
    our_reference: str | None
    our_amount_idr: Rupiah | None


class StatementSearch(Window):
    account: CashAccount | None = None


class LineSearch(Window):
    statement_id: refs.Serial[Id]
    outcome: Outcome | None = None
