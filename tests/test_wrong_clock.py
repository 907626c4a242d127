"""One wake under a wrong clock, and what follows when it has been put right."""

import os
import time
from datetime import UTC, datetime, timedelta

import pytest
from support.model import Refusal, call, say

from holon.channels import receiving
from holon.home.layout import Home
from holon.home.postboxes import Postbox


def timer(holon, name, text):
    holon.write(f"agents/main/timers/{name}.toml", f'summary = "{name}"\n{text}\n')


def fired(holon):
    return sorted(text.partition("\n")[0] for text in holon.messages("timer"))


def put_right(holon, clock):
    """By a tick, which wakes only an agent whose note calls for that."""
    clock.ahead = timedelta()
    return holon.run("tick").stderr


def test_timers_go_on_after_one_wake_a_year_ahead(holon, model, clock):
    model.otherwise = say("Seen.")
    timer(holon, "every", 'every = "1h"')
    timer(holon, "cron", 'cron = "0 * * * *"')
    timer(holon, "until", f'every = "1h"\nuntil = "{datetime.now(UTC) + timedelta(days=9):%Y-%m-%d %H:%M}"')
    timer(holon, "once", 'after = "2h"')
    timer(holon, "counted", 'every = "1h"\nmax_fires = 1\nuntil = "2199-01-01 00:00"')
    task = holon.tool("ExecCommand", cmd="echo kept", yield_time_ms=60_000)["task_id"]
    clock.wake()
    clock.wake(days=365)
    timer(holon, "new", 'after = "30m"')
    clock.wake()
    before = fired(holon)
    assert before == ["counted", "cron", "every", "once", "until"]

    assert "clock: the clock has been set back from" in put_right(holon, clock)
    assert holon.run("tick").stderr == ""
    clock.wake(hours=1)
    assert fired(holon) == sorted([*before, "cron", "every", "new", "until"])
    assert "the clock has been set back" in model.requests[-1].told
    assert holon("task", "output", task) == "kept"


def test_a_gap_that_was_real_ages_things_at_the_next_collection(holon, model, clock):
    holon.tool("ExecCommand", cmd="true", yield_time_ms=60_000)
    clock.wake()
    for remaining in (1, 0):
        clock.wake(days=100)
        assert len(holon.json("task", "list")) == remaining


@pytest.mark.parametrize("days_back", [0.1, 365 * 40])
def test_a_small_step_back_or_a_clock_that_is_not_set_corrects_nothing(holon, model, clock, days_back):
    timer(holon, "once", 'after = "1h"')
    timer(holon, "cron", 'cron = "0 0 29 2 *"')
    clock.wake()
    clock.wake(days=-days_back)
    assert (put_right(holon, clock), fired(holon), holon.journal("clock_corrected")) == ("", [], [])


@pytest.mark.parametrize("trouble", ["retry", "parked", "budget"])
def test_a_delay_that_was_reckoned_a_year_ahead_is_over(holon, model, clock, trouble):
    if trouble == "budget":
        holon.use_model(model, top="limits.tokens_per_day = 1")
        model.script(call("ReadFile", path="."), say("Done."))
    else:
        refusals = [Refusal(429, headers={"Retry-After": "600"})] if trouble == "retry" else [Refusal(500)] * 4
        model.script(*refusals, say("Done."))
    holon("prompt", "Go")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("holon.runtime.parking.QUICK_RETRIES", (0.001,) * 3)
        clock.wake(days=365)
    assert holon.journal("turn_ended") == []
    put_right(holon, clock)
    assert len(holon.journal("turn_ended")) == 1


@pytest.mark.parametrize("has_item", [False, True])
def test_a_wait_and_a_callback_last_as_long_as_they_were_meant_to(holon, model, clock, has_item):
    model.script(
        *([call("CreateWorkItem", objective="Watch")] if has_item else []),
        call("CreateCallback", summary="S", expires_after_ms=7_200_000, standing=True),
        call("WaitFor", wake="external", reason="R", recheck_after_ms=3_600_000),
    )
    model.otherwise = call("WaitFor", wake="operator_input", reason="And now?")
    year = datetime.now(UTC).year + 2
    dated = f'objective = "Later"\nwait = {{ wake = "external", recheck_at = {year}-06-01T00:00:00Z }}\n'
    path = holon.write("agents/main/work-items/dated.toml", dated)
    holon("prompt", "Go")
    clock.wake(days=365)
    put_right(holon, clock)
    for timed_out, status in ((False, "active"), (True, "active"), (True, "expired")):
        clock.wake(minutes=45)
        assert any("timed out" in text for text in holon.messages("runtime")) == timed_out
        assert holon.json("callback", "list")[0]["status"] == status
    assert path.read_text() == dated


@pytest.mark.parametrize(("days", "is_due"), [(365, True), (0, False)])
def test_a_channel_that_was_last_polled_a_year_ahead_is_due(holon, days, is_due):
    (box := Postbox(Home(holon.home), "chat")).make()
    box.receiving_lock.touch()
    os.utime(box.receiving_lock, (time.time() + days * 86400,) * 2)
    assert (receiving.due_at(box) <= datetime.now(UTC)) == is_due
