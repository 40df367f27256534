from sqlalchemy import Connection

from lumbung.core.clock import Clock
from lumbung.core.money import format_amount
from lumbung.ledger.books import Books
from lumbung.ledger.mutations import BizType
from lumbung.messaging import notices
from lumbung.messaging.notice_texts import NoticeKind
from lumbung.staff import wording
from lumbung.staff.approvals import Approval
from lumbung.treasury.orders import operations
from lumbung.treasury.orders.grants import Goodwill
from lumbung.treasury.orders.service import shifts
from lumbung.vaults import service as vaults
from lumbung.vaults.plan import Plan
from lumbung.vaults.schemas import Origin


class VaultGrant(Goodwill):
    action_name = "treasury.grant_vault"

    plan: Plan

    def describe(self, conn: Connection, coin_idr: int) -> str:
        return f"Grant a vault of {wording.coin(self.amount)} to {wording.user(conn, self.user_id)}"

    def effects(self, conn: Connection, books: Books) -> list[str]:
        return [*shifts(books, reserve=-self.amount), self.plan.describe(), "It cannot be taken back or delayed."]

    def carry_out(self, conn: Connection, clock: Clock, approval: Approval, books: Books) -> None:
        (vault,) = vaults.open_vaults(conn, clock, Origin.GRANT, self.plan, [(self.user_id, self.amount)])
        granted = {"amount": format_amount(self.amount), "currency": "COIN", "reference": f"vault:{vault.id}"}
        notices.tell(conn, clock, self.user_id, NoticeKind.VAULT_GRANTED, **granted)
        operations.record(
            conn, clock, approval, BizType.VAULT_GRANT, self.amount, reason=self.reason, vault_id=vault.id
        )
