"""Sorting the bytes of a journal's segment into its sound entries and the rest."""

from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from holon.core import journal_lines, seals
from holon.core.entries import Entry, Lost, Message, Reply
from holon.core.journal_lines import DamagedLineError, NewerLineError, first_seq_of
from holon.core.narration import narrate
from holon.core.text import one_line, printable

LONGEST_QUOTE = 200


class Flaw(msgspec.Struct, order=True):
    line: int  # 0 for the file as a whole
    cause: str
    seems: str = ""  # what a damaged line seems to have said


class Salvage(NamedTuple):
    flaws: list[Flaw]
    sound: bytes  # the segment as it is to be, with a `Lost` entry in each gap
    aside: bytes  # all else that it held
    gaps: list[Lost]


class _Line(NamedTuple):
    number: int
    data: bytes
    entry: Entry


def of_segment(data: bytes, first: int, last: int | None, now: datetime) -> Salvage:
    """It should hold the entries from `first` to `last`, which is None for the newest segment."""
    if (end := _end_if_sound(data, first, last)) is not None:
        return Salvage([], data[:end], b"", [])
    flaws: list[Flaw] = []
    aside: list[bytes] = []
    by_seq: dict[int, _Line] = {}
    latest = 0
    for line in _renumbered(_readable(data, flaws, aside), first, flaws):
        seq = line.entry.seq
        if seq in by_seq and by_seq[seq].data == line.data:
            flaws.append(Flaw(line.number, f"entry {seq} is doubled"))
            aside.append(line.data)
        elif seq in by_seq or not first <= first_seq_of(line.entry) <= seq <= (seq if last is None else last):
            flaws.append(Flaw(line.number, f"entry {seq} does not belong here", _in_words(line.data)))
            aside.append(line.data)
        else:
            if seq < latest:
                flaws.append(Flaw(line.number, f"entry {seq} comes after entry {latest}"))
            by_seq[seq], latest = line, max(seq, latest)
    kept = [by_seq[seq] for seq in sorted(by_seq)]
    if last is None and kept and kept[-1].entry.more:  # it is not known to be torn, so what is there is kept
        last = kept[-1].entry.seq + 1
    sound, gaps = _with_gaps_filled(kept, first, last, now, flaws)
    return Salvage(sorted(flaws), sound, b"".join(piece + b"\n" for piece in aside), gaps)


def _end_if_sound(data: bytes, first: int, last: int | None) -> int | None:
    """Only the newest segment may have a torn end."""
    try:
        entries, end = journal_lines.whole_changes(data, first - 1)
    except DamagedLineError:
        return None
    held = sum(entry.seq - first_seq_of(entry) + 1 for entry in entries)
    if last is None:
        return end if not entries or entries[-1].seq == first + held - 1 else None
    return end if end == len(data) and first + held - 1 == last else None


def _readable(data: bytes, flaws: list[Flaw], aside: list[bytes]) -> list[_Line]:
    """Raises if a newer Holon has written one of them."""
    found, offset = [], 0
    for number, line in enumerate(data.removesuffix(b"\n").split(b"\n") if data else (), 1):
        try:
            found.append(_Line(number, line, journal_lines.decode(line)))
        except DamagedLineError as error:
            rescued = [_Line(number, piece, entry) for piece, entry in _entries_within(line)]
            flaws.append(Flaw(number, str(error), "" if rescued else _in_words(line)))
            aside.append(line)
            found += rescued
        except NewerLineError as error:
            error.offset = offset
            raise
        offset += len(line) + 1
    return found


def _entries_within(damaged_line: bytes) -> list[tuple[bytes, Entry]]:
    """Such as two whose line break is gone."""
    pieces = (piece[: piece.rfind(b"}") + 1] for piece in journal_lines.pieces_of(damaged_line))
    trusted = (piece for piece in pieces if seals.is_intact(piece) or not seals.has_seal(piece))
    return [(piece, entry) for piece in trusted if (entry := journal_lines.unchecked(piece))]


def _renumbered(lines: list[_Line], first: int, flaws: list[Flaw]) -> list[_Line]:
    """In a line with no digest, a wrong number shows only against its neighbours'."""
    before = first - 1
    for index, (line, following) in enumerate(pairwise(lines)):
        is_odd_one_out = following.entry.seq == before + 2 and line.entry.seq != before + 1
        is_a_copy = line.data == following.data or (index and line.data == lines[index - 1].data)
        if is_odd_one_out and not (is_a_copy or seals.has_seal(line.data)):
            flaws.append(Flaw(line.number, f"entry {before + 1} has the number {line.entry.seq}"))
            entry = replace(line.entry, seq=before + 1)
            lines[index] = _Line(line.number, msgspec.json.encode(entry), entry)
        before = lines[index].entry.seq
    return lines


def _with_gaps_filled(
    kept: list[_Line], first: int, last: int | None, now: datetime, flaws: list[Flaw]
) -> tuple[bytes, list[Lost]]:
    sound, gaps = [], []
    expected, at, number = first, kept[0].entry.at if kept else now, 0

    def fill_up_to(seq: int) -> None:
        if seq >= expected:
            gaps.append(Lost(first=expected, seq=seq, at=at))
            sound.append(journal_lines.encode(gaps[-1:]))
            if not any(flaw.line == number + 1 for flaw in flaws):
                flaws.append(Flaw(number + 1, journal_lines.missing(expected, seq)))

    for line in kept:
        fill_up_to(first_seq_of(line.entry) - 1)
        sound.append(line.data + b"\n")
        expected, at, number = line.entry.seq + 1, line.entry.at, line.number
    fill_up_to(last or 0)
    return b"".join(sound), gaps


def _in_words(line: bytes) -> str:
    entry = journal_lines.unchecked(line)
    account = narrate(entry) if isinstance(entry, Message | Reply) else None
    return one_line(printable(": ".join(account) if account else line.decode(errors="replace")), LONGEST_QUOTE)
