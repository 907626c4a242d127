"""Which finished timers may go. Their files are tracked, so only those that Holon wrote and nobody has added to."""

from holon.core.ledger.commits import REMEMBERED_FILES
from holon.core.names import has_generated_ending, is_generated
from holon.core.records import fields_of
from holon.core.settings import Settings
from holon.core.text import decode
from holon.core.timers import Timer
from holon.home import toml_text
from holon.home.store import View
from holon.system.listings import stamps_of
from holon.work import messages, waits


def expired(view: View, settings: Settings) -> list[str]:
    """Those that ended over `keep_days` ago and are not among the newest `keep_timers`, oldest first."""
    timers, oldest = view.timers, view.now.timestamp() - settings.limit("keep_days") * 86400
    spared = {*view.ledger.files.seen["timer"], *timers.unreadable, *_in_use(view)}
    finished = {file: name for name, file in timers.files.items() if name not in spared and has_generated_ending(name)}
    by_age = sorted(
        (changed_ns / 1e9, file) for file, (*_, changed_ns) in stamps_of(finished, timers.directory).items()
    )
    beyond = by_age[: max(len(by_age) - settings.limit("keep_timers"), 0)]
    names = [finished[file] for ended_at, file in beyond if ended_at < oldest and _is_holons_own(view, finished[file])]
    return names[: REMEMBERED_FILES // 2] if settings.auto_commit else names  # or some would not be committed


def _in_use(view: View) -> set[str]:
    ledger = view.ledger
    return {
        *(message.source for message in messages.unfinished(view)),
        *(waiting.wait.resource for waiting in waits.all_waits(view)),
        *(task.spec.summary for task in ledger.tasks_in_role("check").values()),
        *(trouble.subject for trouble in ledger.notices.troubles.values()),
        *(name for name, item in ledger.timers.last_item.items() if item in ledger.open_items),
    }


def _is_holons_own(view: View, name: str) -> bool:
    """It has the name and the very text that Holon would give it: no comment, and no key of a person's own."""
    timer, path = view.timers.get(name), view.timers.path(name)
    if timer is None or timer.is_open or not is_generated(name, timer.purpose):
        return False
    if path.suffix != ".toml" or path.is_symlink():
        return False
    values = toml_text.parse(text := decode(path.read_bytes()))
    return values.keys() <= fields_of(Timer).keys() and toml_text.new(values) == text
