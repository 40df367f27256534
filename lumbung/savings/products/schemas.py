from datetime import datetime
from enum import auto
from typing import Annotated, Self

from pydantic import Field, model_validator

from lumbung.core import refs
from lumbung.core.meanings import Format
from lumbung.core.money import Amount, Coin, NonNegativeCoin, Percent
from lumbung.core.paging import PageRequest, Window
from lumbung.core.records import Choice, Id, Name, Record, UnixTime
from lumbung.savings.products.terms import Quote, Shares, Terms


class ProductStatus(Choice):
    DRAFT = auto()
    ON_SALE = auto()
    OFF_SALE = auto()


class ExclusiveScope(Choice):
    """Within what a buyer may have only one live holding."""

    NONE = auto()
    PRODUCT = auto()
    CATEGORY = auto()


class ProductSpec(Terms):
    """Everything that staff set. A limit that is left out does not apply."""

    title: Name
    status: ProductStatus = ProductStatus.DRAFT
    picture: Annotated[str, Field(max_length=2000), Format.URL] | None = None
    description: Annotated[str, Format.LONG_TEXT] = Field("", max_length=20_000)
    category: Name = "General"
    sort_weight: int = Field(0, strict=True, ge=-(10**9), le=10**9, description="Heavier comes first.")
    trial: bool = Field(False, strict=True, description="Left out of a saver's purchase count.")
    sale_starts_at: UnixTime | None = None
    sale_ends_at: UnixTime | None = None  # exclusive
    max_shares_per_user: Shares | None = None
    max_orders_per_user: Shares | None = None
    max_total_amount: NonNegativeCoin | None = Field(None, description="Principal sold to everyone together.")
    exclusive_scope: ExclusiveScope = ExclusiveScope.NONE

    @model_validator(mode="after")
    def _window_is_open_for_a_while(self) -> Self:
        if self.sale_starts_at and self.sale_ends_at and self.sale_ends_at <= self.sale_starts_at:
            raise ValueError("sale_ends_at must be after sale_starts_at")
        return self


class Product(ProductSpec, Record):
    product_id: refs.Serial[int]
    legacy_id: refs.Serial[int] | None
    terms_id: refs.Serial[int]
    sold_amount: Coin
    version: int
    created_at: UnixTime
    updated_at: UnixTime

    def is_on_sale(self, now: datetime) -> bool:
        return (
            self.status is ProductStatus.ON_SALE
            and (self.sale_starts_at is None or self.sale_starts_at <= now)
            and (self.sale_ends_at is None or now < self.sale_ends_at)
        )


class SaleState(Choice):
    """Why a product whose status is ON_SALE cannot be bought now."""

    SALE_NOT_STARTED = auto()
    SALE_ENDED = auto()
    SOLD_OUT = auto()


class ProductView(Product):
    """As staff see it."""

    state: ProductStatus | SaleState = Field(
        description="Its status, unless the sale's window or ceiling overrides it."
    )
    yearly_rate: Percent = Field(description="Of the price, with the discount, and not compounded.")

    @classmethod
    def at(cls, now: datetime, product: Product) -> "ProductView":
        state: ProductStatus | SaleState = product.status
        if product.is_on_sale(now):
            if (
                product.max_total_amount is not None
                and product.sold_amount + product.unit_price > product.max_total_amount
            ):
                state = SaleState.SOLD_OUT
        elif state is ProductStatus.ON_SALE:
            is_early = product.sale_starts_at and now < product.sale_starts_at
            state = SaleState.SALE_NOT_STARTED if is_early else SaleState.SALE_ENDED
        return cls.model_construct(**dict(product), state=state, yearly_rate=product.yearly_return)


class ProductEdit(ProductSpec):
    """The whole product as it should be. A field that is left out goes back to its default."""

    product_id: refs.Product[Id]
    version: refs.Serial[Id] = Field(
        description="The version that was read, so that two editors cannot undo each other."
    )


class Offer(ProductSpec):
    product_id: int
    terms_id: int
    on_sale: bool  # now, by its status and sale window
    remaining_amount: Amount | None  # under max_total_amount
    yield_per_share: Amount
    annualised_rate: Amount


class OfferRequest(PageRequest):
    category: Name | None = None


class DatedQuote(Quote):
    product_id: int
    terms_id: int = Field(description="Send it with the purchase to be sure of these terms.")
    starts_at: UnixTime
    matures_at: UnixTime


class ProductSearch(Window):
    status: ProductStatus | None = None
    category: Name | None = None
    query: Name | None = Field(None, description="Part of the title.")


class PreviewRequest(Terms):
    shares: Shares = 1


class Preview(Record):
    quote: Quote
    yearly_rate: Percent  # of the price, with the discount
    reserve_needed: Coin  # the yield and the discount of one such order
    free_reserve: Coin
    orders_funded: int | None  # how many such orders the free reserve pays for; None when they need none
    intake_open: bool
