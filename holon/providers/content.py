"""What a delivery or a tool's result says to a model, in any API: its text, and its images."""

from base64 import b64encode
from typing import NamedTuple

from holon.core.entries import Delivered, ToolResult
from holon.core.records import Values
from holon.providers.base import Prompt, json_text

LONG_FIELDS = ("content", "output", "brief")  # a result has one at most


class Picture(NamedTuple):
    media_type: str
    data: str  # in base64

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


class Content(NamedTuple):
    text: str
    pictures: list[Picture]


def content_of(entry: Delivered | ToolResult, prompt: Prompt) -> Content:
    lines = [entry.text if isinstance(entry, Delivered) else tool_message(entry.result)]
    pictures = []
    for image in entry.images:
        if reason := prompt.withheld.get((entry.seq, image.path)):
            lines.append(f"[The image {image.path} ({image}) is not shown: {reason}]")
        else:
            pictures.append(Picture(image.media_type, b64encode(prompt.read_image(image)).decode()))
    return Content("\n".join(lines), pictures)


def tool_message(result: Values) -> str:
    """One line of JSON with the short fields, and then the long text as it is, so that it can be copied exactly."""
    short = {key: value for key, value in result.items() if key != "images"}
    for key in LONG_FIELDS:
        if isinstance(text := short.get(key), str) and text:
            del short[key]
            return f"{json_text(short)}\n{text}"
    if isinstance(error := short.get("error"), str) and "\n" in error:  # its further lines quote something
        short["error"], _, quoted = error.partition("\n")
        return f"{json_text(short)}\n{quoted}"
    return json_text(short)
