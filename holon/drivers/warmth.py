"""Doing beforehand, once, what each forked wake would otherwise do first."""

import gc
from contextlib import suppress
from importlib import import_module

from holon.core import replies
from holon.core.errors import HolonError
from holon.core.records import build
from holon.core.timers import Timer
from holon.home import known_models, snapshot, spending, toml_text
from holon.home.layout import Agent, Home
from holon.home.store import Store
from holon.system import clock
from holon.work.waking import files

MODULES = (
    *("holon.runtime.wake", "holon.runtime.model_engine", "holon.runtime.command_engine"),
    *("holon.system.trees.newcomers", "holon.system.trees.taking", "holon.work.file_changes"),
    "holon.providers.listing",
    *("ctypes", "encodings.idna", "shutil", "subprocess", "zoneinfo"),
)
TIMER = 'summary = "Rehearse"\nat = "2100-01-01T00:00:00Z"\nstatus = "active"\n'


def warm_up(home: Home) -> None:
    for module in MODULES:
        import_module(module)
    snapshot.decoder()
    spending.decoder()
    known_models.decoder()
    follow_spending(home)
    rehearse(home)
    gc.freeze()  # or the collector would make each runner copy these pages


def follow_spending(home: Home) -> None:
    """A runner then reads only the requests that are newer, and not all that the home has made today."""
    with suppress(OSError):
        spending.totals(home, clock.now().date())


def rehearse(home: Home) -> None:
    """Work out a request for an agent that does not exist. That fills caches, and in a fork copies the pages in use."""
    from holon.providers.leftovers import answer_in
    from holon.runtime.rehearsal import next_request

    nobody = Agent(home, ".rehearsal")
    with suppress(HolonError, OSError):
        files.fingerprint(nobody, [])
        replies.has_no_news(answer_in("Done.")[0])
        build(Timer, toml_text.parse(toml_text.update(TIMER, {"status": "completed"}, {})))
        next_request(Store(nobody))
