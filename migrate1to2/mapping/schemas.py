"""How one 1.0 database differs from the reference schema. Whatever a mapping does not say is as in the reference."""

from collections.abc import Collection, Iterable
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import Field, StringConstraints, model_validator

from lumbung.core.records import Input
from migrate1to2.mapping.reference import OUTCOMES, TABLES, Part

Code = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]
Text = Annotated[Code, StringConstraints(min_length=1)]
_BALANCES = {"available_point", "frozen_point"}


def did_you_mean(name: str, known: Collection[str]) -> str:
    return "".join(f" (did you mean {close}?)" for close in get_close_matches(name, known, n=1))


def _require_known(names: Iterable[str], known: Collection[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{name} is not {what}{did_you_mean(name, known) or f'. Choose from {sorted(known)}'}")


class _Section(Input):
    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            if misplaced := given.keys() & SourceMapping.model_fields.keys() - cls.model_fields.keys():
                raise ValueError(f"{min(misplaced)} belongs above the first [section]")
            _require_known(given, cls.model_fields, "a key")
        return given


class TableMapping(_Section):
    name: Text | Literal[False] | None = None  # False: the source has no such table
    columns: dict[str, Text | Literal[False]] = Field(default_factory=dict)
    codes: dict[str, dict[Code, Text]] = Field(default_factory=dict)
    deleted: Text | None = None  # the column that marks a row as deleted
    fewer_rows_than: list[Text] = Field(default_factory=list)  # of a view: tables under it that may have more


class SourceMapping(_Section):
    coin_idr: Annotated[Decimal, Field(gt=0, max_digits=30, decimal_places=8)] | None = None
    balance_decimals: Annotated[int, Field(ge=0, le=18, strict=True)] | None = None  # 2, if balances are in cents
    time_zone: ZoneInfo = ZoneInfo("UTC")  # of times that are stored without one
    skip: list[str] = Field(default_factory=list)
    add_to_balance: list[Text] = Field(default_factory=list)
    leave: list[Text] = Field(default_factory=list)
    confirm: list[str] = Field(default_factory=list)
    tables: dict[str, TableMapping] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_known(self.skip, get_args(Part), "a part to skip")
        _require_known(self.confirm, OUTCOMES, "an outcome to confirm")
        _require_known(self.tables, TABLES, "a table of the reference schema")
        for table in self.tables:
            self._check_table(table)
        others = [self.column_name("users", name) for name in TABLES["users"].columns.keys() - _BALANCES]
        for name in self.balance_columns:
            if [*self.balance_columns, *others, self.of("users").deleted].count(name) > 1:
                raise ValueError(f"{name} holds balances, and would be read twice")
        if self.of("users").name is False:
            raise ValueError("tables.users.name: the import cannot do without this table")
        if self.of("tips_ledgers").deleted:
            raise ValueError("tables.tips_ledgers.deleted: holdings are left behind by their status, with their sums")
        return self

    def _check_table(self, table: str) -> None:
        given, columns = self.of(table), TABLES[table].columns
        _require_known(given.columns, columns, f"a column of tables.{table}")
        for column, name in given.columns.items():
            if name is False and columns[column].required:
                raise ValueError(f"tables.{table}.columns.{column}: the import cannot do without this column")
        coded = {name: column.codes for name, column in columns.items() if column.codes}
        _require_known(given.codes, coded, f"a column with codes in tables.{table}")
        for column, meanings in given.codes.items():
            where = f"tables.{table}.codes.{column}"
            if coded[column].meanings:
                _require_known(meanings.values(), coded[column].values, f"a meaning for {where}")
            if coded[column].are_bits:
                _require_known(meanings, [str(1 << bit) for bit in range(63)], f"a single bit, in {where}")

    def of(self, table: str) -> TableMapping:
        return self.tables.get(table) or TableMapping()

    def table_name(self, table: str) -> str | None:
        """In the source. None if it is not read."""
        name = self.of(table).name
        return None if name is False or TABLES[table].part in self.skip else name or table

    def column_name(self, table: str, column: str) -> str | None:
        return self.of(table).columns.get(column, not TABLES[table].columns[column].on_request and column) or None

    def meanings(self, table: str, column: str) -> dict[str, str]:
        """By code. A mapping's codes replace all of the assumed ones, so that none lingers by mistake."""
        codes = TABLES[table].columns[column].codes
        return self.of(table).codes.get(column, codes.assumed if codes else {})

    @property
    def balance_columns(self) -> list[str]:
        return [self.column_name("users", "available_point") or "", *self.add_to_balance]

    def columns_read(self, table: str) -> list[str]:
        names = [self.column_name(table, column) for column in TABLES[table].columns]
        more = [self.of(table).deleted, *(self.add_to_balance if table == "users" else ())]
        return list(dict.fromkeys(filter(None, names + more)))
