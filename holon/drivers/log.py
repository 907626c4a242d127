"""The drivers' log, which is their stderr."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from holon.core import entries as e
from holon.core.callback_tokens import hidden
from holon.core.narration import narrate
from holon.core.text import one_line
from holon.core.times import to_the_second
from holon.home.layout import Home
from holon.system import clock, durable

LARGEST = 4 * 2**20


_destinations = {2: True}  # each descriptor, and whether its lines need the time


def say(text: str) -> None:
    line = one_line(hidden(text), 2000)
    for descriptor, is_stamped in _destinations.items():
        stamp = f"{to_the_second(clock.now())} " if is_stamped else ""
        with suppress(OSError):  # a full disk or a closed terminal must not stop the work
            os.write(descriptor, f"{stamp}{line}\n".encode(errors="replace"))


def say_in_both(home: Home, text: str) -> None:
    """Also in the log that the home has now, if that is not the one which we have been writing to."""
    with suppress(OSError):
        present = _open(home)
        if not any(os.path.sameopenfile(present, descriptor) for descriptor in _destinations):
            _destinations[present] = True
    say(text)


def to_journal_and_file(home: Home) -> None:
    """Under systemd: the journal keeps its own times, and not every user may read it."""
    os.dup2(_open(home), 1)
    _destinations.update({1: True, 2: False})


def _open(home: Home) -> int:
    return os.open(home.daemon_log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)


def is_trouble(entry: e.Entry) -> bool:
    if isinstance(entry, e.FiringEnded | e.CallbackChecked):
        return entry.outcome == "failed" and not entry.again
    if isinstance(entry, e.Problems):
        return bool(entry.problems)
    return isinstance(entry, e.Parked | e.HookFailed | e.ClockCorrected)


def report(agent: str, entry: e.Entry) -> None:
    """Log the course of the work. What was said stays in the journal."""
    is_logged = is_trouble(entry) or isinstance(entry, e.TurnStarted | e.Paused | e.Resumed | e.ModelFailed)
    if isinstance(entry, e.TurnEnded):
        say(f"{agent}: turn ended")
    elif isinstance(entry, e.Briefed):
        say(f"{agent}: {entry.work_item} {entry.outcome}")
    elif is_logged and (account := narrate(entry)):
        label, text = account
        say(f"{agent}: turn {text}" if label == "turn" else f"{agent}: {label}: {text}")


def detach(home: Home) -> None:
    """Let go of the terminal and of any pipe that a caller is reading, and write to the home's log."""
    durable.make_folder(home.run, 0o700)
    rotate(home)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    log = _open(home)
    os.dup2(log, 1)
    os.dup2(log, 2)


def rotate(home: Home) -> None:
    """Copy and truncate, since runners hold the file open."""
    with suppress(OSError):
        if home.daemon_log.stat().st_size > LARGEST:
            durable.write(home.daemon_log.with_suffix(".log.1"), home.daemon_log.read_bytes(), 0o600)
            os.truncate(home.daemon_log, 0)


def follow(home: Home) -> Iterator[str]:
    """The log so far, and then each addition."""
    path = home.daemon_log
    shown = path.read_bytes() if path.exists() else b""
    yield shown.decode(errors="replace")
    while True:
        time.sleep(0.2)
        if path.exists() and path.stat().st_size != len(shown):
            whole = path.read_bytes()
            if added := whole.removeprefix(shown):  # all of it, if it was rotated
                yield added.decode(errors="replace")
            shown = whole


def last_line(home: Home) -> str:
    """Without its time."""
    lines = next(follow(home)).splitlines()
    return lines[-1].partition(" ")[2] if lines else ""
