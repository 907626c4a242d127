"""What Telegram and Slack have in common: text, JSON, and files that are fetched or explained."""

import json
from typing import Any, TypeVar

import msgspec
from urllib3 import BaseHTTPResponse

from holon.channels.base import ChannelError, Outgoing
from holon.core.text import one_line, storable, verbatim
from holon.work.enclosures import LARGEST, Upload

T = TypeVar("T")


def text_of(message: Outgoing) -> str:
    """In an approval, control characters are spelled out, since a chat would drop or obey them."""
    text = storable(f"{message.title}\n\n{message.text}").strip()
    return verbatim(text) if message.has_buttons else text


def json_object(response: BaseHTTPResponse) -> dict[str, Any]:
    """Empty if the body is anything else, such as a proxy's error page."""
    try:
        found = json.loads(response.read(LARGEST), object_hook=_without_nulls)
        # Half of a surrogate pair, in any one message, would otherwise make the whole batch unfit to store.
        return dict(json.loads(storable(json.dumps(found, ensure_ascii=False)))) if isinstance(found, dict) else {}
    except ValueError:
        return {}


def _without_nulls(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def read_as(kind: type[T], value: object) -> T | None:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return None


def answer_as(kind: type[T], value: object, url: str) -> T:
    if (answer := read_as(kind, value)) is None:
        raise strange_answer(url)
    return answer


def strange_answer(url: str) -> ChannelError:
    return ChannelError(f"{url} does not answer as this kind of service does; check url", is_doubtful=True)


def read_cursor(kind: type[T], cursor: str) -> T | None:
    try:
        return msgspec.json.decode(cursor, type=kind)
    except msgspec.DecodeError:
        return None


def write_cursor(cursor: msgspec.Struct) -> str:
    return msgspec.json.encode(cursor).decode()


def downloaded(name: str, response: BaseHTTPResponse) -> Upload:
    """Raises only if a later try may succeed, so that a file that is gone holds up no later message."""
    if response.status == 429 or response.status >= 500:
        raise ChannelError(f"{one_line(name)} could not be fetched (HTTP {response.status}); it will be tried again")
    if response.status != 200:
        return left_out(name, f"the service would not hand it over (HTTP {response.status})")
    data = b""
    for chunk in response.stream(2**20):
        if len(data := data + chunk) > LARGEST:
            return too_large(name)
    return Upload(name, data)


def too_large(name: str) -> Upload:
    return left_out(name, f"it is over {LARGEST >> 20} MiB")


def left_out(name: str, reason: str) -> Upload:
    """A note in place of a file, so that the agent knows of it and can say so."""
    return Upload(f"{name} (left out)", f"This message came with {name}, which was left out: {reason}.".encode())


def unreadable(name: str) -> Upload:
    return left_out(name, "only text and images can be read")
