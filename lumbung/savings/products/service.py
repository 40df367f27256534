"""Creating and editing products. No edit reaches a holding that is already sold."""

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.savings.products import queries
from lumbung.savings.products.errors import ProductChanged
from lumbung.savings.products.schemas import Product, ProductEdit, ProductSpec, ProductStatus
from lumbung.savings.products.terms import quote
from lumbung.staff import audit


def create_product(conn: Connection, clock: Clock, admin_id: int | None, spec: ProductSpec) -> Product:
    quote(spec, 1)  # refuses terms on which not even one share could be sold
    product = queries.get_product(conn, queries.insert_product(conn, spec, clock.now()))
    audit.record(conn, clock, admin_id, "product.create", f"product:{product.product_id}", after=product)
    return product


def create_draft(conn: Connection, clock: Clock, spec: ProductSpec, *, legacy_id: int) -> Product:
    """For the 1.0 import. A repeat refreshes the draft, and leaves a product alone once it has been published."""
    draft = spec.model_copy(update={"status": ProductStatus.DRAFT})
    product_id = db.scalar(conn, "SELECT id FROM products WHERE legacy_id = %(id)s", id=legacy_id)
    if product_id is None:
        return queries.get_product(conn, queries.insert_product(conn, draft, clock.now(), legacy_id))
    product = queries.lock_product(conn, product_id)
    if product.status is ProductStatus.DRAFT and _differing(product, draft):
        queries.update_product(conn, product, draft, clock.now())
    return queries.get_product(conn, product_id)


def edit_product(conn: Connection, clock: Clock, admin_id: int, edit: ProductEdit) -> Product:
    quote(edit, 1)
    product = queries.lock_product(conn, edit.product_id)
    if product.version != edit.version and _differing(product, edit):
        raise ProductChanged(version=product.version)
    return _change(conn, clock, admin_id, product, edit)


def set_status(
    conn: Connection, clock: Clock, admin_id: int, product_id: int, status: ProductStatus, version: int | None = None
) -> Product:
    product = queries.lock_product(conn, product_id)
    if version not in (None, product.version) and status is not product.status:
        raise ProductChanged(version=product.version)
    if status is ProductStatus.ON_SALE:
        quote(product, 1)
    return _change(conn, clock, admin_id, product, product.model_copy(update={"status": status}))


def _change(conn: Connection, clock: Clock, admin_id: int, product: Product, spec: ProductSpec) -> Product:
    if not (differing := _differing(product, spec)):
        return product
    queries.update_product(conn, product, spec, clock.now())
    audit.record(
        conn,
        clock,
        admin_id,
        "product.update",
        f"product:{product.product_id}",
        before=product.model_dump(mode="json", include=differing),
        after=spec.model_dump(mode="json", include=differing),
    )
    return queries.get_product(conn, product.product_id)


def _differing(product: Product, spec: ProductSpec) -> set[str]:
    return {name for name in ProductSpec.model_fields if getattr(product, name) != getattr(spec, name)}
