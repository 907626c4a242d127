"""What Telegram and Slack have in common: a message as one text, and answers in JSON."""

import json
from typing import Any, TypeVar

import msgspec
from urllib3 import BaseHTTPResponse

from holon.channels.base import ChannelError, Outgoing
from holon.core.text import storable, verbatim
from holon.work.enclosures import LARGEST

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
