"""A service as a test sees it: the operator's end of a channel. One suite of scenarios runs against each kind."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple


class Seen(NamedTuple):
    """A message of Holon's, as the operator's app shows it."""

    text: str  # with its title
    buttons: list[str]
    in_reply_to: str | None  # what `say` or `reply` gave for the message in whose thread it stands
    raw: Any


class Service(ABC):
    has_buttons = False
    has_threads = True

    settings: dict  # the table [channels.NAME], with which the operator is allowed and authenticated
    secrets: dict  # for secrets.env

    @abstractmethod
    def seen(self):
        """All that Holon has sent, oldest first."""

    @abstractmethod
    def say(self, text, files=None, *, stranger=False):
        """A new message, with files by name. Gives a name for it."""

    @abstractmethod
    def reply(self, seen, text, *, stranger=False):
        """As a person would, following what the message says."""

    def press(self, seen, label, *, stranger=False):
        """A service that has buttons overrides this."""
        raise TypeError(f"{type(self).__name__} has no buttons")

    @abstractmethod
    def close(self): ...
