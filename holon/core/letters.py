"""A letter: an event on its way to a hook or a channel."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from holon.core.channel_settings import EventKind
from holon.core.items import Outcome
from holon.core.notices import WAITING, NoticeKind

FLOOD = 10  # more letters than this, waiting for one place, become a digest


class Letter(Struct, frozen=True, kw_only=True, omit_defaults=True):
    agent: str
    seq: int  # of the entry that it tells of
    at: datetime
    event: EventKind
    kind: NoticeKind | Literal["reply", "response"]  # a response is Holon's own, to a message on a channel
    text: str
    notice: str = ""  # its id
    remedy: str = ""
    work_item: str = ""
    approval: str = ""
    outcome: Outcome | None = None
    verified: bool | None = None
    followed: bool = False  # by a terminal
    thread: str = ""  # on a channel

    @property
    def id(self) -> str:
        return f"{self.agent}-{self.seq}"

    @property
    def asks(self) -> bool:
        return self.kind in WAITING
