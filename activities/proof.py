from dataclasses import dataclass

from activities.base import Activities, Policy
from activities.heartbeats import with_heartbeats
from lumbung.proof import building

# A step is at most one pass over all holders inside Postgres.
PASS_SECONDS_MAX = 3600


@dataclass(frozen=True)
class ProofPlan:
    is_due: bool
    is_unfinished: bool


class ProofActivities(Activities):
    # The next round is the retry.
    @Policy("See whether a snapshot is due or unfinished", local=True, attempts_max=1)
    def plan_proof(self) -> ProofPlan:
        with self.runtime.engine.begin() as conn:
            return ProofPlan(building.is_due(conn, self.runtime.clock), building.unfinished(conn) is not None)

    @Policy("Take the snapshot", timeout_seconds=PASS_SECONDS_MAX, heartbeat_seconds=20, retry_delay_max_seconds=600)
    async def take_snapshot(self) -> int:
        return await with_heartbeats(lambda: building.take(self.runtime))

    @Policy("Shuffle, hash or publish the tree", timeout_seconds=PASS_SECONDS_MAX, heartbeat_seconds=20)
    async def build_tree(self) -> str | None:
        """One step. Returns how far the tree is, or None if there was nothing to do."""
        return await with_heartbeats(lambda: building.advance(self.runtime))
