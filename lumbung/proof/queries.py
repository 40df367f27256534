"""Reading and writing a tree's rows, and what every feature says that it owes."""

from collections.abc import Iterable
from decimal import Decimal

from sqlalchemy import Connection, TextualSelect, select, text, union_all

from lumbung.core import db
from lumbung.core.features import Catalog
from lumbung.proof.errors import SnapshotLapsed
from lumbung.proof.tree import NOBODY, PARTS, RUN, Block, Node, Tree, in_coin, in_units

# Sorting by salt is the shuffle. Postgres does it on disk, so no process holds all the holders.
_INTO_BLOCKS = """
    INSERT INTO proof_blocks
    SELECT :id, :part, place / :run, (array_agg(salt) FILTER (WHERE place % :run = 0))[1], array_agg(user_id),
           array_agg(amount)
    FROM (SELECT *, row_number() OVER (ORDER BY salt) - 1 AS place
          FROM (SELECT user_id, amount, sha256(:salt_key || int8send(user_id)) AS salt FROM holders) salted) placed
    GROUP BY 3"""

# An open account is there even with nothing, so that only its age can explain an account that is missing.
_IN_THE_BOOKS = """
    SELECT user_id, sum(amount) AS amount
    FROM (SELECT coalesce(user_id, :nobody) AS user_id, amount FROM debts WHERE amount <> 0
          UNION ALL SELECT id, 0 FROM users WHERE status <> 'CLOSED'
          UNION ALL SELECT :nobody, 0) everyone
    GROUP BY 1"""

_IN_THE_FIRST_PART = """SELECT unnest(user_ids) AS user_id, unnest(amounts) AS amount FROM proof_blocks
                        WHERE snapshot_id = :id AND part = 0"""


def owed_in_all(conn: Connection, catalog: Catalog) -> Decimal:
    total: Decimal = db.scalar(conn, _with_debts(catalog, "SELECT coalesce(sum(amount), 0) FROM debts"))
    return total


def owed_to(conn: Connection, catalog: Catalog, user_ids: list[int]) -> dict[int, Decimal]:
    query = """SELECT coalesce(user_id, :nobody), sum(amount) FROM debts
               WHERE user_id = ANY (CAST(:ids AS bigint[])) OR user_id IS NULL GROUP BY 1"""
    return dict(db.rows(conn, _with_debts(catalog, query), ids=user_ids, nobody=NOBODY))


def fill_part(conn: Connection, catalog: Catalog, tree: Tree, part: int) -> None:
    """The first part is read from the books, and the others from the first."""
    holders = text(_IN_THE_FIRST_PART if part else _IN_THE_BOOKS).columns().cte("holders")
    statement = _with_debts(catalog, _INTO_BLOCKS).add_cte(holders)
    db.execute(conn, statement, id=tree.snapshot_id, part=part, run=RUN, salt_key=tree.salt_key(part), nobody=NOBODY)


def _with_debts(catalog: Catalog, statement: str) -> TextualSelect:
    debts = union_all(*(select(each.subquery()) for each in catalog.debts)).cte("debts")
    return text(statement).columns().add_cte(debts)


def get_tree(conn: Connection, snapshot_id: int) -> Tree:
    query = "SELECT id, as_of, secret FROM proof_snapshots JOIN proof_trees ON snapshot_id = id WHERE id = %(id)s"
    if not (found := db.rows(conn, query, id=snapshot_id)):
        raise SnapshotLapsed
    return Tree(*found[0])


def count_blocks(conn: Connection, tree: Tree, part: int = 0) -> int:
    query = """SELECT number + 1 FROM proof_blocks WHERE snapshot_id = %(id)s AND part = %(part)s
               ORDER BY number DESC LIMIT 1"""
    return db.scalar(conn, query, id=tree.snapshot_id, part=part) or 0


def blocks(conn: Connection, tree: Tree, part: int, first: int, count: int) -> list[Block]:
    query = """SELECT number, user_ids, amounts FROM proof_blocks
               WHERE snapshot_id = %(id)s AND part = %(part)s AND number >= %(first)s AND number < %(end)s
               ORDER BY number"""
    return [Block(*row) for row in db.rows(conn, query, id=tree.snapshot_id, part=part, first=first, end=first + count)]


def block_with(conn: Connection, tree: Tree, part: int, user_id: int) -> Block | None:
    query = """SELECT number, user_ids, amounts FROM proof_blocks
               WHERE snapshot_id = %(id)s AND part = %(part)s AND first_salt <= %(salt)s
               ORDER BY first_salt DESC LIMIT 1"""
    found = (Block(*row) for row in db.rows(conn, query, id=tree.snapshot_id, part=part, salt=tree.salt(part, user_id)))
    return next((block for block in found if user_id in block.user_ids), None)


def count_nodes(conn: Connection, tree: Tree, part: int, tier: int) -> int:
    query = """SELECT number + 1 FROM proof_nodes WHERE snapshot_id = %(id)s AND part = %(part)s AND tier = %(tier)s
               ORDER BY number DESC LIMIT 1"""
    return db.scalar(conn, query, id=tree.snapshot_id, part=part, tier=tier) or 0


def run_of_nodes(conn: Connection, tree: Tree, part: int, tier: int, run: int) -> list[Node]:
    """Those under node number `run` of the next tier."""
    query = """SELECT hash, total FROM proof_nodes
               WHERE snapshot_id = %(id)s AND part = %(part)s AND tier = %(tier)s
                 AND number >= %(first)s AND number < %(end)s
               ORDER BY number"""
    found = db.rows(conn, query, id=tree.snapshot_id, part=part, tier=tier, first=run * RUN, end=(run + 1) * RUN)
    return [Node(digest, in_units(total)) for digest, total in found]


def part_tops(conn: Connection, tree: Tree, tier: int) -> list[Node]:
    query = """SELECT hash, total FROM proof_nodes
               WHERE snapshot_id = %(id)s AND part = ANY (%(parts)s) AND tier = %(tier)s AND number = 0
               ORDER BY part"""
    found = db.rows(conn, query, id=tree.snapshot_id, parts=list(range(PARTS)), tier=tier)
    return [Node(digest, in_units(total)) for digest, total in found]


def add_nodes(conn: Connection, tree: Tree, part: int, tier: int, first: int, nodes: Iterable[Node]) -> None:
    rows = [(tree.snapshot_id, part, tier, n, node.hash, in_coin(node.units)) for n, node in enumerate(nodes, first)]
    db.copy_rows(conn, "proof_nodes", rows)
