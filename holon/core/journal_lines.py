"""The lines of a journal: writing them, and telling a sound one from a torn, a damaged or a newer Holon's."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import get_args

import msgspec

from holon.core import seals
from holon.core.entries import Entry, Lost
from holon.core.errors import closest

_decoder: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)
_START_OF_ENTRY = rb'(?=\{"type":"\w+","seq":)'


class UnreadableLineError(Exception):
    offset = 0  # of the line, within what was being read


class DamagedLineError(UnreadableLineError):
    def __init__(self, cause: str, *, may_be_torn: bool = False) -> None:
        super().__init__(cause)
        self.may_be_torn = may_be_torn  # an interrupted write could have left it so


class NewerLineError(UnreadableLineError):
    """It is as it was written, by a Holon that knows more than this one."""


def encode(change: Sequence[Entry]) -> bytes:
    return b"".join(seals.sealed(msgspec.json.encode(entry)) + b"\n" for entry in change)


def decode(line: bytes) -> Entry:
    """A line with no digest, as format 1 has them, is taken at its word."""
    is_intact = seals.is_intact(line)
    try:
        entry = _decoder.decode(line)
    except msgspec.ValidationError as error:
        if is_intact or (not seals.has_seal(line) and _is_of_a_new_kind(line)):
            raise NewerLineError from None
        raise DamagedLineError(str(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise DamagedLineError("it is not JSON", may_be_torn=True) from None
    if not is_intact and seals.has_seal(line):
        raise DamagedLineError("it does not match its digest")
    return entry


def unchecked(line: bytes) -> Entry | None:
    """What a damaged line seems to say."""
    with suppress(msgspec.MsgspecError, UnicodeError, RecursionError):
        return _decoder.decode(line)
    return None


def whole_changes(data: bytes, last_seq: int) -> tuple[list[Entry], int]:
    """The entries that follow number `last_seq`, and how many bytes they take. A torn end is left out."""
    *lines, _unfinished = data.split(b"\n")
    entries: list[Entry] = []
    offset = whole = end = 0
    for index, line in enumerate(lines):
        try:
            entry = decode(line)
            if first_seq_of(entry) != last_seq + 1:
                _check_place(entry, line, last_seq)
        except UnreadableLineError as error:
            if isinstance(error, DamagedLineError) and error.may_be_torn and not _has_later_entry(lines[index:]):
                break
            error.offset = offset
            raise
        entries.append(entry)
        offset, last_seq = offset + len(line) + 1, entry.seq
        if not entry.more:
            whole, end = len(entries), offset
    return entries[:whole], end


def first_seq_of(entry: Entry) -> int:
    return entry.first if isinstance(entry, Lost) else entry.seq


def missing(first: int, last: int) -> str:
    return f"entry {first} is missing" if first == last else f"entries {first} to {last} are missing"


def pieces_of(damaged_line: bytes) -> list[bytes]:
    """Damage to the end of a line joins it to the next."""
    return [piece for piece in re.split(_START_OF_ENTRY, damaged_line) if piece]


def _check_place(entry: Entry, line: bytes, last_seq: int) -> None:
    if first_seq_of(entry) <= last_seq:
        raise DamagedLineError(f"entry {entry.seq} comes after entry {last_seq}")
    if seals.has_seal(line):  # in format 1, the remedy for a damaged line was to delete it
        raise DamagedLineError(missing(last_seq + 1, first_seq_of(entry) - 1))


def _has_later_entry(lines: list[bytes]) -> bool:
    return any(map(unchecked, [*pieces_of(lines[0])[1:], *lines[1:]]))


class _Head(msgspec.Struct):
    type: str
    seq: int
    at: str


def _is_of_a_new_kind(line: bytes) -> bool:
    """For a later Holon whose digests differ. A known kind with a wrong letter is damage."""
    with suppress(msgspec.MsgspecError, UnicodeError):
        kind = msgspec.json.decode(line, type=_Head).type
        return closest(kind, (known.__struct_config__.tag for known in get_args(Entry))) is None
    return False
