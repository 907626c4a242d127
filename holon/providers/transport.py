"""A request to a model over HTTP, and what each failure means for trying again."""

import json
import re
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from typing import Any

import msgspec
import urllib3

from holon.core.models import Model
from holon.core.records import Values
from holon.core.sse import event_data
from holon.core.text import one_line, storable
from holon.providers.base import ModelError, Request
from holon.system import proxies

CONNECT_SECONDS = 20
LARGEST_REPLY = 256 * 2**20
_OVERFLOW = re.compile(
    r"context.(length|window|size)|(prompt|input) is too long|request_too_large|maximum number of tokens",
    re.IGNORECASE,
)
_IMAGES = re.compile(r"image|vision|multimodal", re.IGNORECASE)
_LASTING = re.compile(r"insufficient_quota|billing|credit balance|authentication_error|invalid_request_error")

_pool_for = cache(proxies.pool_for)  # so that the steps of a turn share a connection


def stream(model: Model, request: Request, has_content: Callable[[Values], bool]) -> Iterator[Values]:
    """The reply's events. A server that sends only keep-alives times out like one that sends nothing."""
    patience = model.stall_timeout.total_seconds()
    deadline = time.monotonic() + patience

    def chunks(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
        while chunk := response.read1(65536):
            if time.monotonic() > deadline:
                raise ModelError(f"sent no content for {patience:g} s", is_temporary=True)
            if response.tell() > LARGEST_REPLY:
                raise ModelError("sent a reply without end", is_temporary=True)
            yield chunk

    try:
        with _pool_for(request.url, model.ca_file).request(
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
            body = chunks(response)
            # A server may leave out the blank line that ends its last event.
            for data in [b"".join(body)] if is_whole else event_data(chain(body, [b"\n\n"])):
                if data == b"[DONE]":
                    return
                event = json.loads(data)
                if event.get("error") or event.get("type") == "error":
                    raise failure_in(event)
                if has_content(event):
                    deadline = time.monotonic() + patience
                yield event
    except urllib3.exceptions.ReadTimeoutError:
        raise ModelError(f"sent no content for {patience:g} s", is_temporary=True) from None
    except (urllib3.exceptions.HTTPError, OSError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            trouble = "has a certificate that is not trusted (for a private CA, set ca_file)"
        else:
            trouble = f"cannot be reached at {model.base_url} ({one_line(str(error.__cause__ or error))})"
        raise ModelError(trouble, is_temporary=True) from None


def failure_in(event: Values) -> ModelError:
    """An error inside a reply whose status was 200."""
    overflow, lasting = bool(_OVERFLOW.search(text := json.dumps(event))), bool(_LASTING.search(text))
    return ModelError(
        f"failed in its reply: {_message(event)}",
        is_temporary=not (overflow or lasting),
        overflow=overflow,
        may_be_the_images=bool(_IMAGES.search(_message(event))),
    )


def _refusal(response: urllib3.BaseHTTPResponse) -> ModelError:
    body = response.read(20_000).decode(errors="replace")
    try:
        message = _message(json.loads(body))
    except ValueError:
        message = one_line(body, 300)
    status = response.status
    if status == 413 or (status != 429 and _OVERFLOW.search(body)):
        return ModelError(
            f"answered {status}: {message}", is_temporary=False, overflow=True, may_be_the_images=status == 413
        )
    is_temporary = status in (408, 409) or status >= 500 or (status == 429 and "insufficient_quota" not in body)
    try:
        retry_after = urllib3.Retry().get_retry_after(response)
    except urllib3.exceptions.InvalidHeader:
        retry_after = None
    return ModelError(
        f"answered {status}: {message}",
        is_temporary=is_temporary,
        retry_after=retry_after if is_temporary else None,
        # Many servers say only that the content must be a string; llama-server names the image, under status 500.
        may_be_the_images=status in (400, 415, 422) or (status in (404, 500, 501) and bool(_IMAGES.search(message))),
    )


def _message(body: Any) -> str:
    while isinstance(body, dict | list) and body:
        inner = body[0] if isinstance(body, list) else body.get("error") or body.get("message")
        if not inner:
            break
        body = inner
    return one_line(storable(str(body)), 300)
