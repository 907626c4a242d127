"""An agent's notices, each with what a reply needs in order to answer it and no later one."""

from msgspec.structs import asdict

from holon.core.notices import Notice
from holon.home.store import View
from holon.views import problems
from holon.work import notices


class NoticeInfo(Notice, frozen=True, kw_only=True):
    seq: int  # of the entry that raised it; 0 if no change has seen its cause yet


def all_notices(view: View) -> list[NoticeInfo]:
    return [with_seq(view, notice) for notice in notices.shown(view, problems.in_words(view))]


def with_seq(view: View, notice: Notice) -> NoticeInfo:
    raised = view.ledger.notices.standing.get(notice.id)
    return NoticeInfo(**asdict(notice), seq=raised.seq if raised else 0)
