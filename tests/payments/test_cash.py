from lumbung.payments import cash


def test_the_providers_balance_is_measured_against_the_books(runtime, sandbox, fund_reserve):
    fund_reserve(100)
    sandbox.ok("/deposit", amount_idr=100_000)
    assert (cash.measure(runtime).balance, cash.measure(runtime).gap) == (100, 0)
    sandbox.ok("/deduct", amount_idr="1")
    assert str(cash.measure(runtime).gap) == "0.00100000"
    assert "Rp 99,999" in sandbox.get("/").text
