"""What the source's own catalog says that it holds. It lists even what the reading role may not read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import psycopg
from psycopg.sql import Identifier, Literal

# A partition's rows are read through its parent. An extension's tables are not the app's.
_RELATIONS = """
    SELECT c.oid, nspname, relname, pg_table_is_visible(c.oid), relkind::text,
           has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
               AND NOT row_security_active(c.oid),
           ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid),
           (SELECT json_agg(json_build_array(
                       attname, coalesce(base.typname, t.typname), t.typcategory, attnotnull,
                       EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid
                                 AND indpred IS NULL AND indnkeyatts = 1 AND indkey[0] = attnum
                                 AND (relkind = 'p' OR NOT relhassubclass)),
                       has_column_privilege(c.oid, attnum, 'SELECT')) ORDER BY attnum)
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_type base ON base.oid = t.typbasetype
            WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND relispopulated
      AND nspname !~ '^pg_' AND nspname <> 'information_schema'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY 2, 3"""
_UNDER_VIEW = """
    WITH RECURSIVE used (oid, number) AS (
        SELECT %(view)s::oid, 0
        UNION SELECT refobjid, refobjsubid FROM used JOIN pg_rewrite rule ON ev_class = used.oid
              JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = rule.oid
              WHERE refclassid = 'pg_class'::regclass)
    SELECT oid, array_agg(attname::text) FROM used LEFT JOIN pg_attribute ON (attrelid, attnum) = (oid, number)
    GROUP BY oid"""


def identifier(*names: str) -> str:
    """Quoted, for a statement that takes parameters."""
    return Identifier(*names).as_string().replace("%", "%%")


def literal(value: object) -> str:
    return Literal(value).as_string().replace("%", "%%")


class Attribute(NamedTuple):
    name: str
    type: str = "text"
    category: str = "S"  # pg_type.typcategory: N for numbers, S for strings, A for arrays
    not_null: bool = False
    unique: bool = False
    readable: bool = False

    @property
    def sql(self) -> str:
        return identifier(self.name)


@dataclass(frozen=True)
class Relation:
    oid: int
    name: str  # with its schema, unless the search path finds it
    full_name: str
    sql: str
    kind: str  # pg_class.relkind
    readable: bool  # in every row
    parents: list[int]
    columns: dict[str, Attribute]

    @property
    def is_view(self) -> bool:
        """A materialised view is not: it has rows of its own."""
        return self.kind == "v"


class Catalog:
    def __init__(self, conn: psycopg.Connection[Any]) -> None:
        self._conn = conn
        self.relations = [
            Relation(
                oid,
                name if visible else f"{schema}.{name}",
                f"{schema}.{name}",
                identifier(schema, name),
                kind,
                readable,
                parents,
                {column[0]: Attribute(*column) for column in columns or ()},
            )
            for oid, schema, name, visible, kind, readable, parents, columns in conn.execute(_RELATIONS)
        ]
        self._by_name = {name: found for found in self.relations for name in (found.full_name, found.name)}

    def find(self, name: str | None) -> Relation | None:
        return self._by_name.get(name or "")

    def parents(self, child: Relation) -> Iterator[Relation]:
        return (other for other in self.relations if other.oid in child.parents)

    def tables_under(self, view: Relation) -> Iterator[tuple[Relation, list[str]]]:
        """Each with the columns that the view uses."""
        used = dict(self._conn.execute(_UNDER_VIEW, {"view": view.oid}).fetchall())
        return ((table, used[table.oid]) for table in self.relations if table.oid in used and not table.is_view)
