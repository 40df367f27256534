from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, Done, Outcome, needs
from lumbung.core.paging import Items, Listing
from lumbung.core.records import Input
from lumbung.staff import appointments, roles
from lumbung.staff.appointments import AccessChange, CredentialsReset, Deactivation, Member, MemberSearch, NewAdmin
from lumbung.staff.approvals import ApprovalRequested
from lumbung.staff.permissions import Permission
from lumbung.staff.roles import Role, RoleDraft, RoleName

router = APIRouter(prefix="/v1/admin", tags=["staff"])

Manager = Annotated[AdminCall, needs(Permission.STAFF_MANAGE)]


class NamedRole(Input):
    name: RoleName


class RoleSearch(Input):
    name: RoleName | None = None


@router.post("/staff/list")
def list_admins(body: MemberSearch, call: Manager) -> Listing[Member]:
    with call.begin() as conn:
        return appointments.list_members(conn, body)


@router.post("/staff/create")
def create_admin(body: NewAdmin, call: Manager) -> ApprovalRequested:
    with call.begin() as conn:
        return appointments.request_admin(conn, call.clock, call.admin, body)


@router.post("/staff/set-access")
def set_access(body: AccessChange, call: Manager) -> ApprovalRequested:
    """Replaces the roles and the scope, and makes a deactivated admin active again."""
    with call.begin() as conn:
        return appointments.request_access(conn, call.clock, call.admin, body)


@router.post("/staff/reset")
def reset_credentials(body: CredentialsReset, call: Manager) -> ApprovalRequested:
    """Deactivates the admin now. Approval brings them back with this password and no authenticator."""
    with call.begin() as conn:
        return appointments.request_reset(conn, call.runtime, call.admin, body)


@router.post("/staff/deactivate")
def deactivate(body: Deactivation, call: Manager) -> Outcome:
    with call.begin() as conn:
        return Outcome(changed=appointments.deactivate(conn, call.runtime, call.admin, body))


@router.post("/role/list")
def list_roles(body: RoleSearch, call: Manager) -> Items[Role]:
    with call.begin() as conn:
        return Items(items=[role for role in roles.list_roles(conn) if body.name in (None, role.name)])


@router.post("/role/save")
def save_role(body: RoleDraft, call: Manager) -> ApprovalRequested:
    """With `version` 0 it only creates, and refuses a name that is taken."""
    with call.begin() as conn:
        return roles.request_save(conn, call.clock, call.admin, body)


@router.post("/role/delete")
def delete_role(body: NamedRole, call: Manager) -> Done:
    with call.begin() as conn:
        roles.delete_role(conn, call.clock, call.admin, body.name)
    return Done()
