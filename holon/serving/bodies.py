"""Reading a request's body, within limits of size and time."""

import asyncio
import re

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from holon.core.errors import InvalidError
from holon.core.records import Values
from holon.work.enclosures import Upload

BODY_SECONDS = 120
LARGEST_JSON = 2 * 2**20
LARGEST_FORM = 64 * 2**20
SMALL_BODY = 256 * 1024
MOST_AT_ONCE = 4  # larger bodies that are in memory
MOST_WAITING = 100
_HANG_UP = {"Connection": "close"}


class _LargeBodies:
    """Only a few are read at once. One that waits is not read, so the rest of it stays with its sender."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(MOST_AT_ONCE)
        self._waiting = 0

    async def admit(self) -> None:
        """Its place is kept until the request has been answered, since its body is held for that long."""
        if self._waiting >= MOST_WAITING:
            refusal = f"{MOST_WAITING} large bodies are waiting to be read; send this one again later"
            raise HTTPException(429, refusal, _HANG_UP | {"Retry-After": "10"})
        self._waiting += 1
        try:
            await self._places.acquire()
        finally:
            self._waiting -= 1
        request = asyncio.current_task()
        assert request
        request.add_done_callback(lambda _: self._places.release())


_large_bodies = _LargeBodies()


async def read_body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"the body is over the limit of {limit} bytes; send less", _HANG_UP)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                if len(body) <= SMALL_BODY < len(body) + len(chunk):
                    await _large_bodies.admit()
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"the body took over {BODY_SECONDS} s; send it again", _HANG_UP) from None
    return bytes(body)


async def read_json(request: Request) -> Values:
    try:
        return msgspec.json.decode(await read_body(request, LARGEST_JSON) or b"{}", type=Values)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InvalidError(f"the body is not a JSON object ({error}); send one") from None


async def read_form(request: Request) -> tuple[dict[str, str], list[Upload]]:
    """Its texts by name, with the line ends of Unix; and its files."""
    body = await read_body(request, LARGEST_FORM)

    async def replay() -> Message:
        return {"type": "http.request", "body": body}

    texts, uploads = {}, []
    async with Request(request.scope, replay).form(max_part_size=LARGEST_JSON) as form:
        for name, value in form.multi_items():
            if isinstance(value, str):
                texts[name] = value.replace("\r\n", "\n")
            elif value.filename:  # a browser sends a nameless one where none was chosen
                uploads.append(Upload(value.filename, await value.read()))
    return texts, uploads


def whole_number(name: str, text: str | None) -> int | None:
    if text is not None and not re.fullmatch(r"[0-9]{1,12}", text):
        raise InvalidError(f"{name} is not a whole number; write digits only")
    return None if text is None else int(text)
