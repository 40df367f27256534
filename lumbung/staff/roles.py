"""A role is a named set of permissions. Saving one may grant something to its holders, so it needs approval."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import StringConstraints
from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.core.runtime import Runtime
from lumbung.core.versions import ABSENT, Edit, Versioned
from lumbung.staff import audit, wording
from lumbung.staff.admins import OWNER_ROLE, Admin
from lumbung.staff.approvals import Action, Approval, ApprovalRequested, Result
from lumbung.staff.errors import NothingToChange, RoleFixed, RoleInUse, RoleNameTaken, RoleNotFound
from lumbung.staff.permissions import EVERY_PERMISSION, Permission

RoleName = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, min_length=1, max_length=50)]


class RoleDraft(Edit):
    name: RoleName
    permissions: list[Permission]


class Role(Versioned):
    edit_type = RoleDraft

    name: str
    permissions: list[Permission]
    holders: int


def list_roles(conn: Connection) -> list[Role]:
    sql = "SELECT name, permissions, (SELECT count(*) FROM admin_roles WHERE role = name) FROM roles ORDER BY name"
    return [
        Role(name=name, permissions=[p for p in Permission if p in held or EVERY_PERMISSION in held], holders=holders)
        for name, held, holders in db.rows(conn, sql)
    ]


def require_roles(conn: Connection, names: Iterable[str]) -> None:
    if missing := set(names).difference(db.column(conn, "SELECT name FROM roles FOR KEY SHARE")):
        raise RoleNotFound(role=min(missing))


def request_save(conn: Connection, clock: Clock, admin: Admin, draft: RoleDraft) -> ApprovalRequested:
    role = _lock_as_read(conn, draft)
    if draft.name == OWNER_ROLE:
        raise RoleFixed
    if role and draft.version and set(role.permissions) == set(draft.permissions):
        raise NothingToChange
    old, new = role.permissions if role else [], [each for each in Permission if each in draft.permissions]
    effects = [
        f"It {verb}: {wording.listed(map(wording.spoken, changed))}."
        for verb, changed in (("gains", [p for p in new if p not in old]), ("loses", [p for p in old if p not in new]))
        if role and changed
    ]
    holders = db.column(
        conn,
        "SELECT username FROM admins JOIN admin_roles ON admin_id = id WHERE role = %(name)s ORDER BY 1",
        name=draft.name,
    )
    return SAVE.request(
        conn,
        clock,
        admin,
        draft,
        subject=f"role:{draft.name}",
        summary=f"{'Change' if role else 'Create'} the role {draft.name}",
        effects=[
            *effects,
            f"Its permissions are then: {wording.listed(map(wording.spoken, new))}.",
            f"This applies at once to {wording.listed(holders)}." if holders else "No admin has this role yet.",
        ],
        before=role and {"permissions": old},
        after={"permissions": new},
    )


def delete_role(conn: Connection, clock: Clock, admin: Admin, name: str) -> None:
    if name == OWNER_ROLE:
        raise RoleFixed
    db.lock_name(conn, f"role:{name}")
    permissions = db.scalar(conn, "SELECT permissions FROM roles WHERE name = %(name)s FOR UPDATE", name=name)
    if permissions is None:
        raise RoleNotFound(role=name)
    if db.rows(conn, "SELECT FROM admin_roles WHERE role = %(name)s", name=name):
        raise RoleInUse
    db.execute(conn, "DELETE FROM roles WHERE name = %(name)s", name=name)
    audit.record(conn, clock, admin.id, "role.delete", f"role:{name}", before={"permissions": permissions})


def _lock_as_read(conn: Connection, draft: RoleDraft) -> Role | None:
    db.lock_name(conn, f"role:{draft.name}")
    role = next((role for role in list_roles(conn) if role.name == draft.name), None)
    if role and draft.version == ABSENT:
        raise RoleNameTaken(field="name")
    draft.require_current(role)
    return role


def _save(conn: Connection, runtime: Runtime, approval: Approval, draft: RoleDraft) -> Result:
    role = _lock_as_read(conn, draft)
    db.execute(
        conn,
        """INSERT INTO roles VALUES (%(name)s, %(permissions)s)
           ON CONFLICT (name) DO UPDATE SET permissions = excluded.permissions""",
        name=draft.name,
        permissions=sorted(set(map(str, draft.permissions))),
    )
    return Result(before=role and {"permissions": role.permissions})


SAVE = Action("role.save", Permission.STAFF_MANAGE, RoleDraft, _save)
