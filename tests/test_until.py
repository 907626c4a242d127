"""A wait for a command to succeed, which costs no request."""

import pytest
from support.model import call, say
from support.shell import until

DONE = call("CompleteWorkItem", summary="Done.")


def wait_for(command, **more):
    return call("WaitFor", wake="external", reason="the build", until=command, **more)


def pass_time(holon, clock, **duration):
    """A wake, and more until the commands that it has started have been seen to."""
    clock.wake(**duration)

    def is_settled():
        started = [entry for entry in holon.journal("task_started") if entry.get("role") in ("until", "check")]
        ended = {entry["id"] for entry in holon.journal("task_ended")}
        return all(entry["id"] in ended or entry.get("needs_approval") for entry in started) or clock.wake()

    until(is_settled)


@pytest.mark.long
def test_a_week_of_watching_makes_no_request_until_something_happens(holon, model, clock):
    model.script(wait_for("echo >> tries; cat result", every_ms=4 * 3_600_000), DONE)
    holon("work-item", "create", "Watch")
    clock.wake(days=-7)  # so that the week ends at the time which the shell sees
    for _ in range(7 * 6):
        pass_time(holon, clock, hours=4, seconds=5)
    workspace = holon.agent() / "workspace"
    assert (len(model.requests), len((workspace / "tries").read_text()) >= 42) == (1, True)
    assert "No such file" in holon("status") and "cat result" in holon.run("timer", "list").stderr
    assert list(holon.agent().glob("state/tasks/*")) == []
    (workspace / "result").write_text("build 42 is green")
    pass_time(holon, clock, hours=5)
    pass_time(holon, clock, hours=5)
    assert len(model.requests) == 2 and holon.journal("briefed")
    assert 'origin="task" trust="evidence"' in model.requests[1].news and "42 is green" in model.requests[1].news


def test_a_job_waits_in_its_own_directory_with_no_item(holon, model):
    model.script(wait_for("echo >> tries; [ $(wc -l < tries) = 3 ] && echo third", every_ms=1), say("There."))
    assert holon("run", "Watch") == "There." and "Output:\nthird" in model.requests[1].news
    assert (holon.cwd / "tries").read_text() == "\n" * 3


def test_a_word_from_the_operator_does_not_end_the_agents_own_wait(holon, model, clock):
    model.script(wait_for("test -e done"), say("Still waiting."), say("There."))
    for text in ("Watch", "Well?"):
        holon("prompt", text)
        pass_time(holon, clock)
    (holon.agent() / "workspace/done").touch()
    pass_time(holon, clock, minutes=2)
    assert "has succeeded" in model.requests[2].news


def test_a_recheck_time_bounds_it_and_shows_the_last_try(holon, model, clock):
    model.script(wait_for("echo still red; exit 3", recheck_after_ms=600_000), DONE)
    holon("work-item", "create", "Watch")
    pass_time(holon, clock)
    pass_time(holon, clock, minutes=11)
    assert "timed out" in model.requests[1].news
    assert "exit status 3: still red" in model.requests[1].news.partition('trust="evidence"')[2]


def test_a_command_that_cannot_run_is_told_at_once(holon, model):
    model.script(wait_for("no-such-program"), say("It is missing."))
    assert holon("run", "Watch") == "It is missing." and "not found" in model.requests[1].news


def test_a_slow_try_holds_no_runner_and_ends_with_its_wait(holon, model, latch):
    model.script(wait_for(latch.command))
    item = holon("work-item", "create", "Watch")
    holon("tick")
    latch.wait_for_start()
    assert (holon.runner(), holon.state()) == (None, "sleeping")
    [task] = [entry["id"] for entry in holon.journal("task_started")]
    holon.write(f"agents/main/work-items/{item}.toml", 'objective = "Watch"\nblocked_by = "me"')
    model.otherwise = say("Seen.")
    holon("tick")
    until(lambda: not holon.keeper(task))
    assert len(latch.pids) == 1


def test_a_stopped_agent_keeps_the_result_for_later(holon, model, latch):
    model.script(wait_for(f"{latch.command}; echo green"), DONE)
    item = holon("work-item", "create", "Watch")
    holon("tick")
    holon("agent", "stop")
    latch.release()
    until(lambda: not holon.keeper(holon.journal("task_started")[0]["id"]))
    holon("tick")
    holon.rest()
    holon("agent", "start")
    holon("work-item", "wait", item)
    assert "green" in model.requests[1].news and len(latch.pids) == 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"wake": "external", "until": "true; rm x"}, "deny pattern"),
        ({"wake": "timer", "until": "true"}, "outside event"),
        ({"wake": "external", "until": 'test "x = y'}, "cannot read the command"),
    ],
)
def test_a_wait_that_cannot_be_is_refused(holon, arguments, complaint):
    holon.write("agents/main/agent.toml", 'permissions.deny = ["rm *"]')
    assert complaint in holon.tool("WaitFor", reason="R", status=1, **arguments)["error"]


@pytest.mark.parametrize("verdict", ["approve", "deny"])
def test_one_approval_covers_every_try_of_one_wait(holon, model, clock, verdict):
    holon.write("agents/main/agent.toml", 'permissions.ask = ["touch *"]')
    model.script(wait_for("touch ran; test -e done"), wait_for("touch ran; test -e done"))
    holon("work-item", "create", "Watch")
    pass_time(holon, clock)
    [question] = holon.json("agent", "status")["waiting_on_you"]
    assert "again and again" in question["text"] and not (holon.agent() / "workspace/ran").exists()
    holon(verdict, question["id"])
    until(lambda: not holon.keeper(question["id"]))
    for _ in range(3):
        pass_time(holon, clock, minutes=2)
    assert (holon.agent() / "workspace/ran").exists() == (verdict == "approve")
    if verdict == "approve":
        assert (len(model.requests), holon.json("status")[0]["waiting_on_you"]) == (1, [])
        assert len(holon.journal("wait_tried")) > 2
        (holon.agent() / "workspace/done").touch()
        pass_time(holon, clock, minutes=2)
    else:
        assert "I denied" in model.requests[1].news
    assert holon.state() == "waiting_on_you"  # a new wait asks anew


def test_the_same_wait_written_by_hand_in_two_items_is_two_waits(holon, model, clock):
    model.otherwise = DONE
    for name in "ab":
        (holon.cwd / name).mkdir()
        wait = 'wait = { wake = "external", until = "test -e done" }'
        holon.write(f"agents/main/work-items/{name}.toml", f'objective = "O"\nworkspace = "{holon.cwd / name}"\n{wait}')
    (holon.cwd / "a/done").touch()
    pass_time(holon, clock)
    assert [holon.item(name).get("state", "open") for name in "ab"] == ["completed", "open"]
