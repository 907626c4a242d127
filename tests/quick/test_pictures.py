import pytest
from PIL import Image as Pillow
from support.pictures import noise, opened, picture

from holon.core import gallery
from holon.core.entries import Delivered, Reply
from holon.core.errors import InvalidError
from holon.core.images import Image, is_image
from holon.system.pictures import LARGEST, fitted


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_an_image_that_will_do_is_kept_to_the_byte(kind):
    assert is_image(data := picture(kind=kind))
    assert fitted(data).data == data


@pytest.mark.parametrize(
    ("data", "kind", "size"),
    [
        (picture(kind="BMP"), "PNG", (40, 30)),
        (picture(kind="TIFF"), "PNG", (40, 30)),
        (picture(kind="GIF"), "PNG", (40, 30)),
        (picture(kind="JPEG", mode="CMYK"), "JPEG", (40, 30)),
        (picture((400, 8000)), "PNG", (100, 2000)),
        (picture((9000, 1)), "PNG", (2000, 1)),
    ],
    ids=["bmp", "tiff", "gif", "cmyk", "tall", "thin"],
)
def test_any_other_is_converted(data, kind, size):
    assert is_image(data)
    assert (opened(fitted(data).data).format, opened(fitted(data).data).size) == (kind, size)


def test_a_heavy_image_is_compressed_and_a_photo_is_turned_upright():
    assert len(heavy := noise((1200, 1200))) > LARGEST > len(fitted(heavy).data)
    (exif := Pillow.Exif())[0x0112] = 6
    assert fitted(picture(kind="JPEG", exif=exif)).size == (30, 40)


def test_what_is_transparent_becomes_white():
    converted = fitted(picture((3000, 10), mode="RGBA", colour=(0, 0, 0, 0)))
    assert opened(converted.data).getpixel((0, 0)) == (255, 255, 255)


def test_a_damaged_or_vast_image_is_refused():
    for data in (noise((50, 50))[:3000], b"\x89PNG\r\n\x1a\n", picture(kind="JPEG")[:200]):
        with pytest.raises(InvalidError, match="damaged"):
            fitted(data)
    with pytest.raises(InvalidError, match="megapixels"):
        fitted(picture((10_000, 9000), mode="1", colour=0))


@pytest.mark.parametrize("text", [b"BMW sales, by year\n", b"GIF89a is a format\n", b"<svg/>", b"", b"RIFF1234WAVE"])
def test_text_that_begins_like_an_image_is_none(text):
    assert not is_image(text)


def crowded_out(per_step, size=1, tokens=10**6):
    history, names = [], iter(range(1000))
    for count in per_step:
        images = [Image(str(next(names)), "image/png", 750, 99, size) for _ in range(count)]
        history += [Delivered(messages=[], images=images), Reply(model="m")]
    return [int(one.image.path) for one in gallery.crowded_out(gallery.images_in(history), tokens)]


def test_old_images_go_many_at_a_time_and_the_latest_steps_last():
    assert crowded_out([1] * 20) == []
    assert crowded_out([1] * 21) == crowded_out([1] * 30) == list(range(11))
    assert crowded_out([5, 18]) == list(range(5))
    assert crowded_out([25]) == list(range(5))
    assert crowded_out([1] * 5, size=3 * 2**20) == [0, 1, 2]
    assert crowded_out([1, 1], tokens=150) == [0]
