"""Retention, and the stored format."""

import itertools
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from support.model import call, say
from support.rig import Rig

from holon.actions.deliveries import receive
from holon.drivers import log
from holon.home.layout import Home
from holon.home.store import Store

FORMAT_1 = Path(__file__).with_name("format-1")


def finished_task(holon, command="seq 20000"):
    return holon.tool("ExecCommand", cmd=command, yield_time_ms=60_000)["task_id"]


def kept(holon):
    return {task["id"] for task in holon.json("task", "list")}


def test_gc_removes_what_is_old_and_spares_open_work(holon, model, latch):
    model.otherwise = say("Noted.")
    old = finished_task(holon)
    running = holon("task", "run", "Running", "--cmd", latch.command)
    item = holon.tool("CreateWorkItem", objective="Open")["work_item_id"]
    of_open_item = finished_task(holon)
    assert holon.json("gc") == []

    holon.use_model(model, top="limits.keep_days = 0")
    assert [row["id"] for row in holon.json("gc", "--dry-run")] == [old]
    assert kept(holon) == {old, running, of_open_item}
    journal = holon.journal()
    holon("gc")
    assert (kept(holon), holon.journal()) == ({running, of_open_item}, journal)
    holon("work-item", "complete", item)
    holon("gc")
    assert kept(holon) == {running}


def test_the_oldest_go_first_when_there_is_too_much(holon):
    tasks = [finished_task(holon) for _ in range(3)]
    holon.configure("limits.keep_bytes = 300_000")
    holon("gc")
    assert kept(holon) == set(tasks[1:])


def test_the_cap_holds_beside_a_standing_item_for_all_that_has_been_read(holon, model):
    def kinds():
        return sorted(re.sub(r".*[-.]", "", path.name) for path in holon.agent().glob("state/attachments/*"))

    holon.use_model(model, top="limits.keep_bytes = 350_000")
    model.script(call("CreateCallback", summary="Feed") + call("ExecCommand", cmd="seq 20000", yield_time_ms=60_000))
    model.otherwise = call("WaitFor", wake="external", reason="Standing by")
    item = holon("work-item", "create", "Watch the feed")
    holon.write("agents/main/inbox/yours", "\0" * 9)
    holon("tick")
    url, agent = model.requests[-1].latest("callback_url"), Home(holon.home).agent("main")
    for _ in range(14):
        receive(Store(agent), *url.split("/")[-2:], {}, b"x" * 100_000)
    holon("gc")
    assert kinds().count("body") == 14  # they are unread

    holon("tick")
    holon("gc")
    assert (kinds().count("body"), len(kinds()), kept(holon)) == (3, 4, set())
    holon.use_model(model, top="limits.keep_days = 0")
    assert holon.json("gc") == []
    holon("work-item", "complete", item)
    holon("gc")
    assert kinds() == []


def test_a_wake_applies_the_retention_unasked_and_keeps_an_unread_payload(holon, model):
    holon.use_model(model, top="limits.keep_days = 0")
    finished_task(holon)
    holon("agent", "stop")
    holon.write("agents/main/inbox/picture", "\0")
    holon("tick")
    holon("gc")
    assert (kept(holon), len(list(holon.agent().glob("state/attachments/*")))) == (set(), 1)


def test_a_broken_config_does_not_bring_the_default_retention_into_force(holon):
    task = finished_task(holon)
    holon.configure("limits.keep_days = 0\nlimits.keep_bytes = lots")
    assert "config.toml:3:" in holon.run("gc", status=1).stderr
    assert kept(holon) == {task}


def test_the_log_is_rotated(holon):
    holon("agent", "create", "main")
    holon.write("run/daemon.log", "x" * (log.LARGEST + 1))
    holon("gc")
    assert [path.stat().st_size for path in sorted(holon.home.glob("run/daemon.log*"))] == [0, log.LARGEST + 1]


def test_a_home_in_format_1_opens_whole_and_goes_on(holon, model):
    """The folder is a home as the first release stored it. It is never made again."""
    shutil.copytree(FORMAT_1, holon.home, dirs_exist_ok=True)
    holon.use_model(model)
    assert holon("check") == ""
    assert {item["objective"]: item["readiness"] for item in holon.json("work-item", "list")} == {
        "Count the files": "finished",
        "Choose a colour": "waiting_on_you",
        "Await the review": "waiting",
        "Written by hand": "waiting",
    }
    assert [(timer["summary"], timer["status"]) for timer in holon.json("timer", "list")] == [("New century", "active")]
    [task], [callback] = holon.json("task", "list"), holon.json("callback", "list")
    assert (task["status"], holon("task", "output", task["id"]), callback["status"]) == ("completed", "42", "active")
    assert "There are 42." in holon("transcript", "--agent", "main")

    model.otherwise = call("CompleteWorkItem", summary="Blue it is.")
    holon("answer", "choose-a-colour", "Blue")
    holon("tick")
    assert "There are 42." in str(model.requests[0].body)
    assert [item["state"] for item in holon.json("work-item", "list")].count("completed") == 3
    assert set(holon.messages("operator")[-2:]) == {"Not yet read", "Blue"}


@pytest.mark.parametrize("command", ["status", "tick", "prompt Hi", "gc", "daemon start", "init --git", "check"])
def test_a_newer_format_is_refused_untouched(holon, command):
    shutil.copytree(FORMAT_1, holon.home, dirs_exist_ok=True)
    holon.write("config.toml", "format = 3\nnews = true\n")
    before = holon.files()
    assert "upgrade Holon" in holon.run(*command.split(), status=1).stderr
    assert holon.files() == before


@pytest.mark.parametrize(
    "config",
    [None, b"format = 1  # mine\n", b"# mine\r\nlimits.keep_days = 3\r\n", b"\xef\xbb\xbf[limits]\nkeep_days = 3"],
)
def test_a_format_1_home_is_marked_at_the_first_write_and_not_by_reading(holon, config):
    shutil.copytree(FORMAT_1, holon.home, dirs_exist_ok=True)
    path = holon.home / "config.toml"
    path.write_bytes(config) if config else path.unlink()
    before = holon.files()
    assert [item["verified"] for item in holon.json("work-item", "list")] == [None] * 4
    assert holon.files() == before
    holon("prompt", "Hi")
    was, now = (tomllib.loads(data.decode("utf-8-sig")) for data in (config or b"", path.read_bytes()))
    assert (now, b"# mine" in path.read_bytes()) == (was | {"format": 2}, b"# mine" in (config or b""))


@pytest.mark.long
@pytest.mark.parametrize("fault", ["kill before", "power after", "power after, names survive", "ENOSPC"])
def test_no_fault_lets_an_entry_into_a_home_that_is_not_marked(model, fault):
    for number in itertools.count(1):
        with Rig(model) as rig:
            shutil.copytree(FORMAT_1, rig.home.path, dirs_exist_ok=True)
            rig.disk.note_tree(rig.root)
            entries = rig.journal()
            rig.add_to_plan(("holon", number, fault))
            rig.holon("prompt", "Hi")
            marked = tomllib.loads(rig.home.config.read_text())["format"]
            assert rig.journal()[: len(entries)] == entries and (marked == 2 or rig.journal() == entries)
            if not rig.strikes:
                assert (marked, number > 3) == (2, True)
                return
