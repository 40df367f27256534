from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from api.calls import AdminCall, needs
from lumbung.accounts.kyc.service import KycSummary, RejectReason
from lumbung.core import refs
from lumbung.core.paging import Listing
from lumbung.core.records import Id, Input, Reason
from lumbung.staff import kyc_review
from lumbung.staff.kyc_review import KycDetail, KycSearch
from lumbung.staff.permissions import Permission

router = APIRouter(prefix="/v1/admin/kyc", tags=["kyc"])

Reviewer = Annotated[AdminCall, needs(Permission.KYC_REVIEW)]


class KycRef(Input):
    kyc_id: refs.Serial[Id]


class KycRejection(KycRef):
    reason: RejectReason = Field(description="What the user is told.")
    note: Reason | None = Field(None, description="For staff. The user never sees it.")


@router.post("/list")
def list_records(body: KycSearch, call: Reviewer) -> Listing[KycSummary]:
    with call.begin() as conn:
        return kyc_review.search(conn, call.admin, body)


@router.post("/detail")
def detail(body: KycRef, call: Reviewer) -> KycDetail:
    """With the document's number, and photo links that last five minutes."""
    with call.begin() as conn:
        record = kyc_review.detail(conn, call.runtime.keyring, call.admin, body.kyc_id)
    return kyc_review.with_photo_links(call.runtime.files, record)


@router.post("/pass")
def pass_record(body: KycRef, call: Reviewer) -> KycSummary:
    with call.begin() as conn:
        return kyc_review.decide(conn, call.clock, call.admin, body.kyc_id, None)


@router.post("/reject")
def reject(body: KycRejection, call: Reviewer) -> KycSummary:
    """The user sees the reason and may submit again."""
    with call.begin() as conn:
        return kyc_review.decide(conn, call.clock, call.admin, body.kyc_id, body.reason, body.note)


@router.post("/undo-pass")
def undo_pass(body: KycRejection, call: Reviewer) -> KycSummary:
    """Rejects a record that passed by mistake. The user's balance counts as held money until they have a pass again."""
    with call.begin() as conn:
        return kyc_review.undo_pass(conn, call.runtime, call.admin, body.kyc_id, body.reason, body.note)
