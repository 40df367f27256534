"""Steering the running import. `admin` is None for the command line and for Updates sent through Temporal."""

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.errors import Refusal, VersionConflict
from lumbung.core.records import Record
from lumbung.core.runtime import Runtime
from lumbung.staff import audit
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested, Result
from lumbung.staff.permissions import Permission
from lumbung.vaults.plan import Plan
from migrate1to2 import runs
from migrate1to2.errors import ImportClosed, ImportNotRunning, NothingToApprove
from migrate1to2.runs import Run, State


def pause(conn: Connection, clock: Clock, admin: Admin | None) -> Run:
    """Waits for the batches under way. None begins afterwards."""
    return _change(conn, clock, admin, _lock(conn), "pause", paused=True)


def resume(conn: Connection, clock: Clock, admin: Admin | None) -> Run:
    return _change(conn, clock, admin, _lock(conn), "resume", paused=False, stop_after=None)


def approve_settings(conn: Connection, clock: Clock, admin: Admin | None, seen_version: str | None = None) -> Run:
    run = _lock(conn)
    if refusal := refusals(conn, run).get("approve"):
        raise refusal
    if seen_version not in (None, run.settings_version):
        raise VersionConflict("The import's settings are no longer the ones that were shown. Read them again.")
    return _change(conn, clock, admin, run, "approve_settings", settings_approved=True)


def cancel(conn: Connection, clock: Clock, admin: Admin | None) -> Run:
    """What was copied stays as after a rehearsal."""
    runs.lock(conn)
    run = runs.running(conn) or runs.final(conn)
    if run is None:
        raise ImportNotRunning
    if refusal := refusals(conn, run).get("cancel"):
        raise refusal
    runs.end(conn, clock, run.id, State.CANCELLED)
    return _change(conn, clock, admin, run, "cancel", state=State.CANCELLED)


def refusals(conn: Connection, run: Run) -> dict[str, Refusal]:
    """The commands that this run does not take as it stands, and why."""
    refused: dict[str, Refusal] = {}
    if run.state is not State.RUNNING:
        refused = dict.fromkeys(("pause", "resume", "approve"), ImportNotRunning())
    elif not run.settings:
        refused["approve"] = NothingToApprove("The import has translated no settings so far.")
    if run.state is State.PASSED:
        refused["cancel"] = ImportNotRunning()
    elif runs.has_moved_money(conn, run.id):
        refused["cancel"] = ImportClosed("This run has moved money, so it can only be finished.")
    return refused


class PlanApproval(Record):
    run_id: int
    plan: Plan


def request_plan_approval(conn: Connection, clock: Clock, admin: Admin) -> ApprovalRequested:
    run = _lock(conn)
    if run.plan is None or run.plan_approved:
        raise NothingToApprove("The import has no plan that waits for approval.")
    pending = "SELECT id FROM approvals WHERE id = %(id)s AND status = 'PENDING'"
    if approval_id := db.scalar(conn, pending, id=run.plan_approval_id):
        return ApprovalRequested(approval_id=approval_id)
    requested = APPROVE_PLAN.request(
        conn,
        clock,
        admin,
        PlanApproval(run_id=run.id, plan=run.plan),
        subject=f"import:{run.id}",
        effects=[run.plan.describe(), "Once a balance is on the plan, its dates can only come sooner."],
        summary=f"Put every balance imported from {run.source_name} on the plan {run.plan.name}",
        after={"plan": run.plan, "balances": run.tallies},
    )
    runs.update(conn, run.id, plan_approval_id=requested.approval_id)
    return requested


def _approve_plan(conn: Connection, runtime: Runtime, approval: Approval, payload: PlanApproval) -> Result:
    run = _lock(conn)
    if (run.id, run.plan) != (payload.run_id, payload.plan):
        raise ImportNotRunning(f"Run {payload.run_id} is over.")
    runs.update(conn, run.id, plan_approved=True)
    runs.wake(conn, run.id)
    return Result("The import may now use this plan. Its page shows how far it has come.")


APPROVE_PLAN = Action("import.plan", Permission.IMPORT_MANAGE, PlanApproval, _approve_plan)


def _lock(conn: Connection) -> Run:
    runs.lock(conn)
    if (run := runs.running(conn)) is None:
        raise ImportNotRunning
    return run


def _change(conn: Connection, clock: Clock, admin: Admin | None, run: Run, action: str, **values: object) -> Run:
    before = {name: getattr(run, name) for name in values}
    if before != values:
        runs.update(conn, run.id, **values)
        audit.record(
            conn,
            clock,
            admin.id if admin else None,
            f"import.{action}",
            f"import:{run.id}",
            before=before,
            after=values,
        )
    runs.wake(conn, run.id)
    return runs.get(conn, run.id)
