from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from api.console import numbers
from lumbung.core.meanings import Unit


def reading(text, unit, **options):
    try:
        return numbers.read(text, unit, **options)
    except ValueError:
        return None


@pytest.mark.parametrize(
    ("text", "rupiah", "coin"),
    [
        ("500.000", "500000", None),
        ("500,000", "500000", None),
        ("1,500", "1500", None),
        ("1.5", "1.5", "1.5"),
        ("1,5", "1.5", "1.5"),
        ("Rp 1.250.000,50", "1250000.5", None),
        ("Rp.50.000,-", "50000", None),
        ("IDR\N{NO-BREAK SPACE}1,250,000.00", "1250000", None),
        ("1.250.000", "1250000", "1250000"),
        ("1 500", "1500", "1500"),
        ("1,500.125", "1500.125", "1500.125"),
        ("12.5000", "12.5", "12.5"),
        ("0.125", None, "0.125"),
        ("1,500.00 COIN", None, "1500"),
        ("\N{MINUS SIGN}Rp 2.000", "-2000", None),
        *((text, None, None) for text in ("1250.000", "1.25.000", "1.000.00", "1,000,5", "12 50", "5jt", "1e3", "NaN")),
        *((text, None, None) for text in ("Rp", "-", "--5", "\N{ARABIC-INDIC DIGIT FIVE}", "5%", "9" * 100)),
    ],
)
def test_an_amount_is_read_for_its_unit_or_refused(text, rupiah, coin):
    assert reading(text, Unit.RUPIAH) == reading(text, Unit.BANKED) == (rupiah and Decimal(rupiah))
    assert reading(text, Unit.COIN) == (coin and Decimal(coin))


def test_counts_have_no_decimals_and_rates_no_thousands():
    assert [reading(text, None, is_whole=True) for text in ("1.500", "1,500", "1.5", "7")] == [1500, 1500, None, 7]
    assert {reading(text, Unit.PERCENT) for text in ("1.125", "1,125", "1.125 %")} == {Decimal("1.125")}
    assert [reading(text, Unit.SHARE) for text in ("5%", "100", "100,5", "-1")] == [5, 100, None, None]


@given(st.integers(-(10**13), 10**13) | st.integers(-(10**6), 10**6), st.integers(0, 8), st.sampled_from([*Unit, None]))
def test_what_a_form_shows_is_read_back_unchanged(digits, places, unit):
    number = Decimal(digits).scaleb(-places)
    if unit is Unit.SHARE:
        number = abs(number) % 100

    assert numbers.read(numbers.write(number, unit), unit) == number
