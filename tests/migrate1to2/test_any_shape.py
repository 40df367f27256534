"""Whatever shape the source takes, the dry run foretells the final run, and every coin is imported or named."""

import os
import re
from decimal import Decimal
from random import Random

import pytest

from migrate1to2.mapping.reference import TABLES
from migrate1to2.mapping.schemas import SourceMapping
from migrate1to2.runs import Mode
from migrate1to2.sample.people import user_id

SEEDS = range(int(os.environ.get("SHAPE_SEEDS", 4)))
COLUMNS = [(table, name, column) for table in TABLES for name, column in TABLES[table].columns.items()]
OTHER_TYPES = {
    "bigint": ("numeric", "varchar"),
    "int": ("bigint", "numeric(12,2)", "float8", "text"),
    "numeric": ("float8", "text"),
    "jsonb": ("json", "text"),
    "timestamptz": ("timestamp", "text", "date"),
    "mark": ("timestamp", "text"),
    "boolean": ("int", "text"),
    "text[]": ("text",),
}


class Reshaper:
    """Changes the sample, and keeps the mapping that someone who knew the changes would write."""

    def __init__(self, source, chance):
        self.sql, self.chance = source.sql, chance
        self.mapping = {"leave": [], "add_to_balance": [], "tables": {table: {"codes": {}} for table in TABLES}}
        self.extra_money, self.rate = Decimal(0), Decimal(1000)

    def some(self, count, wanted):
        return self.chance.sample([(table, name, column) for table, name, column in COLUMNS if wanted(column)], count)

    def shift_codes(self):
        for table, name, column in self.some(3, lambda column: column.codes and column.type == "int"):
            shift = self.chance.choice((-1, 1, 10))
            self.sql(f"UPDATE {table} SET {name} = {name} + {shift}")
            self.mapping["tables"][table]["codes"][name] = {
                code if code == "null" else str(int(code) + shift): meaning
                for code, meaning in column.codes.assumed.items()
            }

    def add_nulls(self):
        for table, name, column in self.some(25, lambda column: not column.required or column.otherwise == "0"):
            if name not in ("coin_idr", "key", "status"):
                self.set_null(table, name, column)
        self.set_null("users", "status", TABLES["users"].columns["status"])

    def set_null(self, table, name, column):
        self.sql(
            f"""ALTER TABLE {table} ALTER {name} DROP NOT NULL;
                UPDATE {table} SET {name} = NULL WHERE ctid IN (SELECT ctid FROM {table} LIMIT 2)"""
        )
        if column.codes and column.type == "int":
            codes = self.mapping["tables"][table]["codes"].setdefault(name, column.codes.assumed)
            codes.setdefault("null", next(iter(column.codes.meanings)))

    def add_zero_times(self):
        zero = self.chance.choice(("0001-01-01Z", "1970-01-01Z", "-infinity"))
        self.sql(f"UPDATE users SET terminated_at = '{zero}' WHERE terminated_at IS NULL")
        for table, name, _ in self.some(6, lambda column: column.type == "timestamptz"):
            self.sql(f"UPDATE {table} SET {name} = '{zero}' WHERE id %% 2 = %(odd)s", odd=self.chance.randrange(2))

    def change_rate(self):
        self.rate = Decimal(self.chance.choice(("15000", "1", "333.33", "0.007")))
        self.sql("UPDATE wealth_param SET coin_idr = %(rate)s", rate=self.rate)

    def add_money(self):
        for number in range(self.chance.randint(1, 4)):
            name, amount = f"extra_{number}", self.chance.randint(1, 10**6)
            kind = self.chance.choice(("numeric", "bigint", "float8", "varchar"))
            self.extra_money += amount
            if self.chance.random() < 0.4:
                self.sql(f"CREATE TABLE {name} AS SELECT 1 AS id, {amount}::{kind} AS amount")
                self.mapping["leave"].append(name)
                continue
            self.sql(
                f"ALTER TABLE users ADD {name} {kind}; UPDATE users SET {name} = {amount} WHERE user_id = {user_id(0)}"
            )
            carried = self.chance.random() < 0.5
            self.mapping["add_to_balance" if carried else "leave"].append(name if carried else f"Old users.{name}")

    def change_types(self):
        balance = [found for found in COLUMNS if found[1] == "available_point"]
        for table, name, column in {
            found[:2]: found for found in balance + self.some(30, lambda c: c.type in OTHER_TYPES)
        }.values():
            kind = self.chance.choice(OTHER_TYPES[column.type])
            self.sql(f"ALTER TABLE {table} ALTER {name} DROP DEFAULT, ALTER {name} TYPE {kind} USING {name}::{kind}")

    def rename(self):
        """Returns a mapping that says only this."""
        tables = {table: {"name": f"Old {table}", "columns": {}} for table in TABLES}
        for table, name, _ in self.some(40, lambda column: True):
            tables[table]["columns"][name] = f"{name}_v1"
            self.sql(f"ALTER TABLE {table} RENAME {name} TO {name}_v1")
        for table in TABLES:
            self.sql(f'ALTER TABLE {table} RENAME TO "Old {table}"')
            self.mapping["tables"][table] |= tables[table]
        return {"tables": tables}


def named_as_left_behind(report):
    found = (re.search(r"sums to (\S+)", note.detail) for note in report.notes if note.reason == "LEFT_BEHIND")
    return sum(Decimal(match[1]) for match in found if match)


def foretold(report):
    return report.run.state, report.run.error, [note for note in report.notes if note.stage == "S0"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_carries_every_coin_or_blocks_as_its_dry_run_did(seed, sample, run_import, sql):
    shape = Reshaper(sample, Random(seed))
    changes = (shape.shift_codes, shape.add_nulls, shape.add_zero_times, shape.change_rate, shape.add_money)
    for change in (*changes, shape.change_types):
        if shape.chance.random() < 0.8:
            change()
    balances = [Decimal(text) for (text,) in sample.sql("SELECT available_point::text FROM users")]
    held = sum(balance for balance in balances if balance > 0) + shape.extra_money

    for mapping in map(SourceMapping.model_validate, (shape.rename(), shape.mapping)):
        dry, final = (run_import(sample, mode=mode, mapping=mapping) for mode in (Mode.DRY_RUN, Mode.FINAL))
        assert foretold(dry) == foretold(final), [note for note in final.notes if note.kind == "DIFFERENCE"]
        if final.run.state != "BLOCKED":
            break
        assert sql("SELECT count(*) FROM users") == [(0,)]

    assert (final.run.state, dry.notes) == ("PASSED", final.notes), [n for n in final.notes if n.kind == "BLOCKER"]
    ((imported, holders),) = sql("SELECT sum(available), count(*) FROM user_assets")
    gained_by_rounding = imported * 1000 - (held - named_as_left_behind(final)) * shape.rate
    assert 0 <= gained_by_rounding < holders * Decimal("0.00001")
    assert sql("SELECT count(*) FROM users") == [(len(balances) - 1,)]  # one is an admin
