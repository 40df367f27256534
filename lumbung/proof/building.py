"""Taking a snapshot and building its tree. Each step is one transaction."""

import math
import secrets
import time
from datetime import timedelta

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.errors import Fault
from lumbung.core.held import HeldCause
from lumbung.core.runtime import Runtime
from lumbung.proof import queries
from lumbung.proof.tree import PARTS, RUN, Block, Node, Tree, in_coin, top
from lumbung.treasury import seal
from lumbung.treasury.coverage.service import coverage
from lumbung.treasury.held import service as held

BLOCKS_PER_STEP = 1000
CLOCK_SKEW_MAX = timedelta(minutes=10)  # between hosts


def unfinished(conn: Connection) -> int | None:
    query = "SELECT id FROM (SELECT max(id) AS id FROM proof_snapshots) last WHERE NOT proof_is_published(id)"
    snapshot_id: int | None = db.scalar(conn, query)
    return snapshot_id


def is_due(conn: Connection, clock: Clock) -> bool:
    """Whether this business day has no snapshot yet. One from a clock that was far ahead does not stand in for it."""
    last = db.scalar(conn, "SELECT as_of FROM proof_snapshots ORDER BY id DESC LIMIT 1")
    return last is None or clock.day_of(last) < clock.today() or last > clock.now() + CLOCK_SKEW_MAX


def take(runtime: Runtime, *, extra: bool = False) -> int:
    """Returns the id of a new snapshot, or of the last if that is unfinished or, without `extra`, is today's.

    It reads the books as of one instant, and locks nothing that a writer of money needs.
    """
    with runtime.engine.begin() as conn:
        db.use_one_snapshot(conn)
        db.execute(conn, "LOCK proof_snapshots IN SHARE ROW EXCLUSIVE MODE")  # before the instant, which the next fixes
        last_id: int = db.scalar(conn, "SELECT coalesce(max(id), 0) FROM proof_snapshots")
        tree = Tree(last_id + 1, runtime.clock.now().replace(microsecond=0), secrets.token_bytes(32))
        if unfinished(conn) or not (extra or is_due(conn, runtime.clock)):
            return last_id
        _record_figures(conn, runtime, tree)
        db.execute(conn, "INSERT INTO proof_trees VALUES (%(id)s, %(secret)s)", id=tree.snapshot_id, secret=tree.secret)
        queries.fill_part(conn, runtime.catalog, tree, 0)
    return tree.snapshot_id


def _record_figures(conn: Connection, runtime: Runtime, tree: Tree) -> None:
    covered, held_total = coverage(conn, runtime), held.total(conn, runtime)
    if queries.owed_in_all(conn, runtime.catalog) != covered.owed:
        raise Fault(
            "What holders are owed does not add up to the books, so no snapshot is taken. Run `lumbung verify`."
        )
    provider, bank = covered.cash_accounts
    head = seal.head(conn)
    db.execute(
        conn,
        """INSERT INTO proof_snapshots
           VALUES (%(id)s, %(as_of)s, %(owed)s, %(cash)s, %(cash_as_of)s, %(provider_read_at)s, %(bank_read_at)s,
                   %(held)s, %(legal_holds)s, %(held_as_of)s, %(seal_head)s)""",
        id=tree.snapshot_id,
        as_of=tree.as_of,
        owed=covered.owed,
        cash=covered.counted_cash,
        cash_as_of=covered.as_of if provider.as_of else None,
        provider_read_at=provider.as_of,
        bank_read_at=bank.as_of if bank.counted else None,
        held=held_total.amount(),
        legal_holds=held_total.amount(HeldCause.LEGAL_HOLD),
        held_as_of=held_total.as_of,
        seal_head=head and head.head,
    )


def advance(runtime: Runtime) -> str | None:
    """Does the next step of the unfinished snapshot, and says what that was. None if there is no such snapshot.

    The rows alone say what is next, since a restore can take back steps that the caller has seen done.
    """
    with runtime.engine.begin() as conn:
        db.lock_name(conn, "proof")  # a try that was given up for dead may still be running
        if not (snapshot_id := unfinished(conn)):
            return None
        tree = queries.get_tree(conn, snapshot_id)
        return _shuffle_next(conn, runtime, tree) or _hash_next(conn, tree) or _publish(conn, tree)


def _shuffle_next(conn: Connection, runtime: Runtime, tree: Tree) -> str | None:
    for part in range(PARTS):
        if not queries.count_blocks(conn, tree, part):
            queries.fill_part(conn, runtime.catalog, tree, part)
            return f"Snapshot {tree.snapshot_id}: {part + 1} of {PARTS} parts shuffled."
    return None


def _hash_next(conn: Connection, tree: Tree) -> str | None:
    per_part = queries.count_blocks(conn, tree)
    for part in range(PARTS):
        if (done := queries.count_nodes(conn, tree, part, 0)) < per_part:
            end = min(done + BLOCKS_PER_STEP, per_part)
            for first in range(done, end, RUN):
                blocks = queries.blocks(conn, tree, part, first, min(RUN, end - first))
                queries.add_nodes(conn, tree, part, 0, first, (_above(tree, part, block) for block in blocks))
            return f"Snapshot {tree.snapshot_id}: {part * per_part + end:,} of {PARTS * per_part:,} blocks hashed."
    return None


def _above(tree: Tree, part: int, block: Block) -> Node:
    time.sleep(0)  # or the worker's other threads would wait 5 ms for the interpreter, at each of their steps
    return top(tree.hashed(tree.leaves(part, block)))


def _publish(conn: Connection, tree: Tree) -> str:
    """Joins the hashed blocks up to the root. A foreign key refuses a root whose sum is not what was owed."""
    tier, count = 0, queries.count_blocks(conn, tree)
    while count > 1:
        count = math.ceil(count / RUN)
        for part in range(PARTS):
            tops = (top(queries.run_of_nodes(conn, tree, part, tier, run)) for run in range(count))
            queries.add_nodes(conn, tree, part, tier + 1, 0, tops)
        tier += 1
    root = top(queries.part_tops(conn, tree, tier))
    query = "INSERT INTO proof_roots VALUES (%(id)s, %(root)s, %(total)s)"
    db.execute(conn, query, id=tree.snapshot_id, root=root.hash, total=in_coin(root.units))
    db.execute(conn, "DELETE FROM proof_trees WHERE proof_tree_has_lapsed(snapshot_id)")
    return f"Snapshot {tree.snapshot_id} is published."


def finish(runtime: Runtime) -> None:
    """For a command, which cannot count on a worker."""
    while advance(runtime):
        pass


def publish_now(runtime: Runtime) -> int:
    """A snapshot of this moment, whether or not today has one. Returns its id."""
    finish(runtime)
    seal.seal_all(runtime.engine, runtime.clock)
    snapshot_id = take(runtime, extra=True)
    finish(runtime)
    return snapshot_id
