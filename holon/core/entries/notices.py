"""Entries about what the operator is told, and about its way to the hooks and the channels."""

from typing import Literal

from holon.core.entries.base import Base
from holon.core.letters import Letter
from holon.core.notices import Notice

Topic = Literal["timer", "wait", "channel"]


class Raised(Base, kw_only=True):
    notice: Notice
    has_cause: bool = False  # with which it clears; if not, it stays until it is acknowledged or lapses


class Cleared(Base, kw_only=True):
    """The causes of these notices are gone."""

    notices: list[str]


class Acknowledged(Base, kw_only=True):
    notices: list[str]


class Troubled(Base, kw_only=True):
    """A timer's check, a wait's command or a channel has stopped working. Without a `cause`, it works again."""

    topic: Topic
    subject: str
    cause: str = ""


class Mailed(Base, kw_only=True):
    """The letter goes into a channel's outbox."""

    channel: str
    letter: Letter


class HookOwed(Base, kw_only=True):
    owner: Literal["agent", "home"]  # whose hook for the letter's event it is
    letter: Letter

    @property
    def hook(self) -> str:
        return f"{self.owner}/on-{self.letter.event}"


class HookStarted(Base, kw_only=True):
    hook: str
    task: str
    letters: list[int]  # by `seq`; several are a digest


class HookEnded(Base, kw_only=True):
    hook: str
    failure: str = ""
    was_interrupted: bool = False
    given_up: list[int] = []


class HookGone(Base, kw_only=True):
    """Its file has been deleted, and so nothing is owed to it."""

    hook: str
