"""The three ways in which a call can fail."""

from collections.abc import Mapping


class LumbungError(Exception):
    pass


class Refused(LumbungError):
    """The server said no, and nothing changed. `code` and `name` are stable."""

    def __init__(self, status: int, code: int, name: str, message: str, metadata: Mapping[str, str]) -> None:
        super().__init__(f"{name}: {message}")
        self.status, self.code, self.name, self.message, self.metadata = status, code, name, message, metadata


class Unreachable(LumbungError):
    """No attempt reached the server, so nothing changed."""


class OutcomeUnknown(LumbungError):
    """The request may have taken effect. Repeat it with this `request_id` to find out."""

    def __init__(self, path: str, request_id: str | None) -> None:
        advice = f" Repeat it with the request_id {request_id}." if request_id else ""
        super().__init__(f"{path} may or may not have taken effect.{advice}")
        self.path, self.request_id = path, request_id
