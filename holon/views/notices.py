"""Notices as the fronts show them: whether each can be dismissed, and what a reply to it needs."""

from typing import TYPE_CHECKING

from msgspec.structs import asdict

from holon.core.notices import Notice

if TYPE_CHECKING:  # `holon status` imports this file, and mostly needs no ledger
    from holon.core.ledger import Ledger


class ShownNotice(Notice, frozen=True, kw_only=True):
    dismissible: bool = True  # false if the journal cannot hold the notice, and so cannot hold its dismissal


class NoticeInfo(ShownNotice, frozen=True, kw_only=True):
    """With `seq`, a reply answers this notice and no later one of the same id."""

    seq: int  # of the entry that raised it; 0 if no change has seen its cause yet


def as_shown(notice: Notice) -> ShownNotice:
    return notice if isinstance(notice, ShownNotice) else ShownNotice(**asdict(notice))


def with_seq(ledger: "Ledger", notice: Notice) -> NoticeInfo:
    raised = ledger.notices.standing.get(notice.id)
    return NoticeInfo(**asdict(notice), seq=raised.seq if raised else 0)
