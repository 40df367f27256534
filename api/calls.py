"""Who is calling, and the runtime to serve them with. A route takes exactly one of these."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import Field
from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.core import idempotency, lookup_keys
from lumbung.core.clock import Clock
from lumbung.core.crypto import Keyring
from lumbung.core.errors import Unauthenticated
from lumbung.core.idempotency import RepeatableRequest, Reply
from lumbung.core.records import Input, Record
from lumbung.core.runtime import Runtime
from lumbung.core.throttle import client_of
from lumbung.core.tokens import ADMIN_TOKENS, USER_TOKENS, SignIn
from lumbung.staff import admins
from lumbung.staff.admins import Admin
from lumbung.staff.permissions import Permission

_READ_BEARER = HTTPBearer(auto_error=False)
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_READ_BEARER)]


class Nothing(Input):
    """The body of a route that takes no fields."""


class Done(Record):
    """The reply of a route that has nothing to say."""


class Outcome(Record):
    changed: bool = Field(description="False if it was so already.")


@dataclass(frozen=True)
class Call:
    request: Request

    @property
    def runtime(self) -> Runtime:
        runtime: Runtime = self.request.app.state.runtime
        return runtime

    @property
    def clock(self) -> Clock:
        return self.runtime.clock

    @property
    def client_address(self) -> str:
        return self.request.client.host if self.request.client else "unknown"

    @property
    def client(self) -> str:
        """The subject of a per-client throttle."""
        return client_of(self.client_address)

    def begin(self) -> AbstractContextManager[Connection]:
        """Commits as the block ends, so no reply can leave before its commit has succeeded."""
        return self.runtime.engine.begin()

    def begin_on_replica(self) -> AbstractContextManager[Connection]:
        return self.runtime.replica.begin()


@dataclass(frozen=True)
class SignedInCall(Call):
    token: str
    sign_in: SignIn

    @property
    def caller(self) -> str:
        raise NotImplementedError

    def masked(self, mask: Callable[[Keyring], RepeatableRequest]) -> RepeatableRequest:
        """For `idempotent`: a request with its secrets hashed, under the lookup key that it was first sent under."""
        with self.begin() as conn:
            spellings = list(map(mask, lookup_keys.ever_used(conn, self.runtime.keyring)))
            return idempotency.as_first_sent(conn, self.caller, self.request.scope["path"], spellings)

    def idempotent(
        self, body: RepeatableRequest, reply_type: type[Reply], act: Callable[[Connection, int], Reply]
    ) -> Reply:
        """Runs `act` in one transaction with a receipt's id, or repeats the reply that this request_id first got."""
        with self.begin() as conn:
            route = self.request.scope["path"]
            return idempotency.run(conn, self.caller, route, body, reply_type, lambda receipt_id: act(conn, receipt_id))


@dataclass(frozen=True)
class UserCall(SignedInCall):
    """Redis has vouched for the token, but only Postgres knows whether its id still means the same account.

    That is asked at the first use of the caller, on the route's own thread and, within `begin`, its own connection.
    """

    _is_verified: bool = field(default=False, init=False)

    @property
    def user(self) -> SignIn:
        self._verify()
        return self.sign_in

    @property
    def user_id(self) -> int:
        return self.user.subject_id

    @contextmanager
    def begin(self) -> Iterator[Connection]:
        with self.runtime.engine.begin() as conn:
            if not self._is_verified:
                users.require_own(conn, self.sign_in)
                object.__setattr__(self, "_is_verified", True)
            yield conn

    def begin_on_replica(self) -> AbstractContextManager[Connection]:
        """Verifies first: without a replica, doing so inside would wait for a second connection from the same pool."""
        self._verify()
        return self.runtime.replica.begin()

    def _verify(self) -> None:
        if not self._is_verified:
            with self.begin():
                pass

    @property
    def caller(self) -> str:
        return f"user:{self.user_id}"


@dataclass(frozen=True)
class AdminCall(SignedInCall):
    admin: Admin

    @property
    def caller(self) -> str:
        return f"admin:{self.admin.id}"


def _token(bearer: HTTPAuthorizationCredentials | None) -> str:
    if bearer is None:
        raise Unauthenticated
    return bearer.credentials


async def _anyone(request: Request) -> Call:
    return Call(request)


async def _user(request: Request, bearer: Bearer) -> UserCall:
    """On the event loop, since a trip to a thread would cost every request more than the look-up does."""
    state, token = request.app.state, _token(bearer)
    sign_in = await state.tokens.authenticate(USER_TOKENS, token)
    await state.rate_limit.hit(sign_in.subject_id)
    return UserCall(request, token, sign_in)


async def signed_in_user(request: Request) -> UserCall:
    """What `SignedInUser` resolves to."""
    return await _user(request, await _READ_BEARER(request))


@dataclass(frozen=True)
class AdminWith:
    permission: Permission | None

    def __call__(self, request: Request, bearer: Bearer) -> AdminCall:
        return self.admit(request, _token(bearer))

    def admit(self, request: Request, token: str) -> AdminCall:
        runtime = Call(request).runtime
        sign_in = ADMIN_TOKENS.authenticate(runtime.token_redis, runtime.clock, token)
        with runtime.engine.begin() as conn:
            admin = admins.get_active_admin(conn, sign_in.subject_id, sign_in.stamp)
        if self.permission:
            admin.require(self.permission)
        return AdminCall(request, token, sign_in, admin)


def needs(permission: Permission) -> Any:
    """`call: Annotated[AdminCall, needs(Permission.VAULT_READ)]`"""
    return Depends(AdminWith(permission))


Anyone = Annotated[Call, Depends(_anyone)]
SignedInUser = Annotated[UserCall, Depends(_user)]
AnyAdmin = Annotated[AdminCall, Depends(AdminWith(None))]
