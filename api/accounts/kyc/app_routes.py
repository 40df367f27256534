from fastapi import APIRouter

from api.bodies import RAW_UPLOAD, Upload
from api.calls import Nothing, SignedInUser
from lumbung.accounts.kyc import photos, service
from lumbung.accounts.kyc.service import KycSummary, Submission
from lumbung.core.records import Record
from lumbung.core.throttle import Throttle

router = APIRouter(tags=["kyc"])

PHOTO_UPLOADS = Throttle("kyc-photos", limit=30, seconds=86_400)


class PhotoStored(Record):
    photo_id: int


class Standing(Record):
    record: KycSummary | None


@router.post("/files/kyc-photo", openapi_extra=RAW_UPLOAD)
def upload_photo(content: Upload, call: SignedInUser) -> PhotoStored:
    """JPEG, PNG, WebP or HEIC, up to 10 MB. It is kept upright and without its metadata."""
    PHOTO_UPLOADS.hit(call.runtime.redis, call.user_id)
    key = photos.store(call.runtime.files, content)
    with call.begin() as conn:
        return PhotoStored(photo_id=service.add_photo(conn, call.clock, call.user_id, key))


@router.post("/v1/kyc/submit")
def submit(body: Submission, call: SignedInUser) -> KycSummary:
    with call.begin() as conn:
        return service.submit(conn, call.clock, call.runtime.keyring, call.user_id, body)


@router.post("/v1/kyc/status")
def status(body: Nothing, call: SignedInUser) -> Standing:
    with call.begin() as conn:
        return Standing(record=service.current(conn, call.user_id))
