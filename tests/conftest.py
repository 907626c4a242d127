import gc
import signal
from contextlib import closing

import pytest
from hypothesis import settings
from support.clock import Clock
from support.launcher import Launcher
from support.scratch import scratch_shell, scripted_model
from support.shell import Latch

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would what it starts


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if any test is skipped")
    parser.addoption("--cold", action="store_true", help="start a new Python for every `holon` command")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("long"))


def pytest_collection_finish():
    gc.freeze()  # or the collector would go through every module and test again and again
    gc.set_threshold(50_000)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("no_skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nThis run allows no skips, so it has failed.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def launcher(pytestconfig):
    if pytestconfig.getoption("cold"):
        yield None
    else:
        with closing(Launcher()) as launcher:
            yield launcher


@pytest.fixture(autouse=True)
def scratch_environment(holon):
    """No test may reach the real home, whether or not it asks for a shell."""


@pytest.fixture
def holon(tmp_path, monkeypatch, launcher):
    with scratch_shell(tmp_path, monkeypatch, launcher) as holon:
        yield holon


@pytest.fixture
def model(holon):
    with scripted_model(holon) as model:
        yield model


@pytest.fixture(params=["openai-chat", "anthropic", "openai-responses"])
def api(request, holon, model):
    holon.use_model(model, request.param)
    return request.param


@pytest.fixture
def latch(tmp_path):
    latch = Latch(tmp_path)
    yield latch
    latch.release()


@pytest.fixture
def clock(holon, monkeypatch):
    return Clock(holon, monkeypatch)
