"""Reading the output that a keeper has kept."""

from contextlib import suppress
from pathlib import Path

from holon.core.text import one_line
from holon.home.layout import scan


def size(folder: Path) -> int:
    """How many bytes the command has written, whether or not they were kept."""
    return max((start + length for start, length in _pieces(folder)), default=0)


def read(folder: Path, start: int, end: int) -> bytes:
    """Bytes `start` to `end` of the output, with a note in place of what the cap dropped."""
    parts = []
    for first, length in _pieces(folder):
        begin, stop = max(start, first), min(end, first + length)
        if begin < stop:
            with suppress(FileNotFoundError), open(folder / f"output.{first}", "rb") as piece:
                piece.seek(begin - first)
                parts += [_omitted(begin - start), piece.read(stop - begin)]
                start = stop
    return b"".join([*parts, _omitted(end - start)])


def excerpt(folder: Path, limit: int) -> str:
    """The start and the end of the output, about `limit` bytes in all."""
    total = size(folder)
    head = limit // 4
    if total <= limit:
        data = read(folder, 0, total)
    else:
        data = read(folder, 0, head) + _omitted(total - limit) + read(folder, total - limit + head, total)
    return data.decode(errors="replace")


def last_line(folder: Path, width: int = 100) -> str:
    """Where a command that has failed most often says why."""
    return one_line(excerpt(folder, 2000).strip().rpartition("\n")[2], width)


def _omitted(count: int) -> bytes:
    return f"\n[… {count} bytes omitted …]\n".encode() if count > 0 else b""


def _pieces(folder: Path) -> list[tuple[int, int]]:
    pieces = []
    for entry in scan(folder):
        if entry.name.startswith("output."):
            with suppress(FileNotFoundError):
                pieces.append((int(entry.name.partition(".")[2]), entry.stat().st_size))
    return sorted(pieces)
