from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core import refs
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Input
from lumbung.core.versions import Versioned
from lumbung.loyalty.partners import service
from lumbung.loyalty.partners.schemas import Credentials, NewPartner, Partner, PartnerEdit
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin/partner", tags=["partner"])

Manager = Annotated[AdminCall, needs(Permission.PARTNER_MANAGE)]


class PartnerRef(Input):
    partner_id: refs.Serial[Id]


class EditablePartner(Partner, Versioned):
    edit_type = PartnerEdit


@router.post("/list")
def list_partners(body: Window, call: Manager) -> Listing[Partner]:
    with call.begin() as conn:
        return service.search(conn, body)


@router.post("/detail")
def detail(body: PartnerRef, call: Manager) -> EditablePartner:
    with call.begin() as conn:
        return EditablePartner.of(service.get(conn, body.partner_id))


@router.post("/create")
def create(body: NewPartner, call: Manager) -> Credentials:
    """The secret is shown only here."""
    with call.begin() as conn:
        return service.create(conn, call.clock, call.admin, body)


@router.post("/update")
def update(body: PartnerEdit, call: Manager) -> EditablePartner:
    with call.begin() as conn:
        return EditablePartner.of(service.update(conn, call.clock, call.admin, body))


@router.post("/rotate-secret")
def rotate_secret(body: PartnerRef, call: Manager) -> Credentials:
    """The old secret stops working at once."""
    with call.begin() as conn:
        return service.rotate_secret(conn, call.clock, call.admin, body.partner_id)
