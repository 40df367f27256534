"""How much of one slow resource a process may use at once. The excess gets 503, so it cannot crowd out the rest."""

import asyncio
import os
import threading
from collections import Counter
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import prometheus_client

from lumbung.core.errors import ServiceUnavailable

T = TypeVar("T")

HEAVY_WORK_NICENESS = 10

_REFUSALS = prometheus_client.Counter("lumbung_budget_refusals", "Work refused as over its budget.", ["budget"])


def over_budget(name: str) -> ServiceUnavailable:
    _REFUSALS.labels(name).inc()
    return ServiceUnavailable(budget=name)


class Budget:
    """For threads: `with budget:`. Whoever waits keeps a thread, so few should."""

    def __init__(self, name: str, *, at_once: int, waiting: int = 0, wait_seconds: float = 0) -> None:
        self._name, self._wait_seconds = name, wait_seconds
        self._places = threading.BoundedSemaphore(at_once + waiting)
        self._turns = threading.BoundedSemaphore(at_once)
        # Linux keeps a priority for each thread, so other requests get the cores first.
        self._threads = ThreadPoolExecutor(at_once, name, initializer=os.nice, initargs=(HEAVY_WORK_NICENESS,))

    def run(self, work: Callable[[], T]) -> T:
        """For work that takes much memory, which the allocator would keep for every thread that had ever done it."""
        with self:
            return self._threads.submit(work).result()

    def __enter__(self) -> None:
        if not self._places.acquire(blocking=False):
            raise over_budget(self._name)
        if not self._turns.acquire(timeout=self._wait_seconds):
            self._places.release()
            raise over_budget(self._name)

    def __exit__(self, *exception: object) -> None:
        self._turns.release()
        self._places.release()


class TimedLock:
    """For a lock that is held across a call to a server, where a stall would otherwise queue every thread."""

    def __init__(self, name: str, wait_seconds: float) -> None:
        self._name, self._wait_seconds = name, wait_seconds
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        if not self._lock.acquire(timeout=self._wait_seconds):
            raise over_budget(self._name)

    def __exit__(self, *exception: object) -> None:
        self._lock.release()


class AsyncBudget:
    """For one event loop, where waiting takes neither a thread nor a connection.

    `per_caller` bounds one caller's turns and places in the queue together.
    """

    def __init__(
        self, name: str, *, at_once: int, waiting: int, wait_seconds: float, per_caller: int | None = None
    ) -> None:
        self._name, self._wait_seconds = name, wait_seconds
        self._free_places = at_once + waiting
        self._per_caller = per_caller or self._free_places
        self._turns = asyncio.Semaphore(at_once)
        self._places: Counter[Hashable] = Counter()

    async def acquire(self, caller: Hashable = None) -> None:
        if not self._free_places or self._places[caller] >= self._per_caller:
            raise over_budget(self._name)
        self._free_places -= 1
        self._places[caller] += 1
        try:
            if self._turns.locked():
                async with asyncio.timeout(self._wait_seconds):
                    await self._turns.acquire()
            else:  # the usual request, which is spared a timer
                await self._turns.acquire()
        except BaseException as error:
            self._leave(caller)
            if isinstance(error, TimeoutError):
                raise over_budget(self._name) from None
            raise

    def release(self, caller: Hashable = None) -> None:
        self._turns.release()
        self._leave(caller)

    def _leave(self, caller: Hashable) -> None:
        self._free_places += 1
        self._places[caller] -= 1
        if not self._places[caller]:
            del self._places[caller]
