"""Timers, waits, and what they cost."""

from datetime import datetime, timedelta

import pytest
from support.model import Refusal, call, say
from support.shell import PATIENCE, kill, until

from holon.system import locks
from holon.work.waking import note as sleep_note


def wait_on_timer(request):
    return call("WaitFor", wake="timer", resource=request.latest("timer_id"), reason="later")


def test_an_idle_agent_makes_no_request_in_thirty_days(holon, model, clock):
    model.script(call("WaitFor", wake="operator_input", reason="Well?"))
    holon("prompt", "--wait", "Ask me", status=3)
    holon.rest()
    journal = holon.journal()
    for _ in range(30):
        clock.wake(days=1)
    assert len(model.requests) == 1
    assert holon.journal() == journal


def test_three_days_down_across_a_daily_timer_is_one_late_firing(holon, model, clock):
    model.otherwise = say("Seen.")
    holon("timer", "create", "--every", "1d", "--summary", "Daily look")
    [before] = holon.json("timer", "list")
    clock.wake(days=3, hours=1)
    [firing] = holon.messages("timer")
    assert "Late by 2d1h" in firing
    [after] = holon.json("timer", "list")
    assert after["fire_count"] == len(model.requests) == 1
    moved = datetime.fromisoformat(after["next_fire_at"]) - datetime.fromisoformat(before["next_fire_at"])
    assert moved == timedelta(days=3)


def test_a_one_shot_timer_that_came_due_fires_at_the_next_start_and_listing_does_not_fire_it(holon, model):
    model.script(say("Seen."))
    holon("timer", "create", "--after-ms", 1, "--summary", "Soon")
    files = holon.files()
    assert holon.json("timer", "list")[0]["fire_count"] == 0
    assert holon.state() == "ready"
    assert holon.files() == files
    holon.start_daemon()
    until(lambda: holon.journal("turn_ended"))
    [timer] = holon.json("timer", "list")
    assert (timer["status"], timer["fire_count"], timer["next_fire_at"]) == ("completed", 1, None)


def test_a_restart_leaves_a_timer_wait_untouched(holon, model, clock):
    model.script(
        call("CreateTimer", duration_ms=3_600_000, summary="Now"),
        wait_on_timer,
        call("CompleteWorkItem", summary="Done."),
    )
    daemon = holon.start_daemon()
    item = holon("work-item", "create", "Wait an hour")
    until(lambda: holon.journal("turn_ended"))
    holon.rest()
    journal = holon.journal()
    kill(daemon)
    holon.start_daemon()
    holon("wake", "main")
    holon("daemon", "stop")
    clock.wake(minutes=58)
    assert holon.journal() == journal
    clock.wake(minutes=2)
    assert holon.item(item)["state"] == "completed"


def test_the_daemon_and_two_ticks_fire_a_timer_once(holon, model):
    model.otherwise = say("Seen.")
    holon("timer", "create", "--after-ms", 1, "--summary", "Once")
    racers = [holon.spawn("tick"), holon.spawn("daemon", "start"), holon.spawn("tick"), holon.spawn("wake", "main")]
    assert [racer.wait(PATIENCE) for racer in racers] == [0, 0, 0, 0]
    holon.rest()
    assert holon.messages("timer") == ["Once"]
    assert len(model.requests) == 1


def test_an_interval_timer_fires_again_and_again_without_touching_its_file(holon, model):
    model.otherwise = say("Seen.")
    holon.start_daemon()
    path = holon.write("agents/main/timers/pulse.yaml", "summary: Pulse\nevery: 300ms\n")
    until(lambda: len(model.requests) >= 3)
    assert path.read_text() == "summary: Pulse\nevery: 300ms\n"


def test_a_task_that_ended_before_the_wait_does_not_put_the_agent_to_sleep(holon, model, latch):
    def wait_once_it_has_ended(request):
        latch.release()
        until(lambda: not holon.keeper(request.latest("task_id")))
        return call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="build")

    model.script(
        call("ExecCommand", cmd=f"{latch.command}; echo $((6 * 7))", yield_time_ms=0),
        wait_once_it_has_ended,
        say("On."),
    )
    assert holon("prompt", "--wait", "Build") == "On."
    assert model.requests[2].results[-1]["status"] == "already_happened"
    assert "Output:\n42" in model.requests[2].news
    assert len(holon.journal("turn_started")) == 1


@pytest.mark.parametrize("wake", ["external", "timer", "task_result", "operator_input"])
def test_a_recheck_is_a_real_turn_on_any_wait(holon, model, clock, latch, wake):
    holon("agent", "create", "main")
    resource = {
        "timer": lambda: holon("timer", "create", "--after", "1d", "--summary", "Far off"),
        "task_result": lambda: holon("task", "run", "Slow", "--cmd", latch.command),
    }.get(wake, str)()
    model.script(
        call("WaitFor", wake=wake, resource=resource, reason="Anything yet?", recheck_after_ms=3_600_000),
        say("Still open.") if wake == "operator_input" else call("WaitFor", wake="external", reason="More"),
    )
    item = holon("work-item", "create", "Wait")
    clock.wake()
    clock.wake(minutes=59)
    assert len(model.requests) == 1
    clock.wake(minutes=2)
    assert "timed out" in model.requests[1].news
    assert (holon.item(item)["plan_status"] == "needs_input") == (wake == "operator_input")
    clock.wake(hours=2)
    assert len(model.requests) == 2


def test_other_messages_reach_a_waiting_agent_but_release_nothing(holon, model):
    model.script(
        call("CreateTimer", duration_ms=3_600_000, summary="Mine"), wait_on_timer, say("Still waiting."), say("Noted.")
    )
    item = holon("work-item", "create", "Wait")
    holon("tick")
    wait = holon.item(item)["wait"]
    assert holon("prompt", "--wait", "Any news?") == "Still waiting."
    holon("timer", "create", "--after-ms", 1, "--summary", "Another")
    holon("tick")
    assert "Another" in model.requests[3].news
    assert holon.item(item)["wait"] == wait

    model.script(call("CompleteWorkItem", summary="Gave up."))
    holon("timer", "cancel", wait["resource"])
    holon("tick")
    assert "was cancelled" in model.requests[4].news


def test_an_items_timers_end_with_it(holon, model):
    model.script(call("CreateTimer", interval_ms=60_000, summary="Poll") + call("CompleteWorkItem", summary="Done."))
    model.script(call("CompleteWorkItem", summary="Done."))  # it is told of the timer first
    holon("work-item", "wait", holon("work-item", "create", "Job"))
    assert holon.json("timer", "list")[0]["status"] == "cancelled"


def test_a_bare_prompt_answers_only_a_sole_question(holon, model):
    model.script(*[call("WaitFor", wake="operator_input", reason="Yes or no?")] * 2, say("To which?"))
    first, second = holon("work-item", "create", "One"), holon("work-item", "create", "Two")
    holon("tick")
    holon("prompt", "--wait", "Yes")
    holon("prompt", "--work-item", second, "No")
    holon("prompt", "--external", "Yes, says a stranger")
    assert (holon.item(first)["plan_status"], holon.item(second)["answer"]) == ("needs_input", "No")


def test_an_item_that_makes_no_progress_in_three_turns_asks(holon, model):
    model.otherwise = say("I am thinking about it.")
    item = holon("work-item", "create", "Drift")
    assert "no progress in 3 turns" in holon("work-item", "wait", item, status=3)
    assert len(model.requests) == 3

    holon("answer", item, "Try harder")
    holon("work-item", "wait", item, status=3)
    assert len(model.requests) == 7  # the turn with the answer, and three more


def test_progress_restarts_the_count_of_stalled_turns(holon, model):
    model.script(say("Hm."), say("Hm."), call("UpdateWorkItem", plan="A plan"), say("Planned."), say("Hm."), say("Hm."))
    model.script(call("CompleteWorkItem", summary="Done."))
    holon("work-item", "wait", holon("work-item", "create", "Slow going"))


def test_a_refused_key_parks_once_and_keeps_the_messages(holon, model, clock):
    holon.use_model(model, provider='api_key_env = "LOCAL_KEY"')
    holon.write("secrets.env", "LOCAL_KEY=sk-wrong-key\n")
    model.script(Refusal(401, "Incorrect API key: sk-wrong-key"), say("Back."))
    holon("timer", "create", "--every", "1h", "--summary", "Hourly")
    for _ in range(5):
        clock.wake(hours=1)
    assert len(model.requests) == len(holon.journal("parked")) == 1
    assert "sk-wrong-key" not in str(holon.journal())

    holon.write("secrets.env", "LOCAL_KEY=sk-right-key\n")
    clock.wake()
    assert "Hourly" in model.requests[1].news
    assert holon.state() == "sleeping"


def test_max_active_items_holds_back_new_items_but_not_dependencies(holon, model):
    holon.use_model(model, top="limits.max_active_items = 1")
    for name in "abc":
        holon.write(f"agents/main/work-items/{name}.toml", 'objective = "Job"\n')
    model.script(
        call("UpdateWorkItem", depends_on=["c"]),
        say("c comes first."),
        call("CompleteWorkItem", summary="Done."),
        call("WaitFor", wake="external", reason="CI"),
    )
    holon("tick")
    assert [entry["work_item"] for entry in holon.journal("turn_started")] == ["a", "c", "a"]
    assert "max_active_items" in holon.json("work-item", "get", "b")["reason"]


def test_a_message_that_lands_just_before_the_unlock_is_delivered(holon, model, clock, monkeypatch):
    holon("agent", "create", "main")
    model.script(say("Got it."))
    leave_note, late = sleep_note.write, ["Last moment"]

    def send_while_locked(agent, note):
        if late:
            assert locks.holder(agent.run_lock)
            holon("prompt", late.pop())
            holon("wake", "main")  # loses the lock, and leaves the work to us
            assert model.requests == []
        leave_note(agent, note)

    monkeypatch.setattr(sleep_note, "write", send_while_locked)
    clock.wake()
    assert "Last moment" in model.requests[0].news


def test_picking_another_item_does_not_hide_a_stall(holon, model):
    model.otherwise = lambda request: (
        say("Hm.") if "<state" not in request.news else call("PickWorkItem", work_item_id="b")
    )
    holon.write("agents/main/work-items/a.toml", 'objective = "Job"\n')
    holon.write("agents/main/work-items/b.toml", 'objective = "Job"\nblocked_by = "me"\n')
    assert "no progress" in holon("work-item", "wait", "a", status=3)


@pytest.mark.parametrize("way", [["agent", "abort"], ["prompt", "--wait", "It has happened"]])
def test_the_operator_can_end_an_agents_own_endless_wait(holon, model, way):
    model.script(call("WaitFor", wake="external", reason="Something"), say("Good."))
    holon("prompt", "Wait")
    holon("tick")
    assert holon.state() == "sleeping"
    holon(*way)
    assert holon.state() == "idle"


def test_deleting_the_wait_line_releases_a_question(holon, model):
    model.script(call("WaitFor", wake="operator_input", reason="Well?"), call("CompleteWorkItem", summary="Done."))
    item = holon("work-item", "create", "Job")
    holon("work-item", "wait", item, status=3)
    holon.sh(f"sed -i /^wait/d ~/.holon/agents/main/work-items/{item}.toml")
    holon("work-item", "wait", item)


def test_an_answer_is_not_erased_by_asking_again_before_reading_it(holon, model):
    def ask_again(request):
        holon("answer", item, "Yes")
        return ask

    ask = call("WaitFor", wake="operator_input", reason="Well?", recheck_after_ms=1)
    model.script(ask, ask_again, call("CompleteWorkItem", summary="Done."))
    item = holon("work-item", "create", "Job")
    until(lambda: holon("tick") or holon.item(item)["state"] == "completed")
    assert holon.item(item)["answer"] == "Yes"
