"""What keeps an agent from running, whatever work it has."""

from typing import NamedTuple

from holon.core.errors import HolonError, explain
from holon.core.ledger import Ledger
from holon.core.settings import Settings
from holon.core.status import HeldState
from holon.home import config
from holon.home.layout import Agent
from holon.work import control


class Hold(NamedTuple):
    state: HeldState
    detail: str  # to stand after the state
    sentence: str  # to stand alone


def hold_on(agent: Agent, settings: Settings, ledger: Ledger) -> Hold | None:
    if not config.runs_here(settings):
        host = f"{settings.agent.host} (host in agent.toml)"
        return Hold(
            "elsewhere", f"it runs on {host}", f"{agent.name} runs only on {host}, which gets only tracked files"
        )
    if control.is_stopped(agent, ledger):
        remedy = f"`holon agent start {agent.name}` lets it go on"
        return Hold("stopped", remedy, f"{agent.name} is stopped; {remedy}")
    if parked := ledger.control.parked:
        return Hold("parked", str(parked), f"{agent.name} is parked: {parked}")
    return None


def engine_trouble(agent: Agent) -> str | None:
    """Why nothing can take the agent's turns."""
    try:
        config.read_engine(agent)
    except (HolonError, OSError) as error:
        return explain(error)
    return None
