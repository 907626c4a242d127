"""Knowing an automatic reply that does not say what it is: it answers each of Holon's messages with the same words."""

import re
import zlib

from msgspec import Struct

SHORTEST = 40  # characters; a person says "yes" or "go on" many times over
TOLERATED = 3  # in a row


class Echo(Struct, frozen=True, omit_defaults=True):
    words: int = 0  # a checksum
    times: int = 0
    message: str = ""  # the latest, which counts once however often it is dealt with

    @property
    def is_automatic(self) -> bool:
        return self.times > TOLERATED

    @property
    def is_new(self) -> bool:
        """Only the first that is passed over gets a response, since each response brings another."""
        return self.times == TOLERATED + 1

    def after(self, message: str, text: str, *, is_reply: bool) -> "Echo":
        """The count after one more message. Numbers are ignored, since a reply may give the time or a case number."""
        if not is_reply or len(text) < SHORTEST:
            return Echo()
        if message == self.message:
            return self
        words = zlib.crc32(ascii(re.sub(r"\d+", "", text).split()).encode())
        return Echo(words, self.times + 1 if words == self.words else 1, message)
