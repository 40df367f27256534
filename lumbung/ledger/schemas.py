from typing import Annotated

from lumbung.core import refs, sql
from lumbung.core.meanings import Signed
from lumbung.core.money import Money
from lumbung.core.paging import PageRequest
from lumbung.core.records import FirstDay, Input, LastDay, Record, UnixTime
from lumbung.ledger.mutations import BizType, Currency, Kind


class Buckets(Record):
    currency: Currency
    available: Money
    frozen: Money


class Balance(Buckets):
    total_in: Money
    total_out: Money


class Entry(Record):
    id: refs.Serial[int]
    currency: Currency
    kind: Kind
    biz_type: BizType
    reference: refs.LedgerReference[str]
    amount: Money
    available_delta: Annotated[Money, Signed()]
    available_after: Money
    frozen_delta: Annotated[Money, Signed()]
    frozen_after: Money
    created_at: UnixTime


class EntryFilter(Input):
    biz_type: BizType | None = None
    currency: Currency | None = None
    since: FirstDay | None = None
    until: LastDay | None = None  # exclusive

    def conditions(self) -> list[sql.Condition]:
        return [
            sql.equal(biz_type=self.biz_type, currency=self.currency),
            sql.period("created_at", self.since, self.until),
        ]


class HistoryRequest(EntryFilter, PageRequest):
    pass
