"""What staff write down about a user or a KYC review. A note is never changed, and its holder never sees it."""

from typing import Annotated

from pydantic import Field, StringConstraints
from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.accounts.errors import AccountNotActive
from lumbung.accounts.users import UserStatus
from lumbung.core import db, paging, refs, sql
from lumbung.core.clock import Clock
from lumbung.core.idempotency import RepeatableRequest
from lumbung.core.meanings import Format
from lumbung.core.paging import Listing, Window
from lumbung.core.records import Id, Record, UnixTime
from lumbung.staff import audit, kyc_review, scope
from lumbung.staff.admins import Admin

NoteText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000), Format.LONG_TEXT]

_COLUMNS = "*, id AS note_id, (SELECT username FROM admins WHERE admins.id = admin_id) AS author"


class NewNote(RepeatableRequest):
    text: NoteText = Field(description="The user never sees it. It cannot be changed or removed.")


class NewUserNote(NewNote):
    user_id: refs.User[Id]


class NewKycNote(NewNote):
    kyc_id: refs.Serial[Id]


class UserNoteSearch(Window):
    user_id: refs.User[Id]


class KycNoteSearch(Window):
    kyc_id: refs.Serial[Id]


class StaffNote(Record):
    note_id: refs.Serial[int]
    user_id: refs.User[int]
    kyc_id: refs.Serial[int] | None
    author: str | None = Field(description="The admin's username. Null for a note from 1.0.")
    text: str
    created_at: UnixTime


def add_on_user(conn: Connection, clock: Clock, admin: Admin, note: NewUserNote) -> StaffNote:
    scope.require_user(conn, admin, note.user_id)
    audit.record(conn, clock, admin.id, "user.add_note", f"user:{note.user_id}", user_id=note.user_id)
    return _add(conn, clock, admin, note.user_id, None, note.text)


def add_on_review(conn: Connection, clock: Clock, admin: Admin, note: NewKycNote) -> StaffNote:
    user_id = kyc_review.holder_of(conn, admin, note.kyc_id)
    audit.record(conn, clock, admin.id, "kyc.add_note", f"kyc:{note.kyc_id}", user_id=user_id)
    return _add(conn, clock, admin, user_id, note.kyc_id, note.text)


def on_user(conn: Connection, admin: Admin, search: UserNoteSearch) -> Listing[StaffNote]:
    """Without those on their KYC records, which may quote a document."""
    scope.require_user(conn, admin, search.user_id)
    return _list(conn, search, sql.given("user_id = %(id)s AND kyc_id IS NULL", id=search.user_id))


def on_review(conn: Connection, admin: Admin, search: KycNoteSearch) -> Listing[StaffNote]:
    kyc_review.holder_of(conn, admin, search.kyc_id)
    return _list(conn, search, sql.equal(kyc_id=search.kyc_id))


def _list(conn: Connection, window: Window, chosen: sql.Filter) -> Listing[StaffNote]:
    notes = f"SELECT {_COLUMNS} FROM staff_notes"
    return paging.fetch_listing(conn, StaffNote, notes, window, chosen, order_by="created_at DESC, id DESC")


def _add(conn: Connection, clock: Clock, admin: Admin, user_id: int, kyc_id: int | None, text: str) -> StaffNote:
    # The import may yet take back what it has staged, and a note would stand in its way.
    if users.get_user(conn, user_id).status is UserStatus.STAGED:
        raise AccountNotActive(status=UserStatus.STAGED)
    return db.fetch_one(
        conn,
        StaffNote,
        f"""INSERT INTO staff_notes (user_id, kyc_id, admin_id, text, created_at)
            VALUES (%(user_id)s, %(kyc_id)s, %(admin_id)s, %(text)s, %(now)s) RETURNING {_COLUMNS}""",
        user_id=user_id,
        kyc_id=kyc_id,
        admin_id=admin.id,
        text=text,
        now=clock.now(),
    )
