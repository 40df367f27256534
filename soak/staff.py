"""What takes two admins."""

from lumbung_client.replies import Reply
from soak.role import Role

REASON = "Soak"


class _Proposal(Reply):
    approval_id: int | None  # None when one admin was enough


class Staff(Role):
    def order(self, name: str, path: str, /, *, may_reject: bool = True, **fields: object) -> int | None:
        """Returns None unless it was carried out: then the approval's id, or 0 if it needed none."""
        proposal = self.caller.write(
            name,
            self.world.requester,
            lambda admin, key: admin.write(f"/v1/admin/{path}", _Proposal, request_id=key, **fields),
        )
        if proposal is None:
            return None
        if proposal.approval_id is None:
            return 0
        if may_reject and self.chance(0.1):
            self._decide("reject", proposal.approval_id, reason=REASON)
            return None
        return proposal.approval_id if self._decide("approve", proposal.approval_id) else None

    def _decide(self, verb: str, approval_id: int, **fields: object) -> Reply | None:
        # A decision takes no request id and acts once however often it is sent, so it is repeated like a read.
        return self.caller.write(
            f"{verb} order",
            self.world.approver,
            lambda admin, _: admin.read(f"/v1/admin/approval/{verb}", Reply, approval_id=approval_id, **fields),
        )
