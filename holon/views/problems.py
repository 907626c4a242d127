"""Everything that is wrong with a home's files, each with its place and a remedy."""

from collections.abc import Callable, Iterator

from holon.core.errors import DamageError, HolonError, closest
from holon.core.items import cycle_through
from holon.core.names import is_name, slot_in
from holon.core.text import storable
from holon.home import config, documents, skills, strays
from holon.home.documents import Problem, UnreadableError
from holon.home.layout import Agent, Home, scan, tilde
from holon.home.store import Store, View
from holon.system import durable
from holon.tasks.control import Keeper
from holon.work import timers, watched_files, workspaces


def of_agent(view: View) -> list[Problem]:
    return [
        *_of_settings(view.agent),
        *_of_sandbox(view),
        *view.items.problems,
        *_of_dependencies(view),
        *view.timers.problems,
        *_of_timers(view),
        *strays.of_agent(view.agent, view.items.other_files, view.timers.other_files),
        *strays.of_home(view.agent.home),
        *skills.problems_in(view.agent.skills),
        *skills.problems_in(view.agent.home.skills),
    ]


def of_home(home: Home, agents: list[Agent]) -> list[Problem]:
    from holon.admin import repository

    found = [*_of_file(lambda: config.read_home_config(home)), *_of_file(lambda: config.read_secrets(home))]
    found += [*strays.of_home(home), *skills.problems_in(home.skills)]
    for entry in scan(home.agents):
        if entry.is_dir() and not (is_name(entry.name) or slot_in(entry.name)):
            found.append(Problem(home.agents / entry.name, 1, "this cannot name an agent; use letters, digits and '-'"))
    for agent in agents:
        view = Store(agent).view()
        view.items.fetch_all()
        found += of_agent(view)
    return list(dict.fromkeys([*found, *repository.wrongly_tracked(home)]))


def _of_file(read: Callable[[], object]) -> list[Problem]:
    try:
        read()
    except UnreadableError as error:
        return error.problems
    return []


def _of_settings(agent: Agent) -> list[Problem]:
    return [
        *_of_file(lambda: config.read_home_config(agent.home)),
        *_of_file(lambda: config.read_agent_config(agent.path)),
    ]


def _of_sandbox(view: View) -> Iterator[Problem]:
    try:
        if view.settings.agent.permissions.sandbox:
            workspaces.sandbox(view, workspaces.of_agent(view))
    except HolonError as error:
        yield documents.problem_at(view.agent.config, "sandbox", str(error))


def _of_dependencies(view: View) -> Iterator[Problem]:
    records = view.items.records
    for name, item in records.items():
        if not (item.depends_on and item.is_open):
            continue
        complaints = []
        for other in item.depends_on:
            if other not in view.items.files and other not in records:
                likely = closest(other, view.items.files)
                complaints.append(f"there is no {other!r}; " + (f"did you mean {likely!r}?" if likely else "remove it"))
        if cycle := cycle_through(name, records):
            complaints.append(f"a cycle, {' -> '.join(cycle)}; remove one link")
        yield from (
            documents.problem_at(view.items.path(name), "depends_on", f"depends_on: {text}") for text in complaints
        )


def _of_timers(view: View) -> Iterator[Problem]:
    for name, timer in view.timers.records.items():
        if timer.is_open and (trouble := timers.model_trouble(view, timer)):
            yield documents.problem_at(view.timers.path(name), "model", trouble)
        if timer.path and (trouble := watched_files.trouble_with(view, name)):
            yield documents.problem_at(view.timers.path(name), "path", trouble)
        if timer.is_active and not timers.firings_of(view, name).passed and not timers.will_fire(view, name):
            message = "the timer can never fire: its schedule, or its until, lies in the past; change or delete it"
            yield documents.problem_at(view.timers.path(name), "until" if timer.until else "on_calendar", message)


def in_words(view: View, *, with_servers: bool = True) -> list[str]:
    """Those of the agent's files, and those that have shown while it ran."""
    found = [storable(str(problem)) for problem in of_agent(view)]
    found += [
        f"{view.agent.name}: {model} counts far fewer tokens than it is sent, so it probably truncates the prompt; "
        "enlarge the server's window (for Ollama, OLLAMA_CONTEXT_LENGTH), and set context_tokens to match"
        for model, measure in view.ledger.models.measures.items()
        if measure.truncates
    ]
    found += [
        f"{view.agent.name}: MCP server {name} {failed.cause}; `holon doctor` tries it again"
        for name, failed in view.ledger.failed_servers.items()
        if with_servers and name in view.settings.agent.mcp
    ]
    found += [
        str(DamageError(f"{tilde(view.agent.tasks / name / 'exit.json')}: the file is damaged"))
        for name in view.ledger.tasks
        if Keeper(view.agent, name).state().is_damaged
    ]
    if durable.is_full(view.agent.path):
        found.append(f"the disk that holds {tilde(view.agent.home.path)} is full; make room, perhaps with `holon gc`")
    if view.ledger.commits.failure and view.settings.auto_commit:
        found.append(f"{view.agent.name}: auto_commit: {view.ledger.commits.failure}")
    return found
