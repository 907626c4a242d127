"""The sweep: the whole story, with a fault at each write in turn and another during the recovery.

`make sweep` tries every write; `make test-long` tries a sample.
"""

import random
import re
import threading
from contextlib import nullcontext
from datetime import timedelta
from itertools import count, takewhile

import pytest
from support import story
from support.model import call, say
from support.rig import Rig
from support.scratch import model_in_a_scratch_shell
from support.shell import tree_of
from support.sweeps import stride

from holon.home.journal import Journal
from holon.system import locks
from holon.tools import base

STRIDE = stride(61)
RECOVERY_WRITES = 12

# The first fault, and the one that strikes the recovery from it.
FAULTS = {
    "kill-before": ("kill before", "kill after"),
    "kill-after": ("kill after", "kill before"),
    "kill-then-power": ("kill before", "power after"),
    "power-before": ("power before", "power after"),
    "power-after": ("power after", "power before"),
    "power-names-survive": ("power before, names survive", "power after, names survive"),
    "ENOSPC": ("ENOSPC", "ENOSPC"),
    "EIO": ("EIO", "EIO"),
}


def run(model, *plan):
    with Rig(model, plan) as rig:
        try:
            story.play(rig, model)
            writes = {role: rig.writes(role) for role in ("holon", "keeper")}
            story.check(rig, model)
        except BaseException as error:
            error.add_note(f"plan: {plan}; strikes: {rig.strikes}")
            raise
        model.requests.clear()
        return rig.strikes, writes


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    """The writes of an undisturbed run."""
    with model_in_a_scratch_shell(tmp_path_factory.mktemp("usual")) as model:
        return run(model)[1]


def points(writes_by_role, first):
    """Only a sync changes what a loss of power leaves."""
    return [
        (role, number, write)
        for role, writes in writes_by_role.items()
        for number, write in enumerate(writes, 1)
        if write.startswith("fsync") or not first.startswith("power") or "survive" in first
    ]


@pytest.mark.sweep
@pytest.mark.long
@pytest.mark.parametrize("name", FAULTS)
def test_the_story_ends_the_same_whichever_write_fails(model, usual, name):
    first, second = FAULTS[name]
    dice = random.Random(name)
    chosen = points(usual, first)[dice.randrange(STRIDE) :: STRIDE]
    strikes = [
        len(run(model, (role, number, first), ("holon", dice.randint(1, RECOVERY_WRITES), second))[0])
        for role, number, _ in chosen
    ]
    print(f"{name}: {len(chosen)} points, {sum(strikes)} faults")
    assert sum(map(bool, strikes)) > len(chosen) * 0.8  # the count of writes varies a little with timing


@pytest.mark.sweep
@pytest.mark.long
@pytest.mark.parametrize("writes_later", [8, 25, 70])
def test_what_a_kill_left_unsynced_is_not_relied_on(model, usual, writes_later):
    """Recovery finds the work done, and only a loss of power shows whether it also made it durable."""
    syncs = points(usual, "power")
    chosen = {*syncs[writes_later % STRIDE :: STRIDE], *(point for point in syncs if point[2].endswith("/workspace"))}
    strikes = [
        len(run(model, (role, number, "kill before"), ("holon", writes_later, "power after"))[0])
        for role, number, _ in sorted(chosen)
    ]
    assert 2 in strikes  # else the power was never cut
    print(f"kill, and power {writes_later} writes later: {len(chosen)} points, {sum(strikes)} faults")


@pytest.mark.parametrize("is_taken_back", [True, False])
def test_a_failed_change_that_cannot_be_taken_back_is_said_to_be_in_doubt(model, is_taken_back):
    with Rig(model) as rig:
        assert rig.holon("prompt", "Go")
        sync = max(number for number, write in enumerate(rig.writes("holon"), 1) if re.match("fsync.*jsonl", write))
    with Rig(model, [("holon", sync, "EIO"), *([] if is_taken_back else [("holon", 1, "EIO")])]) as rig:
        assert not rig.holon("prompt", "Go") and "Input/output error" in rig.printed
        expected = ([], False) if is_taken_back else (["Go"], True)
        assert (rig.messages("operator"), story.IN_DOUBT in rig.printed) == expected


def sweep_until_caught(model, everywhere, fault, pattern, complaint):
    with pytest.raises(AssertionError, match=complaint):
        for role, number, write in everywhere:
            if re.search(pattern, write):
                run(model, (role, number, fault))


@pytest.mark.long
def test_the_sweep_catches_a_missing_fsync(model, monkeypatch):
    append = Journal.append
    monkeypatch.setattr(Journal, "append", lambda self, entries, sync=False: append(self, entries, sync=False))
    sweep_until_caught(model, points(run(model)[1], "power"), "power after", "hook-.*spec.json", story.MESSAGE_COUNT)
    model.faults.clear()  # a history with a gap may have run its script out


@pytest.mark.long
def test_the_sweep_catches_a_missing_deduplication(model, monkeypatch):
    monkeypatch.setattr(base.changes, "once", lambda change, key, act: act(change))
    sweep_until_caught(model, points(run(model)[1], "kill"), "kill after", "echo-quick.*spec.json", story.TASK_COUNT)


def play_against_a_rival(model):
    """A second wake comes during each request."""
    with Rig(model) as rig:
        agent, is_rivalled = story.agent(rig), threading.Lock()

        def answer(request):
            if is_rivalled.acquire(blocking=False):
                assert rig.holon("wake")
                is_rivalled.release()
            return agent(request)

        story.play(rig, model, answer)
        story.check(rig, model)
        assert len(model.requests) == len(rig.journal("reply")), "the model was asked twice for one reply"


def test_the_story_ends_the_same_with_two_wakes_at_once(model):
    play_against_a_rival(model)


def test_a_missing_lock_is_caught(model, monkeypatch):
    monkeypatch.setattr(locks, "lifetime_lock", lambda path: nullcontext(True))
    monkeypatch.setattr(locks, "is_lost", lambda path: False)
    with pytest.raises(AssertionError, match="asked twice"):
        play_against_a_rival(model)
    model.faults.clear()


@pytest.mark.sweep
@pytest.mark.long
def test_an_undo_that_is_cut_off_is_finished_by_the_same_command_and_can_be_undone(model):
    def undo_with(fault, number):
        with Rig(model) as rig:
            workspace = rig.agent.workspace
            model.script(call("ExecCommand", cmd="echo new > changed; rm gone; mkdir in; touch in/made"), say("Done."))
            assert rig.holon("prompt", "Go")
            for name in ("changed", "gone"):
                rig.save(workspace / name, "old\n")
            before = tree_of(workspace)
            rig.settle()
            rig.disk.note_tree(workspace)
            after, turn = tree_of(workspace), rig.journal("checkpoint")[0]["by"]
            rig.strike_in(number, fault)
            rig.holon("undo", turn)
            rig.call_off_faults()
            assert rig.holon("undo", turn), rig.printed
            assert files_in(tree_of(workspace)) == before
            for undo in reversed([entry["by"] for entry in rig.journal("checkpoint") if "undo" in entry.get("by", "")]):
                rig.holon("undo", undo)
            assert files_in(tree_of(workspace)) == files_in(after)
            return bool(rig.strikes)

    def files_in(tree):
        return {path: entry for path, entry in tree.items() if entry[1] is not None}

    for start, fault in enumerate(("kill before", "kill after", "power after", "EIO"), 1):
        numbers = count(1) if STRIDE == 1 else count(start * 2, 9)
        assert sum(takewhile(bool, (undo_with(fault, number) for number in numbers))) >= 2


@pytest.mark.sweep
@pytest.mark.long
@pytest.mark.parametrize("fault", ["kill before", "kill after", "power after"])
def test_a_new_file_a_change_and_a_success_are_each_told_once(model, fault):
    def watch_with(number):
        with Rig(model) as rig:

            def let_time_pass():
                rig.ahead += timedelta(hours=1)
                for _ in range(3):  # a check that was cut off runs again
                    rig.settle()
                    rig.await_keepers()

            value, green = rig.folder / "value", rig.folder / "green"
            value.write_text("41")
            model.script(call("WaitFor", wake="external", reason="CI", until=f"cat {green}"))
            assert rig.holon("prompt", "Go")
            rig.save(rig.agent.timers / "f.toml", f'summary = "Files"\npath = "{rig.folder}/*.pdf"')
            rig.save(
                rig.agent.timers / "c.toml", f'summary = "S"\nevery = "1h"\ncheck = "cat {value}"\nwake_on = "change"'
            )
            rig.settle()
            let_time_pass()
            value.write_text("91"), green.write_text("green"), (rig.folder / "a.pdf").touch()
            rig.strike_in(number, fault)
            let_time_pass()
            rig.call_off_faults()
            let_time_pass()
            told = [*rig.messages("timer"), *rig.messages("task")]
            assert [sum(news in text for text in told) for news in ("a.pdf", "+91", "succeeded")] == [1, 1, 1]
            assert len(told) == 3
            return bool(rig.strikes)

    model.otherwise = say("Seen.")
    assert sum(takewhile(bool, map(watch_with, count(1) if STRIDE == 1 else count(len(fault) - 8, 17)))) >= 2
