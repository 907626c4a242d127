"""The journal: JSON Lines, append-only, in segments named after their first entry."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from holon.core.entries import Entry
from holon.core.errors import HolonError
from holon.home.layout import scan
from holon.system import durable

SEGMENT_BYTES = 2 * 2**20

_decoder: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)


class Position(NamedTuple):
    segment: str = ""
    offset: int = 0


class Journal:
    """A cursor in a journal. Reading moves it past whole changes only; appending needs the write lock."""

    def __init__(self, folder: Path, position: Position | None = None) -> None:
        self.folder = folder
        self.position = position or Position()
        self._is_synced = False  # as far as the cursor

    @classmethod
    def before(cls, folder: Path, seq: int) -> "Journal":
        """A cursor at the start of the segment that holds entry `seq`."""
        earlier = [segment for segment in cls(folder).segments() if segment <= f"{seq:012}.jsonl"]
        return cls(folder, Position(max(earlier, default="")))

    def segments(self) -> list[str]:
        return sorted(entry.name for entry in scan(self.folder) if entry.name.endswith(".jsonl"))

    def is_intact(self) -> bool:
        """Whether the journal still reaches the cursor."""
        segment, offset = self.position
        return not segment or ((path := self.folder / segment).is_file() and path.stat().st_size >= offset)

    def is_at_the_end(self) -> bool:
        """If a single look at the last segment can tell. No segment follows one that still has room."""
        segment, offset = self.position
        try:
            return 0 < offset < SEGMENT_BYTES and os.stat(f"{self.folder}/{segment}").st_size == offset
        except OSError:
            return False

    def read(self) -> Iterator[Entry]:
        for segment in self.segments():
            if segment >= self.position.segment:
                offset = self.position.offset if segment == self.position.segment else 0
                entries, end = self._read_segment(segment, offset)
                self._is_synced &= not entries
                self.position = Position(segment, end)
                yield from entries

    def newest_first(self) -> Iterator[Entry]:
        for segment in reversed(self.segments()):
            yield from reversed(self._read_segment(segment, 0)[0])

    def back_from(self, seq: int) -> Iterator[Entry]:
        """Those before entry `seq`, newest first."""
        for segment in reversed(self.segments()):
            if segment < f"{seq:012}.jsonl":
                yield from (entry for entry in reversed(self._read_segment(segment, 0)[0]) if entry.seq < seq)

    def append(self, entries: Sequence[Entry], *, sync: bool = True) -> None:
        for entry in entries[:-1]:
            entry.more = True
        data = msgspec.json.Encoder().encode_lines(entries)
        self._set_aside_torn_end()
        if not self.position.segment or self.position.offset >= SEGMENT_BYTES:
            self._start_segment(entries[0].seq)
        segment, offset = self.position
        if not offset:  # whoever made the way to it may have been killed, or a person
            for folder in (self.folder, *self.folder.parents[:3]):
                durable.sync_folder(folder)
        descriptor = os.open(f"{self.folder}/{segment}", os.O_WRONLY | os.O_APPEND)
        try:
            written = 0
            while written < len(data):
                written += os.write(descriptor, data[written:])
            if sync:
                os.fsync(descriptor)
        except OSError as error:
            os.ftruncate(descriptor, offset)  # what is reported as failed must not count later
            raise OSError(error.errno, error.strerror, str(self.folder / segment)) from None
        finally:
            os.close(descriptor)
        self.position, self._is_synced = Position(segment, offset + len(data)), sync

    def sync(self) -> None:
        """Make durable what a killed writer may have left in the page cache, before acting on it."""
        if self.position.segment and not self._is_synced:
            with open(self.folder / self.position.segment, "rb") as file:
                os.fsync(file.fileno())
        self._is_synced = True

    def _start_segment(self, seq: int) -> None:
        self.sync()
        segment = f"{seq:012}.jsonl"
        durable.write(self.folder / segment, b"")
        self.position = Position(segment, 0)

    def _read_segment(self, segment: str, offset: int) -> tuple[list[Entry], int]:
        with open(self.folder / segment, "rb") as file:
            file.seek(offset)
            *lines, _unfinished = file.read().split(b"\n")
        entries: list[Entry] = []
        whole, end = 0, offset
        for index, line in enumerate(lines):
            try:
                entries.append(_decoder.decode(line))
            except (msgspec.MsgspecError, UnicodeError) as error:
                if isinstance(error, msgspec.ValidationError) or any(map(_is_entry, lines[index + 1 :])):
                    raise self._damaged(segment, offset, error) from None
                break
            offset += len(line) + 1
            if not entries[-1].more:
                whole, end = len(entries), offset
        return entries[:whole], end

    def _damaged(self, segment: str, offset: int, cause: Exception) -> HolonError:
        path = self.folder / segment
        line = path.read_bytes()[:offset].count(b"\n") + 1
        return HolonError(f"{path}:{line}: this entry cannot be read ({cause}); mend or delete the line")

    def _set_aside_torn_end(self) -> None:
        segment, offset = self.position
        path = f"{self.folder}/{segment}"
        if segment and os.stat(path).st_size > offset:
            with open(path, "r+b") as file:
                file.seek(offset)
                durable.write(self.folder / f"{segment}.torn-at-{offset}", file.read())
                file.truncate(offset)
                os.fsync(file.fileno())


def _is_entry(line: bytes) -> bool:
    try:
        _decoder.decode(line)
    except (msgspec.MsgspecError, UnicodeError):
        return False
    return True
