"""The sweep for a channel that also fails and stalls: no message is lost, and none is applied twice."""

import random
from collections import Counter
from contextlib import closing
from datetime import timedelta

import pytest
from support.channels.telegram import TelegramService
from support.channels.wiring import secrets_for, table_for, with_text
from support.model import call, say
from support.rig import Rig
from support.scratch import model_in_a_scratch_shell
from test_crashes import FAULTS, RECOVERY_WRITES, STRIDE

from holon.actions import notices
from holon.channels import http
from holon.channels.telegram import Telegram
from holon.channels.wording import REPEAT
from holon.home.postboxes import Postbox

MOST_TICKS = 30
MISHAPS = ("error", "taken-then-error", "hang-up", "taken-then-hang-up", "stall", "rate-limit", *[None] * 10)
LOST, DOUBLED = "a message was lost", "a message was doubled"


def agent(request):
    """It goes by the results so far, so a repeated request gets the same reply."""
    steps = [
        call("CreateWorkItem", objective="Ship it"),
        call("WaitFor", wake="operator_input", reason="Which port?"),
        call("ExecCommand", cmd="true"),
        call("CompleteWorkItem", summary="Shipped."),
        say("You are welcome."),
    ]
    return steps[sum("error" not in result for result in request.results)]


def play(rig, service):
    def await_message(text):
        for _ in range(MOST_TICKS):
            if found := with_text(service, text):
                return found[0]
            tick()
        raise AssertionError(f"{LOST}: {text} ({rig.printed})")

    def tick():
        rig.holon("tick")
        rig.ahead += timedelta(seconds=2)  # which is what a rate limit asks for
        service.release()

    rig.save(rig.home.secrets, secrets_for(service), 0o600)
    rig.save(rig.home.config, f"{rig.home.config.read_text()}\n{table_for(service)}")
    rig.save(rig.agent.config, 'checkpoints = false\npermissions.ask = ["true"]')
    service.say("Go")
    service.reply(await_message("Which port?"), "8080")
    service.press(approval := await_message("May I run"), "Deny")
    await_message("Shipped.")
    service.press(approval, "Approve")
    await_message("settled already")
    service.say("Thanks")
    await_message("You are welcome.")
    rig.call_off_faults()
    service.faults, service.poll_faults = [], []
    tick(), tick()


def check(rig, service):
    said = [text.split(" task ")[0] for text in rig.messages("operator")]
    assert said == ["Go", "8080", "I denied", "Thanks"], DOUBLED
    assert (rig.journal("approved"), Postbox(rig.home, "chat").waiting(), service.updates) == ([], [], [])
    unmarked = Counter(seen.text for seen in service.seen() if REPEAT not in seen.text)
    assert set(unmarked.values()) == {1}, DOUBLED
    told = [seen.text.replace(REPEAT, "") for seen in service.seen()]
    for text in ("Which port?", "That answers", "May I run", "Denied", "Shipped.", "settled already", "welcome"):
        assert len({one for one in told if text in one}) == 1, f"{LOST}, or told in two ways: {text}"


def run(model, *plan, dice=None):
    with (
        Rig(model, plan) as rig,
        closing(TelegramService(rig.folder)) as service,
        pytest.MonkeyPatch.context() as monkeypatch,
    ):
        model.otherwise = agent
        monkeypatch.setattr(Telegram, "SECONDS_BETWEEN_MESSAGES", 0)
        if dice:  # otherwise a slow machine would pass for a stall, and shift the numbers of the writes
            monkeypatch.setattr(http, "ANSWER_SECONDS", 0.2)
            service.faults, service.poll_faults = dice.choices(MISHAPS, k=8), dice.choices(MISHAPS, k=8)
        try:
            play(rig, service)
            check(rig, service)
        except BaseException as error:
            error.add_note(f"plan: {plan}; strikes: {rig.strikes}; seen: {[seen.text for seen in service.seen()]}")
            raise
        model.requests.clear()
        return rig.strikes, rig.writes("holon")


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    """The numbered writes of an undisturbed run."""
    with model_in_a_scratch_shell(tmp_path_factory.mktemp("usual")) as model:
        return list(enumerate(run(model)[1], 1))


@pytest.mark.sweep
@pytest.mark.long
@pytest.mark.parametrize("name", FAULTS)
def test_no_message_is_lost_or_applied_twice_whichever_write_fails(model, usual, name):
    (first, second), dice = FAULTS[name], random.Random(name)
    needs_sync = first.startswith("power") and "survive" not in first
    points = [number for number, write in usual if write.startswith("fsync") or not needs_sync]
    chosen = points[dice.randrange(STRIDE) :: 1 if STRIDE == 1 else 2 * STRIDE]
    strikes = [
        len(run(model, ("holon", number, first), ("holon", dice.randint(1, RECOVERY_WRITES), second), dice=dice)[0])
        for number in chosen
    ]
    print(f"channel, {name}: {len(chosen)} points, {sum(strikes)} faults")
    assert sum(map(bool, strikes)) > len(chosen) * 0.8


def test_the_sweep_catches_a_missing_deduplication(model, monkeypatch):
    before_the_response = ("holon", "+re.", "kill before")  # by then the answer is journalled, but not acknowledged
    assert len(run(model, before_the_response)[0]) == 1
    monkeypatch.setattr(notices, "once", lambda change, key, act: act(change))
    with pytest.raises(AssertionError, match=f"{DOUBLED}|{LOST}"):
        run(model, before_the_response)
