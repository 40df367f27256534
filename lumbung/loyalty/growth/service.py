"""A payment leaves a fact, and levels follow in batches. So a payment never waits for a popular receiver's level."""

from collections.abc import Sequence

from sqlalchemy import Connection

from lumbung.core import db, outbox
from lumbung.core.clock import Clock
from lumbung.core.outbox import TaskQueue, WorkflowKind
from lumbung.loyalty.growth.schemas import Fact
from lumbung.loyalty.ladders import TRACKS
from lumbung.loyalty.levels import service as levels
from lumbung.loyalty.levels.schemas import Gain, Holder

BATCH_SIZE = 1000


def record(conn: Connection, clock: Clock, facts: Sequence[Fact]) -> None:
    """A fact is dropped if its track is switched off, or if it has arrived before for that track and user."""
    db.execute(
        conn,
        """INSERT INTO growth_facts (fact, track, user_id, amount, created_at)
           SELECT fact, track, user_id, amount, %(now)s FROM jsonb_populate_recordset(NULL::growth_facts, %(facts)s)
           WHERE track IN (SELECT track FROM growth_tracks WHERE active)
           ON CONFLICT DO NOTHING""",
        facts=db.jsonb(facts),
        now=clock.now(),
    )
    # A burst of payments shares the wake-up that is already waiting.
    outbox.wake_all(conn, GROWTH_WORKFLOW)


def count_batch(conn: Connection, clock: Clock) -> int:
    """Adds the oldest waiting facts to their tracks, and returns how many that was."""
    waiting = db.rows(
        conn,
        """WITH taken AS (
               UPDATE growth_facts SET counted = true WHERE id = ANY (ARRAY(
                   SELECT id FROM growth_facts WHERE NOT counted ORDER BY id LIMIT %(size)s FOR UPDATE SKIP LOCKED))
               RETURNING *)
           SELECT track, user_id, amount, fact FROM taken ORDER BY id""",
        size=BATCH_SIZE,
    )
    for track in TRACKS:
        if gains := [Gain(Holder(user_id), amount, fact) for name, user_id, amount, fact in waiting if name == track]:
            levels.climb(conn, clock, track, gains)
    return len(waiting)


def backlog(conn: Connection) -> int:
    return int(db.scalar(conn, "SELECT count(*) FROM growth_facts WHERE NOT counted"))


GROWTH_WORKFLOW = WorkflowKind(
    "growth",
    TaskQueue.STANDARD,
    open_entities="""SELECT 1 AS id, created_at AS due_at FROM growth_facts WHERE NOT counted
                     ORDER BY growth_facts.id LIMIT 1""",
    settle=lambda conn, clock, _: count_batch(conn, clock),
    singleton=True,
)
