from decimal import Decimal

from lumbung.ledger.books import read_books
from lumbung.ledger.mutations import Account, BizType, move
from lumbung.ledger.posting import apply_mutations
from lumbung.treasury.costs import reserve_then_shortfall
from tests.support.waiting import race


def test_costs_empty_the_reserve_then_become_shortfall_once_each(engine, clock, fund, make_user):
    def charge(key):
        purpose = {"biz_type": BizType.LOSS, "key": key, "reference": "test"}
        cost = move(Decimal(4), source=Account.RESERVE, destination=Account.PROVIDER, **purpose)
        with engine.begin() as conn:
            apply_mutations(conn, reserve_then_shortfall(conn, cost), at=clock.now())

    def reserve_and_shortfall():
        with engine.begin() as conn:
            books = read_books(conn)
        return books.reserve, books.shortfall

    make_user(100)
    fund(10)
    assert race(lambda key=key: charge(key) for key in "abcdabcd") == [None] * 8
    assert reserve_and_shortfall() == (0, 6)
    fund(50)
    for key in "abcd":
        charge(key)
    assert reserve_and_shortfall() == (44, 0)
