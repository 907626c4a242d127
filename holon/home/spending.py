"""The home's record of model requests: a file for each UTC day, and a line for each request.

Limits and totals come from here and not from the journals, which are deleted and copied with their agents.
"""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from holon.core.errors import HolonError
from holon.home.layout import Agent, Home, tilde
from holon.home.segments import GZIP
from holon.system import durable
from holon.system.listings import names_in

if TYPE_CHECKING:
    from holon.core.entries import Charged


class Charge(msgspec.Struct, kw_only=True, omit_defaults=True, tag="charge"):
    at: datetime
    seq: int  # of its entry in the agent's journal
    agent: str
    family: str = ""  # the agent's eldest ancestor, whose daily limit it shares; "" if it is for no limit to count
    model: str = ""
    work_item: str = ""
    cause: str = ""
    input: int = 0
    output: int = 0
    cached: int = 0
    cost: float = 0.0
    estimated: bool = False

    @property
    def request(self) -> tuple[datetime, int, int, int]:
        """The same in this record, in the agent's journal, and in any copy of that."""
        return self.at, self.seq, self.input, self.output

    @property
    def total(self) -> "Total":
        return Total(self.family, self.input + self.output, self.cost, min(self.cached, self.input))


class _Renamed(msgspec.Struct, tag="renamed"):
    old: str
    new: str


_Line = Charge | _Renamed


class Total(NamedTuple):
    family: str = ""
    tokens: int = 0
    cost: float = 0.0
    cached: int = 0

    def plus(self, other: "Total") -> "Total":
        return Total(other.family, self.tokens + other.tokens, self.cost + other.cost, self.cached + other.cached)


Totals = dict[str, Total]  # by agent
_WHOLE_HOME = "*"  # stands where a family's name would


class _Reading(NamedTuple):
    file: tuple[Path, int] | None = None  # with its inode
    offset: int = 0
    totals: Totals = {}
    families: Totals = {}  # by the eldest's name


_latest = _Reading()  # so that each step of a turn reads only the lines that are new


def charge_for(entry: "Charged", agent: str, family: str = "") -> Charge:
    assert entry.usage
    shared = ("work_item", "cause", "input", "output", "cached", "cost", "estimated")
    usage = {name: getattr(entry.usage, name) for name in shared}
    return Charge(at=entry.at, seq=entry.seq, agent=agent, family=family, model=entry.model, **usage)


def post(home: Home, charge: Charge) -> None:
    _append(home, charge.at.date(), [charge])


def rename(home: Home, old: str, new: str, day: date) -> None:
    """Have what an agent has spent that day go with it to its new name."""
    if old in totals(home, day):
        _append(home, day, [_Renamed(old, new)])


def totals(home: Home, day: date) -> Totals:
    """Also of the agents that are gone."""
    return _reading_of(home, day).totals


def against_limits(home: Home, day: date, family: str) -> tuple[Total, Total]:
    """What the family has spent, and what the whole home has. Every step asks, so this goes over no other agent."""
    families = _reading_of(home, day).families
    return families.get(family, Total()), families.get(_WHOLE_HOME, Total())


def _reading_of(home: Home, day: date) -> _Reading:
    global _latest
    path, known = _file_of(home, day), _latest
    try:
        status = path.stat()
    except FileNotFoundError:
        return _reading_before(None, home, day)
    if known.file != (path, status.st_ino) or known.offset > status.st_size:
        known = _reading_before((path, status.st_ino), home, day)
    if known.offset < status.st_size:
        lines, offset = _read(path, known.offset)
        found = _added_up(known.totals, lines)
        if all(_keeps_the_families(line, known.totals, found) for line in lines):
            families = _by_family(known.families, (line.total for line in lines if isinstance(line, Charge)))
        else:
            families = _by_family({}, found.values())
        _latest = known = _Reading(known.file, offset, found, families)
    return known


def _reading_before(file: tuple[Path, int] | None, home: Home, day: date) -> _Reading:
    """The totals before the first line of the day's file."""
    earlier = _totals_in_format_1(home, day)
    return _Reading(file, 0, earlier, _by_family({}, earlier.values()))


def _keeps_the_families(line: _Line, before: Totals, after: Totals) -> bool:
    """False if the line renames an agent or moves it to another family, which then takes over its whole day."""
    if isinstance(line, _Renamed):
        return False
    known = [some[line.agent] for some in (before, after) if line.agent in some]
    return not line.family or all(total.family == line.family for total in known)


def _by_family(earlier: Totals, further: Iterable[Total]) -> Totals:
    found = dict(earlier)
    for total in further:
        for name in (total.family, _WHOLE_HOME) if total.family else ():
            found[name] = found.get(name, Total()).plus(total)
    return found


def sum_of(some: Iterable[Total]) -> Total:
    tokens, cost, cached = 0, 0.0, 0
    for total in some:
        tokens, cost, cached = tokens + total.tokens, cost + total.cost, cached + total.cached
    return Total("", tokens, cost, cached)


def posted(home: Home, since: date) -> Iterator[Charge]:
    for day in _days(home, ".jsonl", ".jsonl.gz"):
        if day >= since:
            yield from (line for line in _lines_in(_all_of(home, day)) if isinstance(line, Charge))


def compress_before(home: Home, day: date) -> None:
    for earlier in _days(home, ".jsonl"):
        if earlier < day:
            with home.lock("spending"):
                if (path := _file_of(home, earlier)).exists():
                    data = zlib.compress(_all_of(home, earlier), wbits=GZIP)
                    durable.replace(path.with_suffix(".jsonl.gz"), data, 0o600)
                    durable.remove(path)


def journalled(agent: Agent, since: date) -> Iterator[Charge]:
    """A journal may hold requests that were never posted here: from format 1, or from another home."""
    from holon.core.entries import Charged
    from holon.home.journal import Journal

    for entry in Journal(agent.journal).newest_first():
        if entry.at.date() < since:
            return
        if isinstance(entry, Charged) and entry.usage:
            yield charge_for(entry, agent.name)


def rescue(agent: Agent) -> None:
    """Before an agent is deleted: post the requests that only its journal knows of. It is safe to do again."""
    charges: list[Charge] = []
    with suppress(HolonError):  # a damaged journal gives what it can
        for charge in journalled(agent, date.min):
            charges.append(charge)
    if not charges:
        return
    known = {charge.request for charge in posted(agent.home, min(charge.at.date() for charge in charges))}
    by_day: dict[date, list[Charge]] = {}
    for charge in reversed(charges):
        if charge.request not in known:
            by_day.setdefault(charge.at.date(), []).append(charge)
    for day, missing in by_day.items():
        _append(agent.home, day, missing)


def _added_up(earlier: Totals, lines: list[_Line]) -> Totals:
    found = dict(earlier)
    for line in lines:
        if isinstance(line, _Renamed):
            if moved := found.pop(line.old, None):
                found[line.new] = found.get(line.new, Total()).plus(moved)
            found |= {name: one._replace(family=line.new) for name, one in found.items() if one.family == line.old}
        elif line.family:
            found[line.agent] = found.get(line.agent, Total()).plus(line.total)
    return found


def _totals_in_format_1(home: Home, day: date) -> Totals:
    """What had been spent on the day of the upgrade, before it."""
    try:
        posted_on, found = msgspec.json.decode((home.run / "spending.json").read_bytes(), type=tuple[date, Totals])
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return {}
    return found if posted_on == day else {}


@lru_cache(maxsize=1)  # each step asks four times
def _file_of(home: Home, day: date) -> Path:
    return home.spending / f"{day}.jsonl"


def _days(home: Home, *suffixes: str) -> list[date]:
    days = set()
    for name in names_in(str(home.spending)):
        if name[10:] in suffixes:
            with suppress(ValueError):
                days.add(date.fromisoformat(name[:10]))
    return sorted(days)


def _all_of(home: Home, day: date) -> bytes:
    """A day may get more lines after it is compressed, and a crash may leave the same ones in both files."""
    path, plain, packed = _file_of(home, day), b"", b""
    with suppress(FileNotFoundError):
        plain = path.read_bytes()
    try:
        with suppress(FileNotFoundError):
            packed = zlib.decompress(path.with_suffix(".jsonl.gz").read_bytes(), GZIP)
    except zlib.error:
        raise HolonError(f"{tilde(path)}.gz is damaged; delete it, or restore it from a backup") from None
    return packed if packed.endswith(plain) else packed + (b"\n" if packed else b"") + plain


@cache
def decoder() -> msgspec.json.Decoder[_Line]:
    return msgspec.json.Decoder(_Line)


def _read(path: Path, offset: int) -> tuple[list[_Line], int]:
    """The whole lines from `offset` on, and where they end."""
    with open(path, "rb") as file:
        file.seek(offset)
        whole, newline, _unfinished = file.read().rpartition(b"\n")
    return _lines_in(whole), offset + len(whole + newline)


def _lines_in(data: bytes) -> list[_Line]:
    lines = []
    for line in data.splitlines():
        with suppress(msgspec.MsgspecError, UnicodeError):  # a loss of power may have torn one
            lines.append(decoder().decode(line))
    return lines


def _append(home: Home, day: date, lines: Sequence[_Line]) -> None:
    path = _file_of(home, day)
    with home.lock("spending"):
        if not path.exists():
            home.make_state_folder()
            durable.write(path, b"", 0o600)
        with open(path, "a+b") as file:
            is_torn = file.tell() > 0 and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
            file.write((b"\n" if is_torn else b"") + msgspec.json.Encoder().encode_lines(lines))
            file.flush()
            os.fsync(file.fileno())
