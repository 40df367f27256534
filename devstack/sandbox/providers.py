"""Which providers the sandbox plays, and the configuration that points the real clients at it."""

from collections.abc import Callable

from devstack.sandbox.half import Half

HALVES: list[type[Half]] = []


def provider_config(sandbox_url: str, secret: Callable[[str], str]) -> dict[str, dict[str, str]]:
    """Fields of `Config`, by provider. `secret` gives a stable secret for a name."""
    return {}
