"""Correcting who invited a user. It decides what scoped admins see, so none of them can ask for it or approve it."""

from typing import Self

from pydantic import Field, model_validator
from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.accounts.errors import AccountNotActive
from lumbung.accounts.profile import chains
from lumbung.accounts.users import UserStatus
from lumbung.core import db, refs
from lumbung.core.clock import Clock
from lumbung.core.errors import InvalidRequest, VersionConflict
from lumbung.core.records import Id
from lumbung.core.runtime import Runtime
from lumbung.staff import wording
from lumbung.staff.admins import Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested, Result
from lumbung.staff.errors import NothingToChange
from lumbung.staff.permissions import Permission
from lumbung.staff.users.service import UserChange


class InviterCorrection(UserChange):
    inviter_id: refs.User[Id] | None = Field(None, description="Who really invited them.")
    without_inviter: bool = Field(False, description="Nobody invited them.")

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> Self:
        if self.without_inviter == (self.inviter_id is not None):
            raise ValueError("inviter_id: give an inviter or without_inviter, and not both")
        return self


class _Requested(InviterCorrection):
    old_inviter_id: int | None


def request_correction(conn: Connection, clock: Clock, admin: Admin, asked: InviterCorrection) -> ApprovalRequested:
    old_chain, new_chain = _chains(conn, asked)
    if new_chain == old_chain:
        raise NothingToChange
    chains.require_no_cycle(conn, asked.user_id, asked.inviter_id)
    old_id = next(iter(old_chain), None)
    old, new = (wording.user(conn, each) if each else "nobody" for each in (old_id, asked.inviter_id))
    below = chains.count_below(conn, asked.user_id)
    gaining, losing = _admins_over(conn, {*new_chain} - {*old_chain}), _admins_over(conn, {*old_chain} - {*new_chain})
    return CORRECT_INVITER.request(
        conn,
        clock,
        admin,
        _Requested(**dict(asked), old_inviter_id=old_id),
        subject=f"user:{asked.user_id}",
        summary=f"Change the inviter of {wording.user(conn, asked.user_id)} from {old} to {new}",
        effects=[
            f"This moves {_moved(below)}, with their past figures. No money moves.",
            f"Admins who come to see them: {wording.listed(gaining)}.",
            f"Admins who cease to see them: {wording.listed(losing)}.",
        ],
        before={"inviter_ids": old_chain},
        after={"inviter_ids": new_chain, "reason": asked.reason},
        user_id=asked.user_id,
    )


def _correct(conn: Connection, runtime: Runtime, approval: Approval, asked: _Requested) -> Result:
    chains.lock(conn)
    old_chain, _ = _chains(conn, asked)
    if next(iter(old_chain), None) != asked.old_inviter_id:
        raise VersionConflict
    chains.move(conn, asked.user_id, asked.inviter_id)
    return Result(f"It moved {_moved(chains.count_below(conn, asked.user_id))}.", before={"inviter_ids": old_chain})


def _chains(conn: Connection, asked: InviterCorrection) -> tuple[list[int], list[int]]:
    """The user's, now and as asked for."""
    user = users.get_user(conn, asked.user_id)
    if user.status is UserStatus.STAGED:
        raise AccountNotActive(status=user.status)
    if asked.inviter_id is None:
        return user.inviter_ids, []
    sql = "SELECT id || inviter_ids FROM users WHERE id = %(id)s AND status = 'ACTIVE'"
    if not (chain := db.scalar(conn, sql, id=asked.inviter_id)):
        raise InvalidRequest("inviter_id: there is no such open account", field="inviter_id")
    return user.inviter_ids, chain


def _admins_over(conn: Connection, agent_ids: set[int]) -> list[str]:
    sql = "SELECT username FROM admins WHERE active AND scope_user_id = ANY (%(ids)s::bigint[]) ORDER BY 1"
    return db.column(conn, sql, ids=list(agent_ids))


def _moved(below: int) -> str:
    return f"the user and {wording.count(below, 'user')} below them" if below else "this one user"


CORRECT_INVITER = Action("user.correct_inviter", Permission.INVITER_MANAGE, _Requested, _correct)
