from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core.paging import Listing
from lumbung.staff.permissions import Permission
from lumbung.vaults import queries
from lumbung.vaults.changes.batches import list_mass_changes
from lumbung.vaults.changes.schemas import (
    AnyChange,
    BringForward,
    ChangePlan,
    ChangeResult,
    MassChange,
    MassChangeSearch,
    PlannedVault,
    ReleaseAll,
)
from lumbung.vaults.changes.service import change_vaults
from lumbung.vaults.schemas import VaultSearch, VaultView

router = APIRouter(prefix="/v1/admin/vault", tags=["vault"])

Reader = Annotated[AdminCall, needs(Permission.VAULT_READ)]
Manager = Annotated[AdminCall, needs(Permission.VAULT_MANAGE)]


class EditableVault(VaultView, PlannedVault):
    pass


@router.post("/list")
def list_vaults(body: VaultSearch, call: Reader) -> Listing[EditableVault]:
    with call.begin() as conn:
        found = queries.search_vaults(conn, call.admin, body)
    return Listing(items=[EditableVault.of(vault) for vault in found.items], total=found.total)


@router.post("/bring-forward")
def bring_forward(body: BringForward, call: Manager) -> ChangeResult:
    """Moves every remaining date earlier. More than one vault needs approval."""
    return _change(body, call)


@router.post("/release-all")
def release_all(body: ReleaseAll, call: Manager) -> ChangeResult:
    """Pays all that is left. More than one vault needs approval."""
    return _change(body, call)


@router.post("/change-plan")
def change_plan(body: ChangePlan, call: Manager) -> ChangeResult:
    """The new plan must be at no date behind the old one. More than one vault needs approval."""
    return _change(body, call)


@router.post("/mass-changes")
def mass_changes(body: MassChangeSearch, call: Reader) -> Listing[MassChange]:
    """Approved changes to more than one vault, and how far each has come."""
    with call.begin() as conn:
        return list_mass_changes(conn, call.admin, body)


def _change(body: AnyChange, call: AdminCall) -> ChangeResult:
    return call.idempotent(body, ChangeResult, lambda conn, _: change_vaults(conn, call.clock, call.admin, body))
