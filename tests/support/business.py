"""A deployment in which everything has happened at least once, for tests that walk every route or page."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from cli.catalog import CATALOG
from lumbung.accounts.users import UserType
from lumbung.core import stuck_workflows, sweep
from lumbung.core.stuck_workflows import Sighting, StuckCause
from lumbung.proof.building import publish_now
from lumbung.treasury.book_checks import service as book_checks
from tests.support.kyc import submit_kyc
from tests.support.legacy import PLAN
from tests.support.messages import new_number
from tests.support.people import new_key
from tests.support.savings import buy
from tests.support.treasury import upkeep_round
from tests.support.waiting import DAY

MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture
def settle(runtime, engine, clock):
    """Does what the sweep and the treasury's upkeep would."""

    def run():
        for kind in CATALOG.workflows.values():
            if kind.settle:
                list(sweep.settle_overdue(engine, clock, kind))
        upkeep_round(runtime)

    return run


@pytest.fixture
def loyalty_rules(admin):
    """Returns the ids of a gift that costs one COIN, and of a partner that runs the game `Kart`."""

    def resource(kind, name):
        return admin.ok("/v1/admin/resource/create", type=kind, name=name)["resource_id"]

    frame, badge = resource("AVATAR_FRAME", "Rattan frame"), resource("BADGE", "Rice sheaf")
    group = admin.ok("/v1/admin/resource-group/create", name="Welcome", items=[{"resource_id": badge, "days": 30}])
    levels = [{"level": n, "threshold": str(10 * n), "group_id": group["group_id"]} for n in (1, 2, 3)]
    admin.ok("/v1/admin/level/save-rules", ladder="WEALTH", version=0, levels=levels)
    tier = {"track": "WEALTH", "name": "Sprout", "min_level": 1, "max_level": 10}
    admin.ok("/v1/admin/tier/create", **tier, frame_id=frame, badge_id=badge)
    partner = admin.ok("/v1/admin/partner/create", name="Kart", awarder=True, game=True)
    gift = admin.ok("/v1/admin/gift/create", name="Kite", price="1", receiver_share="0.5")
    return SimpleNamespace(gift_id=gift["gift_id"], partner=(partner["client_id"], partner["client_secret"]))


@pytest.fixture
def fail_code(sandbox, courier, clock):
    """Sends a user a code that WhatsApp fails to deliver. Returns the delivery's id."""

    def run(user):
        clock.advance(61)
        sandbox.ok("/behaviour", whatsapp="fail")
        delivery_id = courier.request(user.target, "LOGIN")
        while (status := courier.step(delivery_id)).waiting_for:
            clock.wall_offset += timedelta(seconds=status.wait_seconds)
        sandbox.ok("/behaviour", whatsapp="deliver")
        return delivery_id

    return run


@pytest.fixture
def make_customer(
    app, admin, register, fail_code, bind_totp, pass_kyc, top_up, step, operate, make_product, loyalty_rules
):
    """A user with one of everything. `ids` has them by the name of the field that takes each."""
    product_id = make_product(title="Panen 30", duration_days=30, default_rate="0.0137")

    def make(inviter):
        user = register(new_number(), invite_code=f"F{inviter.id * 2 + 1}")
        pass_kyc(user)
        next_code = bind_totp(user)
        user.topup_no = top_up(user, 9_000_000)
        top_up(user, 50_000, amount=49_000)
        account = {"channel_code": "ID_BCA", "account_number": "7770001112223", "account_name": "Marker Holder"}
        paid, in_review = (
            user.ok("/v1/asset/withdraw", request_id=new_key(), amount=amount, otp=next_code(), **account)["order_no"]
            for amount in ("120.5", "1500")
        )
        step(paid), step(paid)
        buy(user, product_id, 25)
        operate("grant-vault", user_id=user.id, amount="2400", reason="Bonus", plan=PLAN)
        operate("grant-consume", user_id=user.id, amount="50", reason="Welcome")
        user.ok("/v1/asset/transfer", request_id=new_key(), to_user_id=inviter.id, amount="75.25", otp=next_code())
        gift = {"gift_id": loyalty_rules.gift_id, "to_user_ids": [inviter.id], "quantity": 25}
        user.ok("/v1/gift/send", request_id=new_key(), otp=next_code(), **gift)
        user.ok("/v1/game/spend", request_id=new_key(), game="Kart", amount="3", otp=next_code())
        exhibition = {"source_id": new_key(), "user_id": user.id, "star_id": "moon", "asset_id": "poster", "hours": "8"}
        reported = app.request("POST", "/v1/partner/report-exhibition", json=exhibition, auth=loyalty_rules.partner)
        assert reported.status_code == 200, reported.text
        delivery_id = fail_code(user)
        restriction = {"user_id": user.id, "kind": "NO_WITHDRAWAL", "reason": "A dispute about a top-up"}
        admin.ok("/v1/admin/user/restrict", **restriction)
        user.ids = {
            "user_id": user.id,
            "order_no": in_review,
            "delivery_id": delivery_id,
            "approval_id": admin.ok("/v1/admin/user/renew-restriction", **restriction)["approval_id"],
        }
        return user

    return make


@pytest.fixture
def business(runtime, clock, admin, make_user, make_customer, fund, sandbox, settle, make_episode, sql):
    """`inside` is eight levels below `agent`, and `outside` is not below them at all."""
    sandbox.ok("/deposit", amount_idr=175_000_000)
    fund(25_000, reference="Opening capital")
    chain = [make_user(user_type=UserType.AGENT)]
    while len(chain) < 8:
        chain.append(make_user(inviter=chain[-1]))
    # Both customers get blocked, and intake stays open only while they have under a fifth of what is owed.
    bystander = make_user(150_000)
    inside, outside = make_customer(chain[-1]), make_customer(bystander)
    inside.ok("/v1/user/update-profile", nickname="Lumbung Padi")
    outside.ok("/v1/user/update-profile", nickname=MARKUP)
    submit_kyc(applicant := make_user(inviter=chain[-1]))
    episode_id = make_episode()
    outside.ok("/v1/comment/post", episode_id=episode_id, offset_seconds=3, content=MARKUP)
    inside.ok("/v1/drama/play", episode_id=episode_id)
    for _ in range(4):
        settle()
        clock.advance(DAY)
    settle()
    book_checks.run_now(runtime)
    publish_now(runtime)
    with runtime.engine.begin() as conn:
        stuck = Sighting(workflow_id="holding-1", workflow_type="holding", problem="KeyError")
        stuck_workflows.note(conn, StuckCause.WORKFLOW_FAILING, [stuck])
    for user in (inside, outside):
        for field, table in (("vault_id", "vaults"), ("holding_id", "holdings"), ("kyc_id", "kyc_records")):
            user.ids[field] = sql(f"SELECT max(id) FROM {table} WHERE user_id = {user.id}")[0][0]
        for field, path in (("payment_id", "payment/list"), ("reward_id", "reward/list")):
            user.ids[field] = admin.ok(f"/v1/admin/{path}", user_id=user.id)["items"][0][field]
        user.ids["entry_id"] = admin.ok("/v1/admin/ledger/list", user_id=user.id)["items"][0]["id"]
    return SimpleNamespace(agent=chain[0], below=[*chain[1:], inside, applicant], inside=inside, outside=outside)
