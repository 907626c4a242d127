"""Which of a history's images a request can hold."""

from collections.abc import Sequence
from typing import NamedTuple

from holon.core.entries import History, Reply
from holon.core.images import Image

MOST_IMAGES = 20
MOST_BYTES = 12 * 2**20  # in base64, under the 20 MB that Gemini allows for a request


class Placed(NamedTuple):
    seq: int  # of its entry
    step: int  # how many replies came before it
    image: Image


def images_in(history: Sequence[History]) -> list[Placed]:
    placed, step = [], 0
    for entry in history:
        if isinstance(entry, Reply):
            step += 1
        elif entry.images:
            placed += [Placed(entry.seq, step, image) for image in entry.images]
    return placed


def crowded_out(images: list[Placed], most_tokens: int) -> list[Placed]:
    """The oldest go, and many at a time, since each change to the history costs the provider's cache."""

    def fullness() -> float:
        tokens, size = sum(one.image.tokens for one in kept), sum(one.image.bytes for one in kept)
        return max(len(kept) / MOST_IMAGES, size / MOST_BYTES, tokens / most_tokens)

    kept: list[Placed] = []
    gone = []
    for newest in images:
        kept.append(newest)
        if fullness() > 1:
            while fullness() > 1 or (fullness() > 0.5 and kept[0].step < newest.step):
                gone.append(kept.pop(0))
    return gone
