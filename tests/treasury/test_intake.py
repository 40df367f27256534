"""The treasury beside the features whose money it watches."""

from decimal import Decimal

from lumbung.ledger.mutations import Account, BizType, Currency, expense
from lumbung.vaults import service as vaults
from lumbung.vaults.plan import Plan
from lumbung.vaults.schemas import Origin
from migrate1to2.runs import DSN_FIELD
from tests.support.http import outcome
from tests.support.people import new_key
from tests.support.savings import buy, order
from tests.support.waiting import DAY

TREASURY = "/v1/admin/treasury"
CLOSED, OPEN = (409, "INTAKE_CLOSED"), (200, None)
FAKE_PROVIDERS = Plan(name="x", basis="x", first_wait_days=1, first_ratio="0.5", period_days=1, step_ratio="0.5")


def test_intake_follows_coverage_and_never_stops_a_withdrawal_or_a_release(
    admin, approve, make_holder, make_product, import_balance, sandbox, check_now, engine, clock
):
    def intake():
        topup = holder.refused("/v1/asset/topup", request_id=new_key(), amount_idr=50_000)
        assert outcome(order(holder, product_id)) == topup
        return topup

    def withdraw_and_release():
        before = holder.balance()
        holder.withdraw(20)
        clock.advance(DAY)
        with engine.begin() as conn:
            vaults.release_due(conn, clock, [vault.id])
        assert holder.balance() == before - 20 + 30

    holder, product_id = make_holder(0), make_product()
    import_balance(holder, 400)
    with engine.begin() as conn:
        (vault,) = vaults.open_vaults(conn, clock, Origin.IMPORT, FAKE_PROVIDERS, [(holder.id, Decimal(60))])
    assert intake() == CLOSED
    withdraw_and_release()

    sandbox.ok("/deposit", amount_idr=500_000)
    requested = admin.ok(f"{TREASURY}/fund", request_id="k", amount="500", reference="TRF-1")
    assert intake() == CLOSED
    approve(requested)
    assert check_now() == []
    assert intake() == OPEN

    sandbox.ok("/deduct", amount_idr=40_001)
    assert "40.0010 COIN is missing" in check_now()[0]
    assert intake() == CLOSED
    withdraw_and_release()


def test_the_report_counts_overdue_reviews_and_maturities(admin, make_holder, make_product, fund, sandbox, clock):
    holder = make_holder(2000)
    sandbox.ok("/deposit", amount_idr=10_000)
    fund(10)
    buy(holder, make_product())
    days = admin.ok(f"{TREASURY}/falling-due", days=30)["items"]
    assert (days[11]["maturities"], sum(Decimal(day["total"]) for day in days)) == ("100", 110)
    holder.withdraw(1500)
    assert admin.ok(f"{TREASURY}/coverage")["overdue_reviews"] == {"count": 0, "amount": "0"}
    clock.advance(DAY)
    assert admin.ok(f"{TREASURY}/coverage")["overdue_reviews"] == {"count": 1, "amount": "1500"}


def test_a_providers_statement_is_matched_by_order_number(make_user, top_up, fund, upload, admin, clock):
    fund(300, reference="TRF-9")
    user = make_user()
    right, wrong, absent = (top_up(user) for _ in range(3))
    rows = [("TRF-9", "300000"), (f"{right}_retry1", "50000"), (wrong, "49000"), ("other", "50000")]
    content = "Created Date,Reference,Amount,Debit or Credit\n" + "".join(
        f"{clock.today():%d %b %Y} 00:00:00,{reference},{amount},CREDIT\n" for reference, amount in rows
    )
    statement_id = upload(content, "PROVIDER").json()["statement_id"]
    lines = admin.ok("/v1/admin/statement/lines", statement_id=statement_id)["items"]
    assert [(line["outcome"], line["our_reference"]) for line in lines] == [
        ("MATCHED", "TRF-9"),
        ("MATCHED", right),
        ("AMOUNT_DIFFERS", wrong),
        ("ONLY_THEIRS", None),
        ("ONLY_OURS", absent),
    ]


def test_what_a_user_paid_the_operator_is_refunded_once(make_user, operate, refusal, post, books):
    user = make_user(10)
    operate("grant-consume", user_id=user.id, amount="10", reason="x")
    for currency, destination in ((Currency.COIN, Account.RESERVE), (Currency.CONSUME, Account.SPENT)):
        entry_id = post(expense, user, 4, BizType.GAME_SPEND, destination=destination, currency=currency)
        operate("reverse", entry_id=entry_id, reason="The game crashed")
        assert refusal("reverse", entry_id=entry_id, reason="x") == "ALREADY_REVERSED"
        assert (user.balance(currency), books().reserve, books().consume_spent) == (10, 0, 0)


def test_only_an_unfinished_final_import_closes_intake(admin, runtime, sql):
    sql(
        """INSERT INTO migration_runs (mode, source_dsn, source_name, source_identity, source_started_at, batch_size,
                                       plan_approved, settings_approved, started_at)
           VALUES ('REHEARSAL', %(dsn)s, 'x', 'x', now(), 1, true, true, now())""",
        dsn=runtime.keyring.encrypt("x", DSN_FIELD, 1),
    )
    for mode, state, reasons in (
        ("REHEARSAL", "RUNNING", []),
        ("FINAL", "RUNNING", ["IMPORT_UNFINISHED"]),
        ("FINAL", "FAILED", ["IMPORT_UNFINISHED"]),
        ("FINAL", "CANCELLED", []),
    ):
        sql("UPDATE migration_runs SET mode = %(mode)s, state = %(state)s", mode=mode, state=state)
        assert [closure["reason"] for closure in admin.ok(f"{TREASURY}/coverage")["closures"]] == reasons
