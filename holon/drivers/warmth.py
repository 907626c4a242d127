"""Doing beforehand, once, what each forked wake would otherwise do first."""

import gc
from contextlib import suppress
from importlib import import_module

from holon.core.errors import HolonError
from holon.home import rest
from holon.home.layout import Agent, Home
from holon.home.store import Store

MODULES = (
    *("holon.runtime.wake", "holon.runtime.model_engine", "holon.runtime.command_engine"),
    *("encodings.idna", "subprocess", "tomlkit", "tomllib", "zoneinfo"),
)


def warm_up(home: Home) -> None:
    for module in MODULES:
        import_module(module)
    rehearse(home)
    gc.freeze()  # or the collector would make each runner copy these pages


def rehearse(home: Home) -> None:
    """Work out a request for an agent that does not exist. That fills caches, and in a fork copies the pages in use."""
    from holon.runtime.rehearsal import next_request

    nobody = Agent(home, ".rehearsal")
    with suppress(HolonError, OSError):
        rest.fingerprint(nobody, [])
        next_request(Store(nobody))
