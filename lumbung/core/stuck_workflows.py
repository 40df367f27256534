"""Workflows that are getting nowhere. Their money stays where it is until the cause is mended."""

from collections.abc import Sequence
from datetime import timedelta
from enum import auto

from sqlalchemy import Connection

from lumbung.core import db, paging
from lumbung.core.config import Config
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Choice, Record, UnixTime, Url

# A failing activity is retried far more often than this, so silence means that its workflow has ended.
ACTIVITY_SILENCE_MAX = timedelta(minutes=10)


class StuckCause(Choice):
    WORKFLOW_FAILING = auto()  # its own code raises, or no longer matches its history
    ACTIVITY_FAILING = auto()
    WORKFLOW_FAILED = auto()  # it ended on a step that is not retried, such as a refusal, and no later run has got on


class Sighting(Record):
    workflow_id: str
    workflow_type: str
    problem: str


class StuckWorkflow(Sighting):
    cause: StuckCause
    since: UnixTime
    seen_at: UnixTime
    temporal_url: Url | None = None


def list_stuck(conn: Connection, config: Config, window: Window) -> Listing[StuckWorkflow]:
    """Longest stuck first."""
    found = paging.fetch_listing(
        conn, StuckWorkflow, "SELECT * FROM stuck_workflows", window, order_by="since, workflow_id, cause"
    )
    linked = [item.model_copy(update={"temporal_url": config.workflow_url(item.workflow_id)}) for item in found.items]
    return Listing(items=linked, total=found.total)


def count_by_cause(conn: Connection) -> dict[StuckCause, int]:
    counts = dict(db.rows(conn, "SELECT cause, count(*) FROM stuck_workflows GROUP BY 1"))
    return {cause: counts.get(cause, 0) for cause in StuckCause}


def note(conn: Connection, cause: StuckCause, sightings: Sequence[Sighting]) -> None:
    db.execute(
        conn,
        """INSERT INTO stuck_workflows (workflow_id, cause, workflow_type, problem)
           SELECT DISTINCT ON (workflow_id) workflow_id, %(cause)s, workflow_type, problem
           FROM jsonb_populate_recordset(NULL::stuck_workflows, %(sightings)s) ORDER BY workflow_id
           ON CONFLICT (workflow_id, cause) DO UPDATE SET problem = excluded.problem, seen_at = excluded.seen_at""",
        cause=cause,
        sightings=db.jsonb(sightings),
    )


def activity_recovered(conn: Connection, workflow_id: str) -> None:
    sql = "DELETE FROM stuck_workflows WHERE workflow_id = %(id)s AND cause = 'ACTIVITY_FAILING'"
    db.execute(conn, sql, id=workflow_id)


def replace_failing_workflows(conn: Connection, failing: Sequence[Sighting], failed: Sequence[Sighting]) -> None:
    """Takes all that Temporal reports now, and forgets what has recovered or gone silent."""
    db.lock_name(conn, "stuck_workflows")
    note(conn, StuckCause.WORKFLOW_FAILING, failing)
    note(conn, StuckCause.WORKFLOW_FAILED, failed)
    db.execute(
        conn,
        """DELETE FROM stuck_workflows
           WHERE seen_at < CASE cause WHEN 'ACTIVITY_FAILING' THEN now() - %(silence_max)s ELSE now() END""",
        silence_max=ACTIVITY_SILENCE_MAX,
    )
