"""Counted cash, through HTTP, against the sandbox's real balances."""

import random
from decimal import Decimal

import pytest

from lumbung.ledger.errors import ReserveInsufficient
from lumbung.ledger.mutations import Account, BizType, income, move
from lumbung.ledger.posting import apply_mutations
from lumbung.payments.provider import payment_provider
from tests.support.payments import order_topup
from tests.support.people import new_key
from tests.support.savings import order

TREASURY = "/v1/admin/treasury"
CLOSED, OPEN = (409, "INTAKE_CLOSED"), (200, None)


@pytest.fixture
def customer(operator, make_holder):
    """Their balance is really at the provider."""
    return make_holder


@pytest.fixture
def bank_it(operator, operate):
    def run(amount):
        operate("move", amount=str(amount), reference=new_key(), from_account="PROVIDER", to_account="BANK")
        operator.transfer(amount, "PROVIDER", "BANK")
        operator.read()

    return run


def intake(user):
    return user.refused("/v1/asset/topup", request_id=new_key(), amount_idr=50_000)


@pytest.mark.parametrize("config_overrides", [{}, {"bank": None}], ids=["feed", "no feed"])
def test_made_up_bank_cash_and_its_statement_count_for_nothing(
    operator, customer, fund, upload, refusal, make_product, clock
):
    user = customer(1500)
    fund(50_000, account="BANK")
    clock.advance(1)
    upload("date,amount\n", until=clock.today(), closing_balance_idr="50000000").raise_for_status()
    operator.outlast_lag()
    report = operator.report
    assert [report[name] for name in ("ratio", "free_reserve", "cash", "cash_gap")] == ["1", "0", "51500", "50000"]
    assert refusal("draw", amount="1", reference="x") == "RESERVE_INSUFFICIENT"
    assert refusal("goodwill", user_id=user.id, amount="1", reason="x") == "RESERVE_INSUFFICIENT"
    assert order(user, make_product()).status_code == 409
    assert user.balance() == 1500


def test_cash_that_went_to_the_bank_and_back_counts_once(operator, customer, bank_it, fund, sandbox):
    customer(5000)
    bank_it(2000)
    assert operator.counted == 5000
    sandbox.ok("/behaviour", bank="lag")
    operator.transfer(2000, "BANK", "PROVIDER")
    fund(2000)
    assert operator.counted == 5000
    sandbox.ok("/behaviour", bank="up")
    operator.outlast_lag()
    assert (operator.counted, operator.gaps) == (5000, {"BANK": 2000})

    # The books now have room at both accounts, so no order is needed to try again.
    operator.transfer(2000, "PROVIDER", "BANK")
    operator.outlast_lag()
    sandbox.ok("/behaviour", bank="lag")
    operator.transfer(2000, "BANK", "PROVIDER")
    operator.read()
    assert (operator.counted, operator.report["free_reserve"]) == (5000, "0")


def test_missing_cash_stays_missing_whatever_is_recorded(operator, customer, fund, operate, admin, check_now):
    user = customer(10_000)
    operator.pay(-4000)
    assert check_now() == [
        "account PROVIDER: the books say 10,000.00 COIN; with money in flight allowed for, 4,000.00 COIN is missing"
    ]
    fund(4000)
    assert (operator.counted, intake(user)) == (6000, CLOSED)
    operate("loss", amount="4000", account="PROVIDER", reason="x")
    assert (operator.counted, operator.gaps, intake(user)) == (6000, {"PROVIDER": 4000}, CLOSED)
    (entry_id,) = admin.ok(f"{TREASURY}/operation", operation_id=fund(4000))["entry_ids"]
    operate("reverse", entry_id=entry_id, reason="x")
    (closure,) = operator.report["closures"]
    assert "4,000.00 COIN below" in closure["problem"]
    assert "Put back the 4,000.00 COIN" in closure["remedy"]

    operate("loss", amount="4000", account="PROVIDER", reason="Fraud")
    operator.pay(4000)
    assert intake(user) == CLOSED
    fund(4000)
    assert (intake(user), operator.gaps, check_now()) == (OPEN, {}, [])


def test_recording_bank_cash_anew_hides_nothing(operator, admin, fund, operate, upload, check_now, clock):
    operator.pay(12_439, "BANK")
    _, mistaken, _ = (fund(amount, account="BANK") for amount in (10_000, 2500, 800))
    upload("date,amount\n", until=clock.today(), closing_balance_idr="12439000").raise_for_status()
    operate("reverse", entry_id=admin.ok(f"{TREASURY}/operation", operation_id=mistaken)["entry_ids"][0], reason="x")
    fund(2450, account="BANK")
    assert operator.gaps == {"BANK": 811, "BANK_UNPROVEN": 2439}
    operator.outlast_lag()
    assert (operator.report["cash_gap"], operator.gaps) == ("811", {"BANK": 811})
    assert check_now() == ["account BANK: the books say 13,250.00 COIN; 811.00 COIN is missing"]

    clock.advance(1)
    for closing_idr, counted in (("12000000", 12_000), ("99000000", 12_439)):
        upload("date,amount\n", until=clock.today(), closing_balance_idr=closing_idr).raise_for_status()
        assert operator.counted == counted


def test_intake_closes_as_the_reading_ages(operator, customer, clock, sql):
    user, read_at = customer(5000), clock.now().timestamp()
    operator.pay(-3000)
    clock.advance(3540)
    operator.wait(59)
    assert intake(user) == OPEN
    assert user.ok("/v1/treasury/coverage").items() >= {"ratio": "1", "as_of": read_at}.items()
    operator.wait(1)
    assert (intake(user), operator.closed_for) == (CLOSED, ["READING_STALE"])
    operator.read()
    assert operator.closed_for == ["CASH_SHORT"]
    assert user.ok("/v1/treasury/coverage").items() >= {"ratio": "0.4", "as_of": clock.now().timestamp()}.items()
    sql("DELETE FROM cash_readings")
    assert (operator.counted, operator.closed_for) == (0, ["READING_STALE", "CASH_SHORT"])


def test_spending_reads_the_cash_first(operator, customer, fund, bank_it, admin, make_admin, sandbox):
    user, second = customer(1000), make_admin()
    operator.pay(100)
    fund(100)
    asked = admin.ok(f"{TREASURY}/goodwill", request_id="k", user_id=user.id, amount="100", reason="x")
    bank_it(500)
    operator.pay(-1)
    for silent in ("xendit", "bank"):
        sandbox.ok("/behaviour", **{silent: "down"})
        assert second.refused("/v1/admin/approval/approve", **asked) == (503, "SERVICE_UNAVAILABLE")
        sandbox.ok("/behaviour", **{silent: "up"})
    assert second.refused("/v1/admin/approval/approve", **asked) == (409, "RESERVE_INSUFFICIENT")
    assert user.balance() == 1000


def test_a_lagging_bank_pays_for_one_drawing_only(operator, customer, fund, operate, refusal, sandbox):
    customer(1000)
    operator.pay(100, "BANK")
    fund(900, account="BANK")
    assert refusal("draw", amount="101", reference="x", account="BANK") == "RESERVE_INSUFFICIENT"
    sandbox.ok("/behaviour", bank="lag")
    operate("draw", amount="100", reference="x", account="BANK")
    operator.pay(-100, "BANK")
    operator.read()
    assert refusal("draw", amount="1", reference="x") == "RESERVE_INSUFFICIENT"


def test_an_honest_operator_with_a_bank(operator, customer, fund, operate, bank_it, sandbox, clock):
    customer(5000)
    operator.pay(1000)
    fund(1000)
    assert operator.counted == 6000
    operate("move", amount="3000", reference="x", from_account="PROVIDER", to_account="BANK")
    operator.pay(-3000)
    operator.read()
    assert operator.counted == 3000
    operator.pay(3000, "BANK")
    operator.read()
    assert operator.counted == 6000

    operator.transfer(500, "BANK", "PROVIDER")
    operate("move", amount="500", reference="y", from_account="BANK", to_account="PROVIDER")
    operator.read()
    assert operator.counted == 6000
    operator.pay(200)
    fund(200)
    operator.wait(29)
    operator.read()
    assert (operator.counted, operator.gaps) == (6000, {"BANK_UNPROVEN": 200})
    operator.wait(2)
    assert operator.counted == 6000
    operator.read()
    assert operator.counted == 6200

    sandbox.ok("/behaviour", bank="down")
    bank_read_at = clock.now().timestamp()
    for minutes, counted, as_of in ((23 * 60, 6200, bank_read_at - 1800), (60, 3700, bank_read_at + 24 * 3600)):
        clock.advance(minutes * 60)
        operator.wait(minutes)
        operator.read()
        assert (operator.counted, operator.report["as_of"]) == (counted, as_of)
    assert "Mend the bank's feed" in operator.report["closures"][0]["remedy"]


@pytest.mark.parametrize("made_up", [0, 500])
def test_money_in_flight_neither_closes_intake_nor_vouches_for_a_funding(
    operator, customer, fund, sandbox, step, runtime, monkeypatch, made_up
):
    """With no reserve to hide an error. Each event may also happen just before or after the balance is given."""
    user, dice, provider = customer(1000), random.Random(made_up), payment_provider(runtime)
    if made_up:
        fund(made_up)
    sandbox.ok("/behaviour", payout="pending")
    paid, left, failed, bounced = (order_topup(user), *(user.withdraw(amount) for amount in (30, 40, 50)))
    unsettled = order_topup(user)

    def finish(order_no, status):
        return [lambda: sandbox.ok("/finish-payout", order_no=order_no, status=status), lambda: step(order_no)]

    stories = [
        [lambda: sandbox.ok("/pay", order_no=paid, callbacks=0), lambda: step(paid)],
        [
            lambda: sandbox.ok("/pay", order_no=unsettled, callbacks=0, settled=False),
            lambda: step(unsettled),
            lambda: sandbox.ok("/settle"),
        ],
        [lambda: step(left), *finish(left, "SUCCEEDED")],
        [lambda: step(failed), *finish(failed, "FAILED")],
        [lambda: step(bounced), *finish(bounced, "SUCCEEDED"), *finish(bounced, "REVERSED")],
        [lambda path=path: sandbox.ok(path, amount_idr=200_000) for path in ("/hold-reserve", "/release-reserve")],
    ]
    ask = provider.available_idr

    def next_event():
        if going := [story for story in stories if story]:
            dice.choice(going).pop(0)()

    def ask_amid_events():
        monkeypatch.undo()
        before = ask()
        next_event()
        return dice.choice([before, ask()])

    while any(stories):
        monkeypatch.setattr(provider, "available_idr", ask_amid_events)
        for _ in range(2):
            operator.read()
            report = operator.report
            assert (report["ratio"], report["intake_open"], report["free_reserve"]) == ("1", True, "0")
    assert user.balance() == 1000 + 2 * 50 - 30


@pytest.mark.parametrize("missing", ["payment", "settlement", "bounce"])
def test_what_the_report_lacks_vouches_for_no_funding(
    operator, customer, fund, operate, refusal, sandbox, step, sql, late_report, missing
):
    user = customer(1000)
    sql("DELETE FROM cash_readings")  # the fixture has shown that balance both as a top-up and as a deposit
    operator.read()
    topup, withdrawal = order_topup(user), user.withdraw(50)
    step(withdrawal)
    fund(500)
    # Neither a deposit that has left again nor a drawing makes room for it.
    operator.pay(100)
    operator.pay(-60)
    if missing == "settlement":
        sandbox.ok("/pay", order_no=topup, callbacks=0, settled=False)
        step(topup)
    operator.read()
    operate("draw", amount="40", reference="x")
    late_report.is_late = True
    operator.pay(-40)
    operator.read()
    match missing:
        case "payment":
            sandbox.ok("/pay", order_no=topup, callbacks=0)
        case "settlement":
            sandbox.ok("/settle")
        case "bounce":
            sandbox.ok("/finish-payout", order_no=withdrawal, status="REVERSED", callbacks=0)
    for _ in range(2):
        operator.read()
        assert (operator.report["ratio"], operator.report["intake_open"]) == ("1", True)
        assert refusal("goodwill", user_id=user.id, amount="1", reason="x") == "RESERVE_INSUFFICIENT"
        operator.wait(61)


@pytest.mark.parametrize("endings", [["FAILED"], ["SUCCEEDED", "REVERSED"]])
def test_a_payout_that_came_back_hides_no_missing_cash(operator, customer, sandbox, step, endings):
    order_no = customer(1000).withdraw(300)
    sandbox.ok("/behaviour", payout="pending")
    step(order_no)
    for status in endings:
        sandbox.ok("/finish-payout", order_no=order_no, status=status, callbacks=0)
    for missing in (0, 200):
        if missing:
            operator.pay(-missing)
        operator.read()
        assert operator.counted == 1000 - missing


def test_a_rise_counts_once_it_is_reported_or_has_been_read_for_an_hour(operator, fund, late_report):
    for amount, counted in ((100, 0), (30, 100)):
        late_report.is_late = False
        operator.read()
        late_report.is_late = True
        operator.pay(amount)
        fund(amount)
        assert operator.counted == counted
    for minutes, counted in ((57, 100), (5, 130)):
        for _ in range(minutes):
            operator.wait(1)
            operator.read()
        assert operator.counted == counted


def test_a_deposit_just_after_a_drawing_counts_whole(operator, fund, operate):
    operator.pay(1000)
    fund(1000)
    operate("draw", amount="300", reference=new_key())
    operator.pay(-300)
    operator.pay(500)
    fund(500)
    assert (operator.counted, operator.gaps) == (1200, {})


def test_a_move_that_was_never_made_counts_again_once_it_is_reversed(operator, fund, operate, admin):
    operator.pay(1000)
    fund(1000)
    moved = operate("move", amount="300", reference=new_key(), from_account="PROVIDER", to_account="BANK")
    operator.read()
    operate("reverse", entry_id=admin.ok(f"{TREASURY}/operation", operation_id=moved)["entry_ids"][0], reason="x")
    operator.read()
    assert (operator.counted, operator.gaps) == (1000, {})


def test_a_statement_outlasts_the_readings_of_a_bank_that_lags(operator, fund, upload, sandbox, clock):
    operator.pay(100, "BANK")
    fund(100, account="BANK")
    sandbox.ok("/behaviour", bank="lag")
    operator.pay(-70, "BANK")
    clock.advance(1)
    upload("date,amount\n", until=clock.today(), closing_balance_idr="30000").raise_for_status()
    clock.advance(29 * 60)
    operator.read()
    assert operator.counted == 30
    sandbox.ok("/behaviour", bank="up")
    operator.pay(70, "BANK")
    clock.advance(60)
    operator.read()
    assert operator.counted == 100


@pytest.mark.breaks_books
def test_the_ledger_itself_refuses_to_spend_cash_that_does_not_count(operator, customer, engine, clock):
    user = customer(1000)
    operator.pay(5)
    operator.read()

    def post(make, *arguments, **fields):
        with engine.begin() as conn:
            apply_mutations(conn, [make(*arguments, key=new_key(), reference="test", **fields)], at=clock.now())

    for source in (Account.PROVIDER, Account.BANK):
        post(move, Decimal(100), source=source, destination=Account.RESERVE, biz_type=BizType.FUNDING)
    with pytest.raises(ReserveInsufficient):
        post(income, user.id, Decimal("5.00000001"), source=Account.RESERVE, biz_type=BizType.GOODWILL)
    post(income, user.id, Decimal(5), source=Account.RESERVE, biz_type=BizType.GOODWILL)
    assert (user.balance(), operator.report["ratio"]) == (1005, "1")


def test_a_silent_provider_is_a_finding_that_changes_nothing(operator, fund, check_now, sandbox):
    fund(20)
    sandbox.ok("/behaviour", xendit="down")
    fund(5)
    (finding,) = check_now()
    assert finding.startswith("account PROVIDER: its balance could not be read: Xendit answered")
    assert operator.gaps == {"PROVIDER": 25}
