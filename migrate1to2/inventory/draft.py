"""The first mapping for a source. What would leave money behind is only a comment, for a person to take up."""

import json
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, get_args

from migrate1to2.connection import Source, open_source
from migrate1to2.errors import InvalidSource
from migrate1to2.inventory import fit
from migrate1to2.inventory import service as inventory
from migrate1to2.inventory.amounts import DELETION_MARK
from migrate1to2.inventory.schemas import NOT_TAKEN, Inventory, Standing
from migrate1to2.mapping.catalog import Catalog
from migrate1to2.mapping.reference import TABLES, Part
from migrate1to2.mapping.schemas import SourceMapping


def draft(dsn: str) -> str:
    with open_source(dsn) as theirs:
        catalog = theirs.layout.catalog
    gone = [name for name in TABLES if not _table_name(catalog, name)]
    skip = [part for part in get_args(Part) if all(name in gone for name in TABLES if TABLES[name].part == part)]
    guesses = {name: _guess(catalog, name) for name in TABLES if TABLES[name].part not in skip}
    # What was not found stays a question in the file, and is only left out here so that the rest can be counted.
    countable = {name: guess for name, guess in guesses.items() if guess is not None}
    absent = {name: {"name": False} for name in guesses.keys() - countable.keys() - {"users"}}
    mapping = SourceMapping.model_validate({"skip": skip, "tables": countable | absent})
    with open_source(dsn, mapping) as theirs:
        if "users" in countable and (misfits := fit.misfits(theirs)):
            raise InvalidSource(f"The 1.0 database does not let this role read: {', '.join(misfits)}.")
        uncounted = (
            ["users"] if "users" not in countable else [f"{f.table} {f.row}, {f.detail}" for f in fit.flaws(theirs)]
        )
        taken = NOT_TAKEN if uncounted else inventory.take(theirs)
        lines = [
            *_head(theirs, taken, uncounted),
            *(line for name in guesses for line in _section(theirs, taken, name)),
        ]
    # A name from the source must not end a comment.
    return "".join(re.sub(r"[\x00-\x1f\x7f]", " ", line).rstrip() + "\n" for line in lines)


def _table_name(catalog: Catalog, table: str) -> str | None:
    names = (table, TABLES[table].other_name)
    elsewhere = [found.name for found in catalog.relations if found.full_name.partition(".")[2] in names]
    return next((name for name in names if catalog.find(name)), elsewhere[0] if len(elsewhere) == 1 else None)


def _guess(catalog: Catalog, table: str) -> dict[str, Any] | None:
    if (found := catalog.find(_table_name(catalog, table))) is None:
        return None
    missing = {name: column for name, column in TABLES[table].columns.items() if name not in found.columns}
    if any(column.required for column in missing.values()):
        return None
    return {"name": found.name, "columns": {name: name not in missing and name for name in TABLES[table].columns}}


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _head(theirs: Source, taken: Inventory, uncounted: list[str]) -> Iterator[str]:
    yield f"# How to read {theirs.name}. Check every line against 1.0's code: each meaning is an assumption."
    yield '# A final run is blocked until each line with "TO DO" is settled.'
    if uncounted:
        yield f"# TO DO: nothing was counted, since this cannot be read yet: {'; '.join(uncounted[:10])}"
    yield ""
    yield "# The rupiah to one coin of 1.0. Balances, prices and limits are converted."
    rate = fit.coin_rate(theirs)
    yield f"# coin_idr = 1000  # TO DO: {rate}" if isinstance(rate, str) else f"# coin_idr = {rate.normalize():f}"
    yield ""
    if theirs.layout.balance_unit_is_unknown:
        yield "# balance_decimals = 0  # TO DO: balances are integers. 0 if they count coins, 2 if hundredths of one."
        yield ""
    yield "# The zone of times that are stored without one."
    yield 'time_zone = "UTC"'
    yield ""
    yield f"# Parts that are not imported: {', '.join(get_args(Part))}."
    yield f"skip = {json.dumps(theirs.layout.mapping.skip)}"
    yield ""
    yield "# More columns of users whose coins are added to the balance."
    yield "add_to_balance = []"
    yield ""
    yield "# Tables and columns that stay in 1.0. Nobody gets the money in them."
    yield "leave = ["
    yield from _to_leave(taken)
    yield "]"
    yield ""
    yield "# Outcomes that touch most rows, and are right all the same."
    yield "confirm = ["
    for outcome in taken.outcomes:
        if outcome.blocks:
            yield f"  # {_quoted(outcome.outcome)},  # TO DO: {outcome.rows} of {outcome.out_of} rows"
    yield "]"


def _to_leave(taken: Inventory) -> Iterator[str]:
    for table in taken.tables:
        held = {
            column.column: "cannot be read" if column.rows is None else f"sums to {column.total} in {column.rows} rows"
            for column in taken.columns
            if column.table == table.table and column.standing is Standing.UNACCOUNTED
        }
        if table.read_as and table.rows is not None:
            yield from (f"  # {_quoted(f'{table.table}.{name}')},  # TO DO: {what}" for name, what in held.items())
        elif table.standing is Standing.UNACCOUNTED:
            what = "; ".join(f"{name} {what}" for name, what in held.items()) or "this role cannot read every row"
            yield f"  # {_quoted(table.table)},  # TO DO: {what}"


def _section(theirs: Source, taken: Inventory, table: str) -> Iterator[str]:
    catalog, columns = theirs.layout.catalog, TABLES[table].columns
    found = catalog.find(_table_name(catalog, table))
    yield ""
    yield f"[tables.{table}]"
    if found is None:
        others = [relation.name for relation in catalog.relations if relation.name not in TABLES]
        yield f"# name = {_closest(table, others)}  # TO DO: not found. Its name, or false if 1.0 has none."
    else:
        yield f"name = {_quoted(found.name)}"
        others = [name for name in found.columns if name not in columns]
        for name in columns:
            if columns[name].on_request and name in found.columns:
                yield f"columns.{name} = {_quoted(name)}"
            elif columns[name].on_request:
                yield f"# columns.{name} = {_closest(name, others)}  # If 1.0 has such a column."
            elif name not in found.columns:
                otherwise = "" if columns[name].required else ", or false if 1.0 has none"
                yield f"# columns.{name} = {_closest(name, others)}  # TO DO: not found. Its name{otherwise}."
        for name in others if table != "tips_ledgers" else ():
            if DELETION_MARK.fullmatch(name):
                effect = "users count as terminated" if table == "users" else "rows stay behind"
                yield f"# deleted = {_quoted(name)}  # Where it is set, {effect}."
                break
    for name, column in columns.items():
        if codes := column.codes:
            counted = {c.code: c for c in taken.codes if found and (c.table, c.column) == (found.name, name)}
            choices = ", ".join(codes.values) or "the name of a category"
            yield ""
            yield f"[tables.{table}.codes.{name}]  # {'Bits' if codes.are_bits else 'Codes'}. Meanings: {choices}"
            for code in dict.fromkeys((*codes.assumed, *counted)):
                key, seen = code if re.fullmatch(r"[A-Za-z0-9_-]+", code) else _quoted(code), counted.get(code)
                rows = f"{seen.rows} rows{f', which hold {seen.total}' if seen.total else ''}" if seen else "no rows"
                if meaning := codes.assumed.get(code):
                    yield f"{key} = {_quoted(meaning)}" + (f"  # {rows}" if taken.tables else "")
                elif seen and seen.meaning is None:
                    yield f'# {key} = "?"  # TO DO: {rows}'


def _closest(name: str, others: list[str]) -> str:
    return _quoted(next(iter(get_close_matches(name, others, n=1)), "?"))
