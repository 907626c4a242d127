import io
import random

from PIL import Image


def picture(size=(40, 30), kind="PNG", colour="teal", mode="RGB", **options):
    Image.new(mode, size, colour).save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def noise(size):
    """A PNG that does not compress."""
    pixels = random.Random(1).randbytes(size[0] * size[1] * 3)
    Image.frombytes("RGB", size, pixels).save(buffer := io.BytesIO(), "PNG", compress_level=0)
    return buffer.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))
