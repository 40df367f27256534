import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import Engine

T = TypeVar("T")


async def in_transaction(engine: Engine, work: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    """Calls `work` with a connection, on a thread."""

    def run() -> T:
        with engine.begin() as conn:
            return work(conn, *args, **kwargs)

    return await asyncio.to_thread(run)
