"""Makes one of our tables equal to one of 1.0's, a batch of keys at a time."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from lumbung.core import db
from migrate1to2.connection import Row
from migrate1to2.notes import Entry
from migrate1to2.stages.dramas import cases
from migrate1to2.stages.dramas.values import Unusable
from migrate1to2.steps import Copy, Part, Work

IN_BATCH = "legacy_id > %(after)s AND legacy_id <= %(last)s"
DETAIL_LENGTH_MAX = 500


class Remarks(NamedTuple):
    """Collects the notes about one row."""

    table: str
    row_id: int
    entries: list[Entry]

    def add(self, reason: str, detail: str) -> None:
        self.entries.append((cases.case(self.table, reason), self.row_id, None, detail[:DETAIL_LENGTH_MAX]))

    def unusable(self, column: str) -> Unusable:
        return lambda value: self.add("UNUSABLE_VALUE", f"{column}: {json.dumps(value, ensure_ascii=False)}")


@dataclass(frozen=True, kw_only=True)
class Mirror:
    name: str
    source_table: str
    query: str
    table: str
    columns: str  # of `table`, apart from `legacy_id`
    incoming: str  # the definitions of a translated row's columns, apart from `legacy_id`
    wanted: str  # selects `legacy_id` and `columns` from `incoming`, with our ids in place of 1.0's
    translate: Callable[[Row, Remarks], Row] | None = None
    parts: Callable[[Work], list[Part]] | None = None

    def step(self, write: Callable[["Mirror", Work], int], *, independent: bool = False) -> Copy:
        def examine(work: Work) -> None:
            entries: list[Entry] = []
            self._translated(work, entries)
            work.note(entries)

        def load_and_write(work: Work) -> int:
            work.execute(f"CREATE TEMPORARY TABLE incoming (legacy_id bigint, {self.incoming}) ON COMMIT DROP")
            db.copy_rows(work.conn, "incoming", self._translated(work, []))
            return write(self, work)

        return Copy(
            name=self.name,
            table=self.source_table,
            query=self.query,
            examine=examine if self.translate else None,
            write=load_and_write,
            parts=self.parts,
            independent=independent,
        )

    def _translated(self, work: Work, entries: list[Entry]) -> Iterable[Row]:
        left_out = cases.left_out_of_batch(work, self.source_table)
        rows = [row for row in work.rows if row[0] not in left_out]
        if self.translate is None:
            return rows
        return [self.translate(row, Remarks(self.source_table, row[0], entries)) for row in rows]

    def columns_of(self, relation: str) -> str:
        return ", ".join(f"{relation}.{column.strip()}" for column in self.columns.split(","))

    def upsert(self, work: Work) -> int:
        return work.execute(
            f"""INSERT INTO {self.table} AS old (legacy_id, {self.columns}) {self.wanted} ORDER BY 1
                ON CONFLICT (legacy_id) DO UPDATE SET ({self.columns}) = ({self.columns_of("excluded")})
                WHERE ({self.columns_of("old")}) IS DISTINCT FROM ({self.columns_of("excluded")})"""
        )

    def shelve(self, work: Work) -> int:
        """For rows that others refer to, which are never removed."""
        gone = work.execute(
            f"""UPDATE {self.table} SET status = 'DELETED'
                WHERE {IN_BATCH} AND status <> 'DELETED' AND legacy_id NOT IN (SELECT legacy_id FROM incoming)"""
        )
        return gone + self.upsert(work)

    def replace(self, work: Work, unique: str | None = None) -> int:
        """For rows that nothing refers to. An outdated row of a later batch may still hold a new row's `unique` key."""
        outdated = work.execute(
            f"""DELETE FROM {self.table} WHERE {IN_BATCH} AND legacy_id = ANY (ARRAY(
                    SELECT legacy_id FROM (
                        SELECT legacy_id, {self.columns} FROM {self.table} WHERE {IN_BATCH}
                        EXCEPT SELECT * FROM ({self.wanted}) wanted
                               WHERE EXISTS (SELECT FROM {self.table} WHERE {IN_BATCH})) outdated))"""
        )
        distinct = on_conflict = ""
        if unique:
            distinct = f"DISTINCT ON ({unique})"  # a live 1.0 may have repeated a row since the survey
            on_conflict = f"""ON CONFLICT ({unique}) DO UPDATE
                              SET (legacy_id, {self.columns}) = (excluded.legacy_id, {self.columns_of("excluded")})
                              WHERE old.legacy_id IS NOT NULL"""
        return outdated + work.execute(
            f"""INSERT INTO {self.table} AS old (legacy_id, {self.columns})
                SELECT {distinct} * FROM ({self.wanted}) wanted (legacy_id, {self.columns})
                WHERE legacy_id NOT IN (SELECT legacy_id FROM {self.table} WHERE {IN_BATCH}) {on_conflict}"""
        )
