"""Whole wakes, in the test's own process."""

from support.model import say
from test_editing import WAIT, job
from test_schedules import at, timer

from holon.work import hand_edits


def test_a_clock_that_steps_back_repeats_nothing_and_one_that_is_corrected_silences_nothing(holon, model, clock):
    model.otherwise = say("Seen.")
    timer(holon, 'cron = "0 * * * *"')
    clock.set(at("2100-01-01T08:30Z"))
    for minutes in (0, 40, -30, 30):
        clock.wake(minutes=minutes)
    assert len(model.requests) == 1
    clock.wake(days=-3650)
    clock.wake(hours=1)
    assert len(model.requests) == 2


def test_a_file_saved_in_two_writes_is_not_taken_for_half_of_itself(holon, model, clock, monkeypatch):
    model.script(WAIT)
    path = job(holon)
    clock.wake()
    whole = path.read_text()
    path.write_text(whole.partition("wait")[0])
    monkeypatch.setattr(hand_edits.inbox, "settling_time", lambda _: path.read_text() != whole)
    monkeypatch.setattr(hand_edits.time, "sleep", lambda _: path.write_text(whole))
    clock.wake()
    assert len(model.requests) == 1
