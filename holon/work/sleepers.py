"""What the last wake's note tells of an agent. This parses no document, and imports little."""

import os

from holon.core.records import Values
from holon.home import rest
from holon.home.layout import Agent, Home
from holon.system import clock
from holon.system.listings import names_in, without_briefs

MOST_SUSPECTS = 20


def resting(agent: Agent) -> rest.Rest | None:
    """The note if it still holds; None if the agent needs a wake."""
    note = rest.read(agent)
    if note is None or names_in(agent.text_path(Agent.inbox)) or (note.due_at and note.due_at <= clock.now()):
        return None
    if note.tasks:
        from holon.tasks.control import Keeper

        if not all(Keeper(agent, name).state().is_running for name in note.tasks):
            return None
    return note if note.fingerprint == rest.fingerprint(agent, note.also) else None


def headlines(home: Home) -> list[Values]:
    """Each agent's line in `holon status`."""
    today = clock.now().date()
    found = []
    for agent in home.all_agents():
        if (note := resting(agent)) and note.headline and not edited_after_their_briefs(agent):
            found.append(note.headline if note.day == today else note.headline | {"tokens_today": 0, "cost_today": 0})
        else:
            from holon.views import reports

            found.append(reports.status_even_if_broken(agent))
    return needy_first(found)


def needy_first(statuses: list[Values]) -> list[Values]:
    return sorted(
        statuses, key=lambda status: not (status["waiting_on_you"] or status["state"] in ("parked", "broken"))
    )


def edited_after_their_briefs(agent: Agent) -> list[str]:
    """The ids of the latest. No wake reads such a file, but it may be new work under an old name."""
    briefs, items = agent.text_path(Agent.briefs), agent.text_path(Agent.work_items)
    if not (briefed := names_in(briefs)):
        return []
    files = names_in(items)
    suspects = []
    for file in set(files).difference(without_briefs(files, briefed)):
        name = file.rpartition(".")[0]
        try:
            if (saved := os.stat(f"{items}/{file}").st_ctime_ns) > os.stat(f"{briefs}/{name}.md").st_ctime_ns:
                suspects.append((saved, name))
        except OSError:
            continue
    return [name for _, name in sorted(suspects)[-MOST_SUSPECTS:]]
