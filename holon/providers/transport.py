"""A request to a model over HTTP."""

import json
import re
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

import urllib3

from holon.core.errors import underlying
from holon.core.models import Model
from holon.core.records import Values
from holon.core.sse import event_data
from holon.core.text import one_line
from holon.providers import failures
from holon.providers.base import Request
from holon.providers.failures import ModelError
from holon.system import proxies

CONNECT_SECONDS = 20
SHORTEST_KEY = 8  # anything shorter is a placeholder, and may be a common word
LARGEST_REPLY = 64 * 2**20  # as it is streamed, which takes some 300 bytes for a token

_shared_pool = cache(proxies.pool_for)  # so that the steps of a turn share a connection


class EndlessReplyError(Exception):
    pass


def stream(model: Model, request: Request, encoded: bytes, has_content: Callable[[Values], bool]) -> Iterator[Values]:
    """The reply's events. A server that sends only keep-alives times out like one that sends nothing."""
    patience = model.stall_timeout.total_seconds()
    deadline = time.monotonic() + patience

    def chunks(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
        received = 0
        while chunk := response.read1(65536):
            if time.monotonic() > deadline:
                raise ModelError(f"sent no content for {patience:g} s", "temporary")
            if (received := received + len(chunk)) > LARGEST_REPLY:
                raise EndlessReplyError
            yield chunk

    try:
        with pool_for(model).request(
            "POST",
            request.url,
            body=encoded,
            headers={"Content-Type": "application/json", "User-Agent": "holon", **request.headers},
            timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=patience),
            preload_content=False,
            retries=False,
            redirect=False,
        ) as response:
            if response.status != 200:
                raise failure_of(model, response)
            is_whole = "json" in response.headers.get("Content-Type", "")
            body = chunks(response)
            # A server may leave out the blank line that ends its last event.
            for data in [b"".join(body)] if is_whole else event_data(chain(body, [b"\n\n"])):
                if data == b"[DONE]":
                    return
                event = json.loads(data)
                if isinstance(event, list) or event.get("error") or event.get("type") == "error":
                    raise failures.of_response(200, _without_key(model, json.dumps(event)))
                if has_content(event):
                    deadline = time.monotonic() + patience
                yield event
    except urllib3.exceptions.ReadTimeoutError:
        raise ModelError(f"sent no content for {patience:g} s", "temporary") from None
    except (urllib3.exceptions.HTTPError, OSError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            trouble = "has a certificate that is not trusted (for a private CA, set ca_file)"
        else:
            trouble = f"cannot be reached at {model.base_url} ({one_line(str(underlying(error)))})"
        raise ModelError(trouble, "temporary") from None


def pool_for(model: Model) -> urllib3.PoolManager:
    return _shared_pool(model.base_url, model.ca_file)


def failure_of(model: Model, response: urllib3.BaseHTTPResponse) -> ModelError:
    body = _without_key(model, response.read(40_000).decode(errors="replace"))
    return failures.of_response(response.status, body, _retry_after(response))


def _without_key(model: Model, text: str) -> str:
    """Servers quote a wrong key back. This comes before the text is shortened, which could cut the key in two."""
    for spelling in (model.key, model.key.replace("/", "\\/")) if len(model.key) >= SHORTEST_KEY else ():
        text = text.replace(spelling, "[key]")
    return text


def _retry_after(response: urllib3.BaseHTTPResponse) -> float | None:
    for header, in_a_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", count := response.headers.get(header, "").strip()):
            return float(count) / in_a_second
    try:
        return urllib3.Retry().get_retry_after(response)  # which reads a date
    except urllib3.exceptions.InvalidHeader:
        return None
