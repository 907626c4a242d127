"""A message's files, or notes in place of those that cannot be had."""

from typing import TYPE_CHECKING

from holon.channels.base import ChannelError
from holon.core.text import one_line
from holon.work.enclosures import LARGEST, Upload

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse


def downloaded(name: str, response: "BaseHTTPResponse") -> Upload:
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
