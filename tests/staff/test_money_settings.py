"""Settings that bear on money, against two admins who agree."""

import json
from decimal import Decimal

import pytest

from lumbung.content.service import ContentSettings
from lumbung.core import db
from lumbung.core.settings import store
from lumbung.payments.settings import TopupSettings, WithdrawalSettings
from lumbung.savings.products.settings import SavingsSettings
from lumbung.wallet.settings import TransferSettings
from lumbung_client import AdminClient
from migrations import schema
from tests.support.console import token_of
from tests.support.people import new_key
from tests.support.waiting import DAY, race

SAVE = "/v1/admin/setting/save"
WITHDRAWAL = WithdrawalSettings.key
# The lowest and the highest that each field takes.
BOUNDS = {
    ("transfer", "max_daily_amount_without_otp"): ("1", "5000"),
    (WITHDRAWAL, "min_amount"): ("0", "1000"),
    (WITHDRAWAL, "max_amount"): ("1000", "1000000000"),
    (WITHDRAWAL, "free_per_user_per_month"): (0, 10_000),
    (WITHDRAWAL, "fee_ratio"): ("0", "0.05"),
    (WITHDRAWAL, "review_above"): ("100", "100000"),
    ("payments.topup", "min_amount_idr"): (1000, 10**6),
    ("payments.topup", "max_amount_idr"): (100_000, 10**9),
    ("payments.topup", "checkout_minutes"): (15, 1440),
    ("payments.topup", "max_open_orders_per_user"): (1, 1000),
    ("payments.topup", "max_unverified_balance_idr"): (100_000, 10**9),
    ("payments.topup", "max_verified_balance_idr"): (10**6, 10**12),
    ("payments.topup", "max_monthly_idr"): (10**6, 10**12),
    ("savings", "max_shares_per_order"): (1, 10**9),
    ("savings", "max_amount_per_user"): ("1", "1000000000000"),
    ("savings", "claim_cutoff_hour"): (12, 23),
}


@pytest.fixture
def staff(admin, admin_api):
    with AdminClient(admin_api.url, access_token=token_of(admin)) as client:
        yield client


@pytest.fixture
def change(staff, approve, runtime):
    def agree(key, **fields):
        approve({"approval_id": staff.change_setting(key, **fields).approval_id})
        runtime.settings.forget()

    return agree


def test_each_figure_needs_two_admins_and_has_a_bound_on_both_sides(admin):
    def past(bound, step):
        return bound + step if isinstance(bound, int) else f"{Decimal(bound) + step * Decimal('0.00000001'):f}"

    for (key, field), (lowest, highest) in BOUNDS.items():
        for figure in (lowest, highest):
            assert admin.ok(SAVE, key=key, version=0, value={field: figure})["approval_id"], field
        for figure in (past(lowest, -1), past(highest, 1)):
            refusal = admin.post(SAVE, key=key, version=0, value={field: figure})
            assert (refusal.status_code, field in refusal.json()["message"]) == (400, True), (field, figure)
    assert admin.refused(SAVE, key=WITHDRAWAL, version=0, value={"review_above": None})[0] == 400
    for amount_idr, status in ((999, 400), (1000, 200), (10**9, 200), (10**9 + 1, 400)):
        packs = {"topup_packs": [{"language": "en", "amount_idr": amount_idr}]}
        assert admin.refused(SAVE, key="content", version=0, value=packs)[0] == status
    assert {each["version"] for each in admin.ok("/v1/admin/setting/list")["items"]} == {0}


def test_staff_cannot_raise_the_allowance_to_empty_an_account(admin, change, make_user):
    holder, thief = make_user(20_000), make_user()

    def send(amount):
        return holder.refused("/v1/asset/transfer", request_id=new_key(), to_user_id=thief.id, amount=amount)[0]

    assert admin.refused(SAVE, key="transfer", version=0, value={"max_daily_amount_without_otp": str(10**9)})[0] == 400
    asked = admin.ok(SAVE, key="transfer", version=0, value={"max_daily_amount_without_otp": "5000"})
    assert admin.refused("/v1/admin/approval/approve", approval_id=asked["approval_id"])[1] == "SELF_APPROVAL"
    assert send("501") != 200
    change("transfer", max_daily_amount_without_otp="5000")
    race([lambda: send("2500")] * 8)
    assert (holder.balance(), thief.balance()) == (15_000, 5000)


def test_worse_withdrawal_terms_are_shown_for_thirty_days_before_they_apply(change, staff, make_user, clock):
    user = make_user(5000)

    def quote():
        quoted = user.ok("/v1/asset/withdraw-quote", amount="2000")
        assert quoted["upcoming"] == user.ok("/v1/asset/payment-terms")["upcoming"]
        return quoted["fee"], {each["field"]: (each["after"], each["starts_at"]) for each in quoted["upcoming"]}

    def days_on(days):
        return pytest.approx(clock.now().timestamp() + days * DAY, abs=1, rel=0)

    change(WITHDRAWAL, free_per_user_per_month=0)
    assert quote() == ("0", {"free_per_user_per_month": (0, days_on(30))})
    clock.advance(30 * DAY + 1)
    assert quote() == ("20", {})

    # The better half of a mixed change starts at once, and buys the other half nothing.
    change(WITHDRAWAL, fee_ratio="0.03", min_amount="1", max_amount="1000")
    assert quote() == ("20", {"fee_ratio": ("0.03", days_on(30)), "max_amount": ("1000", days_on(30))})
    assert user.ok("/v1/asset/withdraw-quote", amount="1")["amount"] == "1"

    # A harsher second change waits afresh, and a milder one keeps its date.
    clock.advance(29 * DAY)
    change(WITHDRAWAL, fee_ratio="0.05", max_amount="3000")
    assert quote() == ("20", {"fee_ratio": ("0.05", days_on(30)), "max_amount": ("3000", days_on(1))})
    assert {(each.field, each.before) for each in staff.setting(WITHDRAWAL).upcoming} == {
        ("fee_ratio", Decimal("0.01")),
        ("max_amount", 10_000),
    }
    clock.advance(30 * DAY - 1)
    assert quote()[0] == "20"
    assert user.refused("/v1/asset/withdraw-quote", amount="3001")[1] == "AMOUNT_TOO_LARGE"
    clock.advance(2)
    assert quote() == ("100", {})

    # A fee that was lowered as bait takes as long to come back.
    change(WITHDRAWAL, fee_ratio="0")
    change(WITHDRAWAL, fee_ratio="0.05")
    assert quote() == ("0", {"fee_ratio": ("0.05", days_on(30))})
    change(WITHDRAWAL, fee_ratio="0")
    assert quote() == ("0", {})


def test_a_withdrawal_pays_the_fee_in_force_when_it_was_asked_for(change, make_holder, clock):
    user = make_holder(1000)
    change(WITHDRAWAL, fee_ratio="0.05", free_per_user_per_month=0)
    clock.advance(30 * DAY - 1)
    early = user.request_for(100)
    assert user.ok("/v1/asset/withdraw", **early)["fee"] == "0"

    clock.advance(2)
    assert user.refused("/v1/asset/withdraw", **user.request_for(100, max_fee="0")) == (409, "FEE_CHANGED")
    assert {reply["fee"] for reply in race([lambda: user.ok("/v1/asset/withdraw", **early)] * 3)} == {"0"}
    assert user.ok("/v1/asset/withdraw", **user.request_for(100))["fee"] == "5"
    assert user.buckets() == (800, 200)


def test_notice_runs_from_the_one_approval_that_wins(admin, make_admin, staff, clock):
    asked = [admin.ok(SAVE, key=WITHDRAWAL, version=0, value={"fee_ratio": fee}) for fee in ("0.04", "0.05")]
    second = make_admin()
    clock.advance(40 * DAY)
    calls = [
        lambda one=one: second.refused("/v1/admin/approval/approve", approval_id=one["approval_id"]) for one in asked
    ]

    assert sorted(race(calls * 2)) == [(200, None)] * 2 + [(409, "SETTING_CHANGED")] * 2
    setting = staff.setting(WITHDRAWAL)
    (coming,) = setting.upcoming
    assert (setting.version, coming.before, (coming.starts_at - clock.now()).days) == (1, Decimal("0.01"), 30)


def test_the_console_shows_what_is_coming(change, admin, visitor):
    change(WITHDRAWAL, fee_ratio="0.0321")
    gift = {"name": "Kite", "price": "7", "receiver_share": "0.987"}
    gift_id = admin.ok("/v1/admin/gift/create", **gift)["gift_id"]
    admin.ok("/v1/admin/gift/update", **gift | {"gift_id": gift_id, "receiver_share": "0.123"})
    console = visitor(admin)

    assert "Change announced" in console.open("setting/list").html
    for page, figures in (
        (console.open("setting/get", key=WITHDRAWAL), (">1%<", ">3.21%<")),
        (console.open("gift/detail", gift_id=gift_id), (">98.7%<", ">12.3%<")),
    ):
        assert all(text in page.html for text in (*figures, "<time"))


def test_what_was_stored_outside_the_bounds_moves_to_the_nearer_one(new_database):
    pack = {"language": "en", "title": "Bonus", "amount_idr": 5}
    stored = {
        "transfer": {"max_daily_amount_without_otp": "1000000000"},
        WITHDRAWAL: {"max_amount": None, "review_above": None, "fee_ratio": "0.02"},
        "payments.topup": {"min_amount_idr": "1", "max_amount_idr": "2", "max_open_orders_per_user": 10**20},
        "savings": {"claim_cutoff_hour": 1, "max_amount_per_user": "0.5", "instructions": {"id": "Baca"}},
        "content": {"topup_packs": [pack, pack | {"amount_idr": 10**12}], "pages": []},
    }
    asked = {"max_amount": "9" * 20, "review_above": "0"}
    translated = {"key": "savings", "field": "max_shares_per_order", "origin": "x", "before": None, "after": 2**40}
    engine = db.open_engine(new_database())
    with engine.begin() as conn:
        schema.upgrade(conn, "0017")
        for key, value in stored.items():
            db.execute(conn, "INSERT INTO settings VALUES (%(key)s, %(value)s, 3)", key=key, value=json.dumps(value))
        db.execute(conn, "INSERT INTO admins (username, created_at) VALUES ('asker', now())")
        db.execute(
            conn,
            """INSERT INTO approvals (action, permission, payload, summary, after, requested_by, requested_at)
               VALUES ('setting.save', 'SETTINGS_MANAGE', %(payload)s, '', %(after)s,
                       (SELECT id FROM admins), now())""",
            payload=db.jsonb({"key": WITHDRAWAL, "version": 3, "value": asked}),
            after=db.jsonb(asked),
        )
        db.execute(
            conn,
            """INSERT INTO migration_runs (mode, source_dsn, source_name, source_identity, source_started_at,
                                           started_at, batch_size, plan_approved, settings_approved, settings)
               VALUES ('FINAL', 'k1:x', '', '', now(), now(), 1, true, true, %(settings)s)""",
            settings=db.jsonb([translated]),
        )
        schema.upgrade(conn)

        for value in (
            TransferSettings(max_daily_amount_without_otp="5000"),
            WithdrawalSettings(max_amount=None, review_above="100000", fee_ratio="0.02"),
            TopupSettings(min_amount_idr=1000, max_amount_idr=100_000, max_open_orders_per_user=1000),
            SavingsSettings(claim_cutoff_hour=12, max_amount_per_user="1", instructions={"id": "Baca"}),
        ):
            assert store.read(conn, type(value)) == (value, 3)
        packs = store.read(conn, ContentSettings)[0].topup_packs
        assert [pack.title for pack in packs] == ["Rp 1,000", "Rp 1,000,000,000"]
        bounded = {"max_amount": "1000000000", "review_above": "100"}
        assert db.rows(conn, "SELECT payload, after FROM approvals") == [
            ({"key": WITHDRAWAL, "version": 3, "value": bounded}, bounded)
        ]
        assert db.scalar(conn, "SELECT settings FROM migration_runs") == [translated | {"after": 10**9}]
    engine.dispose()
