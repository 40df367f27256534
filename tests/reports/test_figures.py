from datetime import timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from lumbung.ledger import books
from lumbung.ledger.mutations import Kind
from lumbung.ledger.posting import apply_mutations
from lumbung.payments.provider import payment_provider
from lumbung.payments.reconciliation import service as reconciliation
from lumbung.payments.settings import WithdrawalSettings
from lumbung.payments.topups import chargebacks, returns
from lumbung.providers.payment import Outcome
from lumbung.reports import counting
from lumbung.reports.schemas import DayFigures
from migrate1to2.runs import Mode
from tests.support.ledger import mutation
from tests.support.people import new_key
from tests.support.reports import DAILY, count_figures, from_the_ledger, read_csv, reported
from tests.support.savings import buy, take
from tests.support.waiting import DAY, race


def totals(figures):
    names = {name for _, name in figures}
    return {name: sum(value for (_, each), value in figures.items() if each == name) for name in names}


def test_every_figure_equals_the_ledger_for_the_business_and_for_an_agent(
    runtime, business, admin, make_admin, make_holder, make_product, sandbox, top_up, step, approve, set_setting,
    clock, sql, monkeypatch,
):  # fmt: skip
    monkeypatch.setattr(counting, "BATCH_ENTRIES_MAX", 7)
    agents_admin, inside = make_admin("REPORT_READ", scope=business.agent), business.inside
    assert count_figures(runtime) > 1
    before = reported(admin)

    # The worker is down for these days.
    clock.advance(DAY)
    set_setting(WithdrawalSettings(free_per_user_per_month=0))
    holder = make_holder(0, inviter=business.agent)
    disputed = top_up(holder, 400_000)
    assert take(holder, "redeem", buy(holder, make_product(), 2)) == 200
    paid = holder.withdraw(100)
    assert step(paid) == "SUCCEEDED"
    clock.advance(2 * DAY)
    sandbox.ok("/finish-payout", order_no=paid, status="REVERSED", callbacks=0)
    reconciliation.reconcile(runtime)
    assert step(paid) == "REVERSED"
    transfer = {"request_id": new_key(), "to_user_id": business.outside.id, "otp": holder.request_for(1)["otp"]}
    holder.ok("/v1/asset/transfer", amount="30.00000001", **transfer)
    sandbox.ok("/take-back", order_no=disputed, callbacks=0)
    reconciliation.reconcile(runtime)
    chargebacks.follow(runtime)
    [payment] = admin.ok("/v1/admin/payment/list", order_no=disputed)["items"]
    reversal = {"request_id": new_key(), "payment_id": payment["payment_id"], "reason": "Charged back"}
    approve(admin.ok("/v1/admin/payment/reverse", **reversal))
    stale = admin.ok(DAILY)
    assert (reported(admin), stale["items"][-1]["day"]) == (before, str(clock.today() - timedelta(3)))
    assert stale["as_of"] < clock.now().timestamp() - 3 * DAY + 600

    race([lambda: count_figures(runtime)] * 3)

    whole, own = reported(admin), reported(agents_admin)
    assert whole == from_the_ledger(runtime)
    assert own == from_the_ledger(runtime, business.agent.id)
    assert totals(own).keys() == DayFigures.model_fields.keys() - {"day", "as_of"}
    by_hand = {"topups": 9400, "topups_reversed": 400, "transfers": Decimal("105.25000001"), "savings_sold": 2700}
    by_hand |= {"withdrawals_reversed": 99, "fees": Decimal("13.5"), "fees_refunded": 1, "sign_ups": 10}
    assert {name: totals(own)[name] for name in by_hand} == by_hand
    assert len(admin.ok(DAILY)["items"]) == 90
    for reader in (admin, agents_admin):
        shown = [{name: str(value) for name, value in row.items()} for row in reader.ok(DAILY)["items"]]
        filed = read_csv(reader.post(f"{DAILY}/export"))
        assert [row | {"as_of": ""} for row in filed] == [row | {"as_of": ""} for row in shown]

    sql(f"UPDATE users SET inviter_ids = '{{{business.outside.id}}}' WHERE id = {inside.id}")
    assert own != reported(agents_admin) == from_the_ledger(runtime, business.agent.id)
    assert reported(make_admin(scope=business.outside)) == from_the_ledger(runtime, business.outside.id) != {}


def test_a_chargeback_that_is_undone_is_no_new_top_up(runtime, clock, admin, approve, sandbox, make_holder, top_up):
    order_no, paid_on = top_up(make_holder(0)), str(clock.today())
    sandbox.ok("/take-back", order_no=order_no, callbacks=0)
    reconciliation.reconcile(runtime)
    approve(admin.ok("/v1/admin/payment/reverse", request_id=new_key(), payment_id=1, reason="Charged back"))
    clock.advance(DAY)
    (lost,) = payment_provider(runtime).disputes()
    won = lost.model_copy(update={"outcome": Outcome.FAILED, "updated_at": lost.updated_at + timedelta(1)})
    with runtime.engine.begin() as conn:
        returns.record(conn, runtime, lost.payment_id, [won])
    count_figures(runtime)

    later = {key: value for key, value in reported(admin).items() if key[0] != paid_on}
    assert (later, totals(reported(admin))["topups_reversed"]) == ({(str(clock.today()), "topups_reversed"): -50}, 0)


def test_an_entry_that_commits_late_counts_on_its_own_business_day(
    runtime, engine, clock, admin, make_user, monkeypatch
):
    monkeypatch.setattr(books, "WRITERS_WAIT_SECONDS", 0.05)
    slow, quick = make_user(), make_user()
    assert admin.ok(DAILY) | {"since": None} == {"items": [], "since": None, "until": str(clock.today()), "as_of": None}
    count_figures(runtime)
    as_of, first = admin.ok(DAILY)["as_of"], clock.today()
    second = first + timedelta(1)
    midnight = clock.start_of(second)
    clock.advance(DAY + 60)

    with engine.begin() as late:
        apply_mutations(late, [mutation(Kind.INCOME, slow.id, 5)], at=midnight - timedelta.resolution)
        with engine.begin() as conn:
            apply_mutations(conn, [mutation(Kind.INCOME, quick.id, 7)], at=midnight)
        count_figures(runtime)
        assert admin.ok(DAILY)["as_of"] == as_of
    count_figures(runtime)

    found = reported(admin)
    assert (found[str(first), "topups"], found[str(second), "topups"]) == (5, 7)
    assert {day for day, _ in reported(admin, since=str(second), until=str(second))} == {str(second)}

    clock.zone = ZoneInfo("America/Lima")
    assert admin.ok(DAILY)["as_of"] is None
    count_figures(runtime)
    assert reported(admin) == from_the_ledger(runtime) != found


def test_a_range_that_cannot_be_shown_is_refused_with_its_cause(admin, make_admin):
    for asked, cause in [
        ({"since": "2026-03-02", "until": "2026-03-01"}, "must not be after"),
        ({"since": "2001-01-01", "until": "2026-03-01"}, "cannot start before 2023-02-26"),
        ({"until": "0001-01-01"}, "until"),
        ({"since": "01/02/2026"}, "since"),
    ]:
        reply = admin.post(DAILY, **asked).json()
        assert (reply["name"], cause in reply["message"]) == ("INVALID_REQUEST", True), reply
    assert make_admin("LEDGER_READ").refused(DAILY) == (403, "FORBIDDEN")


def test_an_import_brings_sign_ups_on_their_own_days_and_no_top_ups(runtime, legacy, run_import, admin):
    legacy.add_user(1001, available_point=10, created_at="2024-05-01 16:59:59Z")
    legacy.add_user(1002, available_point=20, created_at="2024-05-01 17:00:00Z")
    run_import(legacy, mode=Mode.REHEARSAL)
    count_figures(runtime)
    legacy.add_user(1003, available_point=5, created_at="2024-05-02 03:00:00Z")
    run_import(legacy)
    count_figures(runtime)

    assert reported(admin, until="2024-05-31") == {("2024-05-01", "sign_ups"): 1, ("2024-05-02", "sign_ups"): 2}
    assert reported(admin) == {}


def test_the_workflow_counts_batch_by_batch(runtime, temporal, admin, make_user, monkeypatch, request):
    monkeypatch.setattr(counting, "BATCH_ENTRIES_MAX", 1)
    make_user(3), make_user(4)
    request.getfixturevalue("worker")

    run = temporal.execute("daily-figures")

    assert totals(reported(admin)) == {"sign_ups": 2, "active_holders": 2, "topups": 7, "topups_count": 2}
    temporal.keep_history(run, "daily-figures")


def test_a_clock_that_was_ahead_leaves_no_false_as_of(runtime, admin, clock):
    clock.advance(365 * DAY)
    count_figures(runtime)
    clock.advance(-365 * DAY)
    count_figures(runtime)
    assert admin.ok(DAILY)["as_of"] <= clock.now().timestamp()
