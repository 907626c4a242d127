"""A digest at the end of a line of JSON, by which Holon tells that the line is still as it was written."""

import zlib

_OPENING = b',"crc":"'
_SEAL = _OPENING + b'%08x"}'
_BLANK = _OPENING + b'"}'
SEAL_BYTES = len(_SEAL % 0)


def sealed(json_object: bytes) -> bytes:
    """With one more key, which holds the CRC-32 of all that stands before it."""
    body = json_object[:-1]
    return body + _SEAL % zlib.crc32(body)


def has_seal(line: bytes) -> bool:
    return line.startswith(_OPENING, -SEAL_BYTES)


def is_intact(line: bytes) -> bool:
    return line.endswith(_SEAL % zlib.crc32(memoryview(line)[:-SEAL_BYTES]))


def blanked(lines: bytes) -> bytes:
    """With the digests emptied, for a compressed file: it has one of its own, and these would be a third of it."""
    return b"\n".join(line[:-SEAL_BYTES] + _BLANK if is_intact(line) else line for line in lines.split(b"\n"))


def filled_in(lines: bytes) -> bytes:
    """What `blanked` was given."""
    return b"\n".join(
        sealed(line.removesuffix(_BLANK) + b"}") if line.endswith(_BLANK) else line for line in lines.split(b"\n")
    )
