"""Each release's database opens whole: it upgrades, its books hold, it reads as it did, and its money is paid."""

import gzip
import json
import subprocess
from base64 import b64encode
from datetime import datetime
from decimal import Decimal

import pytest
from pydantic import SecretStr

from cli.catalog import CATALOG
from devstack.binaries import ensure_binaries
from lumbung.core.crypto import Keyring, generate_key
from lumbung.core.key_rotation import rotate_keys
from lumbung.treasury.book_checks.verify import verify_books
from migrations import schema
from tests.release.recording import RECORDING, RELEASES, keep
from tests.support.people import user_tokens
from tests.support.reports import count_figures, from_the_ledger, reported
from tests.support.waiting import DAY

# They guard nothing but the made-up rows of these dumps.
KEYS = {"encryption_keys": "k1:" + b64encode(bytes(32)).decode(), "lookup_key": "0" * 32}
READS = (
    *("asset/balances", "asset/ledger", "asset/topup-list", "asset/withdraw-list"),
    *("vault/list", "holding/list", "kyc/status", "drama/history"),
    *("asset/activity", "notice/list", "growth/overview", "treasury/proof"),
)
only_the_first = pytest.mark.parametrize("release", RELEASES[:1], ids=lambda release: release.name)


@pytest.fixture
def config_overrides():
    return KEYS


def read_everything(user, paths=READS):
    return {path: user.ok(f"/v1/{path}") for path in paths}


def as_far_as(released, current):
    """`current` without the fields that were added after the release."""
    if isinstance(released, dict) and isinstance(current, dict):
        return {name: as_far_as(released[name], value) for name, value in current.items() if name in released}
    if isinstance(released, list) and isinstance(current, list) and len(released) == len(current):
        return list(map(as_far_as, released, current))
    return current


@pytest.mark.skipif(not RECORDING, reason="RECORD_RELEASE=1 records this version's database")
def test_record_a_database_with_one_of_everything(business, clock, config):
    user = business.inside
    seen = {"now": clock.now().isoformat(), "user_id": user.id, "replies": read_everything(user)}
    dump = [ensure_binaries() / "pg_dump", "--no-owner", "--no-privileges", config.database_url.get_secret_value()]
    keep("database.sql.gz", lambda: gzip.compress(subprocess.check_output(dump)))
    keep("replies.json", lambda: json.dumps(seen).encode())
    assert seen["replies"]["asset/ledger"]["items"]


class TestARelease:
    @pytest.fixture(params=RELEASES, ids=lambda release: release.name)
    def release(self, request):
        return request.param

    @pytest.fixture
    def config(self, config, release, new_database):
        url = new_database()
        subprocess.run(
            [ensure_binaries() / "psql", "--quiet", "--set", "ON_ERROR_STOP=1", url],
            input=gzip.decompress((release / "database.sql.gz").read_bytes()),
            check=True,
        )
        return config.model_copy(update={"database_url": SecretStr(url)})

    def test_takes_only_its_own_keys(self, release, config, lumbung_command, sql):
        def upgrade(**keys):
            changed = config.model_copy(update={name: SecretStr(key) for name, key in keys.items()})
            return str(lumbung_command("db", "upgrade", config=changed).exception)

        revision = sql("SELECT * FROM alembic_version")
        assert "'k1' of LUMBUNG_ENCRYPTION_KEYS is not the one" in upgrade(encryption_keys=generate_key("k1"))
        assert "lacks the key 'k1'" in upgrade(encryption_keys=generate_key("k2"))
        assert "LUMBUNG_LOOKUP_KEY lacks a key" in upgrade(lookup_key="1" * 32)
        assert sql("SELECT * FROM alembic_version") == revision

        both = json.dumps(["1" * 32, KEYS["lookup_key"]])
        assert upgrade(lookup_key=both) == "None"
        assert "LUMBUNG_LOOKUP_KEY lacks a key" in upgrade(lookup_key="1" * 32)
        rotated = lumbung_command("keys", "rotate", config=config.model_copy(update={"lookup_key": SecretStr(both)}))
        assert f" {sql('SELECT count(*) FROM kyc_records')[0][0]}  kyc_records.document_hash" in rotated.stdout
        assert upgrade(lookup_key="1" * 32) == "None"

    @only_the_first
    def test_keeps_its_levels_and_the_repair_that_it_showed(self, release, runtime, engine, app, sql):
        sql("INSERT INTO exhibition_repairs (reason, preview, requested_by, requested_at) VALUES ('Why', 1, 1, now())")
        standings = sql("SELECT * FROM standings ORDER BY id")
        with engine.begin() as conn:
            schema.upgrade(conn)
        user_id = json.loads((release / "replies.json").read_text())["user_id"]
        wealth, *others = app.with_token(user_tokens(runtime, user_id).access_token).ok("/v1/growth/overview")["items"]

        assert sql("SELECT * FROM standings ORDER BY id") == standings
        assert (wealth["level"], wealth["current_threshold"], wealth["frame"]["name"]) == (2, "20", "Rattan frame")
        assert [each["track"] for each in others] == ["CHARM", "GAME"]
        assert sql("SELECT reset_without_exhibitions FROM exhibition_repairs") == [(True,)]

    @only_the_first
    def test_its_approvals_and_its_log_open_under_their_subjects(self, release, engine, clock, make_admin, visitor):
        seen = json.loads((release / "replies.json").read_text())
        clock.moment = datetime.fromisoformat(seen["now"])
        with engine.begin() as conn:
            schema.upgrade(conn)
        admin, subject = make_admin(), f"user:{seen['user_id']}"
        staff = visitor(admin)
        [pending] = admin.ok("/v1/admin/approval/list", status="PENDING", approval_id=4)["items"]

        for approval in admin.ok("/v1/admin/approval/list")["items"]:
            page = staff.open("approval/detail", approval_id=approval["approval_id"])
            assert (page.status, 'class="changed"' in page.html, "As things stood" in page.html) == (200, False, True)
        admin.ok("/v1/admin/approval/approve", approval_id=pending["approval_id"])

        logged = {entry["action"]: entry for entry in admin.ok("/v1/admin/audit/list", subject=subject)["items"]}
        assert logged["user.renew_block.approve"]["decided_by"] == admin.id
        assert [logged["treasury.grant_vault.approve"][name] for name in ("requested_by", "decided_by")] == [1, 3]
        assert admin.ok("/v1/admin/audit/list", subject="approval:4")["total"] == 2
        assert staff.open("audit/list").status == 200

    def test_opens_whole_and_goes_on(self, release, runtime, engine, clock, app, settle, sql, make_admin):
        seen = json.loads((release / "replies.json").read_text())
        clock.moment = datetime.fromisoformat(seen["now"])
        with engine.begin() as conn:
            schema.upgrade(conn)
        user = app.with_token(user_tokens(runtime, seen["user_id"]).access_token)

        with engine.begin() as conn:
            assert not any(verify_books(conn, CATALOG).values())
        assert as_far_as(seen["replies"], read_everything(user, seen["replies"])) == seen["replies"]

        rows = user.ok("/v1/asset/activity", currency="COIN", page_size=100)["items"]
        coin = seen["replies"]["asset/balances"]["items"][0]
        assert sum(Decimal(row["balance_change"]) for row in rows) == Decimal(coin["available"])
        assert [row["status"] for row in rows if row["type"] == "WITHDRAWAL"] == ["PENDING", "SUCCEEDED"]
        assert [row["counterparty"]["user_id"] > 0 for row in rows if row["type"] == "TRANSFER_OUT"] == [True]

        count_figures(runtime)
        assert reported(make_admin()) == from_the_ledger(runtime) != {}

        clock.advance(400 * DAY)
        settle()
        [vault], [holding] = (user.ok(f"/v1/{kind}/list")["items"] for kind in ("vault", "holding"))
        assert Decimal(vault["released"]) == Decimal(vault["total"]) == 2400
        assert (holding["status"], holding["paid_yield"]) == ("ENDED", holding["total_yield"])

        # Rotation decrypts every encrypted value.
        rotated = rotate_keys(engine, Keyring(f"{generate_key('k2')},{KEYS['encryption_keys']}", KEYS["lookup_key"]))
        assert sum(count for _, count in rotated) > 0
