"""What the `holon` and `model` fixtures set up, for fixtures too that outlive one test."""

import os
import time
from contextlib import closing, contextmanager

import pytest

from support.model import Model
from support.shell import Shell


@contextmanager
def scratch_shell(folder, monkeypatch, launcher=None):
    """Code that runs in the test's own process sees the scratch environment too."""
    with closing(Shell(folder, launcher)) as holon:
        for name in list(os.environ):
            if not name.startswith("PYTEST"):
                monkeypatch.delenv(name)
        for name, value in holon.env.items():
            monkeypatch.setenv(name, value)
        time.tzset()
        yield holon


@contextmanager
def scripted_model(holon):
    with closing(Model()) as model, closing(holon):  # so that nothing is left to call a model that has gone
        holon.use_model(model)
        yield model
    assert model.faults == []


@contextmanager
def model_in_a_scratch_shell(folder):
    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        scratch_shell(folder, monkeypatch) as holon,
        scripted_model(holon) as model,
    ):
        yield model
