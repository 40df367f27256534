"""Loopback ports."""

import random
import socket

from devstack.errors import StackError

LOOPBACK = "127.0.0.1"

# Below the range that systems use for outgoing connections, one of which could otherwise
# take a server's port while that server restarts.
_CANDIDATES = range(15_000, 32_000)
_random = random.SystemRandom()
_handed_out: set[int] = set()


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return False
    return True


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(5)
        return probe.connect_ex((LOOPBACK, port)) == 0


def free_port(preferred: int | None = None) -> int:
    """Return `preferred` if it is free, or else a free port that this process has not been given before."""
    if preferred is not None and is_free(preferred):
        _handed_out.add(preferred)
        return preferred
    for port in _random.sample(_CANDIDATES, 500):
        if port not in _handed_out and is_free(port):
            _handed_out.add(port)
            return port
    raise StackError(f"No free port was found on {LOOPBACK}.")
