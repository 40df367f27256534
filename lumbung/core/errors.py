"""Refusals, which callers are meant to see, and faults, which operators are."""

import re
from collections.abc import Mapping
from typing import ClassVar


class Refusal(Exception):
    """A request that the rules turn down. A subclass's name and code are public and never change.

    Its docstring is its default message.
    """

    code: ClassVar[int]
    status: ClassVar[int]
    name: ClassVar[str]
    # Metadata is text. The class's other keywords give the types of what is money, a key or a time.
    details: ClassVar[Mapping[str, object]]

    def __init_subclass__(cls, *, code: int, status: int, **details: object) -> None:
        cls.code, cls.status, cls.details = code, status, details
        cls.name = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).upper()

    def __init__(self, message: str | None = None, **metadata: str | int) -> None:
        self.message = message or self.__doc__ or self.name
        self.metadata = {key: str(value) for key, value in metadata.items()}
        super().__init__(self.message)


class Fault(Exception):
    """Something is broken or out of reach. The message goes to logs and workflow histories, so it holds no secret."""


class InternalError(Refusal, code=10000, status=500):
    """Something went wrong on our side. Repeat the request with the same request_id."""


class InvalidRequest(Refusal, code=10001, status=400):
    """The request is not valid."""

    def __init__(self, message: str | None = None, **metadata: str | int) -> None:
        super().__init__(message, **{"field": "body", "rule": "invalid"} | metadata)


class Unauthenticated(Refusal, code=10002, status=401):
    """Sign in first."""


class Forbidden(Refusal, code=10003, status=403):
    """You may not do this."""


class NotFound(Refusal, code=10004, status=404):
    """There is no such thing."""


class UserNotFound(Refusal, code=10005, status=404):
    """There is no such user."""


class MethodNotAllowed(Refusal, code=10006, status=405):
    """This path does not take that method."""


class BodyTooLarge(Refusal, code=10007, status=413):
    """The request body is too large."""


class InvalidSign(Refusal, code=10008, status=400):
    """The request signature is missing or wrong."""


class CountryBlocked(Refusal, code=10009, status=403):
    """The service is not offered in this country."""


class IdempotencyConflict(Refusal, code=10010, status=409):
    """This key was already used with other content."""


class TooManyRequests(Refusal, code=10011, status=429):
    """Too many requests. Try again later."""


class ServiceUnavailable(Refusal, code=10012, status=503):
    """The service is briefly unavailable. Repeat the request with the same request_id."""

    def __init__(self, message: str | None = None, **metadata: str | int) -> None:
        super().__init__(message, **{"retry_after": 1, **metadata})


class VersionConflict(Refusal, code=10013, status=409):
    """Someone else changed this after you read it. Read it again."""


class InvalidTarget(Refusal, code=11002, status=400):
    """That is neither an e-mail address nor a mobile number."""
