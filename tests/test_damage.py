"""Damage to an agent's state costs only what was damaged.

`make sweep` tries every line and every file; `make test-long` tries a sample.
"""

import json
import os
import random
import re
import shutil
from collections import Counter
from contextlib import suppress

import pytest
from support.model import Gate, call, say
from support.shell import segments_in, tree_of, until
from support.sweeps import stride

from holon.admin import damage, repair
from holon.core import seals
from holon.core.actors import OPERATOR
from holon.core.errors import DamageError
from holon.home import journal, store
from holon.home.layout import Home

STRIDE = stride(17)
ANSWERED, WAITING = ["word-1 RUN", "word-2 ITEM", "word-3", "word-4 RUN"], ["word-5", "word-6 RUN", "word-7"]
AS_A_MESSAGE = re.compile(r"<message [^>]*>\s*(word-\d)")


def flipped(data, dice):
    place = dice.randrange(len(data))
    return data[:place] + bytes([data[place] ^ 1 << dice.randrange(8)]) + data[place + 1 :]


HARMS = {
    "a flipped bit": flipped,
    "zeros": lambda data, dice: bytes(len(data.removesuffix(b"\n"))) + b"\n",
    "cut short": lambda data, dice: data[: dice.randrange(len(data) - 1)],
    "missing": lambda data, dice: b"",
    "doubled": lambda data, dice: data + data,
}


def respond(request):
    if "RUN" in request.news and "word-" in request.news:
        return call("ExecCommand", cmd="echo ran") + call("ListTasks")
    if "ITEM" in request.news and "word-" in request.news:
        return call("CreateWorkItem", objective="Watch") + call("CreateCallback", summary="CI")
    if "ready" in request.news:
        return call("WaitFor", wake="external", reason="CI")
    return say("Noted.")


class Life:
    """An agent with several segments and unread messages, which can be put back as it was, and a bystander."""

    def __init__(self, holon, model, clock):
        self.holon, self.model, self.clock = holon, model, clock
        self.agent = Home(holon.home).agent("main")
        model.otherwise = respond
        holon("agent", "create", "other")
        holon("prompt", "--agent", "other", "Hello")
        for text in ANSWERED:
            holon("prompt", text)
            clock.wake()
        clock.wake("other")
        for text in WAITING:
            holon("prompt", text)
        self.bystander = tree_of(holon.agent("other"))
        self.saved = shutil.copytree(holon.home, holon.cwd / "saved", symlinks=True)
        assert len(segments_in(self.agent.journal)) >= 3 and self.agent.snapshot.exists()

    def start_again(self, has_cache):
        for folder in ("agents/main", "state"):
            shutil.rmtree(self.holon.home / folder)
            shutil.copytree(self.saved / folder, self.holon.home / folder, symlinks=True)
        if not has_cache:
            shutil.rmtree(self.agent.cache)
        self.model.requests.clear()

    def recover(self, casualty=b""):
        """As an operator would. Every message but the casualty reaches the model once in all."""
        with suppress(DamageError):
            self.clock.wake()
        mended, failures = repair.repair(OPERATOR, self.agent.home.all_agents(), dry_run=False)
        assert failures == [] and {one.agent for one in mended} <= {"main"}
        self.clock.wake()
        told = Counter(word for request in self.model.requests for word in AS_A_MESSAGE.findall(request.news))
        owed = Counter(text[:6] for text in WAITING)
        if b'"type":"message"' in casualty:
            for word in re.findall(r"word-\d", casualty.decode()):
                assert told.pop(word, 0) <= owed.pop(word, 0)
        assert told == owed
        assert self.model.faults == []
        assert damage.in_agent(self.agent) == []
        assert tree_of(self.holon.agent("other")) == self.bystander
        return mended


@pytest.fixture
def life(holon, model, clock, monkeypatch):
    monkeypatch.setattr(journal, "SEGMENT_BYTES", 3500)
    monkeypatch.setattr(store, "SNAPSHOT_EVERY", 10)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    return Life(holon, model, clock)


def sample(cases):
    return [(*case, has_cache) for case in cases for has_cache in (True, False)][::STRIDE]


@pytest.mark.sweep
@pytest.mark.long
def test_one_harmed_line_costs_no_other_message(life):
    files = {path: path.read_bytes().splitlines(keepends=True) for path in sorted(life.agent.journal.glob("*.jsonl"))}
    cases = sample(
        (path, index, harm) for path, lines in files.items() for index in range(len(lines)) for harm in HARMS
    )
    for path, index, harm, has_cache in cases:
        life.start_again(has_cache)
        lines = files[path]
        harmed = HARMS[harm](lines[index], random.Random(f"{path.name} {index}"))
        path.write_bytes(b"".join([*lines[:index], harmed, *lines[index + 1 :]]))
        try:
            life.recover(b"" if harm == "doubled" else lines[index])
            kept = b"".join(segments_in(life.agent.journal))
            assert all(line in kept for line in lines if line != lines[index]), "a sound line is gone"
            aside = b"".join(map(type(path).read_bytes, [*life.agent.damaged.glob("*"), *path.parent.glob("*.torn*")]))
            assert all(piece in kept + aside for piece in harmed.split(b"\n")), "the damaged bytes are gone"
        except BaseException as error:
            error.add_note(f"{path.name}:{index + 1}, {harm}, cache: {has_cache}, {lines[index]} became {harmed}")
            raise
    print(f"{len(cases)} harmed lines")


@pytest.mark.sweep
@pytest.mark.long
def test_one_harmed_file_costs_no_message(life):
    files = [path for path in sorted(life.agent.state.rglob("*")) if path.is_file() and path.suffix != ".jsonl"]
    files = [path for path in files if not path.is_relative_to(life.agent.checkpoints)]  # which is git's
    cases = sample((path, harm) for path in files for harm in [*HARMS, "deleted"])
    for path, harm, has_cache in cases:
        life.start_again(has_cache)
        if not path.exists():
            continue
        if harm == "deleted":
            path.unlink()
        else:
            path.write_bytes(HARMS[harm](path.read_bytes().ljust(2), random.Random(path.name)))
        try:
            life.recover()
        except BaseException as error:
            error.add_note(f"{path}, {harm}, cache: {has_cache}")
            raise
    print(f"{len(cases)} harmed files")


@pytest.mark.parametrize("harm", ["deleted", "cut short", "a flipped bit"])
def test_an_old_compressed_segment_can_be_lost_whole(life, holon, harm):
    holon("gc")
    oldest = min(life.agent.journal.glob("*.gz"))
    harmed = HARMS.get(harm, HARMS["missing"])(oldest.read_bytes(), random.Random(1))
    oldest.write_bytes(harmed) if harmed else oldest.unlink()
    life.bystander = tree_of(holon.agent("other"))
    life.model.requests.clear()
    assert oldest.name[:12] in holon.run("doctor", status=1).stdout
    [mended] = life.recover()
    assert (mended.set_aside.read_bytes() if harmed else b"") == harmed


def test_damage_behind_the_snapshot_is_found_and_the_advice_loses_nothing_else(holon, model, clock, monkeypatch):
    monkeypatch.setattr(store, "SNAPSHOT_EVERY", 5)
    model.otherwise = say("Noted.")
    for text in ("Buy milk", "Call the bank", "Water the plants"):
        holon("prompt", text)
        clock.wake()
    holon("prompt", "Unread")
    [segment] = holon.agent().glob("state/journal/*.jsonl")
    segment.write_bytes(harmed := segment.read_bytes().replace(b"Call the bank", b"Call the tank", 1))
    line = harmed[: harmed.index(b"tank")].count(b"\n") + 1
    for command in (["doctor"], ["prompt", "More"], ["transcript"]):
        done = holon.run(*command, status=1)
        assert f"{segment.name}:{line}: " in done.stdout + done.stderr and "holon repair" in done.stdout + done.stderr
    assert "would be mended" in holon("repair", "--dry-run") and segment.read_bytes() == harmed
    account = holon("repair")
    assert f"Line {line}: it does not match its digest" in account and "Call the tank" in account
    [aside] = holon.agent().glob("state/damaged/*")
    assert aside.name in account and aside.read_bytes() == harmed.splitlines(keepends=True)[line - 1]
    assert holon.messages("operator") == ["Buy milk", "Water the plants", "Unread"]
    assert holon("repair") == "Nothing is damaged."
    clock.wake()
    assert "Unread" in model.requests[-1].news and "journal was damaged" in model.requests[-1].news


@pytest.mark.parametrize(
    "entry",
    [{"type": "teleported", "to": "Mars"}, {"type": "message", "id": "m-1", "origin": "telepathy", "text": "Hi"}],
)
def test_an_entry_from_a_newer_holon_is_not_called_damage(holon, entry):
    holon("prompt", "Hi")
    [segment] = holon.agent().glob("state/journal/*.jsonl")
    line = json.dumps(entry | {"seq": len(holon.journal()) + 1, "at": "2030-01-01T00:00:00Z"}).encode()
    segment.write_bytes(written := segment.read_bytes() + seals.sealed(line) + b"\n")
    for command in (["doctor"], ["repair"], ["prompt", "More"]):
        done = holon.run(*command, status=1)
        assert "a newer Holon wrote this entry" in done.stdout + done.stderr
        assert "holon repair" not in done.stdout + done.stderr
    assert segment.read_bytes() == written


def test_a_line_can_be_redacted_by_taking_its_digest_away(holon):
    holon("prompt", "My password is hunter2")
    [segment] = holon.agent().glob("state/journal/*.jsonl")
    holon.sh(f"""sed -i -E '/hunter2/{{s/hunter2/[removed]/g; s/,"crc":"[0-9a-f]+"//}}' {segment}""")
    assert "My password is [removed]" in holon("transcript")
    assert holon("repair") == "Nothing is damaged."


@pytest.mark.parametrize("ending", ["", "{", "[]", "\0\0\0"])
def test_a_damaged_end_of_a_task_is_one_problem_on_one_agent(holon, model, clock, latch, ending):
    model.script(call("ExecCommand", cmd=latch.command, yield_time_ms=0), say("Started."), say("Seen."))
    holon("agent", "create", "other")
    holon("prompt", "Go")
    clock.wake()
    latch.wait_for_start()
    latch.release()
    [task] = holon.agent().glob("state/tasks/*")
    until(lambda: not holon.keeper(task.name))
    (task / "exit.json").write_text(ending)
    problems = {row["id"]: row["problems"] for row in holon.json("status")}
    assert problems["other"] == [] and ["exit.json" in problem for problem in problems["main"]] == [True]
    clock.wake()
    assert "how it ended is not known" in model.requests[-1].news and len(latch.pids) == 1
    assert "exit.json" in holon("repair") and holon("repair") == "Nothing is damaged."


def test_repair_is_the_operators_and_waits_for_a_runner(holon, model):
    gate = Gate(say("Done."))
    model.script(gate)
    holon("prompt", "First")
    runner = holon.spawn("wake", "main")
    until(gate.reached.is_set)
    [segment] = holon.agent().glob("state/journal/*.jsonl")
    with segment.open("r+b") as file:
        file.write(b"?")
    assert "holon agent stop main" in holon.run("repair", status=1).stderr
    assert "operator" in holon.run("repair", status=1, env={"HOLON_CALLER": "main"}).stderr
    gate.opened.set()
    runner.wait(60)
    assert "is mended" in holon("repair")
