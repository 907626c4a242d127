"""The jobs. Each module here is one, and is found by being here."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Protocol, cast

from evals.scripted import Script
from evals.trial import Trial


class Job(Protocol):
    def play(self, trial: Trial) -> None:
        """Set the job up, be its operator and its outside world, and judge it. Returning is passing."""

    def right(self) -> Script:
        """A model's replies that pass."""

    def wrong(self) -> Script:
        """Replies with the mistake that the job is about, which must fail."""


JOBS = {
    module.name.replace("_", "-"): cast(Job, import_module(f"{__name__}.{module.name}"))
    for module in iter_modules(__path__)
}
