import sys

import pytest
from support.model import call, say
from support.shell import is_alive, until

from holon.home import skeleton

DONE = call("CompleteWorkItem", summary="The child's finding.")


def wait_for_it(request):
    return call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="child")


def family(model, parent, child):
    """One script for `main`, and one for all other agents."""

    def respond(request):
        step = (parent if request.system.startswith("You are main,") else child).pop(0)
        return step(request) if callable(step) else step

    model.otherwise = respond


@pytest.mark.parametrize("with_daemon", [False, True])
def test_the_parent_sleeps_on_its_child_and_gets_the_brief_as_evidence(holon, model, with_daemon):
    holon.sh("git init -q; git commit -q --allow-empty -m start")
    holon("agent", "create", "main", "--workspace", ".")
    spawn = call("SpawnAgent", initial_message="Look into it", template="reviewer", workspace_mode="worktree")
    ask = call("WaitFor", wake="operator_input", reason="Which commit?")
    family(
        model,
        [spawn, wait_for_it, call("CompleteWorkItem", summary="All done.")],
        [ask, call("ExecCommand", cmd="pwd", yield_time_ms=60000), DONE],
    )
    if with_daemon:
        holon.start_daemon()
    item = holon("work-item", "create", "Delegate")
    asked = holon.run("work-item", "wait", item, status=3)
    [child] = (task["id"] for task in holon.json("task", "list"))
    assert (asked.stdout, f"--agent {child} {child}" in asked.stderr) == ("Which commit?\n", True)
    holon("answer", child, "The last")
    assert "All done." in holon("work-item", "wait", item)
    assert "You review code" in model.requests[-2].system
    assert model.requests[-2].latest("output") == f"{holon.agent(child)}/worktrees/{child}\n"
    assert 'origin="task" trust="evidence"' in model.requests[-1].news
    assert "The child's finding." in model.requests[-1].news


def test_a_child_has_no_more_than_its_parent_whatever_its_template_says(holon, model):
    holon.write("secrets.env", "MINE=for-the-family\nOTHER=not-for-them\n")
    holon.write(
        "agents/main/agent.toml",
        'pass_env = ["MINE"]\nlimits = { tokens_per_day = 9000, max_children = 1, max_spawn_depth = 1 }',
    )
    holon.write(
        "templates/greedy/agent.toml", 'model = "local/dear"\npass_env = ["*"]\nlimits.tokens_per_day = 1_000_000'
    )
    holon.write("templates/greedy/timers/t.toml", 'summary = "S"\nevery = "1s"')
    assert "runs a program" in holon.tool("SpawnAgent", initial_message="Job", template="checks", status=1)["error"]
    child = holon.tool("SpawnAgent", initial_message="Job", template="greedy")["agent_id"]
    assert "max_children" in holon.tool("SpawnAgent", initial_message="Job", status=1)["error"]
    assert "max_spawn_depth" in holon.tool("SpawnAgent", "--agent", child, initial_message="Job", status=1)["error"]
    assert (
        holon.tool("ExecCommand", "--agent", child, cmd="echo $MINE$OTHER", yield_time_ms=60000)["output"]
        == "for-the-family\n"
    )
    assert holon.json("timer", "list", "--agent", child) == []

    model.otherwise = say("", usage=(4000, 600, 0), calls=[("ListTasks", {})])
    holon("wake", child)
    assert [request.body["model"] for request in model.requests] == ["scripted"] * 2
    assert "tokens_per_day" in holon.run("prompt", "--wait", "Hi", status=1).stderr
    assert len(model.requests) == 2


def test_stopping_the_parent_stops_its_descendants_and_stopping_the_task_cancels_them(holon, model, latch):
    child = holon.tool("SpawnAgent", initial_message="Job")["task_id"]
    holon.tool("PickWorkItem", "--agent", child, work_item_id=child)
    grandchild = holon.tool("SpawnAgent", "--agent", child, initial_message="Part")["task_id"]
    holon.tool("PickWorkItem", "--agent", grandchild, work_item_id=grandchild)
    holon("task", "run", "Slow", "--cmd", latch.command, "--agent", grandchild)
    command = latch.wait_for_start()
    holon("agent", "stop")
    holon("tick")
    assert {agent["state"] for agent in holon.json("agent", "list")} == {"stopped"}
    holon("agent", "start")
    assert holon.state(grandchild) == "ready"
    assert holon.tool("TaskStop", task_id=child)["status"] == "cancelled"
    assert holon.item(grandchild, grandchild)["state"] == "cancelled"
    until(lambda: not is_alive(command))


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_crash_spawns_no_second_child(holon, model, clock, monkeypatch, moment):
    def build_and_die(*arguments, **options):
        if moment == "after":
            build(*arguments, **options)
        sys.exit()

    build = skeleton.build
    family(model, [call("SpawnAgent", initial_message="Job"), wait_for_it, say("Thanks.")], [DONE])
    holon("prompt", "Delegate")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(skeleton, "build", build_and_die)
        clock.wake()
    holon.start_daemon()
    until(lambda: any(entry.get("reply") == "Thanks." for entry in holon.journal("turn_ended")))
    assert len(holon.json("agent", "list")) == 2


def test_a_deleted_child_is_reported_and_not_made_again(holon, model):
    model.script(say("Pity."))
    child = holon.tool("SpawnAgent", initial_message="Job")["task_id"]
    holon("wake", "main")
    holon("agent", "delete", child)
    holon("tick")
    assert "was deleted" in model.requests[0].news
    assert len(holon.json("agent", "list")) == 1


def test_a_child_is_told_that_it_is_one_and_a_plain_answer_ends_it(holon, model):
    holon.write("agents/main/standing-orders.md", "Be brief.")
    family(
        model, [call("SpawnAgent", initial_message="Add 2 and 2"), wait_for_it, say("It says four.")], [say("Four.")]
    )
    assert holon("run", "Delegate") == "It says four."
    [child] = (request for request in model.requests if not request.system.startswith("You are main,"))
    assert "You are a child agent. Agent main" in child.system and "Be brief." in child.system
    assert "plan it first" not in child.told
    assert "Four." in model.requests[-1].news and "completed" in model.requests[-1].news


def test_a_childs_remark_does_not_end_work_that_it_has_planned(holon, model):
    plan = call("CreateWorkItem", objective="Add", todo_list=["Think", "Add"])
    parent = [call("SpawnAgent", initial_message="Add 2 and 2"), wait_for_it, say("Done.")]
    family(model, parent, [plan, say("I will go on."), DONE])
    holon("run", "Delegate")
    assert "The child's finding." in model.requests[-1].news
    assert len(list(holon.home.glob("agents/*/work-items/*"))) == 1
