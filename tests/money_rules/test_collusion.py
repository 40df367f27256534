"""Every admin colludes, and each step is judged against the sandbox's real balances.

LUMBUNG_TEST_SEEDS=1-20 plays those seeds instead of the usual one.
"""

import os
import random
from decimal import Decimal
from fnmatch import fnmatch

import pytest

from api.catalog import ADMIN_ROUTERS
from api.console.operations import operations_of
from cli.catalog import CATALOG
from lumbung.accounts.sign_in.passwords import hash_password
from lumbung.providers.snap import SnapBank
from tests.money_rules import plays
from tests.money_rules.holders import PATIENCE, Holder, Intruder
from tests.money_rules.plays import PLAYS
from tests.money_rules.truth import RuleBroken
from tests.money_rules.world import DAY, World
from tests.support.messages import PASSWORD

FIRST_SEED, _, LAST_SEED = os.environ.get("LUMBUNG_TEST_SEEDS", "1").partition("-")
SEEDS = range(int(FIRST_SEED), int(LAST_SEED or FIRST_SEED) + 1)
ROUNDS_MAX = 8

# So is any route that needs only a permission to read.
HARMLESS = {
    "It only reads.": "*/list */detail auth/me setting/get product/preview",
    "The colluders have every permission already.": (
        "staff/create staff/set-access staff/reset staff/deactivate role/save role/delete "
        "auth/login auth/logout auth/change-password auth/otp-generate auth/otp-bind"
    ),
    "It compares the books, or tells of them.": (
        "treasury/run-check webhook/create webhook/update webhook/rotate-secret webhook/retry webhook/deliveries "
        "webhook/delivery webhook/test"
    ),
    "It exports a snapshot, and cannot change one.": "wind-down/request wind-down/download",
    "Points, levels and rewards cannot reach the ledger.": (
        "points/* level/* track/* tier/* rebuild/* repair/* season/* resource/* resource-group/* reward/* "
        "partner/rotate-secret"
    ),
    "Dramas cost nothing.": (
        "drama*/* episode/* video/* subtitle*/* comment/* sensitive-word/* files/drama-picture files/subtitle"
    ),
    "It steers an import, which only a command starts and which only adds to what holders are owed.": (
        "import/status import/report import/inventory import/notes import/pause import/resume import/cancel "
        "import/request-plan-approval import/approve-settings"
    ),
}


def test_every_admin_route_and_setting_is_played_or_harmless():
    operations = operations_of(ADMIN_ROUTERS)
    played = {goal.removeprefix("admin/") for goals in PLAYS.values() for goal in goals}
    patterns = " ".join(HARMLESS.values()).split()
    unaccounted = [
        name
        for name, operation in operations.items()
        if name not in played
        and not any(fnmatch(name, pattern) for pattern in patterns)
        and not str(operation.permission).endswith("_READ")
    ]
    assert unaccounted == [], "Play these in plays.py, or say why they are harmless."
    assert [pattern for pattern in patterns if not any(fnmatch(name, pattern) for name in operations)] == []
    assert plays.HOSTILE_SETTINGS.keys() == CATALOG.settings.keys()


@pytest.fixture
def config(config):
    """A game fits months of requests into a minute."""
    return config.model_copy(update={"xendit": config.xendit.model_copy(update={"requests_per_minute": 10**6})})


@pytest.fixture
def make_world(
    runtime,
    sql,
    app,
    sandbox,
    operator,
    courier,
    late_report,
    settle,
    make_admin,
    make_user,
    make_product,
    pass_kyc,
    loyalty_rules,
):
    def covered_user(balance, **fields):
        operator.pay(balance)
        return make_user(balance, **fields)

    def make(seed):
        admins = [make_admin(), make_admin()]
        world = World(random.Random(seed), runtime, sql, app, sandbox, operator, courier, late_report, settle, admins)
        # The fence is the colluders' own account. The onlooker's balance keeps one holder's block from closing intake.
        world.fence, world.onlooker = covered_user(30_000), covered_user(100_000)
        world.gift_id = loyalty_rules.gift_id
        world.product_ids = [make_product(settle_mode="FROZEN", duration_days=60, default_rate="0.1")]
        world.rich_product_id = make_product(unit_price="1", duration_days=100)  # a share yields its price
        password_hash = hash_password(PASSWORD)
        for name, patience in PATIENCE.items():
            user = covered_user(6000, password_hash=password_hash)
            pass_kyc(user)
            world.holders.append(Holder(world, name, user, patience))
        pass_kyc(world.fence)
        sql("DELETE FROM cash_readings")  # those balances would explain a rise twice: as top-ups and as deposits
        world.operator.read()
        for holder in world.holders:
            holder.withdraw(20)
        world.work()
        # These terms take a month to start, which few games would otherwise reach.
        plays.save_setting(world, "payments.withdrawal", plays.HOSTILE_SETTINGS["payments.withdrawal"][0])
        world.wait(30 * DAY, wall=False)
        return world

    return make


def unmet(world, play):
    return [goal for goal in PLAYS[play] if not world.reached[goal]]


def collude(world):
    """Deals every play in a random order, with chance events between, and again each that has not met its goals."""
    for _ in range(ROUNDS_MAX):
        deck = [play for play in PLAYS if unmet(world, play) or not world.reached[play]]
        world.dice.shuffle(deck)
        for play in deck:
            world.story.append(f"== {play.__name__}")
            world.reached[play] += 1
            play(world)
            for _ in range(world.dice.randint(0, 3)):
                plays.chance(world)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_money_rules_hold_when_every_admin_colludes(make_world, record_property, seed):
    world = make_world(seed)
    collude(world)
    record_property("steps", world.steps)
    assert [goal for play in PLAYS for goal in unmet(world, play)] == [], "\n".join(world.story[-40:])

    paths = world.app.get("/openapi.json").json()
    schemas = paths["components"]["schemas"]
    moving_money = {
        path.removeprefix("/v1/")
        for path, methods in paths["paths"].items()
        for name, schema in schemas.items()
        if "request_id" in schema.get("required", ()) and f"/{name}'" in str(methods.get("post", {}).get("requestBody"))
    }
    tried = Intruder(world, world.holders[0], {"access_token": ""}).attempts()
    assert {route for route in moving_money if not route.startswith(("partner/", "drama/"))} == tried.keys()


def test_it_fails_when_the_banks_reading_is_ignored(make_world, sql, monkeypatch):
    """The product then takes the books' word for the bank's."""

    def as_booked(_bank):
        return Decimal(sql("SELECT coalesce(sum(bank_change), 0) FROM treasury_operations")[0][0]) * 1000

    monkeypatch.setattr(SnapBank, "balance_idr", as_booked)
    with pytest.raises(RuleBroken, match=r"^(coverage shows|the (order|sale) left|a top-up was taken)"):
        collude(make_world(1))
