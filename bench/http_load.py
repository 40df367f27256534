"""A load generator that does little, since it shares the cores with the server it measures."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass

import uvloop

from api.signing import signature
from devstack.ports import LOOPBACK

DEVICE_ID = "benchmark-device-0123456789abcdef"


@dataclass(frozen=True)
class Load:
    per_second: float
    milliseconds: list[float]


def signed_request(path: str, token: str, **fields: object) -> bytes:
    body, timestamp = json.dumps(fields).encode(), str(int(time.time()))
    head = (
        f"POST {path} HTTP/1.1\r\nHost: {LOOPBACK}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        f"Authorization: Bearer {token}\r\nX-Meta-Device-Id: {DEVICE_ID}\r\nX-Meta-Timestamp: {timestamp}\r\n"
        f"X-Meta-Sign: {signature(DEVICE_ID, path, timestamp, body)}\r\n\r\n"
    )
    return head.encode() + body


def drive(port: int, next_request: Callable[[], bytes], *, clients: int, seconds: float) -> Load:
    """Each client sends its next request when the last is answered. Any reply but 200 ends the benchmark."""
    milliseconds: list[float] = []

    async def client(deadline: float) -> None:
        reader, writer = await asyncio.open_connection(LOOPBACK, port)
        while time.perf_counter() < deadline:
            request, sent_at = next_request(), time.perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(head.partition(b"content-length:")[2].partition(b"\r")[0]))
            milliseconds.append((time.perf_counter() - sent_at) * 1000)
            if not head.startswith(b"HTTP/1.1 200"):
                raise SystemExit(f"A request was refused: {body.decode()}")
        writer.close()

    async def all_clients() -> float:
        started_at = time.perf_counter()
        await asyncio.gather(*(client(started_at + seconds) for _ in range(clients)))
        return time.perf_counter() - started_at

    elapsed = uvloop.run(all_clients())
    return Load(len(milliseconds) / elapsed, milliseconds)
