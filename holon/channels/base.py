"""What a channel is: one service's way of sending a message and of fetching new ones, and nothing more.

Order, retries, digests, tickets, who may speak and what a message means are the same for all, and live elsewhere.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import ClassVar, NamedTuple

from holon.core.channel_settings import ChannelSettings
from holon.core.errors import HolonError
from holon.work.enclosures import Upload

CONNECT_SECONDS = 10
ANSWER_SECONDS = 20  # for a service to answer, beyond the time that it was asked to wait
BUTTONS = ("Approve", "Deny")  # a press comes back as a message with that word for its text


class ChannelError(HolonError):
    """The cause and the remedy, with no secret in them."""

    def __init__(
        self, message: str, *, retry_after: float = 0, is_doubtful: bool = False, is_refusal: bool = False
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds, if the service has named them
        self.is_doubtful = is_doubtful  # the service may have taken the message all the same
        self.is_refusal = is_refusal  # of this message or its thread, so that another might go through


class Outgoing(NamedTuple):
    """All of it is plain text, which must arrive as it is: with no markup, mention or link preview."""

    id: str  # letters, digits, ".", "_" and "-"; the same in each try
    title: str  # one short line, in Holon's words
    text: str
    is_urgent: bool = False
    thread: str = ""  # an `Incoming.thread`; without one, it goes to `settings.recipient`
    ticket: str = ""  # the secret of a question or an approval, which `text` ends with; a reply must bring it back
    has_buttons: bool = False  # for an approval: `BUTTONS`, where the service has such


class Incoming(NamedTuple):
    id: str  # the service's, and never the same for two messages
    sender: str  # as `allow` would spell it
    is_authenticated: bool  # the service vouches for the sender
    text: str  # the sender's own words, without what they quote or forward
    thread: str  # whatever `send` needs to reply in the same place
    replies_to: Sequence[str] = ()  # what `send` gave for the messages that it follows, the nearest first
    quoted: str = ""  # what the message that it replies to, or its button, said; a ticket is sought in this
    fetch_files: Callable[[], list[Upload]] = list  # called only for a sender who is allowed


class Arrivals(NamedTuple):
    messages: list[Incoming]  # oldest first, without Holon's own and without automatic replies
    cursor: str  # passed to the next `receive` once they are all journalled, and acknowledges them


class Threads(NamedTuple):
    """Messages of Holon's that may get a reply, as `send` named them, and the newest first."""

    asking: Sequence[str] = ()  # questions and approvals that are open
    recent: Sequence[str] = ()


class Ask(NamedTuple):
    """A step of `holon channel add`."""

    key: str  # of `ChannelSettings`, or "token" for the secret
    prompt: str
    default: str | None = None  # None if an answer is required


class Channel(ABC):
    """Each method raises only `ChannelError`, and returns within a bounded time."""

    INTRODUCTION: ClassVar[str]  # what to prepare on the service's side
    SET_UP: ClassVar[tuple[Ask, ...]]
    HOW_TO_ANSWER: ClassVar[str] = "Reply to this message"  # the start of a sentence such as "… with your answer."
    SECONDS_BETWEEN_MESSAGES: ClassVar[float] = 0

    def __init__(self, settings: ChannelSettings, token: str) -> None:
        """Raises if a setting that this kind needs is missing. It connects to nothing."""
        self.settings = settings
        self.token = token

    @abstractmethod
    def fits(self, message: Outgoing) -> bool:
        """Whether the service takes it as one message."""

    @abstractmethod
    def send(self, message: Outgoing) -> str:
        """Gives the name by which a reply will refer to it."""

    @abstractmethod
    def receive(self, cursor: str, since: datetime, threads: Threads, wait: float) -> Arrivals:
        """What is new after `cursor`. Without one that fits these settings, what has come `since` then.

        With nothing new, it may wait up to `wait` seconds, and must notice a message within a second or so.
        A message may be given twice, but none may be left out.
        """

    @abstractmethod
    def check(self) -> str:
        """Try the connection and the credentials without sending anything, and say in a few words what works."""

    def confirm(self, message: Incoming) -> None:  # noqa: B027
        """Tell the service that it is dealt with, if the cursor alone does not."""
