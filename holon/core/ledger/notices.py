"""The notices that have been raised and not cleared, and those of their causes that no other part keeps."""

from datetime import datetime

from holon.core import entries as e
from holon.core.ledger.parts import Part, remember
from holon.core.notices import Notice

REMEMBERED_EVENTS = 200  # notices without a cause
REMEMBERED_TROUBLES = 200


class Standing(Part):
    notice: Notice
    seq: int
    has_cause: bool
    is_acknowledged: bool = False  # it is kept, so that its cause does not raise it again


class Notices(Part):
    standing: dict[str, Standing] = {}
    troubles: dict[str, e.Troubled] = {}
    parking: e.Parked | None = None  # the first for the latest trouble

    def trouble(self, topic: e.Topic, subject: str) -> str:
        found = self.troubles.get(f"{topic}/{subject}")
        return found.cause if found else ""


def fold(notices: Notices, entry: e.Entry) -> None:
    standing = notices.standing
    match entry:
        case e.Parked(again=False):
            notices.parking = entry
        case e.Raised():
            standing[entry.notice.id] = Standing(entry.notice, entry.seq, entry.has_cause)
            _forget_old_events(standing, entry.at)
        case e.Cleared():
            for name in entry.notices:
                standing.pop(name, None)
        case e.Acknowledged():
            for name in standing.keys() & entry.notices:
                standing[name].is_acknowledged = True
                if not standing[name].has_cause:
                    del standing[name]
        case e.Reopened():
            for name in _events(standing):
                if standing[name].notice.subject == entry.work_item:
                    del standing[name]
        case e.Troubled(cause=""):
            notices.troubles.pop(f"{entry.topic}/{entry.subject}", None)
        case e.Troubled():
            remember(notices.troubles, f"{entry.topic}/{entry.subject}", entry, REMEMBERED_TROUBLES)


def _events(standing: dict[str, Standing]) -> list[str]:
    return [name for name, one in standing.items() if not one.has_cause]


def _forget_old_events(standing: dict[str, Standing], now: datetime) -> None:
    """Failures are the last to go."""
    for name in _events(standing):
        if standing[name].notice.has_lapsed(now):
            del standing[name]
    failures_last = sorted(_events(standing), key=lambda name: standing[name].notice.kind == "failure")
    for name in failures_last[:-REMEMBERED_EVENTS]:
        del standing[name]
