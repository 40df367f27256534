"""The report's rows: whatever could not be taken as it is, and what was done about it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import auto

from sqlalchemy import Connection

from lumbung.core import db, refs
from lumbung.core.records import Choice, Record


class NoteKind(Choice):
    BLOCKER = auto()  # S0 stops the run
    DIFFERENCE = auto()  # S8 fails the run
    WARNING = auto()  # needs someone's attention, and stops nothing yet
    DECISION = auto()  # imported, but not as it was
    LEFT_OUT = auto()


@dataclass(frozen=True)
class Case:
    """One kind of untidy row. `reason` is a public name."""

    stage: str
    table: str
    reason: str
    action: str
    kind: NoteKind = NoteKind.DECISION


class Note(Record):
    stage: str
    kind: NoteKind
    reason: str
    action: str
    table: str
    id: str | None  # for `users`, the public id
    user_id: refs.User[int] | None
    detail: str


# A case, the row's id, its user, and what is particular to it.
Entry = tuple[Case, object, int | None, str]

_TABLE = "migration_notes (run_id, stage, kind, reason, action, source_table, source_id, user_id, detail)"


def add(conn: Connection, run_id: int, entries: Iterable[Entry]) -> None:
    rows = ((run_id, c.stage, c.kind, c.reason, c.action, c.table, *rest) for c, *rest in entries)
    db.copy_rows(conn, _TABLE, rows)


def add_selected(conn: Connection, run_id: int, case: Case, sql: str, /, **params: object) -> int:
    """`sql` selects the row's id, its user and a detail. It may also be an UPDATE or DELETE that returns them."""
    return db.execute(
        conn,
        f"""WITH noted (id, user_id, detail) AS ({sql})
            INSERT INTO {_TABLE}
            SELECT %(note_run)s, %(note_stage)s, %(note_kind)s, %(note_reason)s, %(note_action)s, %(note_table)s,
                   id::text, user_id::bigint, detail
            FROM noted""",
        note_run=run_id,
        **{f"note_{name}": value for name, value in vars(case).items()},
        **params,
    )


def exist(conn: Connection, run_id: int, kind: NoteKind) -> bool:
    sql = "SELECT EXISTS (SELECT FROM migration_notes WHERE run_id = %(run_id)s AND kind = %(kind)s)"
    return bool(db.scalar(conn, sql, run_id=run_id, kind=kind))
