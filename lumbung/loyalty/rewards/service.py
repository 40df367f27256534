"""Earning a reward once, delivering it once, and taking it back. A reward is never money."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection

from lumbung.core import db, outbox
from lumbung.core.clock import Clock
from lumbung.core.outbox import TaskQueue, WorkflowKind
from lumbung.loyalty.points import entries
from lumbung.loyalty.points.schemas import Change, PointReason
from lumbung.loyalty.rewards import groups, inventory, queries, resources
from lumbung.loyalty.rewards.groups import Group
from lumbung.loyalty.rewards.inventory import Grant
from lumbung.loyalty.rewards.resources import Resource
from lumbung.loyalty.rewards.schemas import Earned, Job, RewardJob, RewardSource, RewardStatus
from lumbung.staff import audit
from lumbung.staff.admins import Admin

RETRY_DELAYS = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 360)]  # the last one repeats
PROMPT_STARTS_MAX = 20


def award(conn: Connection, clock: Clock, earned: Sequence[Earned]) -> int:
    """Queues what has not been earned before, and returns how many that was.

    Delivery follows the commit, so nothing that is wrong with a reward can undo what earned it.
    """
    reward_ids = _insert(conn, clock, earned, RewardStatus.PENDING)
    wake(conn, reward_ids)
    return len(reward_ids)


def award_points(conn: Connection, clock: Clock, earned: Sequence[Earned]) -> int:
    """For rewards of points alone, which cannot fail and so are paid in this transaction. Returns the points paid."""
    reward_ids = _insert(conn, clock, earned, RewardStatus.PENDING)
    return sum(job.points for job in deliver_due(conn, clock, reward_ids))


def record_paid_elsewhere(conn: Connection, clock: Clock, earned: Sequence[Earned]) -> int:
    """Pays nothing, and keeps these from being earned again. Returns how many were new."""
    return len(_insert(conn, clock, earned, RewardStatus.DELIVERED))


def deliver_due(conn: Connection, clock: Clock, reward_ids: Sequence[int]) -> list[Job]:
    """Delivers each reward whole or not at all, and returns them as they then stand."""
    jobs = _lock(conn, reward_ids)
    now = clock.now()
    due = [job for job in jobs if job.next_attempt_at and job.next_attempt_at <= now]
    if not due:
        return jobs
    group_by_id = groups.by_id(conn, {job.group_id for job in due})
    resource_by_id = resources.by_id(conn, {resource_id for job in due for resource_id in job.resource_ids})
    grants, payments = [], []
    for job in due:
        group = group_by_id.get(job.group_id)
        job.attempts += 1
        if job.source is RewardSource.GROWTH_TIER:  # a tier goes on without a frame or a badge that was deactivated
            job.resource_ids = [named for named in job.resource_ids if resource_by_id[named].active]
        job.problem = _problem(job, group, resource_by_id)
        if job.problem:
            job.status = RewardStatus.FAILED
            job.next_attempt_at = now + RETRY_DELAYS[min(job.attempts, len(RETRY_DELAYS)) - 1]
            continue
        job.status, job.next_attempt_at, job.delivered_at = RewardStatus.DELIVERED, None, now
        grants += [Grant(job.user_id, resource_id, None) for resource_id in job.resource_ids]
        grants += [Grant(job.user_id, item.resource_id, item.days) for item in (group.items if group else ())]
        if job.points:
            key = f"reward:{job.id}"
            payments.append(Change(job.user_id, job.points, PointReason.LEVEL_UP, key, ref=key))
    inventory.add(conn, clock, grants)
    entries.post(conn, clock, payments)
    changed = ("status", "attempts", "problem", "resource_ids", "next_attempt_at", "delivered_at")
    db.update_rows(conn, "rewards", due, changed)
    return jobs


def take_back_points(conn: Connection, clock: Clock, reward_ids: Sequence[int]) -> None:
    """Reverses delivered rewards by new entries. Their milestones can then be earned again."""
    paid = [job for job in _lock(conn, reward_ids) if job.status is RewardStatus.DELIVERED]
    reversals = [
        Change(job.user_id, -job.points, PointReason.LEVEL_REVERSAL, f"reversal:{job.id}", ref=f"reward:{job.id}")
        for job in paid
        if job.points
    ]
    entries.post(conn, clock, reversals)
    for job in paid:
        job.status = RewardStatus.REVERSED
    db.update_rows(conn, "rewards", paid, ("status",))


def wake(conn: Connection, reward_ids: Sequence[int]) -> None:
    # The sweep delivers a crowd's rewards long before their paced workflows have all started.
    if reward_ids:
        queue = TaskQueue.STANDARD if len(reward_ids) <= PROMPT_STARTS_MAX else TaskQueue.BULK
        outbox.wake(conn, REWARD_WORKFLOW, reward_ids, queue=queue)


def _insert(conn: Connection, clock: Clock, earned: Sequence[Earned], status: RewardStatus) -> list[int]:
    worth_something = [reward for reward in earned if reward.group_id or reward.resource_ids or reward.points]
    if not worth_something:
        return []
    now, pending = clock.now(), status is RewardStatus.PENDING
    return db.column(
        conn,
        """INSERT INTO rewards (user_id, source, scope, milestone, group_id, resource_ids, points,
                                status, earned_at, next_attempt_at, delivered_at)
           SELECT user_id, source, scope, milestone, group_id, resource_ids, points,
                  %(status)s, %(now)s, %(next_attempt_at)s::timestamptz, %(delivered_at)s::timestamptz
           FROM jsonb_populate_recordset(NULL::rewards, %(earned)s)
           ORDER BY 1, 2, 3, 4 ON CONFLICT DO NOTHING RETURNING id""",
        earned=db.jsonb(worth_something),
        status=status,
        now=now,
        next_attempt_at=now if pending else None,
        delivered_at=None if pending else now,
    )


def _lock(conn: Connection, reward_ids: Sequence[int]) -> list[Job]:
    if not reward_ids:
        return []
    sql = "SELECT * FROM rewards WHERE id = ANY (%(ids)s::bigint[]) ORDER BY id FOR NO KEY UPDATE"
    return db.fetch_all(conn, Job, sql, ids=list(reward_ids))


def _problem(job: Job, group: Group | None, resource_by_id: dict[int, Resource]) -> str | None:
    if job.group_id and group is None:
        return f"resource group {job.group_id} does not exist"
    unusable = [item.resource_id for item in (group.items if group else ()) if not item.active]
    unusable += [named for named in job.resource_ids if named not in resource_by_id or not resource_by_id[named].active]
    return f"resource {unusable[0]} is not active" if unusable else None


REWARD_WORKFLOW = WorkflowKind(
    "reward",
    TaskQueue.BULK,
    open_entities="SELECT id, next_attempt_at AS due_at FROM rewards WHERE next_attempt_at IS NOT NULL",
    settle=deliver_due,
)


def retry(conn: Connection, clock: Clock, admin: Admin, reward_id: int) -> RewardJob:
    """Tries an undelivered reward now, and shows how that went."""
    before = queries.detail(conn, admin, reward_id)
    query = "UPDATE rewards SET next_attempt_at = %(now)s WHERE id = %(id)s AND next_attempt_at IS NOT NULL"
    if not db.execute(conn, query, id=reward_id, now=clock.now()):
        return queries.detail(conn, admin, reward_id)
    deliver_due(conn, clock, [reward_id])
    wake(conn, [reward_id])
    after = queries.detail(conn, admin, reward_id)
    subject = f"reward:{reward_id}"
    audit.record(conn, clock, admin.id, "reward.retry", subject, user_id=after.user_id, before=before, after=after)
    return after
