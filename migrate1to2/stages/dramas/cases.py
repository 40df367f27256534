"""The untidy rows of the drama tables, and what is done with each."""

from functools import partial
from itertools import islice

from lumbung.core import db
from migrate1to2 import source
from migrate1to2.connection import STREAM_ROWS
from migrate1to2.notes import Case, NoteKind
from migrate1to2.steps import Step, Work

_ACTIONS = {
    "WITHOUT_USER": ("Not imported: its user is unknown, or an admin.", NoteKind.LEFT_OUT),
    "WITHOUT_DRAMA": ("Not imported: its drama is unknown.", NoteKind.LEFT_OUT),
    "WITHOUT_EPISODE": ("Not imported: its episode is unknown, or was left out.", NoteKind.LEFT_OUT),
    "UNUSABLE_ROW": ("Not imported: its number, language, address or text is unusable.", NoteKind.LEFT_OUT),
    "REPEATED_ROW": ("Not imported. The first such episode is, and of other rows the latest.", NoteKind.LEFT_OUT),
    "OLDER_HISTORY": ("Not imported: older than --history-months.", NoteKind.LEFT_OUT),
    "UNKNOWN_GROUP": ("Imported with no group.", NoteKind.DECISION),
    "UNKNOWN_EPISODE": ("Imported without the drama or episode that is unknown.", NoteKind.DECISION),
    "UNUSABLE_VALUE": ("The row is imported without this value.", NoteKind.DECISION),
    "NO_POSITION": ("Imported at second 0.", NoteKind.DECISION),
    "NO_TITLE": ("Imported with no title. Give it one.", NoteKind.WARNING),
    "NO_PLAY_ADDRESS": ("Imported, but hidden from users until a video is uploaded.", NoteKind.WARNING),
    "OLD_VOD_ACCOUNT": ("It plays from 1.0's address. Upload it again before that account closes.", NoteKind.WARNING),
    "EPISODE_DISPLACED": ("An episode made here is deleted, since 1.0 has one with its number.", NoteKind.WARNING),
}


def case(table: str, reason: str) -> Case:
    return Case("S6", table, reason, *_ACTIONS[reason])


def survey(table: str) -> Step:
    """Lists a table's untidy rows in one pass, since a batch cannot see that another batch repeats its row."""
    return Step(name=f"survey {table}", examine=partial(_survey, table))


def _survey(table: str, work: Work) -> None:
    untidy = work.source.stream(source.UNTIDY[table])
    while rows := list(islice(untidy, STREAM_ROWS)):
        entries = [(case(table, reason), row_id, user_id, detail) for row_id, user_id, reason, detail in rows]
        work.note(entries)
        left_out = ((table, row_id) for met, row_id, *_ in entries if met.kind is NoteKind.LEFT_OUT)
        db.copy_rows(work.conn, "migration_left_out", left_out)


def left_out_of_batch(work: Work, table: str) -> set[int]:
    sql = """SELECT source_id FROM migration_left_out
             WHERE source_table = %(table)s AND source_id > %(after)s AND source_id <= %(last)s"""
    return {row_id for (row_id,) in work.select(sql, table=table)}
