"""The journal: JSON Lines, append-only, in segments."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from holon.core import journal_lines, seals
from holon.core.entries import Entry
from holon.core.errors import DamageError, HolonError
from holon.core.journal_lines import NewerLineError, UnreadableLineError
from holon.home import segments
from holon.system import durable

SEGMENT_BYTES = 2 * 2**20


class Position(NamedTuple):
    segment: str = ""
    offset: int = 0
    seq: int = 0  # of the last entry before it
    digest: int = 0  # of the segment up to it

    @classmethod
    def start_of(cls, segment: str) -> "Position":
        return cls(segment, 0, segments.first_seq(segment) - 1)

    def after(self, data: bytes, entries: Sequence[Entry]) -> "Position":
        seq = entries[-1].seq if entries else self.seq
        return Position(self.segment, self.offset + len(data), seq, zlib.crc32(data, self.digest))


class NewerEntryError(HolonError):
    def __init__(self, place: str) -> None:
        super().__init__(f"{place}: a newer Holon wrote this entry; upgrade Holon, and leave the file as it is")


class Journal:
    """A cursor in a journal. Reading moves it past whole changes only; appending needs the write lock."""

    def __init__(self, folder: Path, position: Position | None = None) -> None:
        self.folder = folder
        self.position = position or Position()
        self._is_synced = False  # as far as the cursor
        self._checked: tuple[str, int] | None = None  # the segment and its inode, when it last matched the cursor

    @classmethod
    def before(cls, folder: Path, seq: int) -> "Journal":
        """A cursor at the start of the segment that holds entry `seq`."""
        earlier = [segment for segment in segments.listed(folder) if segments.first_seq(segment) <= seq]
        return cls(folder, Position.start_of(earlier[-1]) if earlier else None)

    def segments(self) -> list[str]:
        return segments.listed(self.folder)

    @property
    def is_segment_full(self) -> bool:
        return self.position.offset >= SEGMENT_BYTES

    def is_intact(self) -> bool:
        """Whether the cursor's segment still holds what was read of it."""
        segment, offset, _, digest = self.position
        if not segment or self.is_at_the_end():
            return True
        try:
            data = memoryview(segments.read(self.folder, segment))[:offset]
        except (DamageError, FileNotFoundError):
            return False
        is_intact = len(data) == offset and zlib.crc32(data) == digest
        self._checked = self._stat()[0] if is_intact else None
        return is_intact

    def is_at_the_end(self) -> bool:
        """True only if one `stat` proves it. No segment follows one that still has room."""
        if not self._checked or self.is_segment_full:
            return False
        return self._stat() == (self._checked, self.position.offset)

    def has_grown(self) -> bool:
        return self._stat()[1] > self.position.offset or self.segments()[-1:] > [self.position.segment]

    def read(self) -> Iterator[Entry]:
        listed = self.segments()
        for segment in listed:
            if segment > self.position.segment:
                start = Position.start_of(segment)
                if self.position.segment in listed and self.position.seq != start.seq:
                    self._refuse_gap_before(start)
                self.position = start
            if segment == self.position.segment:
                is_read_whole = not self.position.offset
                entries, self.position = self._read_from(self.position)
                self._is_synced &= not entries
                if is_read_whole:
                    self._checked = self._stat()[0]
                yield from entries

    def entries_of(self, segment: str) -> list[Entry]:
        return self._read_from(Position.start_of(segment))[0]

    def entry(self, seq: int) -> Entry | None:
        """The entry with that number, found without decoding the others."""
        data = segments.read_for_searching(self.folder, self.before(self.folder, seq).position.segment)
        for found in re.finditer(rb'"seq": ?%d,' % seq, data):
            line = data[data.rfind(b"\n", 0, found.start()) + 1 : data.find(b"\n", found.end())]
            with suppress(UnreadableLineError):
                if (entry := journal_lines.decode(line)).seq == seq:
                    return entry
        return None

    def newest_first(self) -> Iterator[Entry]:
        for segment in reversed(self.segments()):
            yield from reversed(self.entries_of(segment))

    def back_from(self, seq: int) -> Iterator[Entry]:
        """Those before entry `seq`, newest first."""
        for segment in reversed(self.segments()):
            if segments.first_seq(segment) < seq:
                yield from (entry for entry in reversed(self.entries_of(segment)) if entry.seq < seq)

    def newest_holding(self, *texts: str) -> Iterator[Entry]:
        """Newest first, but only from the segments that hold one of `texts`. Most of a long journal holds none."""
        wanted = re.compile("|".join(map(re.escape, texts)).encode())
        for segment in reversed(self.segments()):
            if wanted.search(segments.read_for_searching(self.folder, segment)):
                yield from reversed(self.entries_of(segment))

    def append(self, entries: Sequence[Entry], *, sync: bool = True) -> None:
        for entry in entries[:-1]:
            entry.more = True
        data = journal_lines.encode(entries)
        if self.position.segment:
            self._set_aside_torn_end()
        else:
            self.start_segment()
        segment, offset = self.position[:2]
        if not offset:  # the folders above may be unsynced, if a person or a killed process made them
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
            cause = error.strerror
            try:
                os.ftruncate(descriptor, offset)  # what is reported as failed must not count later
            except OSError:
                cause = f"{cause}; the change may count all the same, so look at `holon tail` before you repeat it"
            raise OSError(error.errno, cause, str(self.folder / segment)) from None
        finally:
            os.close(descriptor)
        self.position, self._is_synced = self.position.after(data, entries), sync

    def sync(self) -> None:
        """Make durable what a killed writer may have left in the page cache, before acting on it."""
        if self.position.segment and not self._is_synced:
            with open(self.folder / self.position.segment, "rb") as file:
                os.fsync(file.fileno())
        self._is_synced = True

    def start_segment(self) -> None:
        if self.position.segment:
            self._set_aside_torn_end()
            self.sync()
        segment = segments.name_for(self.position.seq + 1)
        durable.write(self.folder / segment, b"")
        self.position = Position.start_of(segment)
        self._checked = self._stat()[0]

    def _stat(self) -> tuple[tuple[str, int] | None, int]:
        """Which file the cursor is in, and its size."""
        try:
            status = os.stat(f"{self.folder}/{self.position.segment}")
        except OSError:
            return None, 0
        return (self.position.segment, status.st_ino), status.st_size

    def _read_from(self, position: Position) -> tuple[list[Entry], Position]:
        data = segments.read(self.folder, position.segment, position.offset)
        try:
            entries, end = journal_lines.whole_changes(data, position.seq)
        except UnreadableLineError as error:
            line = segments.read(self.folder, position.segment).count(b"\n", 0, position.offset + error.offset) + 1
            place = f"{segments.file_of(self.folder, position.segment)}:{line}"
            if isinstance(error, NewerLineError):
                raise NewerEntryError(place) from None
            raise DamageError(f"{place}: this entry cannot be read ({error})") from None
        return entries, position.after(data[:end], entries)

    def _refuse_gap_before(self, start: Position) -> None:
        """Unless the segment is of format 1, in which the remedy for a damaged line was to delete it."""
        data = segments.read(self.folder, start.segment)
        if not data or seals.has_seal(data.partition(b"\n")[0]):
            place = segments.file_of(self.folder, start.segment)
            raise DamageError(f"{place}: the segment before this one ends with entry {self.position.seq}")

    def _set_aside_torn_end(self) -> None:
        segment, offset = self.position[:2]
        path = f"{self.folder}/{segment}"
        if os.stat(path).st_size > offset:
            with open(path, "r+b") as file:
                file.seek(offset)
                durable.write(self.folder / f"{segment}.torn-at-{offset}", file.read())
                file.truncate(offset)
                os.fsync(file.fileno())
