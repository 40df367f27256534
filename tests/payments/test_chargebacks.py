"""Money that goes back to a payer without our asking."""

from datetime import timedelta
from decimal import Decimal
from types import SimpleNamespace

import pytest

from lumbung.ledger.errors import InsufficientFunds
from lumbung.payments import cash
from lumbung.payments.provider import payment_provider
from lumbung.payments.reconciliation import service as reconciliation
from lumbung.payments.topups import chargebacks, returns
from lumbung.providers.payment import Outcome
from lumbung.wallet import gate
from tests.support.payments import order_topup, provider_payouts
from tests.support.people import new_key
from tests.support.waiting import eventually, race


def take_backs(user):
    """Oldest first."""
    rows = user.ok("/v1/asset/activity")["items"][::-1]
    assert sum(Decimal(row["balance_change"]) for row in rows) == user.balance()
    return [(row["status"], row["amount_idr"], row["balance_change"]) for row in rows if "REVERSAL" in row["type"]]


@pytest.fixture
def intake_is_open(sandbox, sql, read_cash):
    sql("DELETE FROM cash_readings")
    read_cash()

    def judge(user):
        read_cash()
        return user.ok("/v1/asset/payment-terms")["intake_open"]

    return judge


def test_a_dispute_freezes_at_once_and_its_outcome_frees_the_money_or_keeps_it(
    worker, sandbox, make_holder, intake_is_open, ask, approve, books, payment_of
):
    user = make_holder(0)
    order_no = order_topup(user)
    sandbox.ok("/pay", order_no=order_no)
    eventually(lambda: user.buckets() == (50, 0))

    assert sandbox.ok("/dispute", order_no=order_no, callbacks=3)["callback_statuses"] == [200] * 3
    eventually(lambda: user.buckets() == (0, 50))
    assert user.refused("/v1/asset/withdraw", **user.request_for(50))[1] == "INSUFFICIENT_FUNDS"
    assert ask("reverse", order_no).json()["name"] == "NOT_TAKEN_BACK"
    assert take_backs(user) == [("PENDING", "50000", "-50")]
    sandbox.ok("/dispute", order_no=order_no, status="WON")
    eventually(lambda: user.buckets() == (50, 0))
    assert take_backs(user) == [("CANCELLED", "50000", "0")]

    sandbox.ok("/take-back", order_no=order_no, amount=20_000, by="REFUND")
    eventually(lambda: user.buckets() == (30, 20))
    sandbox.ok("/take-back", order_no=order_no)
    eventually(lambda: payment_of(order_no)["taken_back_amount"] == "50000")
    assert (user.buckets(), intake_is_open(user)) == ((0, 50), True)
    approve(ask("reverse", order_no).json())
    assert (user.buckets(), books().provider, books().shortfall, intake_is_open(user)) == ((0, 0), 0, 0, True)
    assert take_backs(user) == [
        ("CANCELLED", "50000", "0"),
        ("SUCCEEDED", "20000", "-20"),
        ("SUCCEEDED", "30000", "-30"),
    ]


@pytest.mark.parametrize(
    ("by", "disputes"),
    [("CHARGEBACK", "readable"), ("CHARGEBACK", "restricted"), ("REFUND", "readable"), ("REVERSAL", "readable")],
)
def test_the_report_alone_is_enough_and_racing_readers_freeze_once(
    runtime, sandbox, make_holder, top_up, intake_is_open, by, disputes
):
    user = make_holder(0)
    order_no, _ = top_up(user), top_up(user, 30_000)
    assert intake_is_open(user)
    sandbox.ok("/behaviour", disputes=disputes)
    sandbox.ok("/take-back", order_no=order_no, by=by, callbacks=0)

    race([lambda: reconciliation.reconcile(runtime), lambda: cash.measure(runtime)] * 2)

    measured = cash.measure(runtime)
    assert (user.buckets(), measured.at_least, measured.at_most, intake_is_open(user)) == ((30, 50), 80, 80, True)
    assert len(user.ok("/v1/asset/ledger", biz_type="TOPUP_REVERSAL")["items"]) == 1


def test_part_refunds_are_booked_one_by_one(runtime, sandbox, make_holder, top_up, ask, approve, books, findings):
    user = make_holder(0)
    credited, suspended = top_up(user), top_up(user, amount=49_000)
    for left in (Decimal("37.655"), Decimal("25.31")):
        sandbox.ok("/take-back", order_no=credited, amount=12_345, by="REFUND", callbacks=0)
        reconciliation.reconcile(runtime)
        approve(ask("reverse", credited).json())
        assert ask("reverse", credited).json()["name"] == "NOT_TAKEN_BACK"
        seen = user.ok("/v1/asset/topup-detail", order_no=credited)
        assert (user.buckets(), seen["status"], Decimal(seen["credited"])) == ((left, 0), "PAID", left)

    sandbox.ok("/take-back", order_no=suspended, amount=9000, by="REFUND", callbacks=0)
    reconciliation.reconcile(runtime)
    assert (books().suspense, findings()) == (40, [])
    sandbox.ok("/dispute", order_no=suspended, callbacks=0)
    reconciliation.reconcile(runtime)
    assert ask("resolve", suspended, resolution="CREDIT").json()["name"] == "REFUND_UNDER_WAY"
    sandbox.ok("/dispute", order_no=suspended, status="WON", callbacks=0)
    reconciliation.reconcile(runtime)
    approve(ask("resolve", suspended, resolution="CREDIT").json())
    assert (user.balance(), books().suspense, cash.measure(runtime).gap, findings()) == (Decimal("65.31"), 0, 0, [])


@pytest.mark.parametrize("spent", [0, 20])
def test_a_holder_is_repaid_once_when_a_lost_dispute_is_won_after_its_reversal(
    runtime, sandbox, make_holder, make_user, top_up, ask, approve, payment_of, findings, spent
):
    user = make_holder(0)
    order_no = top_up(user)
    if spent:
        user.ok("/v1/asset/transfer", request_id=new_key(), to_user_id=make_user().id, amount=str(spent))
    sandbox.ok("/take-back", order_no=order_no, callbacks=0)
    reconciliation.reconcile(runtime)
    approve(ask("reverse", order_no).json())
    (lost,) = payment_provider(runtime).disputes()

    def hear(outcome, days_later):
        news = lost.model_copy(update={"outcome": outcome, "updated_at": lost.updated_at + timedelta(days_later)})
        with runtime.engine.begin() as conn:
            returns.record(conn, runtime, lost.payment_id, [news])

    race([lambda: hear(Outcome.FAILED, 1)] * 3)
    assert (user.buckets(), payment_of(order_no)["status"], findings()) == ((50 - spent, 0), "CREDITED", [])
    assert take_backs(user) == [("SUCCEEDED", f"{50 - spent}000", f"{spent - 50}")]

    hear(Outcome.SUCCEEDED, 2)
    assert user.buckets() == (0, 50 - spent)
    approve(ask("reverse", order_no).json())
    assert (user.buckets(), payment_of(order_no)["status"]) == ((0, 0), "REVERSED")


def test_money_parked_in_an_unsent_withdrawal_is_not_paid_out(
    runtime, sandbox, make_holder, top_up, step, intake_is_open, findings
):
    user = make_holder(100)
    order_no = top_up(user)
    earlier, parked = user.withdraw(100), user.withdraw(50)
    sandbox.ok("/take-back", order_no=order_no, callbacks=0)

    race([lambda: reconciliation.reconcile(runtime)] * 3)

    assert (step(parked), step(earlier), provider_payouts(sandbox, parked)) == ("FAILED", "SUCCEEDED", [])
    assert user.ok("/v1/asset/withdraw-detail", order_no=parked)["reason"] == "TOPUP_TAKEN_BACK"
    assert (user.buckets(), intake_is_open(user), findings()) == ((0, 50), True, [])


def test_what_the_wallet_lacked_is_frozen_when_it_comes_and_cannot_be_withdrawn_first(
    runtime, sandbox, make_holder, make_user, top_up, step, ask
):
    user, friend = make_holder(0), make_user()
    order_no = top_up(user)
    sandbox.ok("/behaviour", payout="pending")
    sent = user.withdraw(10)
    assert step(sent) == "SENDING"
    user.ok("/v1/asset/transfer", request_id=new_key(), to_user_id=friend.id, amount="40")
    sandbox.ok("/take-back", order_no=order_no, callbacks=0)
    reconciliation.reconcile(runtime)
    assert ask("reverse", order_no).json()["name"] == "MONEY_STILL_HELD"

    sandbox.ok("/finish-payout", order_no=sent, status="FAILED", callbacks=0)
    assert (step(sent), user.buckets()) == ("FAILED", (0, 10))
    friend.ok("/v1/asset/transfer", request_id=new_key(), to_user_id=user.id, amount="40")
    assert user.refused("/v1/asset/withdraw", **user.request_for(40))[1] == "INSUFFICIENT_FUNDS"
    assert (chargebacks.follow(runtime), user.buckets()) == (0, (0, 50))


def test_no_debit_takes_what_a_debtor_comes_by(runtime, sandbox, make_holder, make_user, top_up):
    user, friend = make_holder(0), make_user(20)
    order_no = top_up(user)

    def send(payer, receiver, amount):
        return payer.post("/v1/asset/transfer", request_id=new_key(), to_user_id=receiver.id, amount=amount)

    assert send(user, friend, "40").is_success
    sandbox.ok("/dispute", order_no=order_no, callbacks=0)
    reconciliation.reconcile(runtime)
    assert send(friend, user, "45").is_success

    assert send(user, friend, "5.01").json()["name"] == "INSUFFICIENT_FUNDS"
    with runtime.engine.begin() as conn:
        stamp = gate.standings(conn, runtime.clock, [user.id])[user.id].stamp
        payer = SimpleNamespace(subject_id=user.id, stamp=stamp, proven_at=1)
        gate.admit(conn, runtime, gate.Debit(payer, Decimal(6), None, gate.Way.DECLINE))
        with pytest.raises(InsufficientFunds):
            gate.admit(conn, runtime, gate.Debit(payer, Decimal(6), None, gate.Way.SAVINGS))
    assert sum(reply.is_success for reply in race([lambda: send(user, friend, "2.5")] * 6)) == 2
    assert (chargebacks.follow(runtime), user.buckets()) == (0, (0, 50))

    sandbox.ok("/dispute", order_no=order_no, status="WON", callbacks=0)
    reconciliation.reconcile(runtime)
    assert take_backs(user) == [("CANCELLED", "10000", "0"), ("CANCELLED", "40000", "0")]
    assert send(user, friend, "50").is_success
