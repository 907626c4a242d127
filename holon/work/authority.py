"""Who is asking. `holon` run from an agent's task speaks as that agent, and only the operator instructs."""

import os

from holon.core.errors import HolonError
from holon.home.layout import Agent
from holon.tasks.environment import CALLER


def calling_agent() -> str:
    """Its name, or "" for the operator."""
    return os.environ.get(CALLER, "")


def require_operator(action: str) -> None:
    if name := calling_agent():
        raise HolonError(f"only the operator can {action}, and this was run by agent {name!r}; ask with WaitFor")


def require_own(agent: Agent) -> None:
    if calling_agent() != agent.name:
        require_operator(f"change agent {agent.name!r}")
