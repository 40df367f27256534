"""Every way out of a wallet meets the same checks."""

import ast
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from lumbung.accounts.safety import devices
from lumbung.vaults import service as vaults
from lumbung.vaults.plan import Plan
from lumbung.vaults.schemas import Origin
from lumbung.wallet import gate
from tests.support.payments import ACCOUNT
from tests.support.people import new_key
from tests.support.savings import buy, take
from tests.support.vaults import MONTHLY
from tests.support.waiting import DAY, race

ROOT = Path(__file__).parents[2]
OK, OTP_REQUIRED, ON_PROBATION = (200, None), (403, "OTP_REQUIRED"), (403, "ON_PROBATION")
WITHDRAW, BUY = "/v1/asset/withdraw", "/v1/holding/buy"
# Routes with a request_id that take nothing from a wallet.
NOT_DEBITS = {
    "/v1/asset/topup",
    "/v1/asset/topup-in-app",
    "/v1/asset/topup-cancel",
    "/v1/asset/payout-account-save",
    "/v1/asset/withdraw-cancel",
    "/v1/drama/ad-view",
    "/v1/holding/claim",
    "/v1/holding/redeem",
}
# Each module that builds a debit, and the one that takes it through the gate.
BUILDERS = {
    "wallet/transfers.py": "wallet/paying/service.py",
    "loyalty/spending/gifts.py": "wallet/paying/service.py",
    "loyalty/spending/games.py": "loyalty/spending/games.py",
    "vaults/declining.py": "vaults/declining.py",
    "savings/holdings/entries.py": "savings/holdings/service.py",
    "payments/withdrawals/booking.py": "payments/withdrawals/service.py",
    "payments/claims.py": None,  # a chargeback, which no holder asks for
    "accounts/ownership/remainder.py": None,  # under one rupiah, at a closing that has its own checks
}


@pytest.fixture
def debits(make_user, loyalty_rules, make_product, fund_reserve, engine, clock, sandbox):
    """For each route, a function that has a user spend 200 COIN through it."""
    friend, product_id = make_user(), make_product()
    fund_reserve(10_000)

    def granted(user):
        with engine.begin() as conn:
            return vaults.open_vaults(conn, clock, Origin.GRANT, Plan(**MONTHLY), [(user.id, Decimal(200))])[0].id

    bodies = {
        "/v1/asset/transfer": lambda user: {"to_user_id": friend.id, "amount": "200"},
        "/v1/gift/send": lambda user: {"gift_id": loyalty_rules.gift_id, "to_user_ids": [friend.id], "quantity": 200},
        "/v1/game/spend": lambda user: {"game": "Kart", "amount": "200"},
        "/v1/vault/decline": lambda user: {"vault_id": granted(user)},
        BUY: lambda user: {"product_id": product_id, "shares": 2},
        WITHDRAW: lambda user: {"amount": "200", **ACCOUNT},
    }

    def through(path):
        return lambda user, **more: user.refused(path, request_id=new_key(), **bodies[path](user), **more)

    return {path: through(path) for path in bodies}


@pytest.fixture
def by_code(app, runtime):
    def sign_in(user):
        with runtime.engine.begin() as conn:
            client = app.with_token(devices.start_sign_in(conn, runtime, user.id, by_code=True).access_token)
        client.id = user.id
        return client

    return sign_in


def test_no_route_or_module_debits_a_wallet_unlisted(app, debits):
    document = app.get("/openapi.json").json()
    repeatable = set()
    for path, methods in document["paths"].items():
        body = methods.get("post", {}).get("requestBody", {}).get("content", {}).get("application/json", {})
        name = body.get("schema", {}).get("$ref", "").rpartition("/")[2]
        if name and "request_id" in document["components"]["schemas"][name].get("properties", {}):
            repeatable.add(path)
    assert {path for path in repeatable if not path.startswith("/v1/partner/")} == debits.keys() | NOT_DEBITS

    def calls(path):
        nodes = ast.walk(ast.parse(path.read_text()))
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        chosen = [each for node in called if isinstance(node, ast.IfExp) for each in (node.body, node.orelse)]
        return {ast.unparse(node).removeprefix("mutations.") for node in called + chosen}

    sources = [path for folder in ("lumbung", "api", "activities") for path in (ROOT / folder).rglob("*.py")]
    builders = {path for path in sources if calls(path) & {"expense", "freeze"}}
    assert builders == {ROOT / "lumbung" / name for name in BUILDERS}
    steps = {"gate.require_parties", "gate.needs_proof", "gate.require_proof", "gate.require_unclaimed"}
    for name in filter(None, BUILDERS.values()):
        assert "gate.admit" in calls(ROOT / "lumbung" / name) or steps <= calls(ROOT / "lumbung" / name), name


def test_every_debit_meets_every_check(debits, make_user, make_holder, by_code, admin, clock, sql):
    for path, debit in debits.items():
        user = make_holder(2000)

        def otp(user=user):
            return user.request_for(0)["otp"]

        def change(assignment, user=user):
            sql(f"UPDATE users SET {assignment} WHERE id = %(id)s", id=user.id, now=clock.now())

        def refusals(user=user, debit=debit):
            return {debit(user)[1], debit(user, otp=otp())[1]}

        user.ok("/v1/user/freeze")
        assert refusals() == {"ACCOUNT_FROZEN"}, path
        change("frozen_at = NULL, guarded_until = %(now)s + interval '1 day'")
        assert refusals() == {"ACCOUNT_GUARDED"}, path
        change("guarded_until = NULL, reset_at = %(now)s - interval '9 days'")
        assert (debit(user), debit(user, otp=otp())) == (OTP_REQUIRED, OK), path
        doubted = by_code(user)
        assert (debit(doubted), debit(doubted, otp=otp())) == (OTP_REQUIRED, OK), path

        # 400 of the day's 500 are gone.
        allowance = user.ok("/v1/asset/transfer-allowance")
        assert allowance["sent_today"] == ("0" if path == BUY else "400"), path
        assert debit(doubted) == (OK if path == BUY else OTP_REQUIRED), path
        admin.ok("/v1/admin/user/restrict", user_id=user.id, kind="NO_WITHDRAWAL", reason="A test")
        assert refusals() == {"ACCOUNT_RESTRICTED"}, path
        admin.ok("/v1/admin/user/lift-restriction", user_id=user.id, kind="NO_WITHDRAWAL", reason="A test")
        change("stamp = gen_random_uuid()")
        assert refusals() == {"UNAUTHENTICATED"}, path

        plain = make_user(2000)
        assert debit(by_code(plain)) == ((403, "OTP_NOT_BOUND") if path == WITHDRAW else ON_PROBATION), path
        assert plain.balance() == 2000


def test_a_game_needs_a_code_once_the_allowance_is_spent(debits, make_user, bind_totp):
    user = make_user(5000)
    next_code = bind_totp(user)
    user.ok("/v1/asset/transfer", request_id=new_key(), to_user_id=make_user().id, amount="500")
    spend = {"request_id": new_key(), "game": "Kart", "amount": "1500"}
    assert user.refused("/v1/game/spend", **spend) == OTP_REQUIRED
    assert user.ok("/v1/game/spend", **spend, otp=next_code()) == user.ok("/v1/game/spend", **spend)
    assert user.balance() == 3000


def test_probation_is_shared_by_sign_ins_races_repeats_and_midnight(make_user, by_code, clock):
    user, friend = make_user(1000), make_user()
    clock.moment = clock.start_of(clock.today() + timedelta(days=1)) - timedelta(seconds=1)
    thieves = [by_code(user) for _ in range(4)]

    def send(sender, amount, request_id=None):
        order = {"request_id": request_id or new_key(), "to_user_id": friend.id, "amount": amount}
        return sender.refused("/v1/asset/transfer", **order)

    assert [send(thieves[0], "10", "once") for _ in range(2)] == [OK, OK]
    outcomes = race([lambda thief=thief: send(thief, "30") for thief in thieves * 2])
    assert Counter(outcomes) == {OK: 3, ON_PROBATION: 5}
    clock.advance(2)
    assert thieves[0].ok("/v1/asset/transfer-allowance") == {"sent_today": "0", "left_without_otp": "0"}
    assert (send(by_code(user), "0.00000001"), send(user, "200"), friend.balance()) == (ON_PROBATION, OK, 300)
    clock.advance(DAY)
    assert send(thieves[0], "500") == OK


def test_a_stolen_code_cannot_give_up_much_yield_and_no_block_keeps_a_saver_in(
    make_user, make_product, fund_reserve, by_code, admin
):
    fund_reserve(10_000)
    saver, product_id = make_user(10_000), make_product()
    large, *small = (buy(saver, product_id, shares) for shares in (20, 6, 6))  # which yield 200, 60 and 60
    thief = by_code(saver)

    assert take(thief, "redeem", large) == "ON_PROBATION"
    outcomes = race([lambda each=each: take(thief, "redeem", each) for each in small])
    assert Counter(outcomes) == {600: 1, "ON_PROBATION": 1}
    admin.ok("/v1/admin/user/restrict", user_id=saver.id, kind="NO_WITHDRAWAL", reason="Under review")
    assert take(saver, "redeem", large) == 2000


def test_an_authenticator_guards_the_yield_that_redeeming_gives_up(make_user, make_product, fund_reserve, bind_totp):
    fund_reserve(10_000)
    saver, without, product_id = make_user(6000), make_user(6000), make_product()
    next_code = bind_totp(saver)
    first, second = (buy(saver, product_id, 30) for _ in range(2))  # which yield 300 each

    assert [take(saver, "redeem", each) for each in (first, second)] == [3000, "OTP_REQUIRED"]
    assert saver.ok("/v1/holding/redeem", request_id=new_key(), holding_id=second, otp=next_code())["amount"] == "3000"
    assert take(without, "redeem", buy(without, product_id, 60)) == 6000
    assert without.ok("/v1/asset/transfer-allowance")["left_without_otp"] == "500"


def test_many_payers_are_read_in_one_statement(make_user, admin, engine, clock):
    free, frozen, blocked = (make_user(1) for _ in range(3))
    frozen.ok("/v1/user/freeze")
    admin.ok("/v1/admin/user/restrict", user_id=blocked.id, kind="NO_WITHDRAWAL", reason="A test")
    with engine.begin() as conn:
        found = gate.standings(conn, clock, [free.id, frozen.id, blocked.id, 1])
    assert {id_: (bool(each.frozen_at), each.block) for id_, each in found.items()} == {
        free.id: (False, None),
        frozen.id: (True, None),
        blocked.id: (False, "NO_WITHDRAWAL"),
    }
