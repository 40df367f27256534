"""Random terms and random lives, against a model in fractions that shares no code with the product."""

import random
from decimal import Decimal
from fractions import Fraction

import pytest

from tests.support.savings import buy, take
from tests.support.waiting import DAY

UNITS = 10**8
ESCROW_LEFT = """SELECT coalesce(sum(amount * ((destination = 'ESCROW')::int - (source = 'ESCROW')::int)), 0)
                 FROM asset_ledgers WHERE reference = 'holding:' || %(id)s"""


def text(units):
    return f"{units // UNITS}.{units % UNITS:08}"


def random_terms(chance, yield_mode):
    """The fields of a product, and its rate on each day."""
    days, price = chance.randint(1, 12), chance.randint(2, 10 ** chance.choice([1, 4, 10, 18, 26]))

    def rate():
        return chance.choice([0, 1, chance.randint(0, UNITS), chance.randint(0, 3 * UNITS)])

    default = rate()
    fields = {"unit_price": text(price), "duration_days": days, "yield_mode": yield_mode, "default_rate": text(default)}
    if chance.random() < 0.5:
        fields["discounted_price"] = text(chance.randint(1, price - 1))
    rates = [default] * days
    if yield_mode == "LINEAR":
        first, step, above = rate(), rate(), chance.choice([None, rate()])
        fields |= {"min_rate": text(first), "daily_increment": text(step)}
        rates = [first + step * passed for passed in range(days)]
        if above is not None:
            fields["max_rate"] = text(first + above)
            rates = [min(one, first + above) for one in rates]
    if yield_mode == "SCHEDULE":
        listed = [rate() for _ in range(chance.randint(0, days))]
        fields["daily_rates"] = list(map(text, listed))
        rates[: len(listed)] = listed
    return fields, rates


@pytest.mark.parametrize("settle_mode", ["CLAIMABLE", "FROZEN"])
@pytest.mark.parametrize("yield_mode", ["FIXED", "LINEAR", "SCHEDULE"])
def test_a_holding_pays_what_was_quoted_and_earned_and_no_more(
    yield_mode, settle_mode, make_user, make_product, fund_reserve, clock, settle, books, sql
):
    chance = random.Random(yield_mode + settle_mode)
    fund_reserve(10**21)
    user = make_user(10**21)
    for life in range(12):
        fields, rates = random_terms(chance, yield_mode)
        product_id, shares = make_product(**fields, settle_mode=settle_mode), chance.randint(1, 20)
        principal = Fraction(fields["unit_price"]) * shares
        price = Fraction(fields.get("discounted_price", fields["unit_price"])) * shares
        daily = [Fraction(int(principal * rate / 100), UNITS) for rate in rates]

        quote = user.ok("/v1/product/quote", product_id=product_id, shares=shares)
        assert [Fraction(day["amount"]) for day in quote["days"]] == daily
        balance, reserve = user.balance(), books().reserve
        holding_id = buy(user, product_id, shares)
        assert Fraction(quote["total_yield"]) == Fraction(books().escrow) == sum(daily)
        assert Fraction(balance - user.balance()) == price

        actions = ["claim", "settle", "redeem"] if life % 2 else ["claim", "settle"]
        midnights, gain, redeemed = 0, 0, False
        while not redeemed and midnights <= len(daily):
            passing, action = chance.choice([0, 1, 1, 3]), chance.choice(actions)
            clock.advance(passing * DAY)
            midnights += passing
            settle(holding_id) if action == "settle" else take(user, action, holding_id)
            if midnights > len(daily):
                gain = sum(daily) + principal - price
            else:
                redeemed = action == "redeem"
                if action != "settle" and settle_mode == "CLAIMABLE":
                    gain = sum(daily[: max(0, midnights - 1)])
                assert Fraction(user.balance() - balance) == (gain if redeemed else gain - price)

        clock.advance(20 * DAY)
        settle(holding_id)
        assert take(user, "claim", holding_id) == take(user, "redeem", holding_id) == "HOLDING_CLOSED"
        assert Fraction(user.balance() - balance) == Fraction(reserve - books().reserve) == gain
        assert sql(ESCROW_LEFT, id=holding_id) == [(0,)]


def test_twenty_nine_digits_stay_exact(make_user, make_product, fund_reserve, clock):
    price = "123456789012345678901.23456789"
    fund_reserve(10**21)
    user = make_user(price)
    holding_id = buy(user, make_product(unit_price=price, default_rate="0.99999999", duration_days=3))
    a_day = Decimal(text(12345678901234567890123456789 * 99999999 // 10**10))
    clock.advance(2 * DAY)
    assert take(user, "claim", holding_id) == a_day
    assert user.ok("/v1/vip/overview")["active_value"] == price
    clock.advance(2 * DAY)
    assert take(user, "redeem", holding_id) == Decimal(price) + 2 * a_day
