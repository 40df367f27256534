"""A repair shows what it would change, waits for a second admin, and then changes exactly that or asks again."""

from collections.abc import Sequence
from enum import auto

from pydantic import Field
from sqlalchemy import Connection

from lumbung.core import db, outbox, paging, refs
from lumbung.core.clock import Clock
from lumbung.core.errors import Forbidden, Unauthenticated
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.outbox import TaskQueue, WorkflowKind
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Choice, Id, Input, Reason, Record, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.loyalty.exhibitions import differences, seasons
from lumbung.loyalty.exhibitions.differences import Difference, Total
from lumbung.loyalty.exhibitions.errors import RepairInProgress, RepairNotFound
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels import rules
from lumbung.staff import admins, audit
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, Result
from lumbung.staff.permissions import Permission

REPAIR_WORKFLOW = WorkflowKind(
    "repair",
    TaskQueue.STANDARD,
    open_entities="SELECT id, NULL AS due_at FROM exhibition_repairs WHERE finished_at IS NULL",
)

_REPAIRS = "SELECT *, id AS repair_id FROM exhibition_repairs"
_SHOWN = "SELECT * FROM repair_differences WHERE repair_id = %(repair_id)s AND preview = %(preview)s"


class RepairStatus(Choice):
    PREVIEWING = auto()
    AWAITING_APPROVAL = auto()
    APPROVED = auto()
    APPLIED = auto()
    NOTHING_TO_DO = auto()
    CANCELLED = auto()


class Repair(Record):
    repair_id: refs.Serial[int]
    status: RepairStatus
    reason: str
    reset_without_exhibitions: bool
    preview: int
    approval_id: refs.Approval[int] | None
    requested_by: refs.Admin[int]
    requested_at: UnixTime
    finished_at: UnixTime | None


class RepairRequest(RepeatableRequest):
    reason: Reason
    reset_without_exhibitions: bool = Field(
        False, description="Also sets to zero each total that has no exhibitions, and takes back its points."
    )


class RepairRef(Input):
    repair_id: refs.Serial[Id]


class RepairWindow(RepairRef, Window):
    pass


def start(conn: Connection, clock: Clock, admin: Admin, request: RepairRequest) -> Repair:
    repair = db.fetch_optional(
        conn,
        Repair,
        """INSERT INTO exhibition_repairs (reason, reset_without_exhibitions, requested_by, requested_at)
           VALUES (%(reason)s, %(reset)s, %(admin_id)s, %(now)s) ON CONFLICT DO NOTHING RETURNING *, id AS repair_id""",
        reason=request.reason,
        reset=request.reset_without_exhibitions,
        admin_id=admin.id,
        now=clock.now(),
    )
    if repair is None:
        raise RepairInProgress
    audit.record(conn, clock, admin.id, "exhibition.repair.start", f"repair:{repair.repair_id}", reason=request.reason)
    outbox.wake(conn, REPAIR_WORKFLOW, [repair.repair_id])
    return repair


def propose(conn: Connection, clock: Clock, repair_id: int) -> Repair:
    """Recounts, and asks a second admin to approve what it found."""
    repair = _lock(conn, repair_id)
    if repair.status is not RepairStatus.PREVIEWING:
        return repair
    if found := differences.find(conn, reset_without_exhibitions=repair.reset_without_exhibitions):
        _ask(conn, clock, repair, found)
    else:
        _finish(conn, clock, repair_id, RepairStatus.NOTHING_TO_DO)
    return get(conn, repair_id)


def apply(conn: Connection, clock: Clock, repair_id: int) -> Repair:
    """Changes exactly what was approved. If a recount finds anything else, the repair is back to PREVIEWING."""
    repair = _lock(conn, repair_id)
    if repair.status is not RepairStatus.APPROVED:
        return repair
    # Reports, rule changes and rebuilds wait from the recount until the commit.
    seasons.lock_open(conn, alone=True)
    for ladder in (Ladder.USER_HOURS, Ladder.ASSET_HOURS):
        rules.lock(conn, ladder, to_edit=True)
    found = differences.find(conn, reset_without_exhibitions=repair.reset_without_exhibitions)
    if found == _shown(conn, repair):
        differences.apply(conn, clock, repair_id, found)
        _finish(conn, clock, repair_id, RepairStatus.APPLIED)
    else:
        db.execute(conn, "UPDATE exhibition_repairs SET status = 'PREVIEWING' WHERE id = %(id)s", id=repair_id)
    return get(conn, repair_id)


def get(conn: Connection, repair_id: int) -> Repair:
    if (repair := db.fetch_optional(conn, Repair, f"{_REPAIRS} WHERE id = %(id)s", id=repair_id)) is None:
        raise RepairNotFound
    return repair


def search(conn: Connection, window: Window) -> Listing[Repair]:
    return paging.fetch_listing(conn, Repair, _REPAIRS, window)


def preview(conn: Connection, query: RepairWindow) -> Listing[Difference]:
    """The latest one. For an applied repair, that is what it changed."""
    repair = get(conn, query.repair_id)
    return paging.fetch_listing(conn, Difference, _SHOWN, query, order_by="id", **dict(repair))


def count_shown(conn: Connection, repair: Repair) -> int:
    sql = "SELECT count(*) FROM repair_differences WHERE repair_id = %(id)s AND preview = %(preview)s"
    return int(db.scalar(conn, sql, id=repair.repair_id, preview=repair.preview))


def _lock(conn: Connection, repair_id: int) -> Repair:
    db.execute(conn, "SELECT FROM exhibition_repairs WHERE id = %(id)s FOR NO KEY UPDATE", id=repair_id)
    return get(conn, repair_id)


def _shown(conn: Connection, repair: Repair) -> list[Difference]:
    return db.fetch_all(conn, Difference, f"{_SHOWN} ORDER BY id", **dict(repair))


def _ask(conn: Connection, clock: Clock, repair: Repair, found: Sequence[Difference]) -> None:
    try:
        requester = admins.get_active_admin(conn, repair.requested_by)
        requester.require(REPAIR.permission)
    except (Unauthenticated, Forbidden):
        _finish(conn, clock, repair.repair_id, RepairStatus.CANCELLED)
        return
    db.copy_rows(
        conn,
        f"repair_differences (repair_id, preview, {', '.join(Difference.model_fields)})",
        ((repair.repair_id, repair.preview + 1, *dict(each).values()) for each in found),
    )
    again = " again, since the data moved after the last preview" if repair.preview else ""
    counts = {
        "reset_without_exhibitions": repair.reset_without_exhibitions,
        "user_totals": sum(each.total is Total.USER for each in found),
        "season_totals": sum(each.total is Total.SEASON for each in found),
        "levels_lowered": sum(each.level_after != each.level_before for each in found),
        "points_taken_back": sum(each.points_back for each in found),
    }
    asked = REPAIR.request(
        conn,
        clock,
        requester,
        RepairRef(repair_id=repair.repair_id),
        subject=f"repair:{repair.repair_id}",
        summary=f"Approve exhibition repair {repair.repair_id}{again}: {repair.reason}",
        effects=[
            f"Totals recounted: {counts['user_totals']:,} of users, {counts['season_totals']:,} of seasons.",
            f"Levels that change: {counts['levels_lowered']:,}. Points taken back: {counts['points_taken_back']:,}.",
            "The repair's page lists each difference, and whose it is.",
        ],
        after=counts,
    )
    db.execute(
        conn,
        """UPDATE exhibition_repairs SET status = 'AWAITING_APPROVAL', preview = preview + 1, approval_id = %(approval)s
           WHERE id = %(id)s""",
        id=repair.repair_id,
        approval=asked.approval_id,
    )


def _finish(conn: Connection, clock: Clock, repair_id: int, status: RepairStatus) -> None:
    sql = "UPDATE exhibition_repairs SET status = %(status)s, finished_at = %(now)s WHERE id = %(id)s"
    db.execute(conn, sql, id=repair_id, status=status, now=clock.now())


def _approved(conn: Connection, runtime: Runtime, approval: Approval, ref: RepairRef) -> Result:
    db.execute(conn, "UPDATE exhibition_repairs SET status = 'APPROVED' WHERE id = %(id)s", id=ref.repair_id)
    outbox.wake(conn, REPAIR_WORKFLOW, [ref.repair_id])
    return Result("The repair is applied next. If the hours have moved since the preview, it asks again.")


def _rejected(conn: Connection, runtime: Runtime, approval: Approval, ref: RepairRef) -> None:
    _finish(conn, runtime.clock, ref.repair_id, RepairStatus.CANCELLED)
    outbox.wake(conn, REPAIR_WORKFLOW, [ref.repair_id])


REPAIR = Action("exhibition.repair", Permission.LOYALTY_MANAGE, RepairRef, _approved, on_reject=_rejected)
