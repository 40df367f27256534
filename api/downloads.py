"""Replies that are files."""

import asyncio
import os
from collections.abc import AsyncIterator, Generator
from contextlib import closing, suppress
from itertools import takewhile
from tempfile import TemporaryFile
from typing import IO, Any

from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

# A reader who takes longer over a chunk is cut off, since it holds a turn in the budget of exports.
CHUNK_BYTES = 256 * 1024
CHUNK_SECONDS_MAX = 30
FOLLOW_SECONDS = 0.2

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
    """A thread writes the lines to a file with no name, and the reader follows it there.

    So the lines are made at their own pace, and a slow reader holds neither memory nor what makes them.
    """

    def __init__(self, file_name: str, first: bytes, rest: Generator[bytes]) -> None:
        self._first, self._rest, self._is_over = first, rest, False
        super().__init__((), headers=_saved_as(file_name), media_type="text/csv")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(CHUNK_SECONDS_MAX):
                await send(message)

        with closing(self._rest), TemporaryFile() as file, suppress(TimeoutError):
            writing = asyncio.create_task(asyncio.to_thread(self._write, file))
            self.body_iterator = self._follow(file, writing)
            try:
                await super().__call__(scope, receive, send_in_time)
            finally:
                self._is_over = True
                await asyncio.wait([writing])

    def _write(self, file: IO[bytes]) -> None:
        with closing(self._rest):
            file.write(self._first)
            file.writelines(takewhile(lambda _: not self._is_over, self._rest))
        file.flush()

    async def _follow(self, file: IO[bytes], writing: asyncio.Task[None]) -> AsyncIterator[bytes]:
        sent = 0
        while True:
            is_written = writing.done()
            chunk = await asyncio.to_thread(os.pread, file.fileno(), CHUNK_BYTES, sent)
            sent += len(chunk)
            if chunk:
                yield chunk
            elif is_written:
                await writing  # a failure breaks the connection, so that a part never passes for the whole
                return
            if len(chunk) < CHUNK_BYTES:
                await asyncio.wait([writing], timeout=FOLLOW_SECONDS)


def _saved_as(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{file_name}"'}
