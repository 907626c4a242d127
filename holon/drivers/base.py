"""What a driver is. `holon status` asks each, so a driver imports what starts processes only where it needs it."""

from abc import ABC, abstractmethod

from holon.core.findings import Finding
from holon.home.layout import Home


class Driver(ABC):
    def __init__(self, home: Home) -> None:
        self.home = home

    @abstractmethod
    def describe(self) -> str | None:
        """In words, if it is waking this home's agents. This starts no process."""


class Scheduler(Driver):
    """A driver that is part of the system, and that is installed for a home in place of any other such."""

    runs_the_daemon = False

    @abstractmethod
    def is_installed(self) -> bool: ...

    @abstractmethod
    def recorded(self) -> str:
        """The text in which it keeps the environment, as NAME=VALUE."""

    @abstractmethod
    def check(self) -> None:
        """Raise if it could not be installed."""

    @abstractmethod
    def install(self) -> None: ...

    @abstractmethod
    def uninstall(self) -> bool:
        """Whether there was anything to remove."""

    def findings(self) -> list[Finding]:
        return []
