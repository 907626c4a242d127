"""Which command proves that a WorkItem is done, and who may say so."""

from typing import Literal, NamedTuple

from holon.core.errors import InvalidError

Setter = Literal["operator", "agent", "parent"]


class Check(NamedTuple):
    command: str
    set_by: Setter


def in_force(own: Check, agents_default: str) -> Check | None:
    """The operator's word on the item comes first, then the default in agent.toml, then what an agent has set."""
    if agents_default and not (own.command and own.set_by == "operator"):
        return Check(agents_default, "operator")
    return own if own.command else None


def cannot_be_run(command: str) -> bool:
    """False for "", which stands for no command."""
    return "\0" in command or command.isspace()


def require_command(verify: str) -> None:
    if cannot_be_run(verify):
        raise InvalidError('verify is not a command; give one, such as "make test", or remove the key', "verify")
