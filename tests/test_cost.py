"""What can be counted of Holon's speed and weight. `make bench` measures the rest."""

import json
import re

import pytest
from support.model import say
from support.shell import children_of, kill, until

from holon.core.actors import RUNTIME
from holon.home.layout import Home
from holon.home.store import Store
from holon.runtime import upkeep
from holon.system import patterns
from holon.work.changes import changing
from holon.work.waking.agenda import agenda_of

HEAVY = {"urllib3", "ssl", "tomlkit", "yaml", "starlette", "uvicorn", "textual", "watchdog", "asyncio", "subprocess"}


def imported(holon, *command):
    log = holon.run(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    return set(re.findall(r"(?m)^import time:.*\| +(\S+)$", log))


@pytest.fixture
def settled(holon, model):
    holon.use_model(model)
    model.otherwise = say("Noted.")
    holon.write("agents/main/work-items/held.toml", 'objective = "Hold"\nblocked_by = "you"\n')
    holon.write("agents/main/timers/far.toml", 'summary = "Far"\nat = "2100-01-01T00:00:00Z"\n')
    holon("tick")


@pytest.mark.parametrize(
    "command, needless",
    [
        ("status", {"holon.core.entries", "holon.core.settings", "holon.tasks", "tomllib"}),
        ("tick", {"holon.core.entries", "holon.tasks"}),
        ("work-item list", {"holon.actions", "holon.drivers", "holon.tasks", "holon.work.changes"}),
        ("prompt Hello", {"holon.system.sandbox"}),
    ],
)
def test_a_quick_command_imports_nothing_heavy(holon, settled, command, needless):
    modules = imported(holon, *command.split())
    assert "holon.home.layout" in modules
    assert modules & {*HEAVY, *needless, "hashlib", "holon.runtime", "holon.tools", "holon.providers"} == set()


@pytest.mark.parametrize("command", ["status", "tick"])
def test_a_resting_agents_journal_and_documents_are_not_read(holon, settled, command):
    assert "holon.home.store" not in imported(holon, command)


def test_one_look_at_a_timer_searches_its_pattern_once(holon, settled, monkeypatch):
    holon("timer", "create", "--path", f"{holon.cwd}/*.pdf", "--summary", "Read it")
    holon("tick")
    searched, search = [], patterns.search
    monkeypatch.setattr(patterns, "search", lambda pattern: searched.append(pattern) or search(pattern))
    with changing(Store(Home(holon.home).agent("main")), RUNTIME) as look:
        upkeep.catch_up(look, look.now)
        agenda_of(look)
    assert searched == [f"{holon.cwd}/*.pdf"]


def test_the_first_request_is_small(holon, model):
    holon.use_model(model)
    model.script(say("Hello."))
    holon("run", "hi")
    assert len(json.dumps(model.requests[0].body, separators=(",", ":"))) < 14_000


def test_status_from_the_last_wakes_note_is_what_the_files_say(holon, settled):
    holon("prompt", "--wait", "Hello")
    holon.rest()

    def status():
        return re.sub(r"asked \w+ ago", "asked some time ago", holon("status"))

    from_the_note = status()
    (holon.agent() / "state/cache/sleep.json").unlink()
    assert from_the_note == status()
    assert ("blocked by: you" in from_the_note, "tokens" in from_the_note) == (True, True)

    holon("tick")
    holon.write("agents/main/skills/broken/skill.md", "No front matter")
    assert "broken/skill.md:1:" in holon("status")


def test_a_wake_opens_no_finished_item_but_status_notices_new_work_under_its_name(holon, settled):
    new_work = holon.write("new.toml", 'objective = "Something else"')
    holon("work-item", "complete", "held")
    holon.write("agents/main/work-items/held.toml", "not valid")
    holon("tick")
    assert holon.journal("problems") == []
    assert "held.toml:1:" in holon("check", status=1)

    new_work.rename(holon.agent() / "work-items/held.toml")
    assert "another objective's brief" in holon("status")


@pytest.mark.parametrize("mended", ["work-items/held.toml", "briefs/held.md"])
def test_mending_a_finished_dependency_by_hand_wakes_the_agent(holon, settled, model, mended):
    holon("work-item", "complete", "held", "--outcome", "failed")
    if mended.startswith("briefs"):
        holon.write("agents/main/work-items/held.toml", 'objective = "Hold"\n')
    holon.write("agents/main/work-items/next.toml", 'objective = "Next"\ndepends_on = ["held"]\n')
    holon.write("agents/main/work-items/odd.toml", 'objective = "Odd"\ndepends_on = ["\\u0000"]\n')
    holon("tick")
    assert model.requests == []
    (path := holon.agent() / mended).write_text(path.read_text().replace("failed", "completed"))
    holon("tick")
    assert "Work on WorkItem next" in model.requests[0].news


def test_the_daemon_does_without_a_spare_runner_that_has_died(holon, settled):
    daemon = holon.start_daemon()
    until(lambda: len(children_of(daemon)) == 2, "the server and the spare runner")
    for child in children_of(daemon):
        kill(child)
    assert holon("prompt", "--wait", "Hello") == "Noted."
