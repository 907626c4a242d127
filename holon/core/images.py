"""Images, and what comes with a message. The journal holds only their descriptions; the bytes are attachments."""

import re

from msgspec import Struct

PIXELS_PER_TOKEN = 750  # Anthropic's rule, which gives more tokens than the others' do

# PNG, JPEG, GIF, WebP, TIFF and BMP. Text can begin like the last, but has no NUL.
_SIGNATURE = rb"(?s)\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a.{0,800}\0|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0"


class Image(Struct, frozen=True, omit_defaults=True):
    path: str
    media_type: str
    width: int
    height: int
    bytes: int
    scaled_from: str = ""  # such as "3840x2160"

    @property
    def tokens(self) -> int:
        return self.width * self.height // PIXELS_PER_TOKEN + 1

    def __str__(self) -> str:
        scaled = f", scaled down from {self.scaled_from}" if self.scaled_from else ""
        return f"{self.width}x{self.height}{scaled}"


class Enclosure(Struct, frozen=True, omit_defaults=True):
    """A file that was sent with a message. It is evidence, whoever sent it."""

    name: str
    path: str
    image: Image | None = None
    is_binary: bool = False  # neither text nor an image


def is_image(data: bytes) -> bool:
    return re.match(_SIGNATURE, data) is not None
