"""The states of a turn."""

import pytest
from support.entries import START, after, changed, created, delivered, finished, message, reply, result, task

from holon.core import entries as e
from holon.core.ledger.turn import AFTER_APPROVAL

RETRY, CRASH, PARK = e.Paused(retry_at=START), e.Resumed(crashed=True), e.Parked(reason="trouble")
OVERFLOW, COMPACT = e.Overflowed(model="p/m", bytes=100), e.Compacted(text="summary", kept=0)


def turn(*entries):
    return after(created("a"), created("b"), e.TurnStarted(work_item="a"), *entries).turn


@pytest.mark.parametrize(
    ("entries", "state"),
    [
        ([], "asking"),
        ([reply(text="Hi")], "ending"),
        ([reply()], "asking"),
        ([reply(text="H", cut_off=True)], "asking"),
        ([reply("x")], "calling"),
        ([reply("x", "y"), result("x")], "calling"),
        ([reply("x", "y"), result("x"), result("y")], "asking"),
        ([reply("x"), e.Yielded()], "calling"),
        ([reply("x"), e.Yielded(), result("x")], "ending"),
        ([reply("x"), result("x"), reply(text="Hi")], "ending"),
        ([OVERFLOW, COMPACT], "asking"),
        ([RETRY], "paused"),
        ([PARK], "paused"),
        ([e.Stopped()], "paused"),
        ([PARK, e.Started()], "paused"),
        ([PARK, e.Started(), e.Resumed()], "asking"),
        ([reply("x"), e.Paused()], "paused"),
        ([reply("x"), e.Paused(), e.Resumed()], "calling"),
        ([reply(text="Hi"), CRASH], "ending"),
    ],
)
def test_the_state(entries, state):
    assert turn(*entries).state == state


def test_a_turn_lasts_from_its_start_to_its_end():
    assert after(message("m")).turn is None
    assert after(message("m"), e.TurnStarted()).turn.id == 2
    assert after(e.TurnStarted(), reply("x"), e.TurnEnded()).turn is None


@pytest.mark.parametrize(
    ("entries", "expected"), [([], None), ([RETRY], START), ([RETRY, e.Resumed()], None), ([RETRY, e.Started()], None)]
)
def test_the_time_of_a_retry(entries, expected):
    assert turn(*entries).retry_at == expected


@pytest.mark.parametrize(
    ("entries", "failures", "has_alerted"),
    [
        ([e.Paused(), e.Stopped()], 0, False),
        ([RETRY, e.Resumed(), RETRY], 2, False),
        ([RETRY, PARK], 2, True),
        ([RETRY, PARK, e.Started(on_trial=True)], 2, True),
        ([RETRY, PARK, e.Started()], 0, False),
        ([RETRY, PARK, e.Resumed(), reply()], 0, False),
    ],
)
def test_failures_count_until_a_reply_or_a_fresh_start(entries, failures, has_alerted):
    setbacks = turn(*entries).setbacks
    assert (setbacks.failures, setbacks.has_alerted) == (failures, has_alerted)


@pytest.mark.parametrize(
    ("entries", "crashes"),
    [
        ([e.Resumed()], 0),
        ([CRASH, CRASH], 2),
        ([CRASH, reply("x")], 1),
        ([CRASH, reply("x", "y"), result("x")], 1),
        ([CRASH, reply("x"), result("x")], 0),
        ([reply("x"), CRASH, result("x")], 1),
        ([CRASH, e.Started(on_trial=True)], 1),
        ([CRASH, e.Started()], 0),
    ],
)
def test_crashes_count_until_a_whole_step_has_none(entries, crashes):
    assert turn(*entries).setbacks.crashes == crashes


@pytest.mark.parametrize(
    ("entries", "overflows", "compactions"),
    [
        ([COMPACT, COMPACT], 0, 2),
        ([COMPACT, OVERFLOW], 1, 0),
        ([OVERFLOW, COMPACT, OVERFLOW, COMPACT], 2, 1),
        ([OVERFLOW, COMPACT, reply()], 0, 0),
        ([OVERFLOW, e.Started(on_trial=True)], 1, 0),
        ([OVERFLOW, e.Started()], 0, 0),
    ],
)
def test_overflows_and_compactions_count_within_a_step(entries, overflows, compactions):
    step = turn(*entries).step
    assert (step.overflows, step.compactions) == (overflows, compactions)


@pytest.mark.parametrize(("at_once", "problems"), [(False, ["", "", ""]), (True, ["", AFTER_APPROVAL, AFTER_APPROVAL])])
def test_yielding_at_once_bars_the_later_calls(at_once, problems):
    assert [call.problem for call in turn(reply("x", "y", "z"), e.Yielded(at_once=at_once)).step.calls] == problems


def test_a_call_id_that_the_model_uses_again_has_another_key():
    first, second = turn(reply("x")).step, turn(reply("x"), result("x"), reply("x")).step
    assert first.key_of(first.calls[0]) != second.key_of(second.calls[0])


@pytest.mark.parametrize(
    ("entries", "text", "is_silent"),
    [
        ([reply("x", text="One"), result("x"), reply(text="Two")], "Two", False),
        ([reply("x", text="One"), result("x"), reply()], "One", False),
        ([reply(text="On", cut_off=True)], "", False),
        ([reply("x", text="One"), result("x"), reply(text="Done.")], "One\n\nDone.", False),
        ([reply("x", text="Let me look."), result("x"), reply(text="Done.")], "Done.", False),
        ([reply("x", text="One"), e.Yielded(silent=True)], "One", True),
    ],
)
def test_the_ending_has_the_text_for_the_operator(entries, text, is_silent):
    ending = turn(*entries).ending
    assert (ending.reply, ending.is_silent) == (text, is_silent)


@pytest.mark.parametrize(
    ("entries", "has_progressed", "ended_item"),
    [
        ([reply("x"), result("x")], False, ""),
        ([message("m")], False, ""),
        ([message("m"), delivered("m")], True, ""),
        ([message("m", "timer"), delivered("m")], False, ""),
        ([changed("a", plan="P")], True, ""),
        ([changed("b", plan="P")], False, ""),
        ([finished("a")], True, "a"),
        ([finished("b")], False, ""),
        ([e.Picked(work_item="b"), finished("b")], False, "b"),
    ],
)
def test_progress_is_a_change_to_the_turns_item_or_a_word_from_the_operator(entries, has_progressed, ended_item):
    assert (turn(*entries).has_progressed, turn(*entries).ended_item) == (has_progressed, ended_item)


@pytest.mark.parametrize(
    ("entries", "engine"),
    [
        ([], "run"),
        ([task("other"), e.TaskEnded(id="other", status="completed")], "run"),
        ([e.TaskEnded(id="run", status="completed")], ""),
        ([e.TaskStopping(id="run")], ""),
    ],
)
def test_the_engine_is_known_while_it_runs(entries, engine):
    assert turn(task("run", role="engine"), *entries).engine == engine


def test_only_the_first_messages_and_those_that_stood_in_for_a_wait_count_as_acted_on():
    messages = [message(name) for name in "mno"]
    given = turn(*messages, delivered("m"), delivered("n", "o"), e.StoodInForWait(messages=["o"])).given
    assert ([one.id for one in given.messages], given.acted_on) == (["m", "n", "o"], ["m", "o"])


@pytest.mark.parametrize(
    ("kept", "pending", "given"), [(0, ["unread", "new"], ["read"]), (1, ["new"], ["read", "unread"])]
)
def test_a_compaction_puts_back_the_messages_that_it_drops_unread(kept, pending, given):
    ledger = after(
        *[e.TurnStarted(), message("read"), delivered("read"), reply("x"), result("x")],
        *[message("unread"), delivered("unread"), message("new"), OVERFLOW, e.Compacted(text="summary", kept=kept)],
    )
    assert [one.id for one in ledger.pending] == pending
    assert [one.id for one in ledger.turn.given.messages] == given
    assert not ledger.turn.given.is_in_history


@pytest.mark.parametrize("kept", [2, 3, 4])
def test_a_compaction_that_keeps_more_than_damage_has_left_puts_nothing_back(kept):
    deliveries = [message("m"), delivered("m"), message("n"), delivered("n")]
    assert after(e.TurnStarted(), *deliveries, e.Compacted(text="summary", kept=kept)).pending == []
