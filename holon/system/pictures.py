"""Making an image one that every model API accepts. A provider refuses a whole request over one bad image."""

import warnings
import zlib
from io import BytesIO
from typing import NamedTuple

from PIL import Image, ImageOps

from holon.core.errors import InvalidError

LONGEST_SIDE = 2000  # Anthropic's limit for a request with many images
LARGEST = 3 * 2**20  # which stays under 5 MB in base64
MOST_PIXELS = 80_000_000  # of what is decoded
READ_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP")
SENT_FORMATS = ("PNG", "JPEG", "WEBP")
_ORIENTATION = 0x0112


class Picture(NamedTuple):
    data: bytes
    format: str
    size: tuple[int, int]
    original_size: tuple[int, int]


def fitted(data: bytes) -> Picture:
    """The very same bytes if they will do."""
    data = _without_damaged_extras(data) if data.startswith(b"\x89PNG") else data
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(data), formats=READ_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image.load()
            if len(data) <= LARGEST and _will_do(image):
                return Picture(data, image.format or "", image.size, image.size)
            return _converted(image)
    except Image.DecompressionBombError:
        raise InvalidError(f"the image has over {MOST_PIXELS // 10**6} megapixels; scale it down") from None
    except (OSError, ValueError, SyntaxError, EOFError):  # Pillow's words for a damaged file
        raise InvalidError("the image is damaged or incomplete; save it again") from None


def _without_damaged_extras(png: bytes) -> bytes:
    """Browsers pass over an optional chunk with a wrong checksum, such as a colour profile. Pillow refuses the file."""
    kept, start = [png[:8]], 8
    while start + 12 <= len(png):
        chunk = png[start : start + 12 + int.from_bytes(png[start : start + 4])]
        if not chunk[4:5].islower() or zlib.crc32(chunk[4:-4]).to_bytes(4) == chunk[-4:]:
            kept.append(chunk)
        start += len(chunk)
    return b"".join([*kept, png[start:]])


def _will_do(image: Image.Image) -> bool:
    is_upright_and_still = image.getexif().get(_ORIENTATION, 1) == 1 and not getattr(image, "is_animated", False)
    is_plain = image.format in SENT_FORMATS and image.mode != "CMYK"
    return is_plain and is_upright_and_still and max(image.size) <= LONGEST_SIDE


def _converted(image: Image.Image) -> Picture:
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I;16"):  # a plain conversion would turn all but the darkest greys white
        upright = upright.point(lambda value: value / 256)
    small = upright.convert("RGBA")
    small.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    flat = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small).convert("RGB")
    is_photo = image.format in ("JPEG", "MPO")
    if not is_photo and len(lossless := _encoded(flat, "PNG")) <= LARGEST:  # which keeps a screenshot's text sharp
        return Picture(lossless, "PNG", flat.size, upright.size)
    return Picture(_encoded(flat, "JPEG"), "JPEG", flat.size, upright.size)


def _encoded(image: Image.Image, kind: str) -> bytes:
    image.save(buffer := BytesIO(), kind)
    return buffer.getvalue()
