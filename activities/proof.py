from dataclasses import dataclass

from activities.base import Activities, Policy
from activities.heartbeats import with_heartbeats
from activities.payloads import Ref
from lumbung.proof import building
from lumbung.proof.tree import PARTS

# Each is one pass over all holders inside Postgres.
PASS_SECONDS_MAX = 3600


@dataclass(frozen=True)
class ProofPlan:
    is_due: bool
    unfinished_id: int | None
    parts: int = PARTS


@dataclass(frozen=True)
class TreePart:
    snapshot_id: int
    part: int


@dataclass(frozen=True)
class HashProgress:
    blocks: int
    of: int


class ProofActivities(Activities):
    # The next round is the retry.
    @Policy("See whether a snapshot is due or unfinished", local=True, attempts_max=1)
    def plan_proof(self) -> ProofPlan:
        with self.runtime.engine.begin() as conn:
            return ProofPlan(building.is_due(conn, self.runtime.clock), building.unfinished(conn))

    @Policy("Take the snapshot", timeout_seconds=PASS_SECONDS_MAX, heartbeat_seconds=20, retry_delay_max_seconds=600)
    async def take_snapshot(self) -> int:
        return await with_heartbeats(lambda: building.take(self.runtime))

    @Policy("Shuffle a part of the tree", timeout_seconds=PASS_SECONDS_MAX, heartbeat_seconds=20)
    async def shuffle_part(self, of: TreePart) -> None:
        await with_heartbeats(lambda: building.shuffle(self.runtime, of.snapshot_id, of.part))

    @Policy("Hash the first blocks of leaves", timeout_seconds=300, heartbeat_seconds=20)
    async def hash_blocks(self, ref: Ref) -> HashProgress:
        return HashProgress(*await with_heartbeats(lambda: building.hash_blocks(self.runtime, ref.id)))

    @Policy("Publish the root, and forget old trees", timeout_seconds=PASS_SECONDS_MAX, heartbeat_seconds=20)
    async def publish_root(self, ref: Ref) -> None:
        await with_heartbeats(lambda: building.publish(self.runtime, ref.id))
