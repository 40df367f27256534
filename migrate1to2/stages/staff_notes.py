"""What 1.0's staff wrote on users and on KYC records. A note has no author, and its row's last change as its time."""

from collections.abc import Iterator

from lumbung.core import db
from migrate1to2 import source
from migrate1to2.checks import Result, Sides
from migrate1to2.notes import Case, NoteKind
from migrate1to2.steps import Step, Work

# On the user it would be read by staff who may not see documents.
WITHOUT_RECORD = Case(
    "S5", "verifications", "NOTE_WITHOUT_RECORD", "Staff's note stays in 1.0, with its record.", NoteKind.LEFT_OUT
)
ON_ADMIN = Case("S5", "users", "NOTE_ON_ADMIN", "Staff's note stays in 1.0.", NoteKind.LEFT_OUT)

_FIELDS = "user_id, kyc_id, text, created_at"
_WANTED = """(SELECT user_id, NULL::bigint AS kyc_id, text, at AS created_at FROM incoming WHERE record_id IS NULL
                 AND EXISTS (SELECT FROM migration_users WHERE id = user_id)
              UNION ALL SELECT record.user_id, id, text, at
                        FROM incoming JOIN kyc_records record ON legacy_id = record_id)"""
_IMPORTED = f"(SELECT {_FIELDS} FROM staff_notes WHERE admin_id IS NULL)"


def _read(work: Work) -> None:
    work.execute(
        "CREATE TEMPORARY TABLE incoming (record_id bigint, user_id bigint, text text, at timestamptz) ON COMMIT DROP"
    )
    db.copy_rows(work.conn, "incoming", work.source.stream(source.STAFF_NOTES))
    work.analyze("incoming")
    work.note_selected(
        ON_ADMIN,
        """SELECT user_id, NULL, 'the row is not imported as a user' FROM incoming
           WHERE record_id IS NULL AND NOT EXISTS (SELECT FROM migration_users WHERE id = user_id)""",
    )
    work.note_selected(
        WITHOUT_RECORD,
        """SELECT record_id, user_id, 'the record is not imported' FROM incoming
           WHERE record_id IS NOT NULL AND NOT EXISTS (SELECT FROM migration_documents WHERE id = record_id)""",
    )


def _write(work: Work) -> int:
    outdated = work.execute(
        f"""DELETE FROM staff_notes note USING ({_IMPORTED} EXCEPT {_WANTED}) outdated
            WHERE admin_id IS NULL AND note.user_id = outdated.user_id
              AND note.kyc_id IS NOT DISTINCT FROM outdated.kyc_id"""
    )
    return outdated + work.execute(f"INSERT INTO staff_notes ({_FIELDS}) {_WANTED} EXCEPT {_IMPORTED}")


def notes_match(sides: Sides) -> Iterator[Result]:
    def differs(theirs: object, ours: object) -> str | None:
        return None if theirs == ours else "the text differs"

    did_step = "SELECT FROM migration_progress WHERE run_id = %(id)s AND step = %(step)s"
    if not db.rows(sides.conn, did_step, id=sides.run.id, step=STEP.name):  # a run of 0.1.0 took no notes
        return
    ours = sides.ours("SELECT user_id, text FROM staff_notes WHERE admin_id IS NULL AND kyc_id IS NULL ORDER BY 1")
    expected = sides.source.stream(source.EXPECTED_USER_NOTES)
    yield from sides.compare("Staff's notes on users", "users", expected, ours, differs)
    ours = sides.ours(
        """SELECT legacy_id, text FROM staff_notes JOIN kyc_records record ON record.id = kyc_id
           WHERE admin_id IS NULL ORDER BY 1"""
    )
    expected = sides.source.stream(source.EXPECTED_KYC_NOTES)
    yield from sides.compare("Staff's notes on KYC records", "verifications", expected, ours, differs)


STEP = Step(name="staff's notes", examine=_read, write=_write)
