"""A client for Lumbung's HTTP APIs. It needs only httpx and pydantic."""

from lumbung_client.admin import AdminClient
from lumbung_client.app import AppClient
from lumbung_client.errors import LumbungError, OutcomeUnknown, Refused, Unreachable
from lumbung_client.transport import Retries, new_request_id

__all__ = [
    "AdminClient",
    "AppClient",
    "LumbungError",
    "OutcomeUnknown",
    "Refused",
    "Retries",
    "Unreachable",
    "new_request_id",
]
