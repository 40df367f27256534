"""Counts every table, and sums every column that is not read. One scan for each table."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from lumbung.core.money import format_amount
from migrate1to2.connection import Source
from migrate1to2.inventory.amounts import DELETION_MARK, amount
from migrate1to2.inventory.schemas import ColumnSum, Standing, TableCount
from migrate1to2.mapping.catalog import Attribute, Relation
from migrate1to2.mapping.reference import TABLES


class _Sum(NamedTuple):
    rows: int
    total: Decimal | None
    first_row: str | None


@dataclass
class _Scan:
    rows: int | None = None
    deleted: int = 0
    sums: dict[str, _Sum] = field(default_factory=dict)


def _is_filled(column: Attribute) -> str:
    if DELETION_MARK.fullmatch(column.name):
        return f"{column.sql}::text !~ '^(0|false|-infinity|000[01]-.*|1970-01-01.*)?$'"
    return f"{column.sql}::text NOT IN ('', '0')" if column.category == "S" else f"{column.sql} IS NOT NULL"


class Census:
    def __init__(self, theirs: Source) -> None:
        self._source, self._layout, self._mapping = theirs, theirs.layout, theirs.layout.mapping
        self._read_as: dict[int, list[str]] = defaultdict(list)
        for table, relation in self._layout.relations.items():
            self._read_as[relation.oid].append(table)
        skipped = (self._mapping.of(name).name or name for name in TABLES if TABLES[name].part in self._mapping.skip)
        self._left = {found.oid for name in (*self._mapping.leave, *skipped) if (found := self._find(name))}
        self._scans: dict[int, _Scan] = {}
        self._under_views: dict[int, list[str]] = defaultdict(list)
        self._carried: set[tuple[int, str]] = set()
        self._rows_in_view: dict[int, int] = {}
        self._hidden: set[int] = set()  # in part, by a view that the mapping does not excuse

    def take(self, *, with_left_behind: bool = True) -> tuple[list[TableCount], list[ColumnSum]]:
        for table, relation in self._layout.relations.items():
            if relation.is_view:
                self._look_under(table, relation)
        tables, columns = [], []
        for relation in self._layout.catalog.relations:
            passed_over = (
                relation.is_view
                or (relation.parents and not self._unread(relation))
                or (relation.oid in self._left and not with_left_behind)
            )
            if relation.oid in self._read_as or not passed_over:
                sums = list(self._columns(relation))
                tables.append(self._table(relation, sums))
                columns += sums
        return tables, columns

    def _find(self, name: str) -> Relation | None:
        return self._layout.catalog.find(name)

    def _unread(self, relation: Relation) -> list[Attribute]:
        known = {name for table in self._read_as.get(relation.oid, ()) for name in self._mapping.columns_read(table)}
        tables = (*self._read_as.get(relation.oid, ()), *self._under_views.get(relation.oid, ()))
        known.update(name for table in tables for name in TABLES[table].never_read)
        if not tables:  # What a partition or a child table inherits is counted, or read, through its parent.
            known.update(name for parent in self._layout.catalog.parents(relation) for name in parent.columns)
        return [column for column in relation.columns.values() if column.name not in known]

    def _scan(self, relation: Relation) -> _Scan:
        if relation.oid not in self._scans:
            wanted = relation.columns.values() if relation.is_view else self._unread(relation)
            columns = [column for column in wanted if column.readable]
            self._scans[relation.oid] = self._count(relation, columns) if relation.readable else _Scan()
        return self._scans[relation.oid]

    def _count(self, relation: Relation, columns: list[Attribute]) -> _Scan:
        table = next(iter(self._read_as.get(relation.oid, ())), None)
        keys = (c.sql for c in relation.columns.values() if c.readable and c.name == "id" and c.category in "NS")
        row_name = self._layout.row_name(table) if table else next(keys, "NULL")
        values = [f"{row_name} AS row_name", f"{self._layout.deleted(table) if table else 'false'} AS deleted"]
        figures = ["count(*)", "count(*) FILTER (WHERE deleted)"]
        for n, column in enumerate(columns):
            values += [f"{_is_filled(column)} AS filled_{n}", f"{amount(column) or 'NULL::numeric'} AS amount_{n}"]
            holding = f"FILTER (WHERE amount_{n} IS NOT NULL)"
            figures.append(
                f"""ARRAY[count(*) FILTER (WHERE filled_{n}), count(*) {holding}, sum(amount_{n})]::text[]
                    || min(row_name::text COLLATE "C") {holding}"""
            )
        once = "OFFSET 0" if any(column.category != "N" for column in columns) else ""  # not for each figure
        ((rows, gone, *found),) = self._source.raw(
            f"SELECT {', '.join(figures)} FROM (SELECT {', '.join(values)} FROM {relation.sql} {once}) counted"
        )
        sums = {}
        for column, (filled, amounts, total, first_row) in zip(columns, found, strict=True):
            is_summed = total is not None or (column.category == "N" and amount(column))
            sums[column.name] = (
                _Sum(int(amounts), Decimal(total or 0), first_row) if is_summed else _Sum(int(filled), None, None)
            )
        return _Scan(rows, gone, sums)

    def _look_under(self, table: str, view: Relation) -> None:
        """A view is believed as far as its rows and sums are those of the tables under it."""
        seen, reference = self._scan(view), TABLES[table].columns
        read = self._mapping.columns_read(table)
        shown = [(found.rows, found.total) for name, found in seen.sums.items() if name in read]
        not_money = {
            name
            for column, kind in reference.items()
            if kind.type != "numeric"
            for name in (column, self._mapping.column_name(table, column))
        }
        excused = [self._find(name) for name in self._mapping.of(table).fewer_rows_than]
        merged: dict[tuple[int, str], Decimal] = {}
        for base, used in self._layout.catalog.tables_under(view):
            self._under_views[base.oid].append(table)
            scan = self._scan(base)
            if (seen.rows or 0) < (scan.rows or 0):
                self._rows_in_view[base.oid] = seen.rows or 0
                if base not in excused:
                    self._hidden.add(base.oid)
            for name, (rows, total, _) in scan.sums.items():
                if name not in used:
                    continue
                if (rows, total) in shown:
                    shown.remove((rows, total))  # One column of the view answers for one under it.
                elif total is not None and name not in not_money:
                    merged[base.oid, name] = total
                    continue
                self._carried.add((base.oid, name))
        if (added := sum(merged.values())) and added in {total for _, total in shown}:  # the view adds them up
            self._carried.update(merged)

    def _columns(self, relation: Relation) -> Iterator[ColumnSum]:
        scan = self._scan(relation)
        for column in self._unread(relation) if relation.readable else ():
            found = scan.sums.get(column.name)
            names = {f"{relation.name}.{column.name}", f"{relation.full_name}.{column.name}"}
            if (relation.oid, column.name) in self._carried:
                standing = Standing.READ
            elif relation.oid in self._left or not names.isdisjoint(self._mapping.leave):
                standing = Standing.LEFT_BEHIND
            elif (found.total is not None and found.rows) if found else amount(column):
                standing = Standing.UNACCOUNTED
            else:
                standing = Standing.NOT_READ
            yield ColumnSum(
                table=relation.name,
                column=column.name,
                type=column.type,
                standing=standing,
                rows=found.rows if found else None,
                total=format_amount(found.total) if found and found.total is not None else None,
                first_row=found.first_row if found else None,
            )

    def _table(self, relation: Relation, columns: list[ColumnSum]) -> TableCount:
        scan, oid = self._scan(relation), relation.oid
        read_as = self._read_as.get(oid) or self._under_views.get(oid)
        if oid in self._left and oid not in self._read_as:
            standing = Standing.LEFT_BEHIND
        elif scan.rows is None or oid in self._hidden:
            standing = Standing.UNACCOUNTED
        elif read_as:
            standing = Standing.READ
        else:
            holds_money = any(column.standing is Standing.UNACCOUNTED for column in columns)
            standing = Standing.UNACCOUNTED if holds_money else Standing.NOT_READ
        return TableCount(
            table=relation.name,
            standing=standing,
            read_as=read_as[0] if read_as else None,
            rows=scan.rows,
            deleted=scan.deleted,
            rows_in_view=self._rows_in_view.get(oid),
        )
