"""Reading the output that a keeper has kept: as bytes, or as a terminal would show it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from holon.core import terminal
from holon.core.excerpts import Room, end_that_fits, first_page
from holon.core.masking import masked
from holon.core.text import one_line
from holon.home.layout import scan

NOTE_BYTES = 200  # for the note that stands in for what is left out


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


def has_terminal(folder: Path) -> bool:
    return (folder / "terminal").is_symlink()


def finished_size(folder: Path) -> int:
    """The size, less a letter or an escape sequence that a running command has only begun to write."""
    end = size(folder)
    last = read(folder, max(end - 1024, 0), end)
    return end - len(last) + terminal.finished_length(last)


def excerpt(
    folder: Path,
    limit: int,
    keys: Sequence[str] = (),
    *,
    start: int = 0,
    end: int | None = None,
    rest: str = "",
) -> str:
    """What a terminal would show, or its start and its end: `limit` bytes at most.

    Between them it says how to get the rest: by `TaskOutput`, unless `rest` names another way.
    """
    end = size(folder) if end is None else end
    whole = rendered(folder, start, end, keys)
    if len(whole.encode()) <= limit:
        return whole
    space = limit - NOTE_BYTES
    head, offset = page(folder, start, end, Room(space // 4), keys)
    tail = end_that_fits(whole, space * 3 // 4)
    dropped = end - start - sum(stop - begin for begin, stop in _stretches(folder, start, end))
    count = len(whole.encode()) + dropped - len(head.encode()) - len(tail.encode())
    rest = rest or f'TaskOutput(task_id="{folder.name}", offset={offset}) reads on'
    return head.removesuffix("\n") + f"\n[… {max(count, 1)} bytes omitted …] {rest}\n{tail}"


def rendered(folder: Path, start: int, end: int, keys: Sequence[str] = ()) -> str:
    """Keys are masked again here, since text that was overwritten may have kept one from the keeper's sight."""
    parts, tty = [], has_terminal(folder)
    for begin, stop in _stretches(folder, start, end):
        data = read(folder, begin, stop)
        if tty and begin == start > 0:  # a program draws on what it has drawn before
            text = terminal.shown_after(read(folder, 0, start), data)
        else:
            text = terminal.shown(data, tty=tty)
        parts += [_omitted(begin - start).decode(), text]
        start = stop
    return masked(keys, "".join([*parts, _omitted(end - start).decode()]))


def page(folder: Path, start: int, end: int, room: Room, keys: Sequence[str] = ()) -> tuple[str, int]:
    """What fits from byte `start` on, and the byte at which the next page starts."""
    begin, stop = next(iter(_stretches(folder, start, end)), (end, end))
    note = _omitted(begin - start).decode()
    space = room.less(NOTE_BYTES) if note else room
    shown = first_page(read(folder, begin, stop), space, keys, tty=has_terminal(folder))
    return note + shown.text, begin + shown.length


def last_line(folder: Path, width: int = 100) -> str:
    """Where a command that has failed most often says why."""
    end = size(folder)
    return one_line(rendered(folder, max(end - 65536, 0), end).strip().rpartition("\n")[2], width)


def _stretches(folder: Path, start: int, end: int) -> list[tuple[int, int]]:
    """The unbroken ranges of what is kept between two bytes."""
    stretches: list[tuple[int, int]] = []
    for first, length in _pieces(folder):
        begin, stop = max(start, first), min(end, first + length)
        if begin < stop:
            if stretches and stretches[-1][1] == begin:
                begin = stretches.pop()[0]
            stretches.append((begin, stop))
    return stretches


def _omitted(count: int) -> bytes:
    return f"\n[… {count} bytes omitted …]\n".encode() if count > 0 else b""


def _pieces(folder: Path) -> list[tuple[int, int]]:
    pieces = []
    for entry in scan(folder):
        if entry.name.startswith("output."):
            with suppress(FileNotFoundError):
                pieces.append((int(entry.name.partition(".")[2]), entry.stat().st_size))
    return sorted(pieces)
