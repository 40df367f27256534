"""Giving a locked-out holder a new address or number."""

from datetime import timedelta

from sqlalchemy import Connection

from lumbung.accounts import identities, users
from lumbung.accounts.attachments import service as attachments
from lumbung.accounts.attachments.schemas import WAIT
from lumbung.accounts.open_business import open_business
from lumbung.accounts.users import UserStatus
from lumbung.core.identities import Target, parse_identity
from lumbung.core.runtime import Runtime
from lumbung.staff import scope, wording
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested, Result
from lumbung.staff.permissions import Permission
from lumbung.staff.users.service import UserChange, lock_active, log_change

_WAIT = f"{WAIT // timedelta(hours=1)} hours"


class Attachment(UserChange):
    target: Target


def request_attachment(conn: Connection, runtime: Runtime, admin: Admin, attachment: Attachment) -> ApprovalRequested:
    scope.require_user(conn, admin, attachment.user_id)
    reopens = _lock_for_attachment(conn, runtime, attachment.user_id)
    attachments.require_none_open(conn, runtime, attachment.user_id)
    identity = parse_identity(attachment.target)
    # The approval checks this for everyone. Here it would let a scoped admin look up other people's numbers.
    if admin.scope_user_id is None:
        attachments.require_possible(conn, attachment.user_id, identity)
    whom = wording.user(conn, attachment.user_id)
    replaced = [held for held in identities.identities_of(conn, attachment.user_id) if held.kind is identity.kind]
    return ATTACH_IDENTITY.request(
        conn,
        runtime.clock,
        admin,
        attachment,
        subject=f"user:{attachment.user_id}",
        summary=f"Attach {identity.value} to {whom}{', and reopen the account' if reopens else ''}",
        effects=[
            f"{_WAIT} after the approval, whoever holds {identity.value} can sign in and reset the password.",
            *(f"It takes the place of {held.value}." for held in replaced),
            "The holder is told, and can cancel it.",
        ],
        before=replaced,
        after={"kind": identity.kind, "value": identity.value, "reason": attachment.reason},
        user_id=attachment.user_id,
    )


def cancel_attachment(conn: Connection, runtime: Runtime, admin: Admin, change: UserChange) -> None:
    scope.require_user(conn, admin, change.user_id)
    attachment = attachments.require_open(conn, runtime, change.user_id)
    attachments.cancel(conn, runtime, attachment)
    before = {"kind": attachment.kind, "value": attachment.value, "status": attachment.status}
    log_change(conn, runtime.clock, admin, "user.cancel_attachment", change, before, None)


def _attach(conn: Connection, runtime: Runtime, approval: Approval, attachment: Attachment) -> Result:
    _lock_for_attachment(conn, runtime, attachment.user_id)
    attachments.start(conn, runtime, attachment.user_id, parse_identity(attachment.target))
    return Result(f"Nothing is attached for {_WAIT}, during which the holder can cancel it.")


def _lock_for_attachment(conn: Connection, runtime: Runtime, user_id: int) -> bool:
    """Whether the account must reopen: money can come back to a closed one, as when a bank returns a payout."""
    if users.lock_user(conn, user_id).status is UserStatus.CLOSED and open_business(conn, runtime, user_id):
        return True
    lock_active(conn, user_id)
    return False


ATTACH_IDENTITY = Action("user.attach_identity", Permission.USER_MANAGE, Attachment, _attach)
