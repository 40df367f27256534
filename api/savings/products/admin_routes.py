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
    Product,
    ProductEdit,
    ProductSearch,
    ProductSpec,
    ProductStatus,
)
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin/product", tags=["product"])

Manager = Annotated[AdminCall, needs(Permission.PRODUCT_MANAGE)]


class ProductRef(Input):
    product_id: refs.Product[Id]


class StatusChange(ProductRef, Edit):
    status: ProductStatus


@router.post("/list")
def list_products(body: ProductSearch, call: Manager) -> Listing[Product]:
    with call.begin() as conn:
        return queries.search_products(conn, body)


@router.post("/detail")
def detail(body: ProductRef, call: Manager) -> Product:
    with call.begin() as conn:
        return queries.get_product(conn, body.product_id)


@router.post("/preview")
def preview(body: PreviewRequest, call: Manager) -> Preview:
    """What an order on these terms would earn, and what it would take from the reserve. Nothing is saved."""
    with call.begin() as conn:
        return queries.preview(conn, call.runtime, body, body.shares)


@router.post("/create")
def create(body: ProductSpec, call: Manager) -> Product:
    with call.begin() as conn:
        return service.create_product(conn, call.clock, call.admin.id, body)


@router.post("/update")
def update(body: ProductEdit, call: Manager) -> Product:
    """Holdings that are already sold keep their terms."""
    with call.begin() as conn:
        return service.edit_product(conn, call.clock, call.admin.id, body)


@router.post("/set-status")
def set_status(body: StatusChange, call: Manager) -> Product:
    with call.begin() as conn:
        return service.set_status(conn, call.clock, call.admin.id, body.product_id, body.status, body.version)
