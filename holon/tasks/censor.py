"""Blotting keys out of a stream. It is part of the keeper, and so imports only from the standard library."""

import re

# What may stand between the letters of a key unseen, as when grep colours a part of it.
UNSEEN = rb"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-Z\\^-~]|[\r\x07\x08\x0e\x0f]"
UNFINISHED = rb"\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|[ -/]*)\Z"
MOST_HELD = 8192  # bytes


class Censor:
    """A key may be split between two reads, so an end that could begin one is held back.

    Up to `harmless` letters of such an end are let through, so that a prompt that happens to end in them is whole.
    """

    def __init__(self, keys: list[bytes], harmless: int = 0) -> None:
        self.keys = keys
        self.harmless = harmless
        self.end = b""  # of the stream, if it could begin a key
        self.passed = 0  # how many bytes of that have been let through

    @property
    def held(self) -> bytes:
        return self.end[self.passed :]

    def filter(self, data: bytes) -> bytes:
        if not self.keys:
            return data
        data, passed = self.end + data, self.passed
        seen = _seen(data)
        for key in self.keys:
            data = data.replace(key, b"*" * len(key))
            if key in seen:
                data = _blotted(data, key)
        last = data[-MOST_HELD:]
        seen = _seen(last)
        begun = max((size for key in self.keys for size in range(1, len(key)) if seen.endswith(key[:size])), default=0)
        self.end = last[_places(last)[-begun] :] if begun else b""
        self.passed = len(self.end) if begun <= self.harmless else max(passed - len(data) + len(self.end), 0)
        return data[passed : len(data) - len(self.held)]


def _unseen() -> re.Pattern[bytes]:
    return re.compile(UNFINISHED + b"|" + UNSEEN)


def _seen(data: bytes) -> bytes:
    return _unseen().sub(b"", data) if any(byte in data for byte in b"\x1b\r\x07\x08\x0e\x0f") else data


def _places(data: bytes) -> list[int]:
    """Where each byte that is seen stands."""
    places: list[int] = []
    start = 0
    for gap in _unseen().finditer(data):
        places += range(start, gap.start())
        start = gap.end()
    return [*places, *range(start, len(data))]


def _blotted(data: bytes, key: bytes) -> bytes:
    seen = _seen(data)
    if key not in seen:
        return data
    blotted, places, start = bytearray(data), _places(data), 0
    while (start := seen.find(key, start)) >= 0:
        for place in places[start : start + len(key)]:
            blotted[place] = ord("*")
        start += len(key)
    return bytes(blotted)
