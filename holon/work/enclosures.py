"""Files that are sent with a message."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from holon.core.entries import Message
from holon.core.errors import InvalidError
from holon.core.images import Enclosure, is_image
from holon.core.masking import masked
from holon.core.text import decode, one_line
from holon.home import attachments
from holon.home.layout import Agent
from holon.home.store import View

LARGEST = 16 * 2**20
MOST_FILES = 20


class Upload(NamedTuple):
    name: str
    data: bytes


def keep(view: View, uploads: Sequence[Upload], *, is_from_afar: bool = False) -> list[Enclosure]:
    """A sender who is far away has no path to name instead, so whatever they send is kept."""
    if is_from_afar:
        return [_keep_anyhow(view, one_line(name, 200), data) for name, data in uploads]
    check(uploads)
    return [_keep(view, one_line(name, 200), data) for name, data in uploads]


def check(uploads: Sequence[Upload]) -> None:
    """As far as that is quick: a damaged image is found only when it is kept."""
    if len(uploads) > MOST_FILES:
        raise InvalidError(f"a message takes {MOST_FILES} files at most; name their folder in its text")
    remedy = "name its path in the text instead, and the agent can look at it with commands"
    for name, data in uploads:
        if len(data) > LARGEST:
            raise InvalidError(f"{one_line(name, 200)} is over {LARGEST >> 20} MiB; {remedy}")
        if not is_image(data) and "\0" in decode(data):
            raise InvalidError(f"{one_line(name, 200)} is neither text nor an image; {remedy}")


def _keep(view: View, name: str, data: bytes) -> Enclosure:
    if is_image(data):
        try:
            image = attachments.keep_image(view.agent, data)
        except InvalidError as error:
            raise InvalidError(f"{name}: {error}") from None
        return Enclosure(name, image.path, image)
    text = masked(view.provider_keys, decode(data))
    return Enclosure(name, str(attachments.keep(view.agent, text.encode(), "txt")))


def _keep_anyhow(view: View, name: str, data: bytes) -> Enclosure:
    try:
        check([Upload(name, data)])
        return _keep(view, name, data)
    except InvalidError:
        suffix = re.search(r"\.([A-Za-z0-9]{1,8})$", name)
        return Enclosure(name, str(attachments.keep(view.agent, data, suffix[1] if suffix else "bin")), is_binary=True)


def as_messages(agent: Agent, message: Message) -> list[Message]:
    """What came with a message, each as a message of its own that is only evidence."""
    return [
        Message(
            id=f"{message.id}-{number}",
            at=message.at,
            origin="external",
            source=file.name,
            text=_text_of(agent, file),
            work_item=message.work_item,
        )
        for number, file in enumerate(message.files, 1)
    ]


def _text_of(agent: Agent, file: Enclosure) -> str:
    path = attachments.present_place(agent, file.path)
    if file.image:
        return f"An image ({file.image}) that was sent with the message above. It is kept as {path}"
    if file.is_binary:
        return f"A file that was sent with the message above. It is kept as {path}; look at it with commands."
    try:
        return path.read_text(encoding="utf-8") or "(This file is empty.)"
    except FileNotFoundError:
        return "(This file is no longer kept.)"
