"""Replies that are files."""

import asyncio
import threading
from collections.abc import AsyncIterator, Generator
from contextlib import closing, suppress
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

# A reader who takes longer over a chunk is cut off, since it holds a turn in the budget of exports.
CHUNK_BYTES = 256 * 1024
CHUNK_SECONDS_MAX = 30
CHUNKS_AHEAD_MAX = 64

# A route's options. A response class with this media type would make OpenAPI call the route's errors CSV too.
RETURNS_CSV: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
}
RETURNS_ZIP: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}}}},
}


def attachment(file_name: str, content: bytes, media_type: str) -> Response:
    return Response(content, headers=_saved_as(file_name), media_type=media_type)


def csv_file(file_name: str, content: bytes) -> Response:
    return attachment(file_name, content, "text/csv")


class StreamedCsv(StreamingResponse):
    """A thread makes the lines, up to CHUNKS_AHEAD_MAX ahead of the reader.

    So memory is bounded, and what makes the lines waits for a slow reader only if the file is a long one.
    """

    def __init__(self, file_name: str, first: bytes, rest: Generator[bytes]) -> None:
        self._first, self._rest, self._is_over = first, rest, False
        self._chunks: asyncio.Queue[bytes] = asyncio.Queue()
        self._room = threading.Semaphore(CHUNKS_AHEAD_MAX)
        super().__init__((), headers=_saved_as(file_name), media_type="text/csv")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(CHUNK_SECONDS_MAX):
                await send(message)

        making = asyncio.create_task(asyncio.to_thread(self._make, asyncio.get_running_loop()))
        making.add_done_callback(lambda _: self._chunks.put_nowait(b""))
        self.body_iterator = self._follow(making)
        try:
            with suppress(TimeoutError):
                await super().__call__(scope, receive, send_in_time)
        finally:
            self._is_over = True
            self._room.release()
            await asyncio.wait([making])

    def _make(self, loop: asyncio.AbstractEventLoop) -> None:
        with closing(self._rest):
            while self._room.acquire() and not self._is_over and (chunk := self._next_chunk()):
                loop.call_soon_threadsafe(self._chunks.put_nowait, chunk)

    def _next_chunk(self) -> bytes:
        chunk = bytearray()
        for line in self._rest:
            chunk += line
            if len(chunk) >= CHUNK_BYTES:
                break
        return bytes(chunk)

    async def _follow(self, making: asyncio.Task[None]) -> AsyncIterator[bytes]:
        yield self._first
        while chunk := await self._chunks.get():
            yield chunk
            self._room.release()
        await making  # a failure breaks the connection, so that a part never passes for the whole


def _saved_as(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{file_name}"'}
