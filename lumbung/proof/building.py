"""Taking a snapshot and building its tree. Each step is one transaction, and skips what an earlier try has done."""

import math
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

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


class Hashed(NamedTuple):
    blocks: int
    of: int


def unfinished(conn: Connection) -> int | None:
    query = "SELECT id FROM (SELECT max(id) AS id FROM proof_snapshots) last WHERE NOT proof_is_published(id)"
    snapshot_id: int | None = db.scalar(conn, query)
    return snapshot_id


def is_due(conn: Connection, clock: Clock) -> bool:
    """Whether this business day has no snapshot yet."""
    last = db.scalar(conn, "SELECT as_of FROM proof_snapshots ORDER BY id DESC LIMIT 1")
    return last is None or clock.day_of(last) < clock.today()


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


@contextmanager
def _working_on(runtime: Runtime, snapshot_id: int) -> Iterator[tuple[Connection, Tree]]:
    """One at a time, since a try that was given up for dead may still be running."""
    with runtime.engine.begin() as conn:
        db.lock_name(conn, f"proof:{snapshot_id}")
        yield conn, queries.get_tree(conn, snapshot_id)


def shuffle(runtime: Runtime, snapshot_id: int, part: int) -> None:
    with _working_on(runtime, snapshot_id) as (conn, tree):
        if not queries.count_blocks(conn, tree, part):
            queries.fill_part(conn, runtime.catalog, tree, part)


def hash_blocks(runtime: Runtime, snapshot_id: int) -> Hashed:
    """Hashes the next few, once every part is shuffled."""
    with _working_on(runtime, snapshot_id) as (conn, tree):
        per_part = queries.count_blocks(conn, tree)
        for part in range(PARTS):
            if (done := queries.count_nodes(conn, tree, part, 0)) < per_part:
                end = min(done + BLOCKS_PER_STEP, per_part)
                for first in range(done, end, RUN):
                    blocks = queries.blocks(conn, tree, part, first, min(RUN, end - first))
                    queries.add_nodes(conn, tree, part, 0, first, (_above(tree, part, block) for block in blocks))
                return Hashed(part * per_part + end, PARTS * per_part)
    return Hashed(PARTS * per_part, PARTS * per_part)


def _above(tree: Tree, part: int, block: Block) -> Node:
    time.sleep(0)  # or the worker's other threads would wait 5 ms for the interpreter, at each of their steps
    return top(tree.hashed(tree.leaves(part, block)))


def publish(runtime: Runtime, snapshot_id: int) -> None:
    """Joins the hashed blocks up to the root. A foreign key refuses a root whose sum is not what was owed."""
    with _working_on(runtime, snapshot_id) as (conn, tree):
        if unfinished(conn) != snapshot_id:
            return
        tier, count = 0, queries.count_blocks(conn, tree)
        while count > 1:
            count = math.ceil(count / RUN)
            for part in range(PARTS):
                tops = (top(queries.run_of_nodes(conn, tree, part, tier, run)) for run in range(count))
                queries.add_nodes(conn, tree, part, tier + 1, 0, tops)
            tier += 1
        root = top(queries.part_tops(conn, tree, tier))
        query = "INSERT INTO proof_roots VALUES (%(id)s, %(root)s, %(total)s)"
        db.execute(conn, query, id=snapshot_id, root=root.hash, total=in_coin(root.units))
        db.execute(conn, "DELETE FROM proof_trees WHERE proof_tree_has_lapsed(snapshot_id)")


def finish(runtime: Runtime, snapshot_id: int) -> None:
    """The workflow's steps after the snapshot, for a command that cannot count on a worker."""
    for part in range(1, PARTS):
        shuffle(runtime, snapshot_id, part)
    while (hashed := hash_blocks(runtime, snapshot_id)).blocks < hashed.of:
        pass
    publish(runtime, snapshot_id)


def publish_now(runtime: Runtime) -> int:
    """A snapshot of this moment, whether or not today has one. Returns its id."""
    with runtime.engine.begin() as conn:
        earlier = unfinished(conn)
    if earlier:
        finish(runtime, earlier)
    seal.seal_all(runtime.engine, runtime.clock)
    finish(runtime, snapshot_id := take(runtime, extra=True))
    return snapshot_id
