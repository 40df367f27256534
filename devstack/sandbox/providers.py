"""Which providers the sandbox plays, and the configuration that points the real clients at it."""

from collections.abc import Callable

from devstack.sandbox.half import Half
from devstack.sandbox.messages.half import MessagesHalf
from devstack.sandbox.xendit.half import XenditHalf

HALVES: list[type[Half]] = [
    XenditHalf,
    MessagesHalf,
]


def provider_config(sandbox_url: str, secret: Callable[[str], str]) -> dict[str, dict[str, str]]:
    """Fields of `Config`, by provider. `secret` gives a stable secret for a name."""
    return {
        "xendit": {
            "url": f"{sandbox_url}/xendit",
            "secret_key": secret("xendit_secret_key"),
            "callback_token": secret("xendit_callback_token"),
            "payout_timeout_seconds": "3",
        },
    }
