"""Bringing everyone's level into line with a ladder's current rules, a batch at a time."""

from enum import auto

from sqlalchemy import Connection

from lumbung.core import db, outbox, paging, refs
from lumbung.core.clock import Clock
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.outbox import TaskQueue, WorkflowKind
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Choice, Reason, Record, UnixTime
from lumbung.loyalty.ladders import Ladder
from lumbung.loyalty.levels import rules
from lumbung.loyalty.levels import service as levels
from lumbung.loyalty.levels.errors import RebuildNotFound, RulesNotFound
from lumbung.staff import audit
from lumbung.staff.admins import Admin

BATCH_SIZE = 500

REBUILD_WORKFLOW = WorkflowKind(
    "rebuild",
    TaskQueue.STANDARD,
    open_entities="SELECT id, NULL AS due_at FROM level_rebuilds WHERE status = 'RUNNING'",
)

_REBUILDS = "SELECT *, id AS rebuild_id FROM level_rebuilds"


class RebuildStatus(Choice):
    RUNNING = auto()
    DONE = auto()
    SUPERSEDED = auto()  # newer rules were saved before it finished


class Rebuild(Record):
    rebuild_id: refs.Serial[int]
    ladder: Ladder
    rule_version: int
    status: RebuildStatus
    reason: str
    examined: int
    changed: int
    requested_by: refs.Admin[int]
    requested_at: UnixTime
    finished_at: UnixTime | None


class RebuildRequest(RepeatableRequest):
    ladder: Ladder
    reason: Reason


def start(conn: Connection, clock: Clock, admin: Admin, request: RebuildRequest) -> Rebuild:
    if not (version := rules.current(conn, request.ladder).version):
        raise RulesNotFound("This ladder has no rules yet.")
    rebuild = db.fetch_one(
        conn,
        Rebuild,
        """INSERT INTO level_rebuilds (ladder, rule_version, reason, requested_by, requested_at)
           VALUES (%(ladder)s, %(version)s, %(reason)s, %(admin_id)s, %(now)s) RETURNING *, id AS rebuild_id""",
        ladder=request.ladder,
        version=version,
        reason=request.reason,
        admin_id=admin.id,
        now=clock.now(),
    )
    subject = f"rebuild:{rebuild.rebuild_id}"
    audit.record(conn, clock, admin.id, "level.rebuild", subject, reason=request.reason, after=rebuild)
    outbox.wake(conn, REBUILD_WORKFLOW, [rebuild.rebuild_id])
    return rebuild


def do_batch(conn: Connection, clock: Clock, rebuild_id: int) -> Rebuild:
    after_id = db.scalar(conn, "SELECT after_id FROM level_rebuilds WHERE id = %(id)s FOR UPDATE", id=rebuild_id)
    rebuild = get(conn, rebuild_id)
    if rebuild.status is not RebuildStatus.RUNNING:
        return rebuild
    ruleset = rules.lock(conn, rebuild.ladder)
    if ruleset.version == rebuild.rule_version:
        batch = levels.lock_batch(conn, rebuild.ladder, after_id, BATCH_SIZE)
        status = RebuildStatus.RUNNING if len(batch) == BATCH_SIZE else RebuildStatus.DONE
    else:
        batch, status = [], RebuildStatus.SUPERSEDED
    return db.fetch_one(
        conn,
        Rebuild,
        """UPDATE level_rebuilds SET status = %(status)s, finished_at = %(finished_at)s, after_id = %(after_id)s,
                                     examined = examined + %(examined)s, changed = changed + %(changed)s
           WHERE id = %(id)s RETURNING *, id AS rebuild_id""",
        id=rebuild_id,
        status=status,
        finished_at=None if status is RebuildStatus.RUNNING else clock.now(),
        after_id=max((standing.id for standing in batch), default=after_id),
        examined=len(batch),
        changed=levels.relevel(conn, clock, ruleset, batch, f"rebuild:{rebuild_id}"),
    )


def get(conn: Connection, rebuild_id: int) -> Rebuild:
    if (rebuild := db.fetch_optional(conn, Rebuild, f"{_REBUILDS} WHERE id = %(id)s", id=rebuild_id)) is None:
        raise RebuildNotFound
    return rebuild


def search(conn: Connection, window: Window) -> Listing[Rebuild]:
    return paging.fetch_listing(conn, Rebuild, _REBUILDS, window)
