from fastapi import APIRouter

from api.bodies import RAW_UPLOAD, Upload
from api.calls import Nothing, SignedInUser
from lumbung.accounts.profile import service as profile
from lumbung.accounts.profile.schemas import Card, Nickname, Profile
from lumbung.core.records import Id, Input

router = APIRouter(tags=["user"])


class ProfileEdit(Input):
    nickname: Nickname | None = None
    remove_avatar: bool = False


class CardRequest(Input):
    user_id: Id


@router.post("/v1/user/profile")
def own_profile(body: Nothing, call: SignedInUser) -> Profile:
    with call.begin() as conn:
        return profile.profile(conn, call.runtime, call.user_id)


@router.post("/v1/user/update-profile")
def update_profile(body: ProfileEdit, call: SignedInUser) -> Profile:
    with call.begin() as conn:
        if body.nickname is not None:
            profile.set_nickname(conn, call.user_id, body.nickname)
        if body.remove_avatar:
            profile.set_avatar(conn, call.user_id, None)
        return profile.profile(conn, call.runtime, call.user_id)


@router.post("/files/avatar", openapi_extra=RAW_UPLOAD)
def upload_avatar(content: Upload, call: SignedInUser) -> Profile:
    """JPEG, PNG, WebP or HEIC, up to 10 MB."""
    key = profile.store_avatar(call.runtime, call.user_id, content)
    with call.begin() as conn:
        profile.set_avatar(conn, call.user_id, key)
        return profile.profile(conn, call.runtime, call.user_id)


@router.post("/v1/user/card")
def card(body: CardRequest, call: SignedInUser) -> Card:
    """Another user's nickname and avatar, to show before sending them something."""
    with call.begin() as conn:
        return profile.card(conn, call.runtime, call.user_id, body.user_id)
