"""S5: every passed KYC record, and each user's latest pending one."""

from collections.abc import Iterator

from cryptography.exceptions import InvalidTag

from lumbung.accounts.kyc.documents import NUMBER_FIELD, DocumentType, document_hash, normal_number
from lumbung.core import db, lookup_keys
from lumbung.core.crypto import Keyring
from lumbung.core.errors import Fault
from migrate1to2 import source
from migrate1to2.checks import Result, Sides
from migrate1to2.connection import Row
from migrate1to2.notes import Case, Entry, NoteKind
from migrate1to2.stages import staff_notes
from migrate1to2.steps import Copy, Stage, Step, Walk, Work


def _case(reason: str, action: str, kind: NoteKind = NoteKind.DECISION) -> Case:
    return Case("S5", "verifications", reason, action, kind)


NOT_CURRENT = _case("KYC_NOT_CURRENT", "Not imported. The user may submit again.", NoteKind.LEFT_OUT)
SUPERSEDED = _case("KYC_SUPERSEDED", "Not imported. The user's latest pending record is.", NoteKind.LEFT_OUT)
NO_USER = _case("KYC_WITHOUT_USER", "Not imported.", NoteKind.LEFT_OUT)
PASSED_TWICE = _case("DOCUMENT_PASSED_TWICE", "Imported as pending, for staff to review.")
NO_NUMBER = _case("KYC_WITHOUT_NUMBER", "Imported with its status and an empty number.")
UNKNOWN_TYPE = _case("UNKNOWN_DOCUMENT_TYPE", "Imported as a KTP.")

_STATUSES = {source.KYC_PENDING: "PENDING", source.KYC_PASSED: "PASSED"}
_TYPES = {code: DocumentType(name) for code, name in source.DOCUMENT_TYPES.items()}
_FIELDS = """user_id, submitted_at, status, country, first_name, last_name, document_type, document_hash, front_photo,
             back_photo"""


def _country(typed: str) -> str:
    return source.COUNTRY_SPELLINGS.get(typed, typed)


def settled_keyring(work: Work) -> Keyring:
    keyring, *outgoing = lookup_keys.in_use(work.conn, work.runtime.keyring)
    if outgoing:
        raise Fault("The lookup key is half rotated. Let `lumbung keys rotate` finish, then import.")
    return keyring


def _read(work: Work) -> None:
    keyring = settled_keyring(work)
    taken = [row for row in work.rows if row[2] in _STATUSES]
    noted: list[Entry] = [
        (NOT_CURRENT, source_id, user_id, source.KYC_OTHER_STATUSES.get(status, "its status has no known meaning"))
        for source_id, user_id, status, *_ in work.rows
        if status not in _STATUSES
    ]
    # A number is encrypted for its row, so the row's id is needed first.
    kyc_ids = {} if work.run.is_dry else _kyc_ids(work, [row[0] for row in taken])

    def translated() -> Iterator[Row]:
        for source_id, user_id, status, country, first_name, last_name, type_code, typed, front, back, at in taken:
            number, kyc_id = normal_number(typed), kyc_ids.get(source_id)
            if not number:
                noted.append((NO_NUMBER, source_id, user_id, _STATUSES[status].lower()))
            if type_code not in _TYPES:
                noted.append((UNKNOWN_TYPE, source_id, user_id, "id_type names no document"))
            country = _country(country)
            document_type = _TYPES.get(type_code, DocumentType.KTP)
            hashed = document_hash(keyring, number, document_type, country, source_id)
            sealed = kyc_id and keyring.encrypt(number, NUMBER_FIELD, kyc_id)
            person = (country, first_name, last_name)
            yield (
                source_id,
                kyc_id,
                user_id,
                at,
                _STATUSES[status],
                *person,
                document_type.value,
                hashed,
                front,
                back,
                sealed,
            )

    db.copy_rows(work.conn, "migration_documents", translated())
    work.note(noted)


def _kyc_ids(work: Work, source_ids: list[int]) -> dict[int, int]:
    ids = dict(
        work.select("SELECT legacy_id, id FROM kyc_records WHERE legacy_id > %(after)s AND legacy_id <= %(last)s")
    )
    new = [source_id for source_id in source_ids if source_id not in ids]
    drawn = db.column(work.conn, "SELECT nextval('kyc_records_id_seq') FROM generate_series(1, %(n)s)", n=len(new))
    return ids | dict(zip(new, drawn, strict=True))


def _choose(work: Work) -> None:
    work.analyze("migration_documents")
    work.note_selected(
        NO_USER,
        """DELETE FROM migration_documents WHERE NOT EXISTS (SELECT FROM migration_users WHERE id = user_id)
           RETURNING id, user_id, 'no user has this id'""",
    )
    work.note_selected(
        SUPERSEDED,
        """DELETE FROM migration_documents old
           USING (SELECT id, first_value(id) OVER (PARTITION BY user_id ORDER BY submitted_at DESC, id DESC) AS latest
                  FROM migration_documents WHERE status = 'PENDING') ranked
           WHERE old.id = ranked.id AND old.id <> latest
           RETURNING old.id, user_id, 'record ' || latest || ' is later'""",
    )
    work.note_selected(
        PASSED_TWICE,
        """WITH passed AS (
               SELECT id, user_id, document_hash, submitted_at FROM migration_documents WHERE status = 'PASSED'
               UNION ALL SELECT NULL, user_id, document_hash, '-infinity' FROM kyc_records
                         WHERE status = 'PASSED' AND legacy_id IS NULL)
           UPDATE migration_documents later SET status = 'PENDING'
           FROM (SELECT id, row_number() OVER document, first_value(user_id) OVER document AS holder FROM passed
                 WHERE document_hash IN (SELECT document_hash FROM passed GROUP BY 1 HAVING count(*) > 1)
                 WINDOW document AS (PARTITION BY document_hash ORDER BY submitted_at, id)) ranked
           WHERE later.id = ranked.id AND row_number > 1
           RETURNING later.id, user_id, 'the document passed earlier, for user ' || holder""",
    )


def _remove_outdated(work: Work) -> int:
    """Until the accounts open, 1.0 is right: a rehearsed record that differs makes way, whoever changed it."""
    return work.execute(
        f"""DELETE FROM kyc_records WHERE legacy_id IN (
                SELECT legacy_id FROM (SELECT legacy_id, {_FIELDS} FROM kyc_records WHERE legacy_id IS NOT NULL
                                       EXCEPT SELECT id, {_FIELDS} FROM migration_documents
                                              WHERE EXISTS (SELECT FROM kyc_records)) outdated)"""
    )


def _write(work: Work) -> int:
    return work.execute(
        f"""INSERT INTO kyc_records (id, legacy_id, number, {_FIELDS})
            SELECT kyc_id, id, sealed_number, {_FIELDS} FROM migration_documents
            WHERE id > %(after)s AND id <= %(last)s
              AND id NOT IN (SELECT legacy_id FROM kyc_records WHERE legacy_id > %(after)s AND legacy_id <= %(last)s)"""
    )


def documents_match(sides: Sides) -> Iterator[Result]:
    keyring = sides.runtime.keyring
    lookups = keyring.each_lookup_key()

    def differs(theirs: Row, ours: Row) -> str | None:
        user_id, passed, type_code, country, first_name, last_name, typed, front, back = theirs
        *found, source_id, kyc_id, sealed, hashed, status, reviewed, shares_document = ours
        country, document_type = _country(country), _TYPES.get(type_code, DocumentType.KTP)
        if found != [user_id, document_type, country, first_name, last_name, front, back]:
            return "the user, document type, country, name or a photo differs"
        try:
            number = keyring.decrypt(sealed, NUMBER_FIELD, kyc_id)
        except (InvalidTag, ValueError):
            return "the number does not decrypt"
        hashes = [document_hash(each, number, document_type, country, source_id) for each in lookups]
        if number != normal_number(typed) or hashed not in hashes:
            return "the number differs"
        # Staff may since have decided a record that came in as pending.
        came_as = "PENDING" if reviewed else status
        if came_as == ("PASSED" if passed else "PENDING") or (came_as == "PENDING" and shares_document):
            return None
        return f"is {'passed' if passed else 'pending'} in 1.0, {status.lower()} here"

    ours = sides.ours(
        """SELECT legacy_id, user_id, document_type, country, first_name, last_name, front_photo, back_photo,
                  legacy_id, id, number, document_hash, status, reviewed_by IS NOT NULL,
                  status <> 'PASSED' AND EXISTS (
                      SELECT FROM kyc_records other WHERE other.document_hash = kyc.document_hash AND status = 'PASSED')
           FROM kyc_records kyc WHERE legacy_id IS NOT NULL ORDER BY legacy_id"""
    )
    expected = sides.source.stream(source.EXPECTED_DOCUMENTS)
    return sides.compare("KYC records", "verifications", expected, ours, differs, lambda key, values: values[0])


STAGE = Stage(
    "S5",
    "KYC",
    [
        Copy(name="read records", table="verifications", query=source.VERIFICATIONS, examine=_read),
        Step(name="choose records", examine=_choose, write=_remove_outdated),
        Walk(name="write records", table="migration_documents", write=_write),
        staff_notes.STEP,
    ],
    checks=[documents_match, staff_notes.notes_match],
)
