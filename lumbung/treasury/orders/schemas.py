from datetime import datetime
from decimal import Decimal
from typing import Annotated, TypedDict

from pydantic import Field

from lumbung.core import refs
from lumbung.core.meanings import Signed
from lumbung.core.money import BankedCoin, Money
from lumbung.core.paging import Window
from lumbung.core.records import Id, Record, UnixTime
from lumbung.ledger.mutations import BizType, Currency
from lumbung.staff.approvals import ApprovalRequested


class Operation(Record):
    operation_id: refs.Serial[int]  # also the id of its approval
    kind: BizType
    amount: Money
    bank_change: Annotated[BankedCoin, Signed()]
    provider_change: Annotated[BankedCoin, Signed()]
    reference: str | None
    reason: str | None
    user_id: refs.User[int] | None
    vault_id: refs.Vault[int] | None
    entry_ids: list[refs.Entry[int]]
    reverses_id: refs.Operation[int] | None
    reversed_by_id: refs.Operation[int] | None
    created_at: UnixTime

    @property
    def currency(self) -> Currency:
        return Currency.CONSUME if self.kind is BizType.CONSUME_GRANT else Currency.COIN


class OperationSearch(Window):
    kind: BizType | None = None
    user_id: refs.User[Id] | None = None


class OrderRequested(ApprovalRequested):
    # For the console. It is not sent, since programs pass this reply on whole to `approval/approve`.
    warning: str | None = Field(None, exclude=True)


class Details(TypedDict, total=False):
    reference: str | None
    reason: str
    entry_ids: list[int]
    bank_change: Decimal
    provider_change: Decimal
    reverses_id: int | None
    vault_id: int
    counts_from: datetime | None
