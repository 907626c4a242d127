"""Whether an agent needs a wake. The wake, the drivers and `holon status` all ask here.

`agenda.py` says what an agent has before it, and `files.py` which files can change that. A wake leaves both in a
note, from which the question is answered without reading the agent. Importing this package imports little.
"""

from typing import Literal

from holon.core.times import has_been_corrected
from holon.home.layout import BELL, Agent
from holon.system import clock
from holon.system.listings import names_in
from holon.work.waking import files, note
from holon.work.waking.note import Agenda, Note


def cause(agent: Agent, agenda: Agenda) -> Literal["work", "look"] | None:
    """Why the agent needs a wake: it has work, or only something to look at, such as a hook that has ended."""
    in_inbox = names_in(agent.text_path(Agent.inbox))
    has_dropped_file = any(name != BELL for name in in_inbox)
    is_due = agenda.due_at is not None and agenda.due_at <= clock.now()
    if agenda.has_work or has_dropped_file or is_due or _any_has_ended(agent, agenda.tasks):
        return "work"
    is_retry_due = agenda.retry_at is not None and agenda.retry_at <= clock.now()
    return "look" if in_inbox or is_retry_due or _any_has_ended(agent, agenda.chores) else None


def asleep(agent: Agent) -> Note | None:
    """The last wake's note, if it still holds. None if the agent needs a wake."""
    left = note.read(agent)
    if left is None or cause(agent, left.agenda) or left.fingerprint != files.fingerprint(agent, left.also):
        return None
    return None if has_been_corrected(left.written_at, clock.now()) else left


def _any_has_ended(agent: Agent, tasks: list[str]) -> bool:
    if not tasks:
        return False
    from holon.tasks.control import Keeper

    return not all(Keeper(agent, name).state().is_running for name in tasks)
