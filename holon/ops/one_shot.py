"""A job for `holon run`: a prompt that gets a turn of its own, in a directory of its own."""

from pathlib import Path

from holon.core.entries import Message
from holon.core.errors import HolonError
from holon.core.names import check_name, new_id
from holon.core.settings import Settings
from holon.home import config, templates
from holon.home.layout import DEFAULT_AGENT, Agent, Home
from holon.home.store import Store
from holon.ops import agents, authority, messages, prompts, reports, workspaces
from holon.ops.changes import changing


def submit(
    home: Home, text: str, name: str | None, template: str | None, workspace: Path | None
) -> tuple[Store, Message]:
    """Nothing is written unless the job can run."""
    messages.check_text(text)
    directory = workspaces.existing(workspace or Path.cwd())
    agent = _new_agent(home, name, template) if template else home.agent(DEFAULT_AGENT if name is None else name)
    if authority.calling_agent() == agent.name:
        raise HolonError(f"agent {agent.name!r} would wait for itself; give another --agent")
    reports.engine(agent)
    store = Store(agent, rings=False)  # so that the wake is ours, with this shell's keys
    with changing(store, by_anyone=True) as change:
        if not workspace and (own := workspaces.configured(agent)):
            directory = workspaces.existing(own)
        return store, prompts.prompt(change, text, workspace=str(directory))


def _new_agent(home: Home, name: str | None, template: str) -> Agent:
    agent = Agent(home, check_name("an agent", name or new_id(template)))
    settings = Settings(
        home=config.read_home_config(home), agent=config.read_agent_config(templates.find(home, template))
    )
    if not settings.agent.command:
        config.read_model(agent, settings)
    return agents.create(home, agent.name, template)
