"""Sources that are not the sample: each blocks by name before anything moves, and passes once the mapping is mended."""

import re
from decimal import Decimal

import pytest
from psycopg.conninfo import make_conninfo

from migrate1to2.errors import ImportClosed, ImportOptionsDiffer, InvalidSource
from migrate1to2.inventory.draft import draft
from migrate1to2.mapping.reference import TABLES
from migrate1to2.mapping.selects import Layout
from migrate1to2.runs import Mode
from migrate1to2.sample.people import user_id
from migrate1to2.stages import accounting
from tests.support.legacy import Legacy, contents, listed, mapping

A, B, C = range(1_000_001, 1_000_004)
FIRST = user_id(0)
IMPORTED = "SELECT user_id, available FROM user_assets"
PRODUCTS = "products JOIN product_terms terms ON terms.id = terms_id"
OWED = "SELECT user_id, ceil(({0}) * 1e8) / 1e8 FROM users WHERE {0} > 0"


def details(report, reason):
    return {(note.table, note.id, note.detail) for note in report.notes if note.reason == reason}


@pytest.fixture
def blockers(run_import, sql):
    """What blocks a final run that has `--yes`. Its dry run says the same, and neither writes an account."""

    def find(source, text=""):
        dry, final = (run_import(source, mode=mode, mapping=mapping(text)) for mode in (Mode.DRY_RUN, Mode.FINAL))
        assert (dry.run.state, final.run.state, sql("SELECT id FROM users")) == ("BLOCKED", "BLOCKED", [])
        found = [
            {(n.reason, n.table, n.id, n.detail) for n in run.notes if n.kind == "BLOCKER"} for run in (dry, final)
        ]
        assert found[0] == found[1]
        return found[0]

    return find


@pytest.fixture
def passes(run_import):
    def run(source, text=""):
        report = run_import(source, mapping=mapping(text))
        stops = [note for note in report.notes if note.kind in ("BLOCKER", "DIFFERENCE")]
        assert (report.run.state, report.run.error, stops) == ("PASSED", None, [])
        return report

    return run


@pytest.fixture
def reader(legacy, postgres):
    """The source as a role that has been granted nothing yet."""
    ((name,),) = legacy.sql("SELECT current_database()")
    role, superuser = f"reader_{name}", Legacy(make_conninfo(postgres.url, dbname=name))
    superuser.sql(f"CREATE ROLE {role} LOGIN PASSWORD 'reader'")
    yield role, Legacy(make_conninfo(superuser.dsn, user=role, password="reader"))
    superuser.sql(f"DROP OWNED BY {role}; DROP ROLE {role}")


def test_money_outside_the_balances(sample, blockers, passes, run_import, sql, admin):
    sample.sql(
        f"""ALTER TABLE users ADD bonus_point numeric, ADD purse jsonb, ADD credit varchar, ADD even float8;
            UPDATE users SET bonus_point = 74000, purse = '{{"gems": [2, "3"]}}', credit = '7.5', even = 5
            WHERE user_id = {FIRST};
            UPDATE users SET even = -5 WHERE user_id = {user_id(1)};
            CREATE TABLE tips_income_ledgers AS SELECT 1 AS id, {FIRST} AS user_id, 310.5 AS amount;
            CREATE SCHEMA pay; CREATE TABLE pay."Open %s" AS SELECT 8 AS id, 900::money AS amount;
            CREATE TABLE coupons AS SELECT 1 AS id, 0 AS amount;
            INSERT INTO tips_ledgers VALUES (3, {FIRST}, 1, 90000, 0), (4, {FIRST}, 1, 6000, 5)"""
    )
    assert blockers(sample) == {
        ("UNREAD_AMOUNT", "users", str(FIRST), "bonus_point sums to 74000 in 1 rows"),
        ("UNREAD_AMOUNT", "users", str(FIRST), "purse sums to 5 in 1 rows"),
        ("UNREAD_AMOUNT", "users", str(FIRST), "credit sums to 7.5 in 1 rows"),
        ("UNREAD_AMOUNT", "users", str(FIRST), "even sums to 0 in 2 rows"),
        ("UNREAD_AMOUNT", "tips_income_ledgers", "1", "amount sums to 310.5 in 1 rows"),
        ("UNREAD_AMOUNT", "pay.Open %s", "8", "amount sums to 900 in 1 rows"),
        ("UNKNOWN_CODE", "tips_ledgers", "3", "status is 0 in 1 rows, which hold 90000"),
        ("UNKNOWN_CODE", "tips_ledgers", "4", "status is 5 in 1 rows, which hold 6000"),
    }
    mended = """add_to_balance = ["bonus_point", "credit"]
                leave = ["users.purse", "users.even", "tips_income_ledgers", "pay.Open %s"]
                tables.tips_ledgers.codes.status = {0 = "in_force", 3 = "ended", 4 = "refunded", 5 = "left_behind"}"""
    assert blockers(sample, mended) == {("LIVE_HOLDING", "tips_ledgers", "3", "status 2, amount 90000")}
    sample.sql("UPDATE tips_ledgers SET status = 4 WHERE id = 3")

    report = passes(sample, mended)

    assert dict(sql(IMPORTED))[FIRST] == Decimal("75258")
    assert details(report, "LEFT_BEHIND") >= {
        ("tips_income_ledgers", None, "amount sums to 310.5 in 1 rows"),
        ("tips_ledgers", None, "status is 5 in 1 rows, which hold 6000"),
    }
    assert details(report, "UNREAD_TABLE") == {("coupons", None, "1 rows")}
    inventory = admin.ok("/v1/admin/import/inventory", run_id=1)
    bonus = next(column for column in inventory["columns"] if column["column"] == "bonus_point")
    assert (bonus["total"], bonus["standing"]) == ("74000", "UNACCOUNTED")
    assert ("status", "2", "disabled", 1) in [
        (c["column"], c["code"], c["meaning"], c["rows"]) for c in inventory["codes"]
    ]
    with pytest.raises(ImportOptionsDiffer, match="--mapping"):
        run_import(sample, mapping=mapping(mended.replace(', "credit"', "")))


def test_codes_that_mean_something_else(sample, blockers, passes, sql):
    passed, banned = (
        sample.sql(query)
        for query in (
            "SELECT id FROM verifications WHERE status IN (2, 3)",
            "SELECT user_id FROM users WHERE status = 2 ORDER BY 1",
        )
    )
    # With no record in status 0, every KYC code is a known one.
    sample.sql(
        f"""DELETE FROM verifications WHERE status = 1; UPDATE verifications SET status = status - 1;
            UPDATE users SET status = status - 1; UPDATE users SET meta = 24 WHERE user_id = {FIRST};
            ALTER TABLE robots ALTER type TYPE int USING CASE id WHEN 3 THEN 7 ELSE 1 END"""
    )
    found = {(reason, table, re.sub(r"( in|:) \d.*", "", detail)) for reason, table, _, detail in blockers(sample)}
    assert found == {
        ("TOUCHES_MOST_ROWS", "verifications", "kyc_pending"),
        ("TOUCHES_MOST_ROWS", "users", "users_disabled"),
        *(("UNKNOWN_CODE", "users", detail) for detail in ("status is 0", "meta is 8", "meta is 16")),
        *(("UNKNOWN_CODE", "robots", detail) for detail in ("type is 1", "type is 7")),
    }

    passes(
        sample,
        """tables.verifications.codes.status = {0 = "created", 1 = "pending", 2 = "passed", 3 = "rejected"}
           tables.users.codes.status = {0 = "active", 1 = "disabled"}
           tables.users.codes.meta = {1 = "nothing", 2 = "nothing", 4 = "nothing", 8 = "no_topup", 16 = "nothing"}
           tables.robots.codes.type = {1 = "NORMAL", 7 = "EXPIRED_REFUND"}""",
    )

    assert set(sql("SELECT legacy_id FROM kyc_records")) < set(passed)
    assert sql("SELECT legacy_id FROM kyc_records WHERE user_id = %(id)s AND status = 'PASSED'", id=FIRST) == [(1,)]
    assert sql("SELECT user_id FROM user_restrictions WHERE kind = 'DISABLED' ORDER BY 1") == banned
    assert sql("SELECT user_id, kind FROM user_restrictions WHERE kind <> 'DISABLED'") == [(FIRST, "NO_TOPUP")]
    assert sql(f"SELECT legacy_id FROM {PRODUCTS} WHERE settle_mode = 'FROZEN'") == [(3,)]


def test_zero_times_nulls_and_floats_are_read_or_named(sample, blockers, passes, sql):
    loosened = ("frozen_point", "type", "meta", "verified_meta", "tips_level", "created_at", "user_id")
    sample.sql(
        f"""ALTER TABLE users {", ".join(f"ALTER {name} DROP NOT NULL" for name in loosened)};
            ALTER TABLE users ALTER available_point TYPE float8;
            ALTER TABLE chats ALTER offset_seconds TYPE varchar, ALTER created_at TYPE timestamp;
            UPDATE chats SET created_at = '2025-01-01 07:00';
            UPDATE users SET terminated_at = '0001-01-01Z'; UPDATE robots SET last_buy_at = '0001-01-01Z';
            UPDATE users SET {", ".join(f"{name} = NULL" for name in loosened[:-1])} WHERE user_id = {FIRST};
            INSERT INTO users (user_id, available_point) VALUES (NULL, 3);
            UPDATE chats SET offset_seconds = '1:30' WHERE id = 13"""
    )
    assert blockers(sample) == {
        ("UNREADABLE_VALUE", "users", None, "user_id is NULL in 1 rows"),
        ("UNREADABLE_VALUE", "chats", "13", 'offset_seconds: invalid input syntax for type integer: "1:30"'),
    }
    sample.sql("UPDATE users SET user_id = 77 WHERE user_id IS NULL; UPDATE chats SET offset_seconds = ' 90.0'")
    assert blockers(sample) == {("UNKNOWN_CODE", "users", str(FIRST), "type is null in 1 rows")}

    passes(sample, draft(sample.dsn).replace('# null = "?"', 'null = "normal"').replace('"UTC"', '"Asia/Jakarta"'))

    assert sql("SELECT DISTINCT status FROM users") == [("ACTIVE",)]
    assert sql("SELECT DISTINCT created_at = '2025-01-01 00:00Z' FROM drama_comments") == [(True,)]
    assert sql("SELECT DISTINCT sale_ends_at FROM products") == [(None,)]
    assert dict(sql(IMPORTED)) == dict(sample.sql(OWED.format("available_point::text::numeric")))


def test_values_past_our_limits_do_not_fail_the_run_after_money_has_moved(sample, passes, sql):
    largest, noise = 2**63 - 1, "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 300) n)"
    sample.add_user(largest)
    sample.add_user(77, inviter_fans=[f"F{largest * 2 + 1}", str(largest + 2)])
    sample.sql(
        f"""UPDATE playlets SET titles = (repeat('[', 3000) || repeat(']', 3000))::jsonb, covers = '[1e5000]'
            WHERE id = 4;
            UPDATE playlet_episodes SET video_id = {noise} WHERE id = 9;
            INSERT INTO sensitive_words VALUES (99, {noise})"""
    )

    report = passes(sample)

    assert sql("SELECT inviter_ids FROM users WHERE id = 77") == [([largest],)]
    assert (listed(report, "UNUSABLE_VALUE").count(4), 99 in listed(report, "UNUSABLE_ROW")) == (2, True)


def test_a_coin_of_any_value(sample, blockers, passes, sql):
    sample.sql("UPDATE wealth_param SET coin_idr = NULL")
    assert blockers(sample) == {("COIN_RATE_UNKNOWN", "wealth_param", None, "wealth_param.coin_idr is NULL")}
    sample.sql("UPDATE wealth_param SET coin_idr = 15000")
    ((*_, cause),) = blockers(sample, "coin_idr = 1000")
    assert cause == "wealth_param.coin_idr is 15000, but the mapping says 1000"

    report = passes(sample)

    assert dict(sql(IMPORTED)) == dict(sample.sql(OWED.format("available_point * 15")))
    assert sql(f"SELECT unit_price, max_total_amount FROM {PRODUCTS} WHERE legacy_id = 1") == [(150, None)]
    assert ("max_amount_per_user", "300000") in [(change.field, change.after) for change in report.run.settings]
    ((rupiah,),) = sample.sql("SELECT sum(available_point) * 15000 FROM users WHERE available_point > 0")
    sums = {tally.name: Decimal(tally.source) for tally in report.run.tallies}
    assert sums["Owed in rupiah in 1.0, at Rp 15000 a coin"] == sums["Rupiah found in 1.0"] == rupiah
    assert rupiah < sums["Owed in rupiah in 2.0, at Rp 1000 a COIN"] == sums["Rupiah posted in 2.0"] < rupiah + 1


def test_balances_in_cents_or_of_the_type_money(legacy, blockers, passes, sql):
    legacy.sql("ALTER TABLE users ALTER available_point TYPE bigint, ADD gift money")
    legacy.add_user(A, available_point=125_050, gift="1,000")
    gift = 'add_to_balance = ["gift"]\n'
    assert blockers(legacy, gift) == {("BALANCE_UNIT_UNKNOWN", "users", None, "available_point holds integers")}
    assert "# balance_decimals = 0  # TO DO" in draft(legacy.dsn)

    passes(legacy, f"{gift}balance_decimals = 2")

    assert sql(IMPORTED) == [(A, Decimal("1260.5"))]


def test_the_first_mapping_names_what_differs_and_leaves_money_to_a_person(sample, lumbung, blockers, passes, sql):
    dramas = ", ".join(name for name, table in TABLES.items() if table.part == "dramas")
    sample.sql(
        f"""DROP TABLE {dramas}; ALTER TABLE wealth_param RENAME TO wealth_parameters;
            ALTER TABLE users RENAME mobile TO mobile_no; ALTER TABLE users ADD deleted_at timestamp, ADD gift int;
            ALTER TABLE verifications ADD deleted_at bigint DEFAULT 0;
            UPDATE verifications SET deleted_at = 1 WHERE id = 1;
            UPDATE users SET deleted_at = '2025-01-01', gift = 4 WHERE user_id = {FIRST}"""
    )
    code, output = lumbung("run", "--source", sample.dsn)
    assert (code, "column users.mobile, table wealth_param, table playlet_groups" in output) == (1, True)

    code, first = lumbung("mapping", "--source", sample.dsn)

    assert (code, mapping(first).skip, mapping(first).leave) == (0, ["dramas"], [])
    assert '# "users.gift",  # TO DO: sums to 4 in 1 rows' in first
    renamed = first.replace('# columns.mobile = "mobile_no"', 'columns.mobile = "mobile_no"')
    assert blockers(sample, renamed) == {("UNREAD_AMOUNT", "users", str(FIRST), "gift sums to 4 in 1 rows")}
    marks = "SELECT DISTINCT source_table, detail FROM migration_notes WHERE reason = 'UNREAD_DELETION_MARK'"
    assert set(sql(marks)) == {(table, "deleted_at is set in 1 rows") for table in ("users", "verifications")}

    report = passes(sample, renamed.replace('# "users.gift"', '"users.gift"').replace("# deleted =", "deleted ="))

    assert FIRST in listed(report, "TERMINATED_WITH_BALANCE")
    assert sql("SELECT id FROM kyc_records WHERE legacy_id = 1") == []
    assert dict(sql(IMPORTED)) == dict(sample.sql(OWED.format("available_point")))


def test_the_role_must_see_every_row(legacy, reader, blockers, passes, run_import):
    role, limited = reader
    legacy.add_user(A, available_point=1)
    legacy.add_user(B, available_point=2)
    read = ", ".join(TABLES["users"].columns)
    legacy.sql(
        f"""ALTER TABLE users ADD bonus numeric DEFAULT 0;
            GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role};
            REVOKE SELECT ON users FROM {role}; GRANT SELECT ({read}) ON users TO {role};
            CREATE TABLE coupons (amount int); CREATE TABLE prizes AS SELECT 5 AS amount;
            GRANT SELECT ON prizes TO {role}; ALTER TABLE prizes ENABLE ROW LEVEL SECURITY;
            ALTER TABLE users ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON users USING (user_id = {A})"""
    )
    for command in (lambda: run_import(limited), lambda: draft(limited.dsn)):
        with pytest.raises(InvalidSource, match=r"every row of users \(.*row-level security"):
            command()
    legacy.sql("ALTER TABLE users DISABLE ROW LEVEL SECURITY")
    assert blockers(limited) == {
        ("UNSEEN_ROWS", "users", None, "this role cannot read bonus"),
        *(("UNSEEN_ROWS", table, None, "this role cannot read every row") for table in ("coupons", "prizes")),
    }
    legacy.sql(f"GRANT SELECT (bonus) ON users TO {role}")
    passes(limited, 'leave = ["coupons", "prizes"]')


def test_a_view_is_held_to_the_tables_under_it(legacy, blockers, passes, sql):
    for holder in (A, B, C):
        legacy.add_user(holder)
    others = ", ".join(f"users.{name}" for name in TABLES["users"].columns if name != "available_point")
    view = f"CREATE OR REPLACE VIEW members AS SELECT {others}, {{}} AS available_point FROM users {{}} USING (user_id)"
    legacy.sql(
        f"""CREATE TABLE wallets (user_id bigint, cash numeric, bonus numeric);
            INSERT INTO wallets VALUES ({A}, 10, 1), ({B}, 20, 2), (99, 40, 0);
            {view.format("cash", "JOIN wallets")}"""
    )
    through_view = 'tables.users.name = "members"'
    assert blockers(legacy, through_view) == {
        *(("VIEW_HIDES_ROWS", table, None, "3 rows, but 2 in the view") for table in ("users", "wallets")),
        ("UNREAD_AMOUNT", "wallets", None, "cash sums to 70 in 3 rows"),
        ("UNREAD_AMOUNT", "wallets", None, "bonus sums to 3 in 2 rows"),
    }
    legacy.sql(f"UPDATE wallets SET user_id = {C} WHERE user_id = 99; {view.format('cash + bonus', 'JOIN wallets')}")

    passes(legacy, through_view)

    assert dict(sql(IMPORTED)) == {A: 11, B: 22, C: 40}


def test_s8_is_not_misled_by_the_selects_that_the_stages_read(legacy, run_import, monkeypatch, sql):
    legacy.add_user(A, available_point=1)
    legacy.add_user(B, available_point=2)
    legacy.add_user(C)
    select = Layout._select

    def lossy(self, table):
        return select(self, table) + (f" AND user_id = {A}" if table == "users" else "")

    with monkeypatch.context() as patch:
        patch.setattr(Layout, "_select", lossy)
        patch.setattr(accounting, "_sums", lambda holders: "SELECT 0")  # or S3 would not begin
        failed = run_import(legacy)
    assert (failed.run.state, {note.detail for note in failed.notes if note.reason == "DIFFERS"}) == (
        "FAILED",
        {
            "Balances: is in 1.0, but not here",
            "Sum of imported balances: 3 in 1.0, 1 here",
            "Rows of users, as accounts or admins: 3 in 1.0, 1 here",
        },
    )

    # Money that turns up while the run is under way fails it too, and a failed run takes a mended mapping.
    run_import(legacy, stop_after="S3")
    legacy.sql("CREATE TABLE late AS SELECT 9 AS amount")
    assert details(run_import(legacy), "DIFFERS") == {("late", None, "amount sums to 9 in 1 rows")}
    assert run_import(legacy, mapping=mapping('leave = ["late"]')).run.state == "PASSED"
    assert dict(sql(IMPORTED)) == {A: 1, B: 2}


def test_coins_that_change_hands_before_s3_stop_it_and_afterwards_fail_s8(legacy, run_import, monkeypatch, sql):
    legacy.add_user(A, available_point=1)
    legacy.add_user(B, available_point=2)
    run_import(legacy, stop_after="S2")
    legacy.sql("UPDATE users SET available_point = 3 - available_point")

    stopped = run_import(legacy).run

    assert (stopped.state, "not those that S1 read" in stopped.error, sql(IMPORTED)) == ("FAILED", True, [])
    run_import(legacy, stop_after="S2")
    sql("UPDATE migration_users SET balance = 3 - balance::numeric")
    monkeypatch.setattr(accounting, "_sums", lambda holders: "SELECT 0")
    assert details(run_import(legacy), "DIFFERS") == {
        ("users", str(A), "Balances: is 2 in 1.0, 1 here"),
        ("users", str(B), "Balances: is 1 in 1.0, 2 here"),
    }
    assert sql("SELECT DISTINCT status FROM users") == [("STAGED",)]


def test_a_dry_run_follows_the_final_import_and_changes_nothing(sample, legacy, run_import, passes, make_user, config):
    passes(sample)
    make_user(10)
    legacy.add_user(FIRST, available_point=5)
    url, bookkeeping = (
        config.database_url.get_secret_value(),
        ("migration_runs", "migration_progress", "migration_notes", "outbox"),
    )
    before = contents(url, bookkeeping)

    dry = run_import(legacy, mode=Mode.DRY_RUN)

    assert (dry.run.state, listed(dry, "NO_FINAL_RUN_HERE"), contents(url, bookkeeping)) == ("PASSED", [None], before)
    with pytest.raises(ImportClosed):
        run_import(legacy, mode=Mode.REHEARSAL)
    with pytest.raises(ImportOptionsDiffer):
        run_import(legacy)
