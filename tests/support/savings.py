"""Savings products and holdings."""

import pytest

from lumbung.product import service
from lumbung.product.model import ProductSpec

# One share earns 1 a day, and takes 10 from the reserve.
TEN_DAYS = {
    "title": "Ten days",
    "unit_price": "100",
    "duration_days": 10,
    "yield_mode": "FIXED",
    "default_rate": "1",
    "settle_mode": "CLAIMABLE",
    "status": "ON_SALE",
}


@pytest.fixture
def make_product(engine, clock):
    """Returns the id of a product that is on sale."""

    def make(**fields):
        with engine.begin() as conn:
            return service.create_product(conn, clock, None, ProductSpec(**TEN_DAYS | fields)).product_id

    return make
