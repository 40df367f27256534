from fastapi import APIRouter

from api.accounts.admin_routes import Manager, Reader
from api.accounts.kyc.admin_routes import Reviewer
from lumbung.core.paging import Listing
from lumbung.staff.users import notes
from lumbung.staff.users.notes import KycNoteSearch, NewKycNote, NewUserNote, StaffNote, UserNoteSearch

router = APIRouter(prefix="/v1/admin")


@router.post("/user/notes", tags=["user"])
def user_notes(body: UserNoteSearch, call: Reader) -> Listing[StaffNote]:
    """Newest first, without those on the user's KYC records."""
    with call.begin() as conn:
        return notes.on_user(conn, call.admin, body)


@router.post("/user/add-note", tags=["user"])
def add_user_note(body: NewUserNote, call: Manager) -> StaffNote:
    return call.idempotent(body, StaffNote, lambda conn, _: notes.add_on_user(conn, call.clock, call.admin, body))


@router.post("/kyc/notes", tags=["kyc"])
def kyc_notes(body: KycNoteSearch, call: Reviewer) -> Listing[StaffNote]:
    """Newest first."""
    with call.begin() as conn:
        return notes.on_review(conn, call.admin, body)


@router.post("/kyc/add-note", tags=["kyc"])
def add_kyc_note(body: NewKycNote, call: Reviewer) -> StaffNote:
    return call.idempotent(body, StaffNote, lambda conn, _: notes.add_on_review(conn, call.clock, call.admin, body))
