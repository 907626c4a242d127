"""Finding damage in an agent's state/. Each find knows how it is mended; `holon doctor` and `holon repair` ask here."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from holon.core import entries as e
from holon.core import salvage
from holon.core.errors import DamageError
from holon.core.journal_lines import NewerLineError
from holon.core.salvage import Flaw
from holon.home import segments, snapshot
from holon.home.journal import Journal, NewerEntryError
from holon.home.layout import Agent, scan, tilde
from holon.home.segments import GZIP
from holon.home.store import Store, View
from holon.system import clock, durable
from holon.tasks.control import Keeper
from holon.work import callbacks

PIECE_BYTES = 256  # of a damaged compressed file; what the piece with the damage holds is lost


class Damage(NamedTuple):
    path: Path
    flaws: list[Flaw]
    mend: Callable[[], None]
    aside: bytes = b""  # what mending would destroy
    lost: tuple[e.Lost, ...] = ()

    def __str__(self) -> str:
        first, others = self.flaws[0], len(self.flaws) - 1
        more = f", and {others} more" if others else ""
        return f"{tilde(self.path)}{f':{first.line}' if first.line else ''}: {first.cause}{more}"


def in_agent(agent: Agent) -> list[Damage]:
    """While the journal is damaged, the other files are not looked at."""
    return list(in_journal(agent)) or list(in_other_files(Store(agent).view()))


def in_journal(agent: Agent) -> Iterator[Damage]:
    """Raises if a newer Holon has written to it."""
    listed = segments.listed(agent.journal)
    if listed and (start := _expected_start(agent, listed)) < segments.first_seq(listed[0]):
        listed.insert(0, segments.name_for(start))
    for segment, following in zip(listed, [*listed[1:], None], strict=False):
        if found := _in_segment(agent, segment, segments.first_seq(following) - 1 if following else None):
            yield found
        opening = segments.opening_of(agent.journal, segment)
        if opening.exists() and not snapshot.opening_of(agent, segment):
            yield _of_file(opening, "this copy of the agent's state is damaged", partial(durable.remove, opening))


def in_other_files(view: View) -> Iterator[Damage]:
    """The journal must be sound, since it says what they should hold."""
    agent = view.agent
    for name in sorted(entry.name for entry in scan(agent.tasks) if entry.is_dir()):
        with suppress(FileNotFoundError):  # a check's folder may go at any moment
            yield from _in_task(view, Keeper(agent, name))
    for callback in callbacks.active(view):
        if not (index := agent.callbacks / callback.digest).exists() and not view.ledger.effects.unapplied:
            cause = f"the file is missing, so callback {callback.id} is not found"
            yield Damage(index, [Flaw(0, cause)], partial(durable.write, index, b""))


def _expected_start(agent: Agent, listed: list[str]) -> int:
    """What has been pruned is not missed, as long as an opening sums it up."""
    has_opening = any(snapshot.opening_of(agent, segment) for segment in reversed(listed))
    return segments.pruned_before(agent.journal) if has_opening else 1


def _in_segment(agent: Agent, segment: str, last: int | None) -> Damage | None:
    path, flaws, aside = segments.file_of(agent.journal, segment), [], b""
    try:
        data = segments.read(agent.journal, segment)
    except (DamageError, FileNotFoundError):
        aside = path.read_bytes() if path.exists() else b""
        data, flaws = _start_of(aside), [Flaw(0, "the file is damaged" if path.exists() else "the file is missing")]
    try:
        found = salvage.of_segment(data, segments.first_seq(segment), last, clock.now())
    except NewerLineError as error:
        line = data.count(b"\n", 0, error.offset) + 1
        raise NewerEntryError(f"{tilde(path)}:{line}") from None
    if not (flaws or found.flaws):
        return None

    def mend() -> None:
        durable.replace(agent.journal / segment, found.sound)
        durable.remove(segments.compressed(agent.journal, segment))

    return Damage(path, flaws or found.flaws, mend, aside or found.aside, tuple(found.gaps))


def _start_of(compressed: bytes) -> bytes:
    """What can be unpacked before the damage."""
    unpacker, pieces = zlib.decompressobj(GZIP), []
    with suppress(zlib.error):
        for offset in range(0, len(compressed), PIECE_BYTES):
            pieces.append(unpacker.decompress(compressed[offset : offset + PIECE_BYTES]))
    return b"".join(pieces)


def _in_task(view: View, keeper: Keeper) -> Iterator[Damage]:
    task, spec = view.ledger.tasks.get(keeper.folder.name), keeper.folder / "spec.json"
    is_owed = task is not None and not view.ledger.effects.unapplied
    if (is_owed or spec.exists()) and not _has_spec(keeper):
        cause = "the file is damaged" if spec.exists() else "the file is missing"
        yield _of_file(spec, cause, partial(_restore_spec, view.agent, keeper))
    if (state := keeper.state()).is_damaged:
        ending = keeper.folder / "exit.json"
        rewritten = msgspec.json.encode({"status": state.status, "remark": state.remark})
        yield _of_file(ending, "the file is damaged", partial(durable.replace, ending, rewritten))


def _has_spec(keeper: Keeper) -> bool:
    try:
        return bool(keeper.spec())
    except (DamageError, FileNotFoundError):
        return False


def _restore_spec(agent: Agent, keeper: Keeper) -> None:
    name, path = keeper.folder.name, keeper.folder / "spec.json"
    for entry in Journal(agent.journal).newest_holding(name):
        if isinstance(entry, e.TaskStarted) and entry.id == name:
            durable.replace(path, msgspec.json.encode(entry))
            return
    durable.remove(path)


def _of_file(path: Path, cause: str, mend: Callable[[], None]) -> Damage:
    return Damage(path, [Flaw(0, cause)], mend, path.read_bytes() if path.exists() else b"")
