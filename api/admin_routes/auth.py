from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from api.calls import Anyone
from lumbung.accounts.errors import InvalidCredentials
from lumbung.accounts.passwords import password_matches
from lumbung.records import Input, Record
from lumbung.staff import admins
from lumbung.tokens import ADMIN_TOKENS

router = APIRouter(prefix="/v1/admin/auth", tags=["auth"])


class AdminLogin(Input):
    username: Annotated[str, Field(min_length=1, max_length=320)]
    password: Annotated[str, Field(max_length=1024)]


class AdminSignedIn(Record):
    access_token: str
    expires_in: int


@router.post("/login")
def login(body: AdminLogin, call: Anyone) -> AdminSignedIn:
    with call.begin() as conn:
        admin_id, password_hash = admins.find_credentials(conn, body.username)
    if not password_matches(body.password, password_hash) or admin_id is None:
        raise InvalidCredentials
    return AdminSignedIn.model_validate(ADMIN_TOKENS.issue(call.runtime.token_redis, call.clock, admin_id))
