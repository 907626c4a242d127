"""The files of a journal. A segment is named after its first entry, and is compressed once another follows it."""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from holon.core import seals
from holon.core.errors import DamageError
from holon.home.layout import tilde
from holon.system import durable
from holon.system.listings import names_in

PLAIN = ".jsonl"
_COMPRESSED = ".jsonl.gz"
_OPENING = ".opening.json"
_FILE = re.compile(r"(\d{12})(?:\.jsonl|\.jsonl\.gz|\.opening\.json)")
GZIP = 31  # zlib's name for that format


def name_for(first_seq: int) -> str:
    return f"{first_seq:012}{PLAIN}"


def first_seq(segment: str) -> int:
    return int(segment[:12])


def listed(folder: Path) -> list[str]:
    """Oldest first. An opening is written after its segment, so one that stands alone shows a segment to be lost."""
    return sorted({found[1] + PLAIN for name in names_in(str(folder)) if (found := _FILE.fullmatch(name))})


def opening_of(folder: Path, segment: str) -> Path:
    return folder / (segment[:12] + _OPENING)


def compressed(folder: Path, segment: str) -> Path:
    return folder / (segment[:12] + _COMPRESSED)


def file_of(folder: Path, segment: str) -> Path:
    """A crash may leave both, and they are then the same."""
    plain, packed = folder / segment, compressed(folder, segment)
    return packed if packed.exists() and not plain.exists() else plain


def read(folder: Path, segment: str, offset: int = 0) -> bytes:
    try:
        with open(f"{folder}/{segment}", "rb", buffering=0) as file:
            file.seek(offset)
            return file.read()
    except FileNotFoundError:
        return seals.filled_in(_decompressed(folder, segment))[offset:]


def read_for_searching(folder: Path, segment: str) -> bytes:
    """This is quicker than `read`, but the lines may lack their digests."""
    try:
        return (folder / segment).read_bytes()
    except FileNotFoundError:
        return _decompressed(folder, segment)


def _decompressed(folder: Path, segment: str) -> bytes:
    path = compressed(folder, segment)
    try:
        return zlib.decompress(path.read_bytes(), GZIP)
    except zlib.error:
        raise DamageError(f"{tilde(path)}: the file is damaged") from None
    except FileNotFoundError:
        if opening_of(folder, segment).exists():
            raise DamageError(f"{tilde(folder / segment)}: the file is missing") from None
        raise


def signature(folder: Path, segment: str) -> bytes:
    """The CRC-32 and the length of a closed segment, as the end of its compressed file has them."""
    with suppress(FileNotFoundError), open(f"{folder}/{segment[:12]}{_COMPRESSED}", "rb", buffering=0) as file:
        file.seek(max(os.fstat(file.fileno()).st_size - 8, 0))
        return file.read()
    data = seals.blanked(read(folder, segment))
    return zlib.crc32(data).to_bytes(4, "little") + len(data).to_bytes(4, "little")


def compress(folder: Path, segment: str) -> None:
    path = folder / segment
    durable.replace(compressed(folder, segment), zlib.compress(seals.blanked(path.read_bytes()), 9, GZIP))
    durable.remove(path)


def remove(folder: Path, segment: str) -> None:
    for file in (opening_of(folder, segment), folder / segment, compressed(folder, segment)):
        durable.remove(file)


def pruned_before(folder: Path) -> int:
    """The first entry that has not been deleted on purpose."""
    try:
        return int(pruning_mark(folder).read_bytes())
    except (OSError, ValueError):
        return 1


def pruning_mark(folder: Path) -> Path:
    return folder / "pruned-before"
