"""Reading a request body within its limits of size and time, and refusing JSON that could not be stored."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Annotated

from fastapi import Depends, Request
from fastapi.dependencies.utils import get_flat_params
from pydantic_core import from_json
from python_multipart.exceptions import FormParserError
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from lumbung.core.errors import BodyTooLarge, InvalidRequest, ServiceUnavailable

BODY_BYTES_MAX = 1_000_000
UPLOAD_BYTES_MAX = 10_000_000
FORM_WRAPPING_BYTES_MAX = 16_000
FORM_FIELDS_MAX = 20
LARGE_BODY_BYTES = 32_000
BODY_SECONDS_MAX = 15
UPLOAD_SECONDS_MAX = 180
SILENCE_SECONDS_MAX = 10
# Of uploads and refused bodies together. Taking in more would keep the event loop from other requests.
BULK_BYTES_PER_SECOND = 50_000_000
FILES_PREFIX = "/files/"


def require_fit(size: int, *, is_upload: bool) -> None:
    if is_upload and size > UPLOAD_BYTES_MAX + FORM_WRAPPING_BYTES_MAX:
        raise _file_too_large()
    if not is_upload and size > BODY_BYTES_MAX:
        raise BodyTooLarge(f"The request body is over {BODY_BYTES_MAX} bytes.", max_bytes=BODY_BYTES_MAX)


def _file_too_large() -> BodyTooLarge:
    message = f"A file may have {UPLOAD_BYTES_MAX // 1_000_000} MB, and this one is larger."
    return BodyTooLarge(message, max_bytes=UPLOAD_BYTES_MAX)


class Body:
    """One request's body as it arrives."""

    _bulk_free_at = 0.0  # for the whole process

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self.has_ended = False

    async def read(self, make_room: Callable[[], Awaitable[None]]) -> bytes:
        """Awaits `make_room` once, if it turns out large."""
        content, has_room, deadline = bytearray(), False, _now() + BODY_SECONDS_MAX
        while not self.has_ended:
            content += await self._next_part(deadline)
            require_fit(len(content), is_upload=False)
            if len(content) > LARGE_BODY_BYTES and not has_room:
                await make_room()
                has_room = True
        return bytes(content)

    async def read_upload(self, make_room: Callable[[], Awaitable[None]]) -> bytes:
        """It stays in a file until it is whole and `make_room` has returned, so a slow sender takes no memory."""
        deadline = _now() + UPLOAD_SECONDS_MAX
        with TemporaryFile() as file:
            while not self.has_ended:
                file.write(await self._next_bulk_part(deadline))
                require_fit(file.tell(), is_upload=True)
            await make_room()
            file.seek(0)
            return file.read()

    async def discard(self) -> None:
        """Many clients read no reply until they have sent everything."""
        deadline = _now() + BODY_SECONDS_MAX
        with suppress(ServiceUnavailable, ClientDisconnect):
            while not self.has_ended and _now() < deadline:
                await self._next_bulk_part(deadline)

    async def _next_bulk_part(self, deadline: float) -> bytes:
        part = await self._next_part(deadline)
        Body._bulk_free_at = max(Body._bulk_free_at, _now()) + len(part) / BULK_BYTES_PER_SECOND
        await asyncio.sleep(Body._bulk_free_at - _now())
        return part

    async def _next_part(self, deadline: float) -> bytes:
        try:
            async with asyncio.timeout_at(min(deadline, _now() + SILENCE_SECONDS_MAX)):
                message = await self._receive()
        except TimeoutError:
            raise ServiceUnavailable("The request's body did not arrive in time. Send it again.") from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        self.has_ended = not message.get("more_body")
        return bytes(message.get("body", b""))


def _now() -> float:
    return asyncio.get_running_loop().time()


def replaying(body: bytes, receive: Receive) -> Receive:
    """Gives a body that has been read once more, in one message."""
    unread = [body]

    async def replay() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return replay


def check_json(body: bytes) -> object:
    """This parser refuses deep nesting, NaN and half a surrogate pair, all of which the standard one lets in."""
    try:
        parsed = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise InvalidRequest(f"The body is not usable JSON: {error}", rule="json") from None
    if b"\\u0000" in body.replace(b"\\\\", b""):
        raise InvalidRequest("Text must not contain the NUL character.")
    return parsed


async def _raw_body(request: Request) -> bytes:
    return await request.body()


async def _uploaded_file(request: Request) -> bytes:
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    content = await (_file_of_form(request) if is_form else request.body())
    if len(content) > UPLOAD_BYTES_MAX:
        raise _file_too_large()
    return content


async def _file_of_form(request: Request) -> bytes:
    try:
        form = await request.form(max_files=1, max_fields=FORM_FIELDS_MAX)
    except (HTTPException, FormParserError):
        raise InvalidRequest("The multipart form is damaged, or holds more than one file.", rule="form") from None
    try:
        # An option that was silently dropped could change how the file is read.
        for option in get_flat_params(request.scope["route"].dependant):
            if option.alias in form and option.alias not in request.query_params:
                raise InvalidRequest(f"Give {option.alias} in the address's query, not in the form.", rule="form")
        file = next((part for _, part in form.multi_items() if isinstance(part, UploadFile)), None)
        if file is None:
            raise InvalidRequest("The multipart form holds no whole file. Its part needs a filename.", rule="form")
        return await file.read()
    finally:
        await form.close()


RawBody = Annotated[bytes, Depends(_raw_body)]
# A route under /files/ takes an `Upload`, and gives RAW_UPLOAD as its `openapi_extra`.
Upload = Annotated[bytes, Depends(_uploaded_file)]
_FILE = {"type": "string", "format": "binary"}
RAW_UPLOAD = {
    "requestBody": {
        "required": True,
        "content": {
            "application/octet-stream": {"schema": _FILE},
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
        },
    }
}
