"""An approved change to many vaults. Its workflow applies it a batch a transaction, and nobody can stop it."""

from contextlib import suppress

from sqlalchemy import Connection, false

from lumbung.core import db, outbox, paging, sql
from lumbung.core.clock import Clock
from lumbung.core.errors import NotFound
from lumbung.core.outbox import TaskQueue, WorkflowKind
from lumbung.core.paging import Listing
from lumbung.core.runtime import Runtime
from lumbung.staff import wording
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, Result
from lumbung.staff.permissions import Permission
from lumbung.vaults import queries
from lumbung.vaults.changes.applying import save_changed
from lumbung.vaults.changes.schemas import AnyChange, BringForward, ChangePlan, MassChange, MassChangeSearch, ReleaseAll
from lumbung.vaults.errors import PlanBehind

BATCH_SIZE = 1000

VAULT_CHANGE_WORKFLOW = WorkflowKind(
    "vault-change",
    TaskQueue.STANDARD,
    open_entities="SELECT approval_id AS id, started_at AS due_at FROM vault_changes WHERE finished_at IS NULL",
)

_MASS_CHANGES = """
    SELECT vault_changes.*, summary, CASE WHEN finished_at IS NULL THEN 'RUNNING' ELSE 'DONE' END AS status
    FROM vault_changes JOIN approvals ON id = approval_id"""


def _start(conn: Connection, runtime: Runtime, approval: Approval, change: AnyChange) -> Result:
    """Locks no vault. A plan that is behind any of theirs is refused now, while the approver is there to hear it."""
    now = runtime.clock.now()
    plans = db.rows(
        conn,
        """SELECT min(id), max(id), count(*) FROM vaults
           WHERE next_release_at IS NOT NULL AND (%(ids)s::bigint[] IS NULL OR id = ANY (%(ids)s::bigint[]))
           GROUP BY first_wait_days, first_ratio, period_days, step_ratio""",
        ids=change.named_ids,
    )
    for one_of_each_plan in queries.read_vaults(conn, [first_id for first_id, _, _ in plans]):
        change.apply(one_of_each_plan, now)
    vaults = sum(count for _, _, count in plans)
    db.execute(
        conn,
        """INSERT INTO vault_changes (approval_id, last_vault_id, vaults, started_at)
           VALUES (%(id)s, %(last_vault_id)s, %(vaults)s, %(now)s)""",
        id=approval.approval_id,
        last_vault_id=max((last_id for _, last_id, _ in plans), default=0),
        vaults=vaults,
        now=now,
    )
    outbox.wake(conn, VAULT_CHANGE_WORKFLOW, [approval.approval_id])
    return Result(f"It is being applied to {wording.count(vaults, 'vault')}. Mass changes shows how far it has come.")


MASS_ACTIONS: dict[type[AnyChange], Action[AnyChange]] = {
    BringForward: Action("vault.bring_forward", Permission.VAULT_MANAGE, BringForward, _start),
    ReleaseAll: Action("vault.release_all", Permission.VAULT_MANAGE, ReleaseAll, _start),
    ChangePlan: Action("vault.change_plan", Permission.VAULT_MANAGE, ChangePlan, _start),
}


def change_next_batch(conn: Connection, clock: Clock, approval_id: int) -> MassChange:
    """The position commits with the vaults, so none is changed twice."""
    found = db.rows(
        conn,
        """SELECT action, payload, after_vault_id, last_vault_id FROM vault_changes JOIN approvals ON id = approval_id
           WHERE approval_id = %(id)s AND finished_at IS NULL FOR NO KEY UPDATE OF vault_changes""",
        id=approval_id,
    )
    for action, payload, after_id, last_id in found:
        (change_type,) = (each.payload_type for each in MASS_ACTIONS.values() if each.name == action)
        change, now = change_type.model_validate(payload), clock.now()
        chosen = sql.select(
            "SELECT id FROM vaults WHERE next_release_at IS NOT NULL AND id > %(after_id)s AND id <= %(last_id)s",
            sql.given("id = ANY (%(ids)s::bigint[])", ids=change.named_ids),
            columns=("id",),
        )
        ids = db.column(conn, chosen.order_by("id").limit(sql.number(BATCH_SIZE)), after_id=after_id, last_id=last_id)
        changed = []
        for vault in queries.lock_vaults(conn, ids):
            with suppress(PlanBehind):  # it has had a better plan since the approval, and keeps that
                if vault.next_release_at and (after := change.apply(vault, now)) != vault:
                    changed.append(after)
        save_changed(conn, changed)
        reached_id = ids[-1] if len(ids) == BATCH_SIZE else last_id
        db.execute(
            conn,
            """UPDATE vault_changes SET after_vault_id = %(reached_id)s, changed = changed + %(changed)s,
                                        finished_at = %(finished_at)s
               WHERE approval_id = %(id)s""",
            id=approval_id,
            reached_id=reached_id,
            changed=len(changed),
            finished_at=now if reached_id == last_id else None,
        )
    progress = db.fetch_optional(conn, MassChange, sql.select(_MASS_CHANGES, sql.equal(approval_id=approval_id)))
    if progress is None:
        raise NotFound("There is no such change to many vaults.")
    return progress


def list_mass_changes(conn: Connection, admin: Admin, search: MassChangeSearch) -> Listing[MassChange]:
    """They concern the whole business, so none is within a data scope."""
    visible = sql.ALWAYS if admin.scope_user_id is None else false()
    asked = sql.equal(approval_id=search.approval_id)
    return paging.fetch_listing(conn, MassChange, _MASS_CHANGES, search, visible, asked, order_by="approval_id DESC")
