"""Whether a source can be read through a mapping at all: first by its names and grants, then by its values."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

import psycopg
from pydantic import ValidationError

from migrate1to2.connection import BELOW_EVERY_KEY, Source
from migrate1to2.mapping.catalog import Relation
from migrate1to2.mapping.reference import TABLES
from migrate1to2.mapping.schemas import SourceMapping, did_you_mean
from migrate1to2.mapping.selects import THOUSANDS_OR_DECIMALS

ROWS_PER_COLUMN_MAX = 10


class Flaw(NamedTuple):
    table: str
    row: object
    detail: str


def misfits(theirs: Source) -> list[str]:
    """What the mapping names and the source lacks, or does not let this role read in full."""
    layout, found = theirs.layout, []
    for table in TABLES:
        if name := layout.mapping.table_name(table):
            relation = layout.relation(table)
            found += _unreadable(theirs, table, relation) if relation else [f"table {name}"]
    names = [relation.name for relation in layout.catalog.relations]
    read = {
        (relation.oid, column)
        for table, relation in layout.relations.items()
        for column in (None, *layout.mapping.columns_read(table))
    }
    for name in layout.mapping.leave:
        relation, left = layout.catalog.find(name), None
        if relation is None:
            owner, _, left = name.rpartition(".")
            relation = layout.catalog.find(owner)
        if relation is None or (left is not None and left not in relation.columns):
            near = [f"{relation.name}.{column}" for column in relation.columns] if relation else names
            found.append(f"{name}, which `leave` names{did_you_mean(name, near)}")
        elif (relation.oid, left) in read:
            found.append(f"a way to leave {name}, since the mapping also reads it")
    return found


def _unreadable(theirs: Source, table: str, relation: Relation) -> list[str]:
    wanted = [theirs.layout.attribute(table, name) for name in theirs.layout.mapping.columns_read(table)]
    if missing := [f"column {relation.name}.{column.name}" for column in wanted if not column.readable]:
        return missing
    under = (base for base, _ in theirs.layout.catalog.tables_under(relation))
    if stored := [base.name for base in under if base.kind == "m"]:
        return [f"the current rows of {stored[0]} (a materialised view may be out of date, so use a plain one)"]
    try:  # With `row_security` off, Postgres refuses a query from which a policy could hide rows, even under a view.
        theirs.raw(f"SELECT {', '.join(column.sql for column in wanted)} FROM {relation.sql} LIMIT 0")
    except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ObjectNotInPrerequisiteState) as error:
        return [f"every row of {relation.name} ({error.diag.message_primary})"]
    return []


def coin_rate(theirs: Source) -> Decimal | str:
    """The rupiah to one of 1.0's coins, or why that is not known."""
    layout = theirs.layout
    stated, relation, column = (
        layout.mapping.coin_idr,
        layout.relation("wealth_param"),
        layout.raw("wealth_param", "coin_idr"),
    )
    if not (relation and column):
        return stated or "neither the source nor the mapping gives a rate"
    typed = [text for (text,) in theirs.rows("SELECT DISTINCT coin_idr FROM wealth_param ORDER BY 1 LIMIT 10")]
    unclear = [text for text in typed if column.category != "N" and THOUSANDS_OR_DECIMALS.fullmatch(str(text).strip())]
    rates = {None if text in unclear else _as_rate(text) for text in typed}
    found = f"{relation.name}.{column.name} is {' and '.join(text or 'NULL' for text in typed) or 'in no row'}"
    if unclear:
        found += ", where the dot may mark thousands or decimals"
    if stated:
        return stated if stated in rates or rates <= {None} else f"{found}, but the mapping says {stated:f}"
    return (len(rates) == 1 and rates.pop()) or found


def _as_rate(text: str | None) -> Decimal | None:
    try:
        return SourceMapping.model_validate({"coin_idr": text}).coin_idr
    except ValidationError:
        return None


def flaws(theirs: Source) -> Iterator[Flaw]:
    """Values on which a stage would fail. In a source of the reference shape, this scans no table."""
    layout = theirs.layout
    unchecked_text = theirs.conn.info.parameter_status("server_encoding") != "UTF8"
    for table, relation in layout.relations.items():
        casts = layout.conversions(table)
        if unchecked_text:
            columns = [layout.attribute(table, name) for name in layout.mapping.columns_read(table)]
            casts = {c.name: f"convert_to({c.sql}::text, 'UTF8')" for c in columns if c.category not in "BDN"} | casts
        found = [
            Flaw(relation.name, row, f"{column}: {cause}")
            for column, cast in casts.items()
            for row, cause in islice(_failing_rows(theirs, table, cast), ROWS_PER_COLUMN_MAX)
        ]
        yield from found or _unusable_keys(theirs, table)
    yield from _unclear_balances(theirs)


def _unclear_balances(theirs: Source) -> Iterator[Flaw]:
    """In text, one balance such as 0.5 or 1250.500 shows that the dots are decimal points."""
    layout = theirs.layout
    for column in (layout.attribute("users", name) for name in layout.mapping.balance_columns):
        if column.category != "N" and (users := layout.relation("users")):
            for (row,) in theirs.raw(
                f"""SELECT min({layout.row_name("users")}::text) FROM {users.sql}
                    WHERE strpos({column.sql}::text, '.') > 0
                    HAVING bool_and(btrim({column.sql}::text) ~ %(unclear)s)""",
                unclear=f"^-?{THOUSANDS_OR_DECIMALS.pattern}$",
            ):
                yield Flaw(users.name, row, f"{column.name}: its dots may mark thousands or decimals")


def _failing_rows(
    theirs: Source, table: str, cast: str, first: int = 0, count: int | None = None
) -> Iterator[tuple[object, str]]:
    """Postgres does not say in which row a cast failed, so this halves the table until one is left."""
    layout = theirs.layout
    relation = layout.relations[table]
    columns = ", ".join(layout.attribute(table, name).sql for name in layout.mapping.columns_read(table))
    rows = f"(SELECT {columns} FROM {relation.sql} OFFSET {first} LIMIT {count or 'ALL'}) part"
    try:
        theirs.raw(f"SELECT count({cast}) FROM {rows}")
    except psycopg.DataError as error:
        count = count or theirs.raw(f"SELECT count(*) FROM {relation.sql}")[0][0]
        if count == 1:
            yield theirs.raw(f"SELECT {layout.row_name(table)}::text FROM {rows}")[0][0], _cause(error)
        else:
            yield from _failing_rows(theirs, table, cast, first, count // 2)
            yield from _failing_rows(theirs, table, cast, first + count // 2, count - count // 2)


def _cause(error: psycopg.Error) -> str:
    return (error.diag.message_primary or "")[:200]


def _unusable_keys(theirs: Source, table: str) -> Iterator[Flaw]:
    """Batches go by key, and would pass over a row whose key is NULL, repeated, or below their start."""
    key = TABLES[table].key
    if not (key and (raw := theirs.layout.raw(table, key))):
        return
    is_sound = raw.unique and raw.not_null and theirs.layout.typed(raw, "bigint") == raw.sql
    repeated = "false" if is_sound else f"count(*) > 1 OR {key} IS NULL"
    query = f"SELECT {key}, count(*) FROM {table} GROUP BY 1 HAVING {key} = %(lowest)s OR {repeated} ORDER BY 1"
    for value, rows in theirs.rows(f"{query} LIMIT 1000", lowest=BELOW_EVERY_KEY):
        detail = f"{raw.name} is {'NULL' if value is None else value} in {rows} rows"
        yield Flaw(theirs.layout.relations[table].name, value, detail)
