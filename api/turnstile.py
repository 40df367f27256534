"""The order in which a burst of requests is started, so that it delays its own kind and nobody else."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial

from lumbung.core.budgets import over_budget

Leave = Callable[[], None]


class Turnstile:
    """Keeps few requests at work together, since they share one interpreter and more would only slow each other.

    Those that wait are let in by turns: each path in turn, and within a path each client in turn. A request makes room
    when it leaves or its `seconds` are up, so one that waits for something slow keeps nobody out.
    """

    def __init__(self, *, at_once: int, waiting: int) -> None:
        self._at_once, self._free_places = at_once, waiting
        self._inside: dict[object, asyncio.Handle] = {}
        self._waiting: dict[str, dict[str, deque[tuple[asyncio.Future[Leave], float]]]] = {}

    async def enter(self, path: str, client: str, seconds: float) -> Leave:
        if len(self._inside) < self._at_once:
            return self._let_in(seconds)
        if not self._free_places:
            raise over_budget("arrivals")
        self._free_places -= 1
        turn: asyncio.Future[Leave] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(path, {}).setdefault(client, deque()).append((turn, seconds))
        return await turn

    def _let_in(self, seconds: float) -> Leave:
        ticket = object()
        self._inside[ticket] = asyncio.get_running_loop().call_later(seconds, self._leave, ticket)
        return partial(self._leave, ticket)

    def _leave(self, ticket: object) -> None:
        if timer := self._inside.pop(ticket, None):
            timer.cancel()
        while self._waiting and len(self._inside) < self._at_once:
            turn, seconds = self._next()
            if not turn.cancelled():
                turn.set_result(self._let_in(seconds))

    def _next(self) -> tuple[asyncio.Future[Leave], float]:
        """The first client of the first path, which both go to the back."""
        clients = self._waiting.pop(path := next(iter(self._waiting)))
        queue = clients.pop(client := next(iter(clients)))
        first = queue.popleft()
        if queue:
            clients[client] = queue
        if clients:
            self._waiting[path] = clients
        self._free_places += 1
        return first
