"""An id is enough to find its agent, whatever state the other agents are in."""

import json

import pytest
from support.model import call

from holon.core import seals

ASKING = 'objective = "Ship"\nplan_status = "needs_input"\nquestion = "When?"\n'


def damage(holon, agent, harm):
    [segment] = holon.agent(agent).glob("state/journal/*.jsonl")
    if harm == "a changed line":
        segment.write_bytes(segment.read_bytes().replace(b"Hello", b"Jello", 1))
    else:
        entry = {"type": "unheard_of", "seq": len(holon.journal(agent=agent)) + 1, "at": "2030-01-01T00:00:00Z"}
        segment.write_bytes(segment.read_bytes() + seals.sealed(json.dumps(entry).encode()) + b"\n")


@pytest.mark.parametrize(("harm", "remedy"), [("a changed line", "holon repair"), ("a newer entry", "a newer Holon")])
def test_an_unreadable_journal_holds_up_only_the_ids_that_may_be_its_agents(holon, model, clock, harm, remedy):
    model.otherwise = call("ExecCommand", cmd="touch merged")
    for agent in ("broken", "sound"):
        holon("agent", "create", agent)
        holon.write(f"agents/{agent}/agent.toml", '[permissions]\nask = ["touch*"]\n')
        holon("prompt", "--agent", agent, "Hello")
        clock.wake(agent)
        holon.write(f"agents/{agent}/work-items/shared.toml", ASKING)
        holon.write(f"agents/{agent}/work-items/of-{agent}.toml", ASKING)
    [lost], [waiting] = ([task["id"] for task in holon.journal("task_started", one)] for one in ("broken", "sound"))
    holon("prompt", "--agent", "broken", "--no-answer", "More")
    damage(holon, "broken", harm)

    assert holon.json("deny", waiting)["agent"] == "sound"
    holon("answer", "of-s", "Today")
    assert holon.item("of-sound", "sound")["answer"] == "Today"
    assert "no WorkItem 'nothing'" in holon.run("answer", "nothing", "Today", status=1).stderr
    for command in (["approve", lost], ["answer", "of-broken", "Today"], ["answer", "shared", "Today"]):
        assert remedy in holon.run(*command, status=1).stderr
    assert holon.item("shared", "sound").get("answer", "") == ""


def test_the_agent_that_was_last_active_is_found_among_those_that_can_be_read(holon, model):
    for agent in ("broken", "sound"):
        holon("agent", "create", agent)
        holon("prompt", "--agent", agent, "Hello")
        holon("prompt", "--agent", agent, "More")
    damage(holon, "broken", "a changed line")
    shown = holon.run("transcript")
    assert ("agent: sound" in shown.stderr, "More" in shown.stdout) == (True, True)
