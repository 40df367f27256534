"""One typed SELECT for each table of the reference schema. A query gets those that it names as a WITH clause.

A column that already has the right type is passed on bare, so that the source's indexes still serve.
"""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from migrate1to2.mapping.catalog import Attribute, Catalog, Relation, identifier, literal
from migrate1to2.mapping.reference import NULL_CODE, TABLES, Codes, Column
from migrate1to2.mapping.schemas import SourceMapping

_INTEGERS = ("int2", "int4", "int8")
_FITS = {
    "bigint": _INTEGERS,
    "int": _INTEGERS[:2],
    "numeric": ("numeric",),
    "boolean": ("bool",),
    "jsonb": ("jsonb",),
    "timestamptz": ("timestamptz",),
}
IS_NUMBER = re.compile(r"0|-?[1-9][0-9]*")
THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")  # in Indonesia, 15.000 is thousands
_NAMED = re.compile(rf"\b(?:FROM|JOIN) ({'|'.join(TABLES)})\b")


def as_code(raw: Attribute) -> str:
    """As a mapping spells it."""
    text = raw.sql if raw.type in _INTEGERS else _without_zero_decimals(f"btrim({raw.sql}::text)")
    return f"coalesce({text}::text, '{NULL_CODE}')"


def _without_zero_decimals(text: str) -> str:
    return rf"regexp_replace({text}, '\.0+$', '')"


@dataclass(frozen=True)
class Layout:
    """A mapping laid over one source."""

    mapping: SourceMapping
    catalog: Catalog
    coin_factor: Decimal = Decimal(1)  # COIN to one of 1.0's coins

    def with_tables(self, query: str) -> str:
        named = (f"{name} AS NOT MATERIALIZED ({self._selects[name]})" for name in dict.fromkeys(_NAMED.findall(query)))
        return f"WITH {clause} {query}" if (clause := ", ".join(named)) else query

    def relation(self, table: str) -> Relation | None:
        return self.catalog.find(self.mapping.table_name(table))

    @cached_property
    def relations(self) -> dict[str, Relation]:
        """Those that are read, by their names in the reference schema."""
        return {table: found for table in TABLES if (found := self.relation(table))}

    def attribute(self, table: str, name: str) -> Attribute:
        """If the source has lost it, the query that reads it says so."""
        found = self.relation(table)
        return (found and found.columns.get(name)) or Attribute(name)

    def raw(self, table: str, column: str) -> Attribute | None:
        name = self.mapping.table_name(table) and self.mapping.column_name(table, column)
        return self.attribute(table, name) if name else None

    @property
    def balance_unit_is_unknown(self) -> bool:
        """An integer may count coins, or parts of one."""
        stored = self.attribute("users", self.mapping.balance_columns[0])
        return stored.type in _INTEGERS and self.mapping.balance_decimals is None

    def row_name(self, table: str) -> str:
        """What a report calls a row."""
        key = self.raw(table, TABLES[table].key or next(iter(TABLES[table].columns)))
        return key.sql if key else "NULL"

    def deleted(self, table: str) -> str:
        name = self.mapping.table_name(table) and self.mapping.of(table).deleted
        return self.typed(self.attribute(table, name), "mark") if name else "false"

    def conversions(self, table: str) -> dict[str, str]:
        """By the source's column, each cast that some value might not survive."""
        wanted = [
            (raw, column.type)
            for name, column in TABLES[table].columns.items()
            if (raw := self.raw(table, name)) and not (column.codes and not column.codes.are_bits)
        ]
        if table == "users":
            wanted += [(self.attribute(table, name), "numeric") for name in self.mapping.add_to_balance]
        if name := self.mapping.of(table).deleted:
            wanted.append((self.attribute(table, name), "mark"))
        return {
            raw.name: self.typed(raw, kind)
            for raw, kind in wanted
            if kind not in ("text", "text[]") and raw.type not in _FITS.get(kind, ("timestamptz",))
        }

    def typed(self, raw: Attribute, kind: str) -> str:
        name, text = raw.sql, f"nullif(btrim({raw.sql}::text), '')"
        if raw.type in _FITS.get(kind, ()):
            return name
        match kind:
            case "text":
                return f"{name}::text"
            case "text[]":
                return _list(raw)
            case "mark" if raw.category in "BN":
                return f"({name}{' > 0' if raw.category == 'N' else ''}) IS TRUE"
            case "mark":  # neither a zero time nor one that is still to come
                return f"({self.typed(raw, 'timestamptz')} BETWEEN '1970-01-02' AND now()) IS TRUE"
            case "timestamptz" if raw.category == "N":  # Unix seconds, or milliseconds
                return f"to_timestamp({name} / CASE WHEN {name} > 1e11 THEN 1000.0 ELSE 1 END)"
            case "timestamptz":
                zoned = rf"{name}::text ~ ':[0-9.]+ ?([zZ]|[+-][0-9:]+)'"
                return f"""CASE WHEN {name}::text ~ '^(0000-|0$)' THEN NULL WHEN {zoned} THEN {text}::timestamptz
                                ELSE {text}::timestamp AT TIME ZONE {literal(self.mapping.time_zone.key)} END"""
            case "numeric" if raw.type == "money":
                return f"{name}::numeric"
            case "int" | "bigint" if raw.type not in _INTEGERS:
                return f"{_without_zero_decimals(text)}::{kind}"
        # Through text, a float keeps the digits that 1.0 showed.
        return f"{name}::{kind}" if raw.type in _INTEGERS and kind in ("int", "numeric") else f"{text}::{kind}"

    @cached_property
    def _selects(self) -> dict[str, str]:
        return {table: self._select(table) for table in TABLES}

    def _select(self, table: str) -> str:
        values = {name: self._value(table, name, column) for name, column in TABLES[table].columns.items()}
        kept = f"NOT ({self.deleted(table)})"
        if table == "users":
            values, kept = values | self._account(values), "true"
        listed = ", ".join(f"{value} AS {name}" for name, value in values.items())
        if (name := self.mapping.table_name(table)) is None:
            return f"SELECT {listed} WHERE false"
        found = self.relation(table)
        return f"SELECT {listed} FROM {found.sql if found else identifier(name)} WHERE {kept}"

    def _account(self, values: dict[str, str]) -> dict[str, str]:
        """A deleted user is a terminated one, whose money still comes across. Balances are rounded later, once."""
        added = self.mapping.add_to_balance
        more = (f"coalesce({self.typed(self.attribute('users', name), 'numeric')}, 0)" for name in added)
        balance = " + ".join((values["available_point"], *more))
        frozen = "0::numeric" if self.mapping.column_name("users", "frozen_point") in added else values["frozen_point"]
        factor = self.coin_factor.scaleb(-(self.mapping.balance_decimals or 0))
        return {
            "available_point": f"({balance})" + (f" * {factor:f}" if factor != 1 else ""),
            "frozen_point": frozen,
            "terminated_at": f"CASE WHEN {values['terminated_at']} OR {self.deleted('users')} THEN now() END",
        }

    def _value(self, table: str, name: str, column: Column) -> str:
        raw = self.raw(table, name)
        if raw is None:
            value = "false" if column.type == "mark" else f"({column.otherwise or 'NULL'})::{column.type}"
        elif column.codes:
            value = self._decoded(raw, column.codes, self.mapping.meanings(table, name))
        else:
            value = self.typed(raw, column.type)
            if column.otherwise and not (raw.not_null and value == raw.sql):
                value = f"coalesce({value}, {column.otherwise})"
        if column.in_coins and self.coin_factor != 1 and table != "users":  # 0 and -1 stand for "no limit"
            value = f"CASE WHEN {value} > 0 THEN round({value} * {self.coin_factor:f}, 8) ELSE {value} END"
        return column.then.format(value)

    def _decoded(self, raw: Attribute, codes: Codes, meanings: dict[str, str]) -> str:
        if codes.are_bits:
            bits = self.typed(raw, "bigint")
            each = (f"CASE WHEN {bits} & {bit} <> 0 THEN {codes.values[to]} ELSE 0 END" for bit, to in meanings.items())
            return f"({' | '.join(('0', *each))})"
        values = {code: codes.values[name] if codes.meanings else name for code, name in meanings.items()}
        unknown = f"{literal(codes.unknown)}::int" if codes.meanings else f"coalesce({raw.sql}::text, '')"
        if raw.type in _INTEGERS:  # spares every row a conversion to text
            tests = {code: f"{raw.sql} = {code}" for code in values if IS_NUMBER.fullmatch(code)}
            tests[NULL_CODE] = f"{raw.sql} IS NULL"
        else:
            tests = {code: f"{as_code(raw)} = {literal(code)}" for code in values}
        cases = " ".join(f"WHEN {tests[code]} THEN {literal(value)}" for code, value in values.items() if code in tests)
        return f"CASE {cases} ELSE {unknown} END" if cases else unknown


def _list(raw: Attribute) -> str:
    """From an array, from JSON, or from text with commas."""
    if raw.category == "A":
        flattened = f"string_to_array(array_to_string({raw.sql}, ',', ''), ',')"
        return f"CASE WHEN array_ndims({raw.sql}) > 1 THEN {flattened} ELSE {raw.sql}::text[] END"
    return f"""string_to_array(nullif(translate({raw.sql}::text, '[]{{}}" ', ''), 'null'), ',')"""
