"""What a server's tool returned, as the model gets it. The call has been made, so nothing here may fail."""

import json
import mimetypes
from base64 import b64decode
from contextlib import suppress
from typing import Any

import msgspec

from holon.core.errors import HolonError, explain
from holon.core.images import Image, is_image
from holon.core.masking import masked
from holon.core.records import Values
from holon.core.text import clip, one_line, weight
from holon.home import attachments, config
from holon.home.layout import Agent
from holon.tools.mcp import structured

LONGEST_TEXT = 24_000  # characters
SHORTEST_TEXT = 200
MOST_IMAGES = 20  # any further ones are only named
_SHOWN_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def for_model(agent: Agent, result: Values, room: int) -> Values:
    """Its text and the descriptions of its images take about `room` bytes at most."""
    given = result.get("content") or []
    blocks = [_as_block(block) for block in (given if isinstance(given, list) else [given])]
    reader = _Reader(agent)
    lines = [reader.text_for(block) for block in blocks]
    if (data := structured.beyond(blocks, result.get("structuredContent"))) is not None:
        lines.append(json.dumps(data, ensure_ascii=False))
    text = masked(reader.provider_keys, "\n".join(lines))
    if result.get("isError") and not text.strip():
        text = "the tool failed, and gave no reason"
    images = {"images": msgspec.to_builtins(reader.images)} if reader.images else {}
    return _bounded(agent, "error" if result.get("isError") else "content", text, room - weight(images)) | images


class _Reader:
    """Each block becomes text. Binary data is stored, and leaves a note at its place."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.provider_keys = config.provider_keys(agent.home)
        self.images: list[Image] = []

    def text_for(self, block: Values) -> str:
        match block:
            case {"type": "resource_link"}:
                facts = [block.get(key) for key in ("uri", "name", "title", "mimeType")]
                size = f"{block['size']} bytes" if "size" in block else ""
                description = f": {block['description']}" if block.get("description") else ""
                return f"[{_about('link', *facts, size)}{description}]"
            case {"resource": {"text": str(text)} as resource}:
                return f"[{_about('resource', resource.get('uri'), resource.get('mimeType'))}]\n{text}"
            case {"resource": {"blob": str(encoded)} as resource}:
                media_type = str(resource.get("mimeType") or "")
                return self._note(_about("resource", resource.get("uri"), media_type), media_type, encoded)
            case {"type": "image" | "audio" as kind, "data": str(encoded)}:
                media_type = str(block.get("mimeType") or "")
                return self._note(_about(kind, media_type), media_type, encoded)
            case {"text": str(text)}:
                return text
        return json.dumps(block, ensure_ascii=False)  # of a kind that Holon does not know

    def _note(self, about: str, media_type: str, encoded: str) -> str:
        try:
            data = b64decode(encoded.rpartition("base64,")[2] + "==")  # some send a data: URL, or leave out the padding
        except ValueError:
            return f"[{about}: not shown, as its data is not base64]"
        try:
            return f"[{about}: {self._keep(data, media_type)}]"
        except (HolonError, OSError) as error:
            return f"[{about}: not shown ({explain(error)})]"
        except Exception as error:  # an image decoder may raise anything over a damaged file
            return f"[{about}: not shown, as it cannot be read ({type(error).__name__})]"

    def _keep(self, data: bytes, media_type: str) -> str:
        if (is_image(data) or media_type in _SHOWN_TYPES) and len(self.images) < MOST_IMAGES:
            image = attachments.keep_image(self.agent, data)
            if image not in self.images:
                self.images.append(image)
            return f"{image}, kept as {image.path}"
        path = attachments.keep(self.agent, masked(self.provider_keys, data), _suffix_for(media_type), prefix="mcp-")
        return f"{len(data)} bytes, kept as {path}"


def _as_block(value: Any) -> Values:
    if isinstance(value, dict):
        return value
    return {"type": "text", "text": value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}


def _about(kind: str, *facts: object) -> str:
    known = dict.fromkeys(one_line(str(fact), 2000) for fact in facts if fact)
    return f"{kind} {', '.join(known)}".rstrip()


def _suffix_for(media_type: str) -> str:
    plain = media_type.partition(";")[0].strip().lower()
    suffix = mimetypes.guess_extension(plain) or mimetypes.guess_extension(plain.replace("/", "/x-"))  # audio/x-wav
    return (suffix or ".bin").removeprefix(".")


def _bounded(agent: Agent, key: str, text: str, room: int) -> Values:
    limit = LONGEST_TEXT
    while limit > SHORTEST_TEXT and weight(clip(text, limit)) > room:
        limit = limit * 9 // 10
    bounded = {key: clip(text, limit)}
    if len(text) > limit:
        with suppress(HolonError, OSError):
            bounded["whole_result"] = str(attachments.keep(agent, text.encode(), "txt", prefix="mcp-"))
    return bounded
