"""The main job, through the installed command."""

import pytest
from support.model import Gate, call, say
from support.shell import kill, until

from holon.runtime.turn import MOST_CRASHES


def test_prompt_to_brief_across_a_killed_daemon(holon, model, api, latch):
    steps = [{"text": "Edit", "state": "in_progress"}, "Test"]
    model.script(
        call(
            "CreateWorkItem", objective="Refactor errors", done_when="tests pass", plan="Edit, test.", todo_list=steps
        ),
        call("WriteFile", path="errors.py", content="raise Exception\n")
        + call("EditFile", path="errors.py", old_text="Exception", new_text="ValueError"),
        call("ExecCommand", cmd=f"{latch.command}; echo $((6 * 7)) passed", yield_time_ms=0),
        lambda request: call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="tests"),
        call("WaitFor", wake="operator_input", reason="Keep the old names?"),
        call("CreateTimer", duration_ms=500, summary="Look at CI"),
        lambda request: call("WaitFor", wake="timer", resource=request.latest("timer_id"), reason="CI"),
        call("CompleteWorkItem", summary="Raised ValueError.", why="Callers catch it.", verification="42 passed"),
    )
    daemon = holon.start_daemon()
    assert holon("daemon", "status").startswith("running")
    assert holon("agent", "create", "builder", "--template", "software-developer") == "builder"
    holon("prompt", "--agent", "builder", "Refactor the error handling. Create a work item, plan, and start.")

    latch.wait_for_start()
    until(lambda: holon.state("builder") == "sleeping")
    holon.rest("builder")
    assert "waiting for task" in holon("agent", "status", "builder")
    assert len(model.requests) == 4
    kill(daemon)
    holon("daemon", "status", status=3)
    latch.release()
    holon.start_daemon()

    until(lambda: holon.state("builder") == "waiting_on_you")
    assert "42 passed" in model.requests[4].news
    [item] = holon.json("work-item", "list", "--agent", "builder")
    assert (item["question"], item["plan"], item["todo_list"]) == (
        "Keep the old names?",
        "Edit, test.",
        [steps[0], {"text": "Test"}],
    )
    holon("answer", item["id"], "No, drop them")
    brief = holon("work-item", "wait", "--agent", "builder", item["id"])

    assert "No, drop them" in model.requests[5].news
    assert "Look at CI" in model.requests[7].news
    assert all(part in brief for part in ("Raised ValueError.", "Callers catch it.", "tests pass", "42 passed"))
    assert [path.name for path in (holon.agent("builder") / "briefs").iterdir()] == [f"{item['id']}.md"]
    assert (holon.agent("builder") / "workspace" / "errors.py").read_text() == "raise ValueError\n"
    assert len(latch.pids) == 1
    assert "You are a software developer" in model.requests[0].system

    options = ("--after-ms", 600000, "--every-ms", 600000, "--summary", "Recheck the CI run")
    timer = holon("timer", "create", "--agent", "builder", *options)
    assert f"{timer}\tactive\tafter 10m, every 10m" in holon("timer", "list", "--agent", "builder")
    holon("timer", "cancel", timer, "--agent", "builder")
    assert f"{timer}\tcancelled" in holon("timer", "list", "--agent", "builder")
    assert len(holon("tail", "--agent", "builder", "--limit", 10).splitlines()) == 10
    transcript = holon.run("transcript")
    assert transcript.stderr == "agent: builder\n"
    assert "Refactor the error handling" in transcript.stdout
    holon.rest("builder")
    assert len(model.requests) == 8

    model.script(say("Quick enough."))
    assert holon("run", "a quick one-shot job") == "Quick enough."


def test_killing_the_runner_too_does_not_repeat_the_command(holon, model, api, latch):
    model.script(call("ExecCommand", cmd=f"{latch.command}; echo $((6 * 7))", yield_time_ms=100000), say("Done."))
    daemon = holon.start_daemon()
    holon("prompt", "Go")
    latch.wait_for_start()
    kill(daemon)
    kill(holon.runner())
    holon.start_daemon()
    until(lambda: holon.journal("resumed"))
    latch.release()
    until(lambda: holon.journal("turn_ended"))
    assert model.requests[1].results[0]["output"] == "42\n"
    assert len(latch.pids) == 1
    assert holon.messages("task") == []


def test_a_request_cut_off_by_a_kill_is_repeated_unchanged(holon, model):
    gate = Gate(say("Too late."))
    model.script(gate, say("Hello."))
    holon("prompt", "Hi")
    holon.spawn("wake", "main")
    until(gate.reached.is_set)
    kill(holon.runner())
    gate.opened.set()
    holon("tick")
    assert model.requests[0].body == model.requests[1].body
    assert [entry["reply"] for entry in holon.journal("turn_ended")] == ["Hello."]


def test_a_command_that_kills_its_runner_parks_the_agent(holon, model, tmp_path):
    def kill_the_runner(request):
        return call("ExecCommand", cmd=f"echo ran >> {tmp_path}/runs; kill -9 {holon.runner()}")

    model.otherwise = kill_the_runner
    holon.start_daemon()
    holon("prompt", "Go")
    until(lambda: holon.state() == "parked")
    holon.rest()
    assert len((tmp_path / "runs").read_text().split()) == len(model.requests) == MOST_CRASHES
    assert "crashed 3 times" in holon("agent", "status")

    model.otherwise = say("Sorry.")
    holon("agent", "start")
    until(lambda: holon.journal("turn_ended"))
    assert len((tmp_path / "runs").read_text().split()) == MOST_CRASHES


@pytest.mark.parametrize("way", ["answer", "prompt", "inbox", "edit"])
def test_a_question_is_answered_in_any_way(holon, model, way):
    model.script(call("WaitFor", wake="operator_input", reason="Which port?"), call("CompleteWorkItem", summary="Set."))
    holon.start_daemon()
    asked = holon.run("prompt", "--wait", "Configure the server", status=3)
    [item] = holon.json("work-item", "list")
    assert asked.stdout == "Which port?\n"
    assert f"holon answer --agent main {item['id']} TEXT" in asked.stderr
    assert item["objective"] == "Configure the server"

    path = holon.agent() / "work-items" / f"{item['id']}.toml"
    if way == "edit":
        path.write_text(path.read_text().replace('answer = ""', 'answer = "port 8443"'))
    elif way == "inbox":
        holon.write("agents/main/inbox/reply", "port 8443\n")
    else:
        holon(way, *[item["id"]] * (way == "answer"), "port 8443")
    assert "Set." in holon("work-item", "wait", item["id"])
    assert model.requests[1].news.count('answers="Which port?">\nport 8443') == 1
    assert 'origin="edit"' not in model.requests[1].news


def test_saved_files_are_worked_in_priority_order(holon, model):
    model.otherwise = call("CompleteWorkItem", summary="Done.")
    holon.write("agents/main/work-items/a.toml", 'objective = "third"\n')
    holon.write("agents/main/work-items/b.yaml", "objective: fourth\n")
    holon.write("agents/main/work-items/c.yml", "objective: second\npriority: 2\n")
    holon.write("agents/main/work-items/d.toml", 'objective = "last"\npriority = 0\ndepends_on = ["b"]\n')
    holon.write("agents/main/work-items/e.toml", 'objective = "first"\npriority = 1\n')
    assert [item["id"] for item in holon.json("work-item", "list")] == list("decab")
    holon("tick")
    assert [entry["work_item"] for entry in holon.journal("briefed")] == list("ecabd")
    assert len(model.requests) == 5


@pytest.mark.parametrize("name", ["job.toml", "job.yaml"])
def test_saving_one_line_starts_work_under_the_daemon(holon, model, name):
    model.script(call("CompleteWorkItem", summary="Done."))
    holon.start_daemon()
    holon.rest()
    holon.write(f"agents/main/work-items/{name}", 'objective = "Tidy up"' if "toml" in name else "objective: Tidy up")
    until((holon.agent() / "briefs" / "job.md").exists)
    assert "Tidy up" in model.requests[0].news


def test_a_script_blocks_for_the_brief_with_no_daemon(holon, model):
    model.script(
        call("CreateTimer", duration_ms=700, summary="Later"),
        lambda request: call("WaitFor", wake="timer", resource=request.latest("timer_id"), reason="pause"),
        call("CompleteWorkItem", summary="Could not.", outcome="failed"),
    )
    waited = holon.run("work-item", "wait", holon("work-item", "create", "Try it"), status=1)
    assert "Could not." in waited.stdout
    assert "ended as failed" in waited.stderr


def test_a_transcripts_limit_counts_what_is_shown(holon, model):
    model.script(say("One."), say("Two."), call("WaitFor", wake="external", reason="CI"))
    for text in ("First", "Second", "Third"):
        holon("prompt", text)
        holon("tick")
    whole = holon.json("transcript")
    for limit in range(len(whole) + 2):
        assert len(holon.json("transcript", "--limit", limit)) == min(limit, len(whole))
    assert holon.json("transcript", "--limit", 1) == whole[-1:]
