"""Taking the inventory, keeping it with the run, and what the report says about it."""

from collections.abc import Iterator

from sqlalchemy import Connection

from lumbung.core import db
from migrate1to2 import runs
from migrate1to2.connection import Source
from migrate1to2.inventory.amounts import DELETION_MARK
from migrate1to2.inventory.codes import count_codes, count_outcomes
from migrate1to2.inventory.schemas import NOT_TAKEN, Inventory, Standing
from migrate1to2.inventory.sums import Census
from migrate1to2.mapping.reference import HOLDING_LEFT_BEHIND
from migrate1to2.notes import Case, Entry, NoteKind

_CASES = {
    "UNREAD_AMOUNT": (
        NoteKind.BLOCKER,
        "Settle it in 1.0, or name it in the mapping: under add_to_balance to carry it, or under leave.",
    ),
    "UNSEEN_ROWS": (
        NoteKind.BLOCKER,
        "Grant this role SELECT on it, and BYPASSRLS if it has row-level security. Or name it under leave.",
    ),
    "VIEW_HIDES_ROWS": (NoteKind.BLOCKER, "Mend the view, or name this table under the view's fewer_rows_than."),
    "UNKNOWN_CODE": (NoteKind.BLOCKER, "Say in the mapping what each code of this column means."),
    "TOUCHES_MOST_ROWS": (NoteKind.BLOCKER, "Check the mapping's codes. If this is right, name it under confirm."),
    "NO_USERS": (NoteKind.BLOCKER, "Check the source's address, and the table that the mapping names."),
    "UNREAD_TABLE": (NoteKind.WARNING, "Stays in 1.0. No amount was found in it."),
    "UNREAD_DELETION_MARK": (NoteKind.WARNING, "These rows count as live, unless the mapping names it as `deleted`."),
    "LEFT_BEHIND": (NoteKind.LEFT_OUT, "Stays in 1.0, as the mapping says."),
}


def take(theirs: Source) -> Inventory:
    tables, columns = Census(theirs).take()
    read = theirs.layout.relations
    return Inventory(
        tables=tables,
        columns=columns,
        codes=[code for table in read for code in count_codes(theirs, table)],
        outcomes=[outcome for table in read for outcome in count_outcomes(theirs, table)],
    )


def take_sums(theirs: Source) -> Inventory:
    """Only what could show money outside the balances that the mapping does not account for."""
    tables, columns = Census(theirs).take(with_left_behind=False)
    holdings = count_codes(theirs, "tips_ledgers")
    return Inventory(tables=tables, columns=columns, codes=list(holdings), outcomes=[])


def of_run(conn: Connection, run_id: int | None = None) -> Inventory:
    """Empty until S0 has taken it."""
    stored = db.scalar(conn, "SELECT inventory FROM migration_runs WHERE id = %(id)s", id=runs.get(conn, run_id).id)
    return Inventory.model_validate(stored) if stored else NOT_TAKEN


def entries(inventory: Inventory) -> Iterator[Entry]:
    for reason, table, row, detail in _findings(inventory):
        kind, action = _CASES[reason]
        yield Case("S0", table, reason, action, kind), row, None, detail


def _findings(inventory: Inventory) -> Iterator[tuple[str, str, str | None, str]]:
    for table in inventory.tables:
        if table.standing is Standing.LEFT_BEHIND:
            yield "LEFT_BEHIND", table.table, None, "not counted" if table.rows is None else f"{table.rows} rows"
        elif table.rows is None:
            yield "UNSEEN_ROWS", table.table, None, "this role cannot read every row"
        elif table.rows_in_view is not None:
            reason = "VIEW_HIDES_ROWS" if table.standing is Standing.UNACCOUNTED else "LEFT_BEHIND"
            yield reason, table.table, None, f"{table.rows} rows, but {table.rows_in_view} in the view"
        elif table.standing is Standing.NOT_READ and table.rows:
            yield "UNREAD_TABLE", table.table, None, f"{table.rows} rows"
        elif table.deleted and table.read_as != "users":
            yield "LEFT_BEHIND", table.table, None, f"{table.deleted} deleted rows"
    read = {table.table for table in inventory.tables if table.read_as}
    for column in inventory.columns:
        held = f"{column.column} sums to {column.total} in {column.rows} rows"
        marks_deletion = column.table in read and DELETION_MARK.fullmatch(column.column)
        if column.standing is Standing.UNACCOUNTED and column.rows is None:
            yield "UNSEEN_ROWS", column.table, None, f"this role cannot read {column.column}"
        elif column.standing is Standing.UNACCOUNTED:
            yield "UNREAD_AMOUNT", column.table, column.first_row, held
        elif column.standing is Standing.LEFT_BEHIND and column.total and column.rows:
            yield "LEFT_BEHIND", column.table, None, held
        elif column.standing is Standing.NOT_READ and column.rows and marks_deletion:
            yield "UNREAD_DELETION_MARK", column.table, None, f"{column.column} is set in {column.rows} rows"
    for code in inventory.codes:
        held = f"{code.column} is {code.code} in {code.rows} rows" + (
            f", which hold {code.total}" if code.total else ""
        )
        if code.meaning is None:
            yield "UNKNOWN_CODE", code.table, code.first_row, held
        elif code.total and code.meaning == HOLDING_LEFT_BEHIND:
            yield "LEFT_BEHIND", code.table, None, held
    for outcome in inventory.outcomes:
        if outcome.blocks:
            yield "TOUCHES_MOST_ROWS", outcome.table, None, f"{outcome.outcome}: {outcome.rows} of {outcome.out_of}"
        elif outcome.outcome == "users_closed" and not outcome.out_of:
            yield "NO_USERS", outcome.table, None, "the table is empty"
