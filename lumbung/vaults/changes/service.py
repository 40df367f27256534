from sqlalchemy import Connection

from lumbung.core import db, sql
from lumbung.core.clock import Clock
from lumbung.core.errors import Forbidden
from lumbung.core.money import format_amount
from lumbung.staff import audit, scope, wording
from lumbung.staff.admins import Admin
from lumbung.vaults import queries
from lumbung.vaults.changes.applying import SCHEDULE_COLUMNS, save_changed
from lumbung.vaults.changes.batches import MASS_ACTIONS
from lumbung.vaults.changes.schemas import AnyChange, ChangePlan, ChangeResult, PlannedVault
from lumbung.vaults.errors import VaultNotFound


def change_vaults(conn: Connection, clock: Clock, admin: Admin, change: AnyChange) -> ChangeResult:
    """One vault changes at once. More than one is a mass release by any name, and waits for approval."""
    ids = change.named_ids
    if ids is not None:
        named = sql.select("SELECT id, user_id FROM vaults WHERE id = ANY (%(ids)s::bigint[])", scope.visible(admin))
        if missing := set(ids).difference(db.column(conn, named, ids=ids)):
            raise VaultNotFound(vault_id=min(missing))
        if len(ids) == 1:
            return ChangeResult(approval_id=None, changed=_change_one(conn, clock, admin, change, ids[0]))
    if admin.scope_user_id is not None:
        raise Forbidden("An admin with a data scope changes one vault at a time.")
    ((count, holders, unreleased),) = db.rows(
        conn,
        """SELECT count(*), count(DISTINCT user_id), coalesce(sum(total - released), 0) FROM vaults
           WHERE next_release_at IS NOT NULL AND (%(ids)s::bigint[] IS NULL OR id = ANY (%(ids)s::bigint[]))""",
        ids=ids,
    )
    requested = MASS_ACTIONS[type(change)].request(
        conn,
        clock,
        admin,
        change,
        subject="vaults",
        summary=f"{change.describe()}: {'all ' if ids is None else ''}{wording.count(count, 'open vault')}",
        effects=[
            f"They belong to {wording.count(holders, 'holder')}, and have {wording.coin(unreleased)} left to release.",
            change.effect(),
            "Nobody can stop or undo it.",
        ],
        before={"open_vaults": count, "unreleased": format_amount(unreleased)},
        after=change.model_dump(mode="json", exclude={"request_id"}, exclude_none=True),
    )
    return ChangeResult(approval_id=requested.approval_id)


def _change_one(conn: Connection, clock: Clock, admin: Admin, change: AnyChange, vault_id: int) -> bool:
    (before,) = queries.lock_vaults(conn, [vault_id])
    if isinstance(change, ChangePlan):
        change.require_current(PlannedVault(vault_id=vault_id, plan=before.plan))
    if not before.next_release_at or (after := change.apply(before, clock.now())) == before:
        return False
    save_changed(conn, [after])
    differing = [name for name in SCHEDULE_COLUMNS if getattr(before, name) != getattr(after, name)]
    audit.record(
        conn,
        clock,
        admin.id,
        MASS_ACTIONS[type(change)].name,
        f"vault:{vault_id}",
        user_id=before.user_id,
        reason=change.reason,
        before={name: getattr(before, name) for name in differing},
        after={name: getattr(after, name) for name in differing},
    )
    return True
