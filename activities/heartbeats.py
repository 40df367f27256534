import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from temporalio import activity

T = TypeVar("T")


async def with_heartbeats(work: Callable[[], T], on_shutdown: threading.Event | None = None) -> T:
    """One statement or download may take minutes, yet a dead worker must be noticed in seconds."""
    # Not one of the event loop's few shared threads: the outbox relay needs those.
    own_thread = ThreadPoolExecutor(1)
    running = asyncio.wrap_future(own_thread.submit(contextvars.copy_context().run, work))
    own_thread.shutdown(wait=False)
    while not (await asyncio.wait([running], timeout=1))[0]:
        activity.heartbeat()
        if on_shutdown and activity.is_worker_shutdown():
            on_shutdown.set()
    return running.result()
