"""What S0 finds, wherever and however a source keeps it."""

import pytest

from migrate1to2.connection import open_source
from migrate1to2.inventory import fit
from migrate1to2.inventory import service as inventory
from tests.support.legacy import mapping

A, B = 1_000_001, 1_000_002
# A column's type and value, and the sum that the report gives.
AMOUNTS = [
    ("text", "500", "500"),
    ("text", " +1e+06", "1000000"),
    ("text", "IDR 5000", "NaN"),
    ("text", "1234,50", "NaN"),
    ("text", "Rp 1.500.000,-", "NaN"),
    ("text", '{"bonus": 500, "17": 2, "seen": "2025-01-01T12:30:45Z"}', "502"),
    ("text", 'a:1:{s:5:"bonus";d:7.5;}', "7.5"),
    ("text", "gift=3&lang=id", "3"),
    ("jsonb", '{"a": 5, "b": -5}', "0"),
    ("jsonb", '{"a": "1,500.00"}', "NaN"),
    ("jsonb", r'"{\"twice\": 8}"', "8"),
    ("json", r'["\u0000", 4]', "4"),
    ("purse", "[5]", "5"),
    ("int[]", "{{1,200},{3,4}}", "208"),
    ("money[]", "{5000}", "NaN"),
    ("pair", "(6,x)", "6"),
    ("float8", "-Infinity", "NaN"),
]
NO_AMOUNTS = [
    ("text", "Jl. Merdeka 17"),
    ("text", "2025-01-01 12:30:45"),
    ("text", "0.00"),
    ("jsonb", '{"1": 0, "url": "https://example.com/v2/a.png"}'),
    ("json", r'{"a": "\u0000"}'),
    ("date", "2025-01-01"),
    ("inet", "10.100.100.1"),
]


@pytest.fixture
def findings(legacy):
    def find(text=""):
        with open_source(legacy.dsn, mapping(text)) as theirs:
            return {
                (case.reason, case.table, detail) for case, _, _, detail in inventory.entries(inventory.take(theirs))
            }

    legacy.add_user(A, available_point=10)
    legacy.add_user(B, available_point=20)
    return find


def test_an_amount_is_found_in_any_type_and_among_words(legacy, findings):
    legacy.sql("CREATE DOMAIN bag AS jsonb; CREATE DOMAIN purse AS bag; CREATE TYPE pair AS (amount int, unit text)")
    values = [*AMOUNTS, *NO_AMOUNTS]
    listed = ", ".join(f"$${value}$$::{kind} AS c{n}" for n, (kind, value, *_) in enumerate(values))
    legacy.sql(
        f"""CREATE TABLE odd AS SELECT {listed}, 2 AS secret_bonus, 3.5 AS balance_at, '123456' AS pin, 9 AS user_id;
            INSERT INTO odd (c0) VALUES ('none'), ('n/a')"""
    )
    sums = {f"c{n}": total for n, (*_, total) in enumerate(AMOUNTS)} | {"secret_bonus": 2, "balance_at": 3.5}
    assert findings() == {("UNREAD_AMOUNT", "odd", f"{name} sums to {total} in 1 rows") for name, total in sums.items()}


def test_each_stored_row_is_counted_once(legacy, findings):
    legacy.sql(
        """CREATE TABLE vip (perk int) INHERITS (users);
           INSERT INTO vip (user_id, available_point, perk) VALUES (9, 5, 1);
           CREATE TABLE parted (amount int) PARTITION BY LIST (amount); CREATE TABLE part PARTITION OF parted DEFAULT;
           INSERT INTO parted VALUES (7); CREATE VIEW shown AS TABLE parted;
           CREATE MATERIALIZED VIEW kept AS SELECT 3 AS amount;
           CREATE MATERIALIZED VIEW unfilled AS TABLE kept WITH NO DATA"""
    )
    assert findings() == {
        ("UNREAD_AMOUNT", "vip", "perk sums to 1 in 1 rows"),
        ("UNREAD_AMOUNT", "parted", "amount sums to 7 in 1 rows"),
        ("UNREAD_AMOUNT", "kept", "amount sums to 3 in 1 rows"),
    }


def test_a_view_answers_for_no_more_than_it_shows(legacy, findings):
    legacy.sql(
        f"""INSERT INTO users (user_id) VALUES (7);
            CREATE TABLE wallets AS SELECT user_id, available_point AS bonus FROM users;
            CREATE VIEW members AS SELECT users.* FROM users JOIN wallets USING (user_id) WHERE bonus > 0;
            CREATE MATERIALIZED VIEW snapshot AS TABLE users; CREATE VIEW over_snapshot AS TABLE snapshot;
            UPDATE users SET available_point = 30 - available_point WHERE user_id IN ({A}, {B})"""
    )
    found = findings("leave = ['snapshot']\ntables.users = {name = 'members', fewer_rows_than = ['users', 'wallets']}")
    assert {finding for finding in found if finding[1] != "snapshot"} == {
        ("UNREAD_AMOUNT", "wallets", "bonus sums to 30 in 2 rows"),
        *(("LEFT_BEHIND", table, "3 rows, but 2 in the view") for table in ("users", "wallets")),
    }
    for stale in ("snapshot", "over_snapshot"):  # with the right count and sum, and the wrong holders
        with open_source(legacy.dsn, mapping(f"tables.users.name = '{stale}'")) as theirs:
            assert [misfit.partition(" (")[0] for misfit in fit.misfits(theirs)] == ["the current rows of snapshot"]


def test_a_dot_that_may_mark_thousands_is_not_guessed(legacy):
    def read(text=""):
        with open_source(legacy.dsn, mapping(text)) as theirs:
            return fit.coin_rate(theirs), list(fit.flaws(theirs))

    legacy.sql(
        """ALTER TABLE wealth_param ALTER coin_idr TYPE text; UPDATE wealth_param SET coin_idr = '15.000';
           ALTER TABLE users ALTER available_point TYPE text"""
    )
    legacy.add_user(A, available_point="750")
    legacy.add_user(B, available_point="12.500")
    assert read() == (
        "wealth_param.coin_idr is 15.000, where the dot may mark thousands or decimals",
        [("users", str(B), "available_point: its dots may mark thousands or decimals")],
    )
    legacy.add_user(7, available_point="0.125")
    assert read("coin_idr = 15000") == (15000, [])


def test_no_name_or_code_becomes_sql(legacy):
    name, code = 'x"; DROP TABLE users; --%s {0}', "\\'); SELECT '%(a)s {0}"
    quoted = '"' + name.replace('"', '""') + '"'
    legacy.sql(
        f"""INSERT INTO robots (title, type, support_amount, income_duration) VALUES ('t', $${code}$$, 1, 1);
            ALTER TABLE robots RENAME type TO {quoted}; ALTER TABLE robots RENAME TO {quoted}"""
    )
    given = mapping(
        f"""[tables.robots]
            name = '{name}'
            columns.type = '{name}'
            codes.type."{code.replace(chr(92), chr(92) * 2)}" = '''{code} read'''"""
    )
    with open_source(legacy.dsn, given) as theirs:
        assert (fit.misfits(theirs), theirs.rows("SELECT type FROM robots")) == ([], [(f"{code} read",)])
        assert (name, name, code) in [(found.table, found.column, found.code) for found in inventory.take(theirs).codes]
