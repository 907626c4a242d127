"""Renaming, copying and deleting agents, by command and with `mv` and `cp -a`."""

import os
import shutil
import tomllib
from itertools import count

import pytest
from support.http import send
from support.model import call, say
from support.rig import Rig
from support.shell import until
from support.sweeps import stride

from holon.home.store import Store


def in_a_worktree(holon, model):
    """Agent `old` has finished one item, and in a worktree has begun another that asks a question."""
    holon.sh("git init -q; git commit -q --allow-empty -m start")
    holon("agent", "create", "old", "--workspace", ".", "--workspace-mode", "worktree")
    steps = [call("WriteFile", path="draft", content="Mine\n"), call("WaitFor", wake="operator_input", reason="Well?")]
    model.otherwise = lambda request: steps.pop(0) if steps else say("Seen.")
    holon.write("agents/old/work-items/job.toml", 'objective = "Job"\n')
    holon("tick")
    return steps


@pytest.mark.parametrize("how", ["holon agent rename old new", "cd ~/.holon/agents; mv old new"])
def test_a_renamed_agent_keeps_all_that_it_had(holon, model, how):
    holon.use_model(model, top='channels.phone = {kind = "ntfy", events = [], agents = ["old", "main"], agent = "old"}')
    steps = in_a_worktree(holon, model)
    holon.write("agents/kid/agent.toml", f'parent = "old"  # mine\nworkspace = "{holon.agent("old")}/workspace"\n')
    holon.start_daemon()
    url = holon("callback", "create", "--agent", "old")
    holon("agent", "stop", "old")
    assert send(url, b"first").status == 202
    holon.rest("old")
    spent = holon.json("agent", "status", "old")["tokens_today"]

    holon.sh(how)
    holon.rest("new")
    assert send(url, b"second").status == 202
    assert len(holon.messages("callback", "new")) == 2 and not holon.agent("old").exists()
    assert holon.json("agent", "status", "new")["tokens_today"] == spent > 0
    kid = f'parent = "new"  # mine\nworkspace = "{holon.agent("new")}/workspace"\n'
    assert (holon.agent("kid") / "agent.toml").read_text() == kid
    channel = tomllib.loads((holon.home / "config.toml").read_text())["channels"]["phone"]
    assert (channel["agents"], channel["agent"]) == (["new", "main"], "new")
    assert f"{holon.agent('new')}/worktrees/job " in holon.sh("git worktree list")
    assert "+Mine" in holon("diff", "job", "--agent", "new")
    holon("undo", "job", "--agent", "new")
    assert not (holon.agent("new") / "worktrees/job/draft").exists()

    steps += [call("CompleteWorkItem", summary="Done.")]
    holon("answer", "job", "Yes", "--agent", "new")
    holon("agent", "start", "new")
    holon("work-item", "wait", "job", "--agent", "new")
    assert "Agent old has been renamed to new." in holon.messages("runtime", "new")[1]


def test_a_rename_is_refused_while_something_runs_under_the_name(holon, latch):
    def refusal(*names, status=1, **options):
        return holon.run("agent", "rename", *names, status=status, **options).stderr

    assert "has not been made yet" in refusal("main", "new")
    holon.use_script(latch.command)
    holon("prompt", "Go")
    holon.spawn("tick")
    latch.wait_for_start()
    assert "is in a turn" in refusal("main", "new")
    holon("agent", "stop")
    task = holon("task", "run", "Long", "--cmd", latch.command)
    assert f"holon task stop --agent main {task}" in refusal("main", "new")
    assert "exists already" in refusal("main", "main") and "cannot name" in refusal("main", "../x", status=2)
    assert "only the operator" in refusal("main", "new", env={"HOLON_CALLER": "main"})
    holon("task", "stop", task)
    holon("agent", "rename", "main", "new")
    latch.release()
    holon("agent", "start", "new")
    holon("tick")
    assert [turn["agent"] for turn in holon.turns("new") if turn["messages"][0]["text"] == "Go"] == ["main", "new"]


@pytest.mark.parametrize("is_format_1", [False, True])
def test_a_copy_made_with_cp_takes_and_repeats_nothing_of_the_originals(holon, latch, is_format_1):
    holon.configure()
    holon.use_script("", "old")
    holon.write("agents/old/hooks/on-brief", f"#!/bin/sh\n{latch.command}\n").chmod(0o755)
    url = holon("callback", "create", "--agent", "old")
    holon("work-item", "complete", holon("work-item", "create", "Job", "--agent", "old"), "--agent", "old")
    holon("task", "run", "Long", "--cmd", latch.command, "--agent", "old")
    holon("prompt", "Only once", "--agent", "old")
    until(lambda: len(latch.pids) == 2)
    if is_format_1:
        (holon.agent("old") / "state/name").unlink()
    holon.sh("cd ~/.holon/agents; cp -a old copy")
    files = holon.files()
    status = holon.json("agent", "status", "copy")
    assert (status["callbacks"], status["tasks"], status["pending_messages"]) == ([], [], 0)
    assert holon.json("callback", "list", "--agent", "copy") == [] and holon.files() == files

    holon.start_daemon()
    assert send(url, b"news").status == 202
    latch.release()
    until(lambda: holon.messages("task", "old"))
    for name in ("old", "copy"):
        holon.rest(name)
    assert (len(holon.messages("callback", "old")), holon.messages("callback", "copy")) == (1, [])
    assert (len(latch.pids), holon.turns("copy"), holon.json("task", "list", "--agent", "copy")) == (2, [], [])
    assert "Only once" in str(holon.turns("old")) and holon.journal("relocated", "old") == []


def test_a_copy_made_with_cp_leaves_the_originals_worktree_alone(holon, model):
    steps = in_a_worktree(holon, model)
    holon.sh("cd ~/.holon/agents; cp -a old copy")
    holon("undo", "job", "--agent", "copy", status=None)
    steps += [call("ExecCommand", cmd="git commit -q --allow-empty -m copied", yield_time_ms=60_000)]
    steps += [call("CompleteWorkItem", summary="Done.")]
    holon("answer", "job", "Yes", "--agent", "copy")
    holon("tick")
    assert holon.sh("git log -1 --format=%s holon/copy/job; git log -1 --format=%s holon/old/job") == "copied\nstart"
    assert (holon.agent("old") / "worktrees/job/draft").exists() and holon.state("old") == "waiting_on_you"
    assert holon.json("usage", "--agent", "copy")[0]["requests"] == 2


def test_a_copy_has_the_set_up_and_none_of_the_work(holon):
    holon.use_script("")
    holon.write("agents/main/memory/MEMORY.md", "Likes tea")
    holon.write("agents/main/workspace/data", "1")
    os.mkfifo(holon.agent() / "workspace/fifo")
    holon.write("agents/main/work-items/job.toml", 'objective = "Job"\n')
    holon.write("agents/main/timers/of-job.toml", 'summary = "S"\nevery = "1h"\nwork_item = "job"\n')
    shared = holon.write("../daily.toml", f'summary = "S"\nevery = "1d"\nworkspace = "{holon.agent()}/workspace"\n')
    (holon.agent() / "timers/daily.toml").symlink_to(shared)
    holon("callback", "create")
    before = holon.files(), shared.read_text()

    done = holon.run("agent", "copy", "main", "new")
    assert done.stdout == "new\n" and "holon timer resume --agent new daily" in done.stderr
    status = holon.json("agent", "status", "new")
    assert (status["work_items"], status["callbacks"], status["problems"], status["engine"]) == ([], [], [], "./run")
    [timer] = holon.json("timer", "list", "--agent", "new")
    assert (timer["id"], timer["status"], timer["workspace"]) == ("daily", "paused", f"{holon.agent('new')}/workspace")
    assert holon.sh("cd ~/.holon/agents/new; cat memory/* workspace/*; test -x run") == "Likes tea1"
    holon("agent", "copy", "main", "twin", "--with-work")
    status = holon.json("agent", "status", "twin")
    assert (len(status["work_items"]), [timer["status"] for timer in status["timers"]]) == (1, ["active", "active"])
    assert "exists already" in holon.run("agent", "copy", "main", "new", status=1).stderr
    assert before[0].items() <= holon.files().items() and before[1] == shared.read_text()


@pytest.mark.sweep
@pytest.mark.long
@pytest.mark.parametrize("fault", ["kill after", "power before"])
@pytest.mark.parametrize("command", ["rename", "copy", "cp"])
def test_a_crash_at_any_write_leaves_whole_agents(model, command, fault):
    model.otherwise = say("Seen.")
    for writes in count(1, stride(5)):
        with Rig(model) as rig:
            assert rig.holon("callback", "create") and rig.holon("agent", "stop")
            rig.save(rig.home.agents / "kid/agent.toml", 'parent = "main"\n')
            if command == "cp":
                shutil.copytree(rig.agent.path, rig.home.agents / "new")
                rig.disk.note_tree(rig.root)
            rig.strike_in(writes, fault)
            rig.holon(*(["wake", "new"] if command == "cp" else ["agent", command, "main", "new"]))
            if not rig.strikes:
                assert writes > 1
                return
            assert rig.holon("tick") and rig.holon("check"), rig.printed
            agents = [agent for agent in rig.home.all_agents() if agent.name != "kid"]
            [owner] = [agent for agent in agents if Store(agent).view().ledger.callbacks]
            assert [agent.name for agent in agents if any(agent.callbacks.glob("*"))] == [owner.name]
            assert f'"{owner.name}"' in (rig.home.agents / "kid/agent.toml").read_text()
            assert len(agents) == 1 if command == "rename" else owner.name == "main"
            assert all(agent.role.read_bytes() == owner.role.read_bytes() for agent in agents)


def test_several_agents_are_deleted_and_one_that_cannot_be_holds_up_no_other(holon, model):
    in_a_worktree(holon, model)
    for name in ("a", "b"):
        holon("agent", "create", name)
    assert "no agent 'typo'" in holon.run("agent", "delete", "a", "typo", status=1).stderr
    rows = holon.json("agent", "delete", "a", "old", "b", "a", status=1)
    assert [(row["id"], row["deleted"]) for row in rows] == [("a", True), ("old", False), ("b", True)]
    assert "uncommitted work" in rows[1]["error"] and sorted(os.listdir(holon.home / "agents")) == ["main", "old"]
    assert holon.json("agent", "delete", "main") == {"id": "main", "deleted": True}
