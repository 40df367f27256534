"""What is published, and each holder's proof."""

import math

from sqlalchemy import Connection

from lumbung.core import db, paging
from lumbung.core.paging import Listing, Window
from lumbung.core.records import BIGINT_MAX
from lumbung.proof import queries
from lumbung.proof.errors import NotInSnapshot, SnapshotNotFound
from lumbung.proof.schemas import LeafPath, Proof, Snapshot, Transparency
from lumbung.proof.tree import PARTS, RUN, Tree, climb, in_coin

HISTORY_MAX = 30


def published(conn: Connection, snapshot_id: int | None = None, *, history: int = 0) -> Transparency:
    """The newest snapshot unless one is named, with as many of those before it."""
    query = "SELECT * FROM proof_published WHERE id <= %(id)s ORDER BY id DESC LIMIT %(count)s"
    found = db.fetch_all(conn, Snapshot, query, id=snapshot_id or BIGINT_MAX, count=1 + history)
    if not found or snapshot_id not in (None, found[0].snapshot_id):
        raise SnapshotNotFound
    return Transparency(**dict(found[0]), history=found[1:])


def list_published(conn: Connection, window: Window) -> Listing[Snapshot]:
    return paging.fetch_listing(conn, Snapshot, "SELECT * FROM proof_published", window)


def proof_for(conn: Connection, user_id: int, snapshot_id: int | None = None) -> Proof:
    tree = queries.get_tree(conn, published(conn, snapshot_id).snapshot_id)
    # Until a new snapshot's rows are analysed, the planner thinks them few and would sort them all.
    db.execute(conn, "SET LOCAL enable_sort = off")
    blocks = queries.count_blocks(conn, tree)
    paths = [_path(conn, tree, part, user_id, blocks) for part in range(PARTS)]
    amount = sum(path.amount for path in paths)
    return Proof(snapshot_id=tree.snapshot_id, as_of=tree.as_of, user_id=user_id, amount=amount, paths=paths)


def _path(conn: Connection, tree: Tree, part: int, user_id: int, blocks: int) -> LeafPath:
    """Few nodes are stored. Those between them are worked out again, a run at a time."""
    if (block := queries.block_with(conn, tree, part, user_id)) is None:
        raise NotInSnapshot
    leaves = tree.leaves(part, block)
    place = [leaf.user_id for leaf in leaves].index(user_id)
    siblings = climb(tree.hashed(leaves), place)
    tier, number, count = 0, block.number, blocks
    while count > 1:
        siblings += climb(queries.run_of_nodes(conn, tree, part, tier, number // RUN), number % RUN)
        tier, number, count = tier + 1, number // RUN, math.ceil(count / RUN)
    siblings += climb(queries.part_tops(conn, tree, tier), part)
    return LeafPath(amount=in_coin(leaves[place].units), salt=leaves[place].salt.hex(), siblings=siblings)
