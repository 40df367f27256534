"""Replies that are files."""

import asyncio
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile
from typing import Any

from fastapi import Response
from starlette.types import Receive, Scope, Send

# A reader who takes longer over a chunk is cut off, since it holds a turn in the budget of exports.
CHUNK_BYTES = 256 * 1024
CHUNK_SECONDS_MAX = 30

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


class SpooledCsv(Response):
    """Takes `csv_lines` into a file with no name, so that a slow reader holds neither memory nor a connection."""

    def __init__(self, file_name: str, lines: Iterable[bytes]) -> None:
        with ExitStack() as on_failure:
            self._file = on_failure.enter_context(TemporaryFile())
            self.rows = sum(1 for _ in map(self._file.write, lines)) - 2  # the byte-order mark and the header
            on_failure.pop_all()
        headers = _saved_as(file_name) | {"Content-Length": str(self._file.tell())}
        super().__init__(headers=headers, media_type="text/csv")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._file, suppress(TimeoutError):
            self._file.seek(0)
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            more = True
            while more:
                chunk = await asyncio.to_thread(self._file.read, CHUNK_BYTES)
                more = bool(chunk)
                async with asyncio.timeout(CHUNK_SECONDS_MAX):
                    await send({"type": "http.response.body", "body": chunk, "more_body": more})


def _saved_as(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{file_name}"'}
