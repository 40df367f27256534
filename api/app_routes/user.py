from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from api.calls import Anyone, Done, Nothing, SignedInUser
from lumbung.accounts import sign_in, totp
from lumbung.accounts.totp import NewSecret, OtpCode
from lumbung.records import Input
from lumbung.tokens import USER_TOKENS, TokenPair

router = APIRouter(prefix="/v1/user", tags=["user"])


class Login(Input):
    target: Annotated[str, Field(min_length=1, max_length=320)]
    password: Annotated[str, Field(max_length=1024)]


class Refresh(Input):
    refresh_token: Annotated[str, Field(max_length=200)]


class OtpBind(Input):
    code: OtpCode


class SignedIn(TokenPair):
    user_id: int


@router.post("/login")
def login(body: Login, call: Anyone) -> SignedIn:
    with call.begin() as conn:
        found = sign_in.find_credentials(conn, body.target)
    credentials, upgraded_hash = sign_in.check_password(found, body.password)
    with call.begin() as conn:
        sign_in.admit(conn, call.clock, credentials, upgraded_hash)
    tokens = USER_TOKENS.issue(call.runtime.token_redis, call.clock, credentials.user_id)
    return SignedIn(user_id=credentials.user_id, **tokens.model_dump())


@router.post("/refresh")
def refresh(body: Refresh, call: Anyone) -> SignedIn:
    """A refresh token works once. Using one again ends that sign-in."""
    user_id, tokens = USER_TOKENS.refresh(call.runtime.token_redis, call.clock, body.refresh_token)
    return SignedIn(user_id=user_id, **tokens.model_dump())


@router.post("/logout")
def logout(body: Nothing, call: SignedInUser) -> Done:
    USER_TOKENS.revoke(call.runtime.token_redis, call.token)
    return Done()


@router.post("/otp-generate")
def otp_generate(body: Nothing, call: SignedInUser) -> NewSecret:
    with call.begin() as conn:
        return totp.generate(conn, call.runtime, call.user_id)


@router.post("/otp-bind")
def otp_bind(body: OtpBind, call: SignedInUser) -> Done:
    with call.begin() as conn:
        totp.bind(conn, call.runtime, call.user_id, body.code)
    return Done()
