from base64 import b64encode
from decimal import Decimal
from types import SimpleNamespace

import pytest

from lumbung.core import sweep
from lumbung.ledger.mutations import Account, BizType, Currency, income
from lumbung.ledger.posting import apply_mutations
from lumbung.loyalty.growth.service import GROWTH_WORKFLOW
from lumbung.loyalty.levels import rebuilds
from lumbung.loyalty.rewards.service import REWARD_WORKFLOW
from tests.support.http import Api
from tests.support.people import new_key


@pytest.fixture
def as_partner(app):
    def client(client_id, client_secret, **_):
        basic = b64encode(f"{client_id}:{client_secret}".encode()).decode()
        return Api(app.host, {"Authorization": f"Basic {basic}"})

    return client


@pytest.fixture
def make_partner(admin, as_partner):
    def make(name="forum", awarder=True, **fields):
        return as_partner(**admin.ok("/v1/admin/partner/create", name=name, awarder=awarder, **fields))

    return make


@pytest.fixture
def save_rules(admin):
    """`groups` maps levels to their rewards. On USER_HOURS, level n pays 10 n points."""

    def save(ladder, *thresholds, groups=None):
        levels = [
            {"level": n, "threshold": str(threshold), "group_id": (groups or {}).get(n)}
            | {"points": 10 * n if ladder == "USER_HOURS" else 0}
            for n, threshold in enumerate(thresholds, 1)
        ]
        version = admin.ok("/v1/admin/level/rules", ladder=ladder)["version"]
        return admin.ok("/v1/admin/level/save-rules", ladder=ladder, version=version, levels=levels)

    return save


@pytest.fixture
def make_tier(admin, make_resource):
    def make(track, min_level, max_level, **fields):
        fields = {"frame_id": make_resource("AVATAR_FRAME"), "badge_id": make_resource("BADGE")} | fields
        levels = {"min_level": min_level, "max_level": max_level}
        return admin.ok("/v1/admin/tier/create", track=track, name=f"From {min_level}", **levels, **fields)

    return make


@pytest.fixture
def make_gift(admin):
    def make(price="1", receiver_share="0.5", **fields):
        fields |= {"name": "Kite", "price": price, "receiver_share": receiver_share}
        return admin.ok("/v1/admin/gift/create", **fields)["gift_id"]

    return make


@pytest.fixture
def give(make_gift):
    """Sends gifts that cost one COIN each."""
    gift_id = make_gift()

    def send(sender, receiver, quantity, **fields):
        order = {"request_id": new_key(), "gift_id": gift_id, "to_user_ids": [receiver.id], "quantity": quantity}
        return sender.ok("/v1/gift/send", **order | fields)

    return send


@pytest.fixture
def grant_consume(runtime):
    def grant(user, amount):
        purpose = {"biz_type": BizType.CONSUME_GRANT, "key": new_key(), "reference": "test"}
        credit = income(user.id, Decimal(amount), source=Account.ISSUED, currency=Currency.CONSUME, **purpose)
        with runtime.engine.begin() as conn:
            apply_mutations(conn, [credit], at=runtime.clock.now())

    return grant


@pytest.fixture
def catch_up(engine, clock):
    """Counts facts and delivers rewards, as the sweep does."""

    def run():
        for kind in (GROWTH_WORKFLOW, REWARD_WORKFLOW):
            list(sweep.settle_overdue(engine, clock, kind))

    return run


@pytest.fixture
def write(tmp_path):
    def file(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return file


@pytest.fixture
def make_resource(admin):
    def make(resource_type="BADGE", name="Item", **fields):
        fields |= {"type": resource_type, "name": name, "image_url": "https://images.example/item.png"}
        return admin.ok("/v1/admin/resource/create", **fields)["resource_id"]

    return make


@pytest.fixture
def make_group(admin):
    def make(*resource_ids, days=None):
        items = [{"resource_id": resource_id, "days": days} for resource_id in resource_ids]
        return admin.ok("/v1/admin/resource-group/create", name="Group", items=items)["group_id"]

    return make


@pytest.fixture
def activate(admin):
    def switch_on(resource_id):
        fields = {"name": "Item", "image_url": "https://images.example/item.png", "active": True}
        admin.ok("/v1/admin/resource/update", resource_id=resource_id, **fields)

    return switch_on


@pytest.fixture
def transact(runtime):
    """Calls a service in a transaction of its own."""

    def call(function, *arguments):
        with runtime.engine.begin() as conn:
            return function(conn, runtime.clock, *arguments)

    return call


@pytest.fixture
def rebuild(admin, transact, catch_up):
    def run():
        started = admin.ok("/v1/admin/rebuild/start", request_id=new_key(), ladder="WEALTH", reason="New rules")
        while not transact(rebuilds.do_batch, started["rebuild_id"]).finished_at:
            pass
        catch_up()
        return admin.ok("/v1/admin/rebuild/detail", rebuild_id=started["rebuild_id"])

    return run


@pytest.fixture
def load(lumbung_command, write):
    """`load(user_totals="...")` runs the command on files with that text."""

    def run(*flags, **texts):
        options = [part for name, text in texts.items() for part in (f"--{name.replace('_', '-')}", write(name, text))]
        result = lumbung_command("exhibitions", "load", *options, *flags)
        return result.stdout if result.exit_code == 0 else f"refused: {result.exception}"

    return run


@pytest.fixture
def doubled(make_user, save_rules, load, lumbung_command, write):
    """An earlier system counted `user`'s 14 hours twice and paid for four levels. It counted `honest` rightly."""
    user, honest = make_user(), make_user()
    save_rules("USER_HOURS", 6, 12, 18, 24, 30)
    save_rules("ASSET_HOURS", 50, 100)
    lumbung_command("points", "backfill", write("points", f"user_id,balance\n{user.id},100\n{honest.id},10\n"))
    header = "source_id,user_id,star_id,asset_id,hours\n"
    files = {
        "user_totals": f"user_id,star_id,hours\n{user.id},moon,28\n{honest.id},moon,7\n",
        "asset_totals": "asset_id,season_hours,lifetime_hours\nposter,28,108\ncard,0,7\n",
        "rewards": f"user_id,star_id,level,points\n{honest.id},moon,1,10\n"
        + "".join(f"{user.id},moon,{level},{10 * level}\n" for level in (1, 2, 3, 4)),
        "exhibitions": header + f"e1,{user.id},moon,poster,8\ne2,{user.id},moon,poster,6\n" * 2,
        "past_exhibitions": header + f"e0,{honest.id},moon,card,7\n",
    }
    assert load(**files) == "Loaded 2 user totals, 2 asset totals, 5 rewards, 3 exhibitions.\n"
    return SimpleNamespace(user=user, honest=honest, files=files)
