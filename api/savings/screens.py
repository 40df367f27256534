from collections.abc import Mapping
from functools import partial
from typing import Any

from api.screens.kinds import Action, Page, Screen, Table
from lumbung.savings.products.schemas import Product, ProductStatus
from lumbung.savings.products.terms import Terms

USUAL_YEARLY_RATE_MAX = 25


def _remark_on_rate(values: Mapping[str, Any], stored: Product | None) -> str:
    """For terms that are about to go on sale."""
    if values.get("status") != ProductStatus.ON_SALE:
        return ""
    known = {**dict(stored or {}), **values}
    rate = Terms.model_validate({name: known[name] for name in Terms.model_fields if name in known}).yearly_return
    is_on_sale_already = stored and stored.status is ProductStatus.ON_SALE and stored.yearly_return == rate
    if rate <= USUAL_YEARLY_RATE_MAX or is_on_sale_already:
        return ""
    return (
        f"This pays {rate:,f}% a year. Rates are typed for one day: 6% a year is 0.0164. "
        "What is sold keeps its rate, and the reserve pays for it."
    )


_product_editor = partial(
    Action,
    template="product.html",
    then="product/detail",
    remark=_remark_on_rate,
    leads_with="title unit_price discounted_price duration_days settle_mode yield_mode default_rate min_rate "
    "daily_increment max_rate daily_rates",
)

SCREENS: list[Screen] = [
    Table(
        "product/list",
        "Products",
        columns="title, state as Status, category, unit_price, duration_days as Days, yearly_rate as Rate a year, "
        "yield_mode as Yield, sold_amount as Sold",
        opens="product/detail",
        buttons="product/create",
        empty="No products to show.",
    ),
    Page(
        "product/detail",
        "Product",
        about="product_id",
        heading=lambda product: product.title,
        columns="state as Status, yearly_rate as Rate a year, unit_price, discounted_price, duration_days as Days, "
        "yield_mode as Yield, "
        "default_rate as Rate (% a day), min_rate as First day's rate, daily_increment, max_rate, daily_rates, "
        "settle_mode as Yield is, sold_amount as Sold, category, description, picture, sale_starts_at, sale_ends_at, "
        "max_shares_per_user, max_orders_per_user, max_total_amount, exclusive_scope, trial, sort_weight, updated_at",
        buttons="product/update product/set-status",
        parts="holding/list",
    ),
    _product_editor("product/create", "New product", done="The product is created."),
    _product_editor("product/update", "Edit", about="product_id", subject="product/detail", edits=True),
    Action(
        "product/set-status",
        "Change status",
        about="product_id",
        subject="product/detail",
        edits=True,
        remark=_remark_on_rate,
    ),
    Table(
        "holding/list",
        "Holdings",
        about="user_id product_id",
        columns="holding_id, user_id, title as Product, status, principal, earned_yield as Earned, paid_yield as Paid, "
        "matures_at",
        opens="holding/detail",
        workflow="holding-{holding_id}",
        empty="No holdings to show.",
    ),
    Page(
        "holding/detail",
        "Holding",
        about="holding_id",
        heading=lambda holding: f"Holding {holding.holding_id}: {holding.title}",
        columns="status, user_id, product_id, shares, price as Price paid, principal, total_yield, earned_yield, "
        "paid_yield, claimable, redeemable, settle_mode as Yield is, bought_at, starts_at, matures_at, closed_at, days",
        workflow="holding-{holding_id}",
    ),
    Page("holding/summary", "Savings", about="user_id"),
    Table("vip/list", "VIP members", empty="No members to show."),
    Page("vip/detail", "VIP", about="user_id", columns="tier, highest_tier, active_value, next_threshold"),
    Table(
        "vip/changes",
        "VIP changes",
        about="user_id",
        columns="at, user_id, from_tier, to_tier, value_before, value_after, threshold, is_new_high as New high",
    ),
    Table("vip/value-log", "VIP value", about="user_id", columns="at, user_id, holding_id, cause, delta"),
]
