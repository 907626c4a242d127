"""Laying out the folders and first files of a new home, or of a new agent."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from holon.core.errors import HolonError
from holon.core.records import Values, to_values
from holon.core.settings import AgentConfig
from holon.core.versions import FORMAT
from holon.home import config, documents, formats, gitignore, templates
from holon.home.layout import DEFAULT_AGENT, Agent, Home
from holon.home.store import keep_private, make_state_folder
from holon.system import durable, locks

_FIRST_CONFIG = f"""\
format = {FORMAT}

# Without a model, Holon uses the first provider whose key it finds in secrets.env or the environment.
# model = "anthropic/claude-sonnet-5-6"
"""


def set_up_home(home: Home, *, with_default_agent: bool = True) -> None:
    """Create what is missing."""
    durable.make_folder(home.path, 0o700)
    with home.lock("setup"):
        durable.make_folder(home.agents, 0o700)
        keep_private(home)
        if not home.config.exists():
            durable.write(home.config, _FIRST_CONFIG.encode())
        if not home.ignore_rules.exists():
            gitignore.complete(home.path, gitignore.HOME_RULES)
        default = Agent(home, DEFAULT_AGENT)
        if with_default_agent and not default.path.exists():
            build(default, templates.find(home, templates.DEFAULT_TEMPLATE), {})
    formats.migrate(home)


@contextmanager
def made_on_first_use(agent: Agent) -> Iterator[None]:
    """Set up the home for a change to its default agent, and leave nothing behind if the change is refused."""
    if agent.name != DEFAULT_AGENT or agent.path.is_dir():
        yield
        return
    home = agent.home
    needed = (home.path, home.config, home.ignore_rules, home.agents, home.run, home.run / "setup.lock")
    made = [path for path in needed if not path.exists()]
    set_up_home(home)
    made += [agent.path, *sorted(agent.path.rglob("*"))]
    try:
        yield
    except HolonError:
        with locks.short_lock(agent.write_lock):
            if not agent.journal.exists():
                _remove_unused(made)
        raise


def _remove_unused(made: list[Path]) -> None:
    for path in reversed(made):
        with suppress(OSError):  # a folder that someone has put something in stays
            if path.is_dir():
                path.rmdir()
            else:
                path.unlink()


def build(agent: Agent, template: Path, settings: Values, only_job: Values | None = None) -> None:
    """Make an agent from a template. `only_job` replaces its items and timers. The caller holds the setup lock."""
    with building(agent) as draft:
        for relative in templates.files_of(template):
            if not (only_job and relative.parts[0] in ("work-items", "timers")):
                templates.copy(template / relative, draft.path / relative)
        if settings:
            draft.config.touch()
            before = to_values(config.read_agent_config(draft.path), everything=True)
            documents.change(draft.config, AgentConfig, settings, before)
        if only_job:
            documents.create(draft.work_items / f"{agent.name}.toml", only_job)


@contextmanager
def building(agent: Agent) -> Iterator[Agent]:
    """Gives its empty folders under a hidden name, so that no driver sees half an agent."""
    import shutil

    draft = Agent(agent.home, f".{agent.name}.new")
    shutil.rmtree(draft.path, ignore_errors=True)
    for folder in (draft.work_items, draft.timers, draft.briefs, draft.inbox, draft.workspace):
        durable.make_folder(folder)
    make_state_folder(draft)
    draft.write_lock.touch(0o600)
    yield draft
    gitignore.complete(draft.path, ("*",) if agent.is_ephemeral else gitignore.AGENT_RULES)
    draft.path.rename(agent.path)
    durable.sync_folder(agent.home.agents)
