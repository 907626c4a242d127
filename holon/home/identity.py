"""Telling that an agent's directory has been renamed or copied, by Holon or by `mv` and `cp`.

state/name holds the name under which the journal was last written. If the directory has another, it is a copy as long
as the original is still there, and has been renamed otherwise. The first change under the new name journals which.
"""

import os
from contextlib import suppress
from pathlib import Path

from holon.core import entries as e
from holon.core.errors import HolonError
from holon.core.ledger import Ledger
from holon.home import segments
from holon.home.layout import Agent
from holon.system import durable


def recorded_name(agent: Agent) -> str | None:
    """None in format 1, and before the first entry."""
    try:
        with open(agent.text_path(Agent.name_file), "rb", buffering=0) as file:
            return file.read().decode(errors="replace").strip() or None
    except (FileNotFoundError, NotADirectoryError):
        return None


def record_name(agent: Agent) -> None:
    durable.write(agent.name_file, f"{agent.name}\n".encode())


def unrecorded_relocation(agent: Agent, ledger: Ledger) -> e.Relocated | None:
    name = recorded_name(agent)
    if name == agent.name or any(isinstance(effect, e.Relocated) for effect in ledger.effects.unapplied):
        return None
    if name is None and not (ledger.turn or ledger.pending or ledger.tasks or ledger.callbacks):
        return None  # nothing could be done twice, which spares most agents the search
    original = _original_of(agent, name)
    if not (old := name or original):
        return None
    folders = {agent.home.agents, Path(os.path.realpath(agent.home.agents))}
    return e.Relocated(
        old=old,
        new=agent.name,
        paths={str(folder / old): str(folder / agent.name) for folder in sorted(folders)},
        is_copy=original is not None,
        tasks=list(ledger.tasks) if original else [],
    )


def originals_first(agents: list[Agent]) -> list[Agent]:
    return sorted(agents, key=lambda agent: (recorded_name(agent) not in (None, agent.name), _made_at(agent)))


def _original_of(agent: Agent, name: str | None) -> str | None:
    """Another agent whose journal has all that this one's has, and that was there first."""
    segment, own = _last_lines(agent)
    made_at = _made_at(agent)
    for other in agent.home.all_agents() if own else ():
        if other.name != agent.name and (other.name == name or _made_at(other) < made_at):
            with suppress(HolonError, OSError):
                if segments.read(other.journal, segment).startswith(own):
                    return other.name
    return None


def _last_lines(agent: Agent) -> tuple[str, bytes]:
    """The newest segment that has any, and its lines."""
    for segment in reversed(segments.listed(agent.journal)):
        if lines := segments.read(agent.journal, segment).rpartition(b"\n")[0]:
            return segment, lines
    return "", b""


def _made_at(agent: Agent) -> int:
    """The ctime of a file that is written only once. Renaming the agent keeps it, and no way of copying does."""
    try:
        return os.stat(f"{agent.text_path(Agent.state)}/.gitignore").st_ctime_ns
    except OSError:
        return 0
