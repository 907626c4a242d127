"""Reading a request's body, within limits of size and time."""

import asyncio

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request

from holon.core.errors import InvalidError
from holon.core.records import Values

BODY_SECONDS = 120
LARGEST_JSON = 2 * 2**20
_HANG_UP = {"Connection": "close"}


async def read_body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"the body is over the limit of {limit} bytes; send less", _HANG_UP)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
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
