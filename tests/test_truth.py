"""What the built-in loop does not let a model get away with."""

import pytest
from support import wire
from support.model import Raw, Reply, call, say
from support.pictures import picture
from support.project import failing_repository

DONE = call("CompleteWorkItem", summary="Committed.")
GIVE_UP = call("CompleteWorkItem", summary="It did not work.", outcome="failed")


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (call("ExecCommand", cmd="git commit --allow-empty -m x") + DONE, "did not succeed"),
        (call("ExecCommand", cmd="sleep 600", yield_time_ms=0) + DONE, "is still running"),
        (call("EditFile", path="sum.py", old_text="nowhere", new_text="") + DONE, "EditFile failed"),
        (call("NoSuchTool") + call("ListTasks") + DONE, "NoSuchTool failed"),
        (DONE + call("ExecCommand", cmd="false"), "comes after it"),
    ],
)
def test_completion_is_refused_beside_a_call_that_has_not_succeeded(holon, model, reply, complaint):
    failing_repository(holon)
    (hook := holon.cwd / ".git/hooks/pre-commit").write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    model.script(say("All is committed!") + reply, GIVE_UP)
    brief = holon("work-item", "wait", holon("work-item", "create", "Commit"), status=1)
    assert complaint in model.requests[1].news
    assert "ommitted" not in brief + str(holon.journal("turn_ended"))


@pytest.mark.parametrize(
    ("reply", "status"), [(call("ExecCommand", cmd="true") + DONE, 0), (call("ExecCommand", cmd="false") + GIVE_UP, 1)]
)
def test_success_beside_success_and_failure_beside_failure_go_through(holon, model, reply, status):
    model.script(reply)
    holon("work-item", "wait", holon("work-item", "create", "Job"), status=status)
    assert len(holon.journal("briefed")) == 1


def test_the_model_is_told_of_a_reminder_that_would_never_fire(holon, model):
    reminder = {"summary": "Stand-up", "cron": "0 9 * * 1-5"}
    model.script(call("CreateWorkItem", objective="Remind"), call("CreateTimer", **reminder), DONE)
    model.script(lambda request: call("CancelTimer", timer_id=request.latest("timer_id")))
    model.script(call("CreateTimer", **reminder, standing=True), DONE)
    assert "will not fire" not in holon("run", "Remind me on weekdays")
    assert "has never fired" in model.requests[3].news
    assert sorted(timer["status"] for timer in holon.json("timer", "list")) == ["active", "cancelled"]


def test_if_it_insists_the_brief_names_the_reminder(holon, model):
    model.script(call("CreateWorkItem", objective="Remind"), call("CreateTimer", summary="Up", cron="0 9 * * *"))
    model.script(DONE + DONE, DONE)
    assert "(cron 0 9 * * *, never fired): Up" in holon("run", "Remind me")
    assert model.steps == []


UNFIT = {
    "empty": say(""),
    "blank": say(" \n"),
    "reasoning alone": Reply(reasoning="Hm."),
    "reasoning up to the limit": Reply(reasoning="Hm.", cut_off=True),
    "cut off": say("Half a sen", cut_off=True),
}


@pytest.mark.parametrize("kind", UNFIT)
def test_a_reply_that_is_no_reply_is_asked_for_again_and_then_fails(holon, model, api, kind):
    model.script(UNFIT[kind], UNFIT[kind], say("Whole."))
    assert holon("run", "One") == "Whole."
    assert "has reached nobody" in model.requests[1].news
    model.script(say("An earlier step.") + call("ListTasks"), *[UNFIT[kind]] * 3)
    failed = holon.run("run", "Two", status=1)
    assert (failed.stdout, "3 times in a row" in failed.stderr, model.steps) == ("", True, [])


def test_an_unknown_finish_reason_is_no_success_and_wedges_nothing(holon, model):
    def ending_with(reason):
        return Raw([wire.chat_chunk({"content": "So far"}), wire.chat_chunk({}, reason), "[DONE]"])

    model.script(*[ending_with("insufficient_system_resource")] * 3, ending_with("EOS"))
    failed = holon.run("run", "One", status=1)
    assert (failed.stdout, "insufficient_system_resource" in failed.stderr) == ("", True)
    assert holon("run", "Two") == "So far"


def test_the_fallback_is_tried_after_three_empty_replies(holon, model):
    holon.use_model(model, top='fallback = ["local/other"]')
    model.otherwise = lambda request: say("From the other." if request.body["model"] == "other" else "")
    assert (holon("run", "Hi"), len(model.requests)) == ("From the other.", 4)


def test_an_answer_beside_a_last_call_arrives(holon, model):
    model.script(say("It is 42.") + call("WriteFile", path="../note", content="42"), say("Noted."))
    assert holon("run", "What is it?") == "It is 42.\n\nNoted."
    model.script(say("Let me look.") + call("ExecCommand", cmd="echo 43"), say("43"))
    assert holon("run", "And now?") == "43"
    model.script(call("CreateWorkItem", objective="Find"), say("It is 44.") + DONE)
    assert "It is 44." in holon("run", "And now?")


def sleeping_for_a_moment(number):
    return call("WaitFor", wake="external", reason=f"Look {number}", recheck_after_ms=1)


CIRCLES = {
    "one failing call": lambda number: call("ReadFile", path="missing"),
    "ever new failing calls": lambda number: call("ReadFile", path=f"missing-{number}"),
    "one command with a clock in its output": lambda number: call("ExecCommand", cmd="date +%T.%N"),
    "one failure, spelled anew": lambda number: call("ExecCommand", cmd=f"echo broken; false # {number}"),
    "one failure with ever new ids": lambda number: call("ExecCommand", cmd="od -An -N9 -c /dev/urandom; false"),
    "three commands in turn": lambda number: call("ExecCommand", cmd=f"echo {number % 3}"),
    "a file back and forth": lambda number: call("WriteFile", path="file", content="ab"[number % 2]),
    "rewording the plan": lambda number: call("UpdateWorkItem", plan=f"Plan {number}"),
    "the same across turns": lambda number: say("On it.") if number % 2 else call("UpdateWorkItem", plan=f"{number}"),
    "waiting for no time": sleeping_for_a_moment,
}


@pytest.mark.long
@pytest.mark.parametrize("shape", CIRCLES)
def test_a_circle_is_named_and_then_put_to_the_operator(holon, model, shape):
    model.otherwise = lambda request: CIRCLES[shape](len(model.requests))
    item = holon("work-item", "create", "Job")
    assert "going in circles" in holon("work-item", "wait", item, status=3)
    told = [number for number, request in enumerate(model.requests) if "going in circles" in request.news]
    assert len(told) == 1 and told[0] <= 8 and len(model.requests) <= 18

    model.script(CIRCLES[shape](0), DONE)
    holon("answer", item, "Just finish")
    holon("work-item", "wait", item)


def test_a_circle_without_an_item_ends_a_run_with_a_question(holon, model):
    model.otherwise = call("ReadFile", path="missing")
    assert 'The last was: ReadFile {"path": "missing"}' in holon("run", "Read it", status=3)


@pytest.mark.long
def test_a_script_that_only_rewords_its_plan_is_stopped_too(holon):
    holon.use_script("""holon tool UpdateWorkItem "{\\"plan\\": \\"$$\\"}" """)
    assert "going in circles" in holon("work-item", "wait", holon("work-item", "create", "Job"), status=3)
    assert len(holon.turns()) == 15 and "going in circles" in str(holon.turns()[5])


TESTS = call("ExecCommand", cmd="echo 1 failed; false")
PROGRESS = {
    "the same tests after each edit": lambda number: [call("WriteFile", path="file", content=str(number)), TESTS],
    "edit and test in one command": lambda number: [call("ExecCommand", cmd=f"echo {number} > f; echo failed; false")],
    "a batch that prints a long number": lambda _: [call("ExecCommand", cmd="echo >> f; echo 100$(wc -l < f)")],
    "commands under another name": lambda number: [call("ExecCommand", command=f"true {number}")],
    "many reminders": lambda number: [call("CreateTimer", summary=f"Call {number}", duration_ms=10**7)],
    "an edit in each turn": lambda number: [call("WriteFile", path="file", content=str(number)), say("So far.")],
    "ticking off steps": lambda n: [call("UpdateWorkItem", todo_list=[{"text": "S", "state": "completed"}] * (n + 1))],
}


@pytest.mark.long
@pytest.mark.parametrize("shape", PROGRESS)
def test_real_progress_is_never_called_a_circle(holon, model, shape):
    model.script(*(step for number in range(20) for step in PROGRESS[shape](number)), DONE)
    holon("work-item", "wait", holon("work-item", "create", "Job"))
    assert "circles" not in model.requests[-1].told and "did not advance" not in model.requests[-1].told


@pytest.mark.parametrize("changes", [True, False])
def test_a_screenshot_is_news_only_if_it_has_changed(holon, model, changes):
    def look_again(request):
        (holon.cwd / "shot.png").write_bytes(picture((8 + len(model.requests) * changes, 6)))
        return call("ReadFile", path=str(holon.cwd / "shot.png"))

    model.script(*[look_again] * 10, DONE)
    holon("work-item", "wait", holon("work-item", "create", "Job"))
    assert ("circles" in model.requests[-1].told) != changes


def test_a_watch_that_sleeps_between_its_looks_is_no_circle(holon, model, clock):
    look = call("ExecCommand", cmd="echo pending")
    model.otherwise = look + call("WaitFor", wake="external", reason="CI", recheck_after_ms=300_000)
    holon("work-item", "create", "Watch")
    for _ in range(20):
        clock.wake(minutes=6)
    assert (len(model.requests), "circles" in model.requests[-1].told) == (20, False)


@pytest.mark.long
def test_a_script_may_poll_quickly(holon):
    wait = """holon tool WaitFor '{"wake": "external", "reason": "R", "recheck_after_ms": 1}'"""
    holon.use_script(
        f'if [ $(wc -l < turns) -lt 17 ]; then {wait}; else holon work-item complete "$HOLON_WORK_ITEM"; fi'
    )
    assert "circles" not in holon("work-item", "wait", holon("work-item", "create", "Poll")) + str(holon.turns())
