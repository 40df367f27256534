"""The tree's arithmetic. docs/proof.md fixes the encodings, and the client's verifier has its own copy on purpose.

Every balance is cut in three, and each share goes into its own part of the tree, in an order of its own. So no node
below the root has all of anybody's shares under it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from hashlib import sha256
from typing import NamedTuple

from lumbung.proof.schemas import Sibling

PARTS = 3
# Leaves in a block, and nodes under one stored node. Stored trees depend on it.
RUN = 64
# Stands for whoever paid money that is in suspense with no known holder.
NOBODY = 0


class Node(NamedTuple):
    hash: bytes
    units: int  # of 0.00000001 COIN


class Leaf(NamedTuple):
    salt: bytes  # first, since leaves stand in the order of their salts
    user_id: int
    units: int


class Block(NamedTuple):
    number: int
    user_ids: list[int]
    amounts: list[Decimal]


@dataclass(frozen=True)
class Tree:
    snapshot_id: int
    as_of: datetime
    secret: bytes

    def salt_key(self, part: int) -> bytes:
        return self.secret + b"salt%d" % part

    def salt(self, part: int, user_id: int) -> bytes:
        """Postgres works out the same, to shuffle by it."""
        return sha256(self.salt_key(part) + user_id.to_bytes(8)).digest()

    def leaves(self, part: int, block: Block) -> list[Leaf]:
        return sorted(
            Leaf(self.salt(part, user_id), user_id, self._share(part, user_id, in_units(amount)))
            for user_id, amount in zip(block.user_ids, block.amounts, strict=True)
        )

    def hashed(self, leaves: Iterable[Leaf]) -> list[Node]:
        start = f"lumbung-1 leaf {self.snapshot_id} {int(self.as_of.timestamp())}"
        return [
            Node(sha256(f"{start} {user_id} {units} {salt.hex()}".encode()).digest(), units)
            for salt, user_id, units in leaves
        ]

    def _share(self, part: int, user_id: int, units: int) -> int:
        chance = int.from_bytes(sha256(self.secret + b"cuts" + user_id.to_bytes(8)).digest())
        chance, one = divmod(chance, units + 1)
        low, high = sorted((one, chance % (units + 1)))
        return (low, high - low, units - high)[part]


def in_units(amount: Decimal) -> int:
    return int(amount.scaleb(8))


def in_coin(units: int) -> Decimal:
    return Decimal(units).scaleb(-8)


def join(left: Node, right: Node) -> Node:
    text = f"lumbung-1 node {left.hash.hex()} {left.units} {right.hash.hex()} {right.units}"
    return Node(sha256(text.encode()).digest(), left.units + right.units)


def top(nodes: Sequence[Node]) -> Node:
    while len(nodes) > 1:
        nodes = _level_above(nodes)
    return nodes[0]


def climb(nodes: Sequence[Node], place: int) -> list[Sibling]:
    """The siblings on the way from one of these nodes to their top."""
    siblings = []
    while len(nodes) > 1:
        if place ^ 1 < len(nodes):
            other = nodes[place ^ 1]
            siblings.append(
                Sibling(side="left" if place % 2 else "right", hash=other.hash.hex(), sum=in_coin(other.units))
            )
        nodes, place = _level_above(nodes), place // 2
    return siblings


def _level_above(nodes: Sequence[Node]) -> list[Node]:
    """A last node with no neighbour moves up as it is."""
    return [*map(join, nodes[::2], nodes[1::2]), *nodes[len(nodes) // 2 * 2 :]]
