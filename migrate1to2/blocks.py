"""The blocks that came from 1.0. They lapse like any other, and two admins can renew them in one approval."""

from typing import Literal

from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.accounts.errors import NotDisabled
from lumbung.accounts.restrictions.schemas import BLOCK_DURATION_MAX, RestrictionKind, RestrictionReason
from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Input, Reason, Record, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.staff import audit, scope, wording
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested, Result
from lumbung.staff.permissions import Permission
from lumbung.staff.users import restrictions
from lumbung.staff.users.restrictions import RENEW_BLOCK, Renewal
from migrate1to2.errors import NothingToApprove

NOTE = "Carried over from the previous version of the app."
RENEWED_AT_ONCE_MAX = 5000  # one transaction renews them, while the approver waits

# Once staff have set a block again it is theirs, whatever note they give it.
_UNTOUCHED = f"""
    SELECT user_id, kind, expires_at FROM user_restrictions block
    WHERE reason = '{NOTE}' AND reason_code = 'CARRIED_OVER' AND kind IN ('NO_WITHDRAWAL', 'DISABLED')
      AND expires_at IS NOT NULL AND lifted_at IS NULL AND legal_reference IS NULL
      AND EXISTS (SELECT FROM users WHERE id = block.user_id AND status = 'ACTIVE')
      AND NOT EXISTS (SELECT FROM audit_log WHERE user_id = block.user_id AND action = 'user.restrict'
                                              AND after->>'kind' = block.kind AND created_at >= block.set_at)"""
_IN_FORCE = f"{_UNTOUCHED} AND expires_at > %(now)s"


class ImportedBlock(Record):
    user_id: refs.User[int]
    kind: Literal[RestrictionKind.NO_WITHDRAWAL, RestrictionKind.DISABLED]
    expires_at: UnixTime


class JointRenewal(Input):
    reason: Reason = Field(description="An internal note. The users never see it.")


class ChosenBlocks(JointRenewal):
    blocks: list[ImportedBlock]


def in_force(conn: Connection, clock: Clock, admin: Admin, window: Window) -> Listing[ImportedBlock]:
    return paging.fetch_listing(
        conn,
        ImportedBlock,
        _IN_FORCE,
        window,
        scope.visible(admin),
        order_by="expires_at, user_id, kind",
        now=clock.now(),
    )


def request_renewal(conn: Connection, clock: Clock, admin: Admin, renewal: JointRenewal) -> ApprovalRequested:
    query = sql.select(_IN_FORCE, scope.visible(admin))
    found = db.fetch_all(conn, ImportedBlock, query, now=clock.now())
    if not found:
        raise NothingToApprove("No block from 1.0 is in force.")
    blocks = sorted(found, key=lambda block: (block.expires_at, block.user_id))[:RENEWED_AT_ONCE_MAX]
    disabled = sum(block.kind is RestrictionKind.DISABLED for block in blocks)
    effects = {
        f"{wording.count(len(blocks) - disabled, 'holder')} cannot withdraw, pay or top up.": len(blocks) - disabled,
        f"{wording.count(disabled, 'holder')} cannot sign in. "
        "An account that is empty at the approval stays disabled until money reaches it.": disabled,
        f"{wording.count(len(found) - len(blocks), 'block')} will need another request.": len(found) - len(blocks),
    }
    return RENEW_BLOCKS.request(
        conn,
        clock,
        admin,
        ChosenBlocks(reason=renewal.reason, blocks=blocks),
        subject=None,
        summary=f"Renew {wording.count(len(blocks), 'block')} from 1.0, for 30 days from approval",
        effects=[
            *(effect for effect, applies in effects.items() if applies),
            "Their money counts as held money, which can close top-ups. Each of them is told.",
            f"Without it, the first lapses at {clock.describe(blocks[0].expires_at)}.",
            "They are listed under Import. A block that staff lift or change before the approval is left as it is.",
        ],
        after={"reason": renewal.reason, "days": BLOCK_DURATION_MAX.days},
    )


def _renew(conn: Connection, runtime: Runtime, approval: Approval, chosen: ChosenBlocks) -> Result:
    renewed = 0
    for block in sorted(chosen.blocks, key=lambda block: block.user_id):
        users.lock_user(conn, block.user_id)
        # With the end that was shown, so that two requests for the same blocks renew them once.
        unchanged = f"{_UNTOUCHED} AND (user_id, kind, expires_at) = (%(user_id)s, %(kind)s, %(expires_at)s)"
        if not db.rows(conn, unchanged, **dict(block)):
            continue
        renewal = Renewal(
            user_id=block.user_id, kind=block.kind, reason=NOTE, reason_code=RestrictionReason.CARRIED_OVER
        )
        before = [each for each in restrictions.in_force(conn, runtime.clock, block.user_id) if each.kind is block.kind]
        try:
            RENEW_BLOCK.execute(conn, runtime, approval, renewal)
        except NotDisabled:  # it has lapsed, and its holder may have signed in
            continue
        audit.record(
            conn,
            runtime.clock,
            approval.decided_by,
            f"{RENEW_BLOCK.name}.approve",
            f"user:{block.user_id}",
            user_id=block.user_id,
            reason=chosen.reason,
            before=next(iter(before), None),
            after={"kind": block.kind, "reason": chosen.reason, "reason_code": renewal.reason_code},
            approval_id=approval.approval_id,
        )
        renewed += 1
    passed_over = len(chosen.blocks) - renewed
    rest = f" Lifted, changed or ended since the request: {passed_over:,}." if passed_over else ""
    return Result(f"Renewed: {wording.count(renewed, 'block')}.{rest}")


RENEW_BLOCKS = Action("import.renew_blocks", Permission.USER_MANAGE, ChosenBlocks, _renew)
