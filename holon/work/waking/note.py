"""The note that a wake leaves in the cache when the agent goes to sleep."""

from datetime import datetime

import msgspec

from holon.core import seals
from holon.core.status import Headline
from holon.home.layout import Agent
from holon.system import durable


class Agenda(msgspec.Struct, frozen=True):
    """What an agent has before it."""

    has_work: bool = False  # now
    due_at: datetime | None = None
    tasks: list[str] = []  # the agent's own, whose end is news for it
    chores: list[str] = []  # the runtime's tasks, whose end must be recorded
    retry_at: datetime | None = None  # of a hook

    @property
    def wake_at(self) -> datetime | None:
        return min(filter(None, (self.due_at, self.retry_at)), default=None)


class Note(msgspec.Struct):
    fingerprint: int  # of the files, from before the wake's last look
    also: list[str]  # files that the fingerprint covers beyond the usual
    agenda: Agenda
    written_at: datetime
    headline: Headline | None = None


def read(agent: Agent) -> Note | None:
    try:
        with open(agent.text_path(Agent.sleep_note), "rb", buffering=0) as file:
            return msgspec.json.decode(data, type=Note) if seals.is_intact(data := file.read()) else None
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return None


def write(agent: Agent, note: Note) -> None:
    durable.write_cache(agent.sleep_note, seals.sealed(msgspec.json.encode(note)))


def clear(agent: Agent) -> None:
    agent.sleep_note.unlink(missing_ok=True)
