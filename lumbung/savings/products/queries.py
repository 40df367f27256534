from collections.abc import Collection
from datetime import datetime, timedelta
from decimal import Decimal

from sqlalchemy import Connection

from lumbung.core import db, paging, sql
from lumbung.core.clock import Clock
from lumbung.core.money import ZERO
from lumbung.core.paging import Listing, Page
from lumbung.core.runtime import Runtime
from lumbung.ledger.books import read_books
from lumbung.savings.products import queries
from lumbung.savings.products.errors import ProductNotFound
from lumbung.savings.products.schemas import (
    DatedQuote,
    Offer,
    OfferRequest,
    Preview,
    Product,
    ProductSearch,
    ProductSpec,
    ProductStatus,
)
from lumbung.savings.products.terms import SettleMode, Terms, YieldMode, quote
from lumbung.treasury import intake

TERMS_COLUMNS = tuple(Terms.model_fields)
_OFFER_COLUMNS = tuple(name for name in ProductSpec.model_fields if name not in TERMS_COLUMNS)

ALL_PRODUCTS = """
    SELECT products.id AS product_id, legacy_id, terms_id, title, status, picture, description, category, sort_weight,
           trial, sale_starts_at, sale_ends_at, max_shares_per_user, max_orders_per_user, max_total_amount,
           exclusive_scope, sold_amount, version, created_at, updated_at, unit_price, discounted_price, duration_days,
           settle_mode, yield_mode, default_rate, min_rate, daily_increment, max_rate, daily_rates
    FROM products JOIN product_terms ON product_terms.id = terms_id"""


def get_product(conn: Connection, product_id: int) -> Product:
    product = db.fetch_optional(conn, Product, f"{ALL_PRODUCTS} WHERE products.id = %(id)s", id=product_id)
    if product is None:
        raise ProductNotFound
    return product


def lock_product(conn: Connection, product_id: int) -> Product:
    # Locked apart from the read: a join that has waited for an edit would not see the terms which that edit added.
    db.execute(conn, "SELECT FROM products WHERE id = %(id)s FOR NO KEY UPDATE", id=product_id)
    return get_product(conn, product_id)


def terms_by_id(conn: Connection, terms_ids: Collection[int]) -> dict[int, Terms]:
    query = sql.only(("id", *TERMS_COLUMNS), "SELECT * FROM product_terms WHERE id = ANY (%(ids)s::bigint[])")
    found = {}
    for terms_id, *values in db.rows(conn, query, ids=list(terms_ids)):
        row = dict(zip(TERMS_COLUMNS, values, strict=True))
        row.update(settle_mode=SettleMode(row["settle_mode"]), yield_mode=YieldMode(row["yield_mode"]))
        # Not validated again: a rule added later must not stop a holding that is already sold.
        found[terms_id] = Terms.model_construct(**row)
    return found


def insert_terms(conn: Connection, terms: Terms) -> int:
    return int(db.scalar(conn, sql.insert("product_terms", _pick(terms, TERMS_COLUMNS)).returning(sql.column("id"))))


def insert_product(conn: Connection, spec: ProductSpec, now: datetime, legacy_id: int | None = None) -> int:
    values = {"legacy_id": legacy_id, "terms_id": insert_terms(conn, spec), "created_at": now, "updated_at": now}
    return int(
        db.scalar(conn, sql.insert("products", values | _pick(spec, _OFFER_COLUMNS)).returning(sql.column("id")))
    )


def update_product(conn: Connection, product: Product, spec: ProductSpec, now: datetime) -> None:
    same_terms = _pick(product, TERMS_COLUMNS) == _pick(spec, TERMS_COLUMNS)
    terms_id = product.terms_id if same_terms else insert_terms(conn, spec)
    changes = {"terms_id": terms_id, "version": sql.column("version") + 1, "updated_at": now}
    db.execute(conn, sql.update("products", changes | _pick(spec, _OFFER_COLUMNS), id=product.product_id))


def _pick(terms: Terms, names: Collection[str]) -> dict[str, object]:
    return {name: getattr(terms, name) for name in names}


def add_to_sold(conn: Connection, product_id: int, principal: Decimal) -> None:
    query = "UPDATE products SET sold_amount = sold_amount + %(principal)s WHERE id = %(id)s"
    db.execute(conn, query, id=product_id, principal=principal)


def sold_amounts(conn: Connection) -> dict[int, Decimal]:
    return dict(db.rows(conn, "SELECT id, sold_amount FROM products"))


def offers(conn: Connection, clock: Clock, request: OfferRequest) -> Page[Offer]:
    """What is on sale or about to be, heaviest first."""
    now = clock.now()
    page = paging.fetch_page(
        conn,
        Product,
        f"{queries.ALL_PRODUCTS} WHERE status = 'ON_SALE' AND (sale_ends_at IS NULL OR sale_ends_at > %(now)s)",
        request,
        sql.equal(category=request.category),
        key=("sort_weight", "product_id"),
        now=now,
    )
    return Page(items=[_as_offer(product, now) for product in page.items], next_cursor=page.next_cursor)


def offer(conn: Connection, clock: Clock, product_id: int) -> Offer:
    return _as_offer(_published(conn, product_id), clock.now())


def dated_quote(conn: Connection, clock: Clock, product_id: int, shares: int) -> DatedQuote:
    product = _published(conn, product_id)
    starts_on = clock.today() + timedelta(days=1)
    return DatedQuote(
        **dict(quote(product, shares)),
        product_id=product_id,
        terms_id=product.terms_id,
        starts_at=clock.start_of(starts_on),
        matures_at=clock.start_of(starts_on + timedelta(days=product.duration_days)),
    )


def search_products(conn: Connection, search: ProductSearch) -> Listing[Product]:
    return paging.fetch_listing(
        conn,
        Product,
        queries.ALL_PRODUCTS,
        search,
        sql.equal(status=search.status, category=search.category),
        sql.given("strpos(lower(title), lower(%(query)s)) > 0", query=search.query),
        order_by="sort_weight DESC, product_id DESC",
    )


def preview(conn: Connection, runtime: Runtime, terms: Terms, shares: int) -> Preview:
    quoted, books = quote(terms, shares), read_books(conn)
    return Preview(
        quote=quoted,
        yearly_rate=terms.yearly_return,
        reserve_needed=quoted.reserve_needed,
        free_reserve=books.free_reserve,
        orders_funded=int(books.free_reserve // quoted.reserve_needed) if quoted.reserve_needed else None,
        intake_open=intake.is_open(conn, runtime),
    )


def _published(conn: Connection, product_id: int) -> Product:
    product = queries.get_product(conn, product_id)
    if product.status is ProductStatus.DRAFT:
        raise ProductNotFound
    return product


def _as_offer(product: Product, now: datetime) -> Offer:
    one_share, ceiling = quote(product, 1), product.max_total_amount
    return Offer(
        **{name: value for name, value in product if name in Offer.model_fields},
        on_sale=product.is_on_sale(now),
        remaining_amount=None if ceiling is None else max(ZERO, ceiling - product.sold_amount),
        yield_per_share=one_share.total_yield,
        annualised_rate=one_share.annualised_rate,
    )
