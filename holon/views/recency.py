"""What `--since` means for each kind of row."""

from datetime import UTC, datetime
from pathlib import Path

from holon.core.briefs import ended_in
from holon.home.store import Store
from holon.views.briefs import BriefInfo
from holon.views.callbacks import CallbackInfo
from holon.views.items import ItemInfo
from holon.views.tasks import TaskInfo
from holon.views.timers import TimerInfo


def is_recent(store: Store, row: object, since: datetime) -> bool:
    """Whether anything has happened to it since then."""
    times: list[datetime | None]
    match row:
        case ItemInfo() if row.file.is_open:
            times = [row.started_at, _saved_at(row.path)]
        case ItemInfo():  # its brief knows better than its file, which a clone writes anew
            times = [ended_in(store.items.brief(row.id) or "") or _saved_at(row.path)]
        case TimerInfo():
            times = [row.last_fired_at, _saved_at(store.timers.path(row.id))]
        case TaskInfo():
            return row.status in ("running", "awaiting_approval") or (row.ended_at or row.started_at) >= since
        case CallbackInfo():
            times = [row.created_at, row.last_called_at]
        case BriefInfo():
            times = [row.ended_at]
        case _:
            raise TypeError(f"{type(row).__name__} has no time")
    return any(time >= since for time in times if time)


def _saved_at(path: Path) -> datetime | None:
    try:
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    except OSError:
        return None
