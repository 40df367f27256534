"""The user's side: upload, submit, and see where it stands."""

from enum import auto
from typing import Annotated, Self

from pydantic import StringConstraints, model_validator
from sqlalchemy import Connection

from lumbung.accounts.kyc.documents import DOCUMENT_HASHES, NUMBER_FIELD, DocumentType, normal_number
from lumbung.accounts.kyc.errors import KycAlreadySubmitted, KycRequired, PhotoNotFound
from lumbung.core import db, lookup_keys, refs
from lumbung.core.clock import Clock
from lumbung.core.crypto import Keyring
from lumbung.core.records import Choice, Id, Input, Name, Record, UnixTime

KTP_DIGITS = 16


class KycStatus(Choice):
    PENDING = auto()
    PASSED = auto()
    REJECTED = auto()


class RejectReason(Choice):
    PHOTO_UNREADABLE = auto()
    DETAILS_MISMATCH = auto()
    HOLDER_MISMATCH = auto()
    DOCUMENT_EXPIRED = auto()
    DOCUMENT_IN_USE = auto()
    DOCUMENT_NOT_ACCEPTED = auto()


class Submission(Input):
    country: Annotated[str, StringConstraints(pattern="^[A-Za-z]{2}$", to_upper=True)]
    first_name: Name
    last_name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)] = ""  # many have only one name
    document_type: DocumentType
    number: Annotated[str, StringConstraints(max_length=64)]
    front_photo_id: Id
    back_photo_id: Id
    holder_photo_id: Id

    @model_validator(mode="after")
    def _number_fits_document(self) -> Self:
        number = normal_number(self.number)
        if self.document_type is DocumentType.KTP and not (number.isdigit() and len(number) == KTP_DIGITS):
            raise ValueError(f"number: a KTP number has {KTP_DIGITS} digits")
        if len(number) < 5:
            raise ValueError("number: a document number has at least 5 letters or digits")
        return self


class KycSummary(Record):
    kyc_id: refs.Serial[int]
    user_id: refs.User[int]
    status: KycStatus
    reject_reason: RejectReason | None
    country: str
    first_name: str
    last_name: str
    document_type: DocumentType
    submitted_at: UnixTime
    reviewed_at: UnixTime | None
    undone_at: UnixTime | None  # it had passed, and staff took that back


def add_photo(conn: Connection, clock: Clock, user_id: int, key: str) -> int:
    photo_id: int = db.scalar(
        conn,
        "INSERT INTO kyc_photos (user_id, key, uploaded_at) VALUES (%(user_id)s, %(key)s, %(now)s) RETURNING id",
        user_id=user_id,
        key=key,
        now=clock.now(),
    )
    return photo_id


def submit(conn: Connection, clock: Clock, keyring: Keyring, user_id: int, submission: Submission) -> KycSummary:
    """Whether the document is someone else's is not told here, or this would be a way to look people up."""
    db.execute(conn, "SELECT FROM users WHERE id = %(id)s FOR NO KEY UPDATE", id=user_id)
    if (standing := current(conn, user_id)) and standing.status is not KycStatus.REJECTED:
        raise KycAlreadySubmitted(status=standing.status)
    photo_ids = [submission.front_photo_id, submission.back_photo_id, submission.holder_photo_id]
    sql = "SELECT id, key FROM kyc_photos WHERE user_id = %(user_id)s AND id = ANY (%(ids)s::bigint[])"
    keys = dict(db.rows(conn, sql, user_id=user_id, ids=photo_ids))
    if missing := set(photo_ids) - keys.keys():
        raise PhotoNotFound(photo_id=min(missing))
    kyc_id = db.scalar(conn, "SELECT nextval('kyc_records_id_seq')")
    return db.fetch_one(
        conn,
        KycSummary,
        """INSERT INTO kyc_records (id, user_id, country, first_name, last_name, document_type, number, document_hash,
                                    front_photo, back_photo, holder_photo, submitted_at)
           VALUES (%(id)s, %(user_id)s, %(country)s, %(first_name)s, %(last_name)s, %(document_type)s, %(number)s,
                   %(document_hash)s, %(front)s, %(back)s, %(holder)s, %(now)s)
           RETURNING *, id AS kyc_id""",
        **submission.model_dump(include={"country", "first_name", "last_name", "document_type"}),
        id=kyc_id,
        user_id=user_id,
        number=keyring.encrypt(normal_number(submission.number), NUMBER_FIELD, kyc_id),
        document_hash=lookup_keys.hash_to_store(
            conn, keyring, DOCUMENT_HASHES, submission.number, submission.document_type, submission.country
        ),
        front=keys[submission.front_photo_id],
        back=keys[submission.back_photo_id],
        holder=keys[submission.holder_photo_id],
        now=clock.now(),
    )


def current(conn: Connection, user_id: int) -> KycSummary | None:
    """The record that counts: a passed one, else a pending one, else the latest."""
    return db.fetch_optional(
        conn,
        KycSummary,
        """SELECT *, id AS kyc_id FROM kyc_records WHERE user_id = %(user_id)s
           ORDER BY status <> 'PASSED', status <> 'PENDING', id DESC LIMIT 1""",
        user_id=user_id,
    )


def note_sign_in(conn: Connection, clock: Clock, user_id: int) -> None:
    """An imported record holds money back only once its holder has come for it."""
    sql = """UPDATE kyc_records SET holder_seen_at = %(now)s
             WHERE user_id = %(user_id)s AND legacy_id IS NOT NULL AND holder_seen_at IS NULL"""
    db.execute(conn, sql, user_id=user_id, now=clock.now())


def has_passed(conn: Connection, user_id: int) -> bool:
    return verified_name(conn, user_id) is not None


def verified_name(conn: Connection, user_id: int) -> str | None:
    record = current(conn, user_id)
    return f"{record.first_name} {record.last_name}".strip() if record and record.status is KycStatus.PASSED else None


def verified_names(conn: Connection, user_ids: list[int]) -> dict[int, str]:
    sql = """SELECT user_id, trim(first_name || ' ' || last_name) FROM kyc_records
             WHERE user_id = ANY (%(ids)s::bigint[]) AND status = 'PASSED' ORDER BY id"""
    return dict(db.rows(conn, sql, ids=user_ids))


def require_passed(conn: Connection, user_id: int) -> None:
    standing = current(conn, user_id)
    if standing is None or standing.status is not KycStatus.PASSED:
        raise KycRequired(status=standing.status if standing else "NONE")
