"""Creating and deleting agents."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from holon.core.errors import HolonError
from holon.core.names import check_name
from holon.core.records import Values, to_values
from holon.core.settings import FORMAT, AgentConfig
from holon.home import config, documents, durable, locks, templates
from holon.home.layout import DEFAULT_AGENT, Agent, Home
from holon.home.store import make_state_folder
from holon.ops import authority, repository, workspaces

_FIRST_CONFIG = f"""\
format = {FORMAT}

# Without a model, Holon uses the first provider whose key it finds in secrets.env or the environment.
# model = "anthropic/claude-sonnet-5-6"
"""


def set_up_home(home: Home, *, with_default_agent: bool = True) -> None:
    """Create what is missing."""
    durable.make_folder(home.path, 0o700)
    durable.make_folder(home.run, 0o700)
    with locks.short_lock(home.setup_lock):
        if not home.config.exists():
            durable.write(home.config, _FIRST_CONFIG.encode())
        if not home.ignore_rules.exists():
            repository.ignore(home.path, repository.HOME_RULES)
        default = Agent(home, DEFAULT_AGENT)
        if with_default_agent and not default.path.exists():
            _build(default, templates.find(home, templates.DEFAULT_TEMPLATE), {})


@contextmanager
def made_on_first_use(agent: Agent) -> Iterator[None]:
    """Set up the home for a change to its default agent, and leave nothing behind if the change is refused."""
    if agent.name != DEFAULT_AGENT or agent.path.is_dir():
        yield
        return
    home = agent.home
    made = [
        path
        for path in (home.path, home.config, home.ignore_rules, home.agents, home.run, home.setup_lock)
        if not path.exists()
    ]
    set_up_home(home)
    made += [agent.path, *sorted(agent.path.rglob("*"))]
    try:
        yield
    except HolonError:
        with locks.short_lock(agent.write_lock):
            for path in [] if agent.journal.exists() else reversed(made):
                with suppress(OSError):  # a folder that someone has put something in stays
                    path.rmdir() if path.is_dir() else path.unlink()
        raise


def create(
    home: Home, name: str, template: str | None = None, workspace: Path | None = None, workspace_mode: str | None = None
) -> Agent:
    authority.require_operator("create an agent")
    agent = Agent(home, check_name("an agent", name))
    source = templates.find(home, template or templates.DEFAULT_TEMPLATE)
    given = {"workspace": workspace and str(workspaces.existing(workspace)), "workspace_mode": workspace_mode}
    settings = {key: value for key, value in given.items() if value}
    config.read_agent_config(source)
    set_up_home(home, with_default_agent=name != DEFAULT_AGENT)
    with locks.short_lock(home.setup_lock):
        if os.path.lexists(agent.path):
            raise HolonError(
                f"agent {name!r} exists already; choose another name, or `holon agent delete {name}` first"
            )
        _build(agent, source, settings)
    return agent


def _build(agent: Agent, template: Path, settings: Values) -> None:
    """Under a hidden name, so that no driver sees half an agent."""
    import shutil

    draft = Agent(agent.home, f".{agent.name}.new")
    shutil.rmtree(draft.path, ignore_errors=True)
    for folder in (draft.work_items, draft.timers, draft.briefs, draft.inbox, draft.workspace):
        durable.make_folder(folder)
    make_state_folder(draft)
    draft.write_lock.touch(0o600)
    for relative in templates.files_of(template):
        templates.copy(template / relative, draft.path / relative)
    repository.ignore(draft.path, repository.AGENT_RULES)
    if settings:
        draft.config.touch()
        documents.change(
            draft.config, AgentConfig, settings, to_values(config.read_agent_config(draft.path), everything=True)
        )
    draft.path.rename(agent.path)
    durable.sync_folder(agent.home.agents)


def remove(agent: Agent) -> None:
    """Delete the directory of an agent that has been stopped, once its runner has left."""
    import shutil

    while locks.holder(agent.run_lock) is not None:
        time.sleep(0.02)
    if agent.path.is_symlink():
        durable.remove(agent.path)
        return
    doomed = agent.path.rename(agent.path.with_name(f".{agent.name}.{os.getpid()}.deleted"))
    durable.sync_folder(agent.home.agents)
    shutil.rmtree(doomed)
