"""Notices, with what the page needs in order to offer the right buttons."""

from typing import NamedTuple

from holon.core.callback_tokens import hidden
from holon.core.entries import TaskStarted
from holon.core.notices import Notice
from holon.home.store import View
from holon.views.notices import ShownNotice, with_seq
from holon.work.causes import PARKED


class Card(NamedTuple):
    agent: str
    notice: ShownNotice
    is_readable: bool = False  # whether its agent is; if not, no button would work
    seq: int = 0
    task: TaskStarted | None = None  # that awaits approval
    item: str = ""  # the WorkItem that it is about
    objective: str = ""
    state: str = ""  # of that item

    @property
    def gist(self) -> str:
        """The notice's text, without what the card shows apart: an item's id, or the words before a command."""
        text = self.notice.text
        if self.task:
            return hidden(self.task.command)
        if self.item and self.notice.kind != "question" and text.startswith(self.item):
            return text.partition(": ")[2] or text
        return text

    @property
    def is_parking(self) -> bool:
        return self.notice.subject == PARKED and not self.item


def card_of(view: View, notice: Notice) -> Card:
    held = view.ledger.tasks.get(notice.subject) if notice.kind == "approval" else None
    info = with_seq(view.ledger, notice)
    card = Card(view.agent.name, info, is_readable=True, seq=info.seq, task=held.spec if held else None)
    name = held.spec.work_item if held else notice.subject
    item = view.items.get(name)
    return card._replace(item=name, objective=item.objective, state=item.state) if item else card
