"""Who is acting. Every action is told, and checks it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from holon.core.errors import HolonError

CALLER = "HOLON_CALLER"  # set in every task: `holon` run from there speaks as this agent, not as the operator


class Actor(NamedTuple):
    """The runtime acts on what the operator's files say, and a channel on what the operator writes there.

    Both may do whatever the operator may.
    """

    kind: Literal["operator", "agent", "channel", "runtime"]
    name: str = ""  # of an agent or a channel
    thread: str = ""  # on the channel
    follows: bool = False  # this process shows the operator the reply to what it sends

    @property
    def is_agent(self) -> bool:
        return self.kind == "agent"

    def require_operator(self, action: str) -> None:
        if self.is_agent:
            raise HolonError(
                f"only the operator can {action}, and this was run by agent {self.name!r}; ask with WaitFor"
            )

    def may_change(self, agent: str) -> bool:
        return not self.is_agent or self.name == agent

    def require_may_change(self, agent: str) -> None:
        if not self.may_change(agent):
            self.require_operator(f"change agent {agent!r}")


OPERATOR = Actor("operator")
RUNTIME = Actor("runtime")


def actor_in(environment: Mapping[str, str]) -> Actor:
    """Whoever runs a command with this environment."""
    return Actor("agent", name) if (name := environment.get(CALLER)) else OPERATOR
