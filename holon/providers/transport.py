"""HTTP and Server-Sent Events."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import msgspec
import urllib3

from holon.core.models import Model
from holon.core.records import Values
from holon.core.text import one_line, storable
from holon.providers.base import ModelError, Request

CONNECT_SECONDS = 20
LARGEST_REPLY = 256 * 2**20
_OVERFLOW = re.compile(
    r"context.(length|window|size)|(prompt|input) is too long|request_too_large|maximum number of tokens",
    re.IGNORECASE,
)
_LASTING = re.compile(r"insufficient_quota|billing|credit balance|authentication_error|invalid_request_error")


def stream(model: Model, request: Request, has_content: Callable[[Values], bool]) -> Iterator[Values]:
    """The reply's events. A server that sends only keep-alives times out like one that sends nothing."""
    patience = model.stall_timeout.total_seconds()
    deadline = time.monotonic() + patience

    def chunks(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
        while chunk := response.read1(65536):
            if time.monotonic() > deadline:
                raise ModelError(f"sent no content for {patience:g} s", passing=True)
            if response.tell() > LARGEST_REPLY:
                raise ModelError("sent a reply without end", passing=True)
            yield chunk

    try:
        with pool(request.url, model.ca_file).request(
            "POST",
            request.url,
            body=msgspec.json.encode(request.body),
            headers={"Content-Type": "application/json", "User-Agent": "holon", **request.headers},
            timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=patience),
            preload_content=False,
            retries=False,
            redirect=False,
        ) as response:
            if response.status != 200:
                raise _refusal(response)
            is_whole = "json" in response.headers.get("Content-Type", "")
            for data in [b"".join(chunks(response))] if is_whole else event_data(chunks(response)):
                if data == b"[DONE]":
                    return
                event = json.loads(data)
                if event.get("error") or event.get("type") == "error":
                    raise failure_in(event)
                if has_content(event):
                    deadline = time.monotonic() + patience
                yield event
    except urllib3.exceptions.ReadTimeoutError:
        raise ModelError(f"sent no content for {patience:g} s", passing=True) from None
    except (urllib3.exceptions.HTTPError, OSError) as error:
        cause = error.__cause__ or error
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise ModelError(
                "has a certificate that is not trusted (for a private CA, set ca_file)", passing=True
            ) from None
        raise ModelError(f"cannot be reached at {model.base_url} ({one_line(str(cause))})", passing=True) from None


def event_data(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The data of each event in a stream, however it is cut into chunks."""
    data: list[bytes] = []
    for line in _lines(chunks):
        if line.startswith(b"data:"):
            data.append(line[5:].removeprefix(b" "))
        elif not line:
            if joined := b"\n".join(data).strip():
                yield joined
            data = []


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    unfinished = b""
    for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        yield from (line.removesuffix(b"\r") for line in lines)
    yield from (unfinished, b"")


def failure_in(event: Values) -> ModelError:
    """An error inside a reply whose status was 200."""
    overflow, lasting = bool(_OVERFLOW.search(text := json.dumps(event))), bool(_LASTING.search(text))
    return ModelError(f"failed in its reply: {_message(event)}", passing=not (overflow or lasting), overflow=overflow)


def _refusal(response: urllib3.BaseHTTPResponse) -> ModelError:
    body = response.read(20_000).decode(errors="replace")
    try:
        message = _message(json.loads(body))
    except ValueError:
        message = one_line(body, 300)
    status = response.status
    if status == 413 or (status != 429 and _OVERFLOW.search(body)):
        return ModelError(f"answered {status}: {message}", passing=False, overflow=True)
    passing = status in (408, 409) or status >= 500 or (status == 429 and "insufficient_quota" not in body)
    try:
        retry_after = urllib3.Retry().get_retry_after(response)
    except urllib3.exceptions.InvalidHeader:
        retry_after = None
    return ModelError(f"answered {status}: {message}", passing=passing, retry_after=retry_after if passing else None)


def _message(body: Any) -> str:
    while isinstance(body, dict | list) and body:
        inner = body[0] if isinstance(body, list) else body.get("error") or body.get("message")
        if not inner:
            break
        body = inner
    return one_line(storable(str(body)), 300)


@cache
def pool(url: str, ca_file: str | None) -> urllib3.PoolManager:
    ca_certs = ca_file and os.path.expanduser(ca_file)
    if any(name.lower().endswith("_proxy") for name in os.environ):
        from urllib.request import getproxies, proxy_bypass

        target = urllib3.util.parse_url(url)
        proxy = getproxies().get(target.scheme or "")
        if proxy and target.host not in ("127.0.0.1", "localhost", "[::1]") and not proxy_bypass(target.netloc or ""):
            from urllib.parse import unquote

            address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
            headers = urllib3.make_headers(proxy_basic_auth=unquote(address.auth)) if address.auth else None
            return urllib3.ProxyManager(address._replace(auth=None).url, proxy_headers=headers, ca_certs=ca_certs)
    return urllib3.PoolManager(ca_certs=ca_certs)
