from typing import Annotated

from fastapi import APIRouter

from api.calls import AdminCall, needs
from lumbung.core import refs
from lumbung.core.paging import Listing
from lumbung.core.records import Id, Input
from lumbung.core.versions import Edit
from lumbung.savings.products import queries, service
from lumbung.savings.products.schemas import (
    Preview,
    PreviewRequest,
    ProductEdit,
    ProductSearch,
    ProductSpec,
    ProductStatus,
    ProductView,
)
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin/product", tags=["product"])

Manager = Annotated[AdminCall, needs(Permission.PRODUCT_MANAGE)]


class ProductRef(Input):
    product_id: refs.Product[Id]


class StatusChange(ProductRef, Edit):
    status: ProductStatus


@router.post("/list")
def list_products(body: ProductSearch, call: Manager) -> Listing[ProductView]:
    with call.begin() as conn:
        found = queries.search_products(conn, body)
    return Listing(items=[ProductView.at(call.clock.now(), each) for each in found.items], total=found.total)


@router.post("/detail")
def detail(body: ProductRef, call: Manager) -> ProductView:
    with call.begin() as conn:
        return ProductView.at(call.clock.now(), queries.get_product(conn, body.product_id))


@router.post("/preview")
def preview(body: PreviewRequest, call: Manager) -> Preview:
    """What an order on these terms would earn, and what it would take from the reserve. Nothing is saved."""
    with call.begin() as conn:
        return queries.preview(conn, call.runtime, body, body.shares)


@router.post("/create")
def create(body: ProductSpec, call: Manager) -> ProductView:
    with call.begin() as conn:
        return ProductView.at(call.clock.now(), service.create_product(conn, call.clock, call.admin.id, body))


@router.post("/update")
def update(body: ProductEdit, call: Manager) -> ProductView:
    """Holdings that are already sold keep their terms."""
    with call.begin() as conn:
        return ProductView.at(call.clock.now(), service.edit_product(conn, call.clock, call.admin.id, body))


@router.post("/set-status")
def set_status(body: StatusChange, call: Manager) -> ProductView:
    with call.begin() as conn:
        return ProductView.at(
            call.clock.now(),
            service.set_status(conn, call.clock, call.admin.id, body.product_id, body.status, body.version),
        )
