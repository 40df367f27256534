from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core import refs
from lumbung.core.paging import Listing
from lumbung.core.records import Id, Input
from lumbung.staff import deliveries
from lumbung.staff.deliveries import DeliverySearch, DeliveryView
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin/delivery", tags=["delivery"])

Reader = Annotated[AdminCall, needs(Permission.DELIVERY_READ)]


class DeliveryRef(Input):
    delivery_id: refs.Serial[Id]


@router.post("/list")
def list_deliveries(body: DeliverySearch, call: Reader) -> Listing[DeliveryView]:
    """`target` may be in any spelling."""
    with call.begin() as conn:
        return deliveries.search(conn, call.admin, body)


@router.post("/detail")
def detail(body: DeliveryRef, call: Reader) -> DeliveryView:
    with call.begin() as conn:
        return deliveries.detail(conn, call.admin, body.delivery_id)
