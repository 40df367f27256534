"""Requests that start on time whether or not earlier ones have been answered."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from devstack.ports import LOOPBACK

ANSWER_SECONDS_MAX = 90


class Reply(NamedTuple):
    status: int  # 0 if there was none
    milliseconds: float


def plain_request(method: str, path: str, *headers: str, body: bytes = b"", size: int | None = None) -> bytes:
    lines = [f"{method} {path} HTTP/1.1", f"Host: {LOOPBACK}", f"Content-Length: {size or len(body)}", *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body


def from_own_address(user_id: int, request: bytes) -> bytes:
    """As the proxy passes it on."""
    return request.replace(b"\r\n", b"\r\nX-Forwarded-For: 2001:db8:%x::1\r\n" % user_id, 1)


class Client:
    """Uses a connection again if one is free, and otherwise opens another."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._free: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self._opened: list[asyncio.StreamWriter] = []

    async def send(self, *parts: bytes, reuse: bool = True) -> Reply:
        sent_at = time.perf_counter()
        try:
            async with asyncio.timeout(ANSWER_SECONDS_MAX):
                reader, writer = self._free.pop() if self._free else await self._open()
                writer.writelines(parts)
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(head.partition(b"content-length:")[2].partition(b"\r")[0]))
        except (OSError, asyncio.IncompleteReadError):
            return Reply(0, (time.perf_counter() - sent_at) * 1000)
        if reuse:
            self._free.append((reader, writer))
        return Reply(int(head.split()[1]), (time.perf_counter() - sent_at) * 1000)

    def close(self) -> None:
        for writer in self._opened:
            writer.transport.abort()

    async def _open(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        reader, writer = await asyncio.open_connection(LOOPBACK, self._port)
        self._opened.append(writer)
        return reader, writer


async def paced(ask: Callable[[], Awaitable[Reply]], per_second: float, goes_on: Callable[[], bool]) -> list[Reply]:
    started_at, asked = time.perf_counter(), []
    while goes_on():
        asked.append(asyncio.ensure_future(ask()))
        await asyncio.sleep(max(0, started_at + len(asked) / per_second - time.perf_counter()))
    return await asyncio.gather(*asked)


def during(seconds: float) -> Callable[[], bool]:
    deadline = time.perf_counter() + seconds
    return lambda: time.perf_counter() < deadline
