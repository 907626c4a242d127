"""What is the same for every channel: the outbox, who may speak, the words, and the commands."""

import json
import time
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from support.channels.telegram import OPERATOR, STRANGER, TOKEN, TelegramService
from support.channels.wiring import awaited, connect, with_text
from support.model import call, say
from support.shell import is_alive, kill, until

from holon.channels.wording import REPEAT
from holon.core.letters import Letter
from holon.drivers import tick
from holon.home.layout import Home
from holon.home.postboxes import Postbox
from holon.system.locks import holder


@pytest.fixture
def service(holon, tmp_path):
    with closing(TelegramService(tmp_path)) as service:
        yield service
        holon.close()


@pytest.fixture
def other(holon, tmp_path):
    with closing(TelegramService(tmp_path)) as service:
        yield service
        holon.close()


def texts(service):
    return [seen.text.partition("\n\n")[2] for seen in service.seen()]


def reply_with(holon, model, *replies):
    for reply in replies:
        model.script(say(reply))
        holon("prompt", "Go")
        holon("tick")


def test_letters_wait_in_order_through_an_outage_which_the_other_channel_tells_of(holon, model, service, other):
    connect(holon, service)
    connect(holon, other, "spare", events=["failure"])
    service.is_down = True
    reply_with(holon, model, "One.", "Two.", "Three.")
    holon("tick")
    assert "channel chat keeps failing" in holon("status", "--check", status=1)
    assert (len(with_text(other, "channel chat keeps failing")), len(other.seen())) == (1, 1)
    assert [(row["id"], row["owed"]) for row in holon.json("channel", "list")] == [("chat", 3), ("spare", 0)]
    assert "channel chat: " in holon("doctor", status=1)
    service.is_down = False
    holon("tick")
    assert texts(service) == ["One.", "Two.", "Three."]
    holon("status", "--check")


@pytest.mark.parametrize(
    ("fault", "arrives"),
    [
        ("taken-then-hang-up", ["One.", REPEAT + "One."]),
        ("error", [REPEAT + "One."]),
        ("rate-limit", ["One."]),
    ],
)
def test_only_a_doubtful_resend_is_marked(holon, model, service, fault, arrives):
    connect(holon, service)
    service.faults = [fault]
    reply_with(holon, model, "One.")
    until(lambda: holon("tick") or not holon.json("channel", "list")[0]["owed"])
    assert texts(service) == arrives


def test_a_resend_is_marked_although_an_older_letter_has_come_in_front_of_it(holon, model, service):
    connect(holon, service)
    service.faults = ["taken-then-error"]
    reply_with(holon, model, "One.")
    older = Letter(agent="main", seq=1, at=datetime(2020, 1, 1, tzinfo=UTC), event="reply", kind="reply", text="Two.")
    Postbox(Home(holon.home), "chat").put(older)
    holon("tick")
    assert texts(service) == ["One.", "Two.", REPEAT + "One."]


def test_a_timer_that_has_the_channels_name_is_told_of_there(holon, service):
    connect(holon, service, "backup")
    holon.write("agents/main/timers/backup.toml", 'summary = "S"\nevery = "1h"\ncheck = "exit 2"\n')
    holon("timer", "fire", "backup")
    until(lambda: holon("tick") or with_text(service, "timer backup"))


def test_an_automatic_reply_that_does_not_say_so_starts_no_loop(holon, model, service):
    connect(holon, service)
    model.otherwise = say("Noted.")
    reply_with(holon, model, "One.")
    for number in range(5):
        service.reply(service.seen()[number], f"Thank you for writing. Your case has the number {number}.")
        holon("tick")
    assert (len(service.seen()), "keep coming back" in texts(service)[-1]) == (5, True)
    assert "automatic reply" in holon.run("channel", "list").stderr
    for _ in range(4):
        service.reply(service.seen()[0], "Go on")
    holon("tick")
    assert [text.split()[0] for text in holon.messages("operator")] == ["Go", *["Thank"] * 3, *["Go"] * 4]


def test_a_word_with_a_slash_is_for_holon_even_in_reply_to_a_question(holon, service):
    connect(holon, service)
    holon.use_script("true")
    holon.tool("WaitFor", wake="operator_input", reason="Stop or go on?")
    holon("tick")
    [question] = service.seen()
    service.reply(question, "/stop")
    holon("tick")
    assert (holon.state(), holon.messages("operator")) == ("stopped", [])
    service.reply(question, "stop")
    holon("tick")
    assert holon.messages("operator") == ["stop"]


def test_crons_tick_polls_again_only_just_after_a_question(holon, service, monkeypatch):
    def sleep(seconds):
        pauses.append(seconds)
        if len(pauses) == 2:
            service.reply(service.seen()[0], "8080")

    pauses, home = [], Home(holon.home)
    monkeypatch.setattr(tick, "time", SimpleNamespace(monotonic=lambda: sum(pauses), sleep=sleep))
    connect(holon, service)
    holon("agent", "stop")
    assert holon("tick", "--linger") == ""
    holon.tool("WaitFor", wake="operator_input", reason="Which port?")
    assert (tick.tick(home), pauses) == (True, [])
    assert (tick.tick(home, lingers=True), pauses, holon.messages("operator")) == (True, [10] * 5, ["8080"])


def test_a_message_that_the_service_refuses_is_told_of_and_holds_up_nothing(holon, model, service):
    connect(holon, service)
    service.faults = ["refuse"]
    reply_with(holon, model, "One.", "Two.")
    assert ["has refused" in texts(service)[0], texts(service)[1]] == [True, "Two."]


def test_a_channel_that_hangs_delays_neither_the_agent_nor_another_and_a_kill_loses_nothing(
    holon, model, service, other
):
    connect(holon, service)
    connect(holon, other, "spare")
    service.faults, service.poll_faults = ["stall"], ["stall"]
    model.script(say("One."), say("Two."))
    daemon = holon.start_daemon()
    for reply in ("One.", "Two."):
        holon("prompt", "Go")
        awaited(other, reply)
    until(lambda: service.stalled == 2)
    sender, listener = (holder(holon.home / f"state/channels/chat/{job}.lock") for job in ("sending", "receiving"))
    kill(daemon)
    kill(sender)
    until(lambda: not is_alive(listener))
    holon("tick")
    assert texts(service) == [REPEAT + "One.", "Two."]


def test_a_flood_is_one_digest_and_a_settled_question_is_not_sent(holon, service):
    connect(holon, service)
    holon.use_script("true")
    holon("agent", "stop")
    for number in range(12):
        holon("work-item", "complete", holon("work-item", "create", "Job"), "--summary", f"Did {number}.")
    for question in ("Old?", "New?"):
        holon.tool(
            "WaitFor", work_item_id=(item := holon("work-item", "create", "J")), wake="operator_input", reason=question
        )
        if question == "Old?":
            holon("answer", item, "Yes")
    holon("tick")
    digest, question = service.seen()
    assert digest.text.startswith("12 pieces of news") and all(f"Did {number}." in digest.text for number in range(12))
    assert "New?" in question.text


def test_a_reply_that_a_terminal_follows_stays_off_the_channels(holon, model, service):
    connect(holon, service)
    holon.write("hooks/on-reply", '#!/bin/sh\ncat >> "$HOLON_HOME/events"\n').chmod(0o755)
    model.script(say("One."), say("Two."), call("CreateTimer", duration_ms=1500, summary="S"))
    model.script(lambda request: call("WaitFor", wake="timer", resource=request.latest("timer_id"), reason="R"))
    model.script(say("Three."), say("Four."))
    holon.start_daemon()
    assert [holon("run", "Go"), holon("prompt", "--wait", "Go"), holon("run", "Go")] == ["One.", "Two.", "Three."]
    holon("prompt", "Go")
    awaited(service, "Four.")
    events = holon.home / "events"
    until(lambda: events.read_text().count("\n") == 4)
    assert [json.loads(line)["followed"] for line in events.read_text().splitlines()] == [True, True, True, False]
    assert texts(service) == ["Four."]


def test_a_reply_goes_back_to_its_thread_after_a_wait_and_to_no_other_channel(holon, model, service, other):
    connect(holon, service, events=["question"])
    connect(holon, other, "spare")
    model.script(call("ExecCommand", cmd="sleep 0.2", yield_time_ms=0))
    model.script(lambda request: call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="R"))
    model.script(say("Built."))
    holon.start_daemon()
    sent = service.say("Build it")
    assert (awaited(service, "Built.").in_reply_to, other.seen()) == (sent, [])


def test_no_secret_ticket_or_callback_url_leaves(holon, model, service):
    holon.write("secrets.env", "GH_TOKEN=ghp_0123456789abcdef\n")
    holon.write("agents/main/agent.toml", 'pass_env = ["GH_TOKEN"]')
    connect(holon, service)
    url = holon("callback", "create")
    reply_with(holon, model, f"Here: ghp_0123456789abcdef {url} {TOKEN} hq-abcdefghijkm \x1b[2J.")
    [text] = texts(service)
    assert text.startswith("Here: ") and not any(word in text for word in ("ghp_", "hcb_", TOKEN, "hq-", "\x1b"))


def test_status_stop_and_start_need_no_model(holon, service):
    holon("agent", "create", "night")
    holon("agent", "create", "private")
    connect(holon, service, agents=["main", "n*"])

    def tell(text):
        before = len(service.seen())
        service.say(text)
        holon("tick")
        return "\n".join(seen.text for seen in service.seen()[before:])

    assert "Stopped: main." in tell("Stop!")
    assert "Stopped: main, night." in tell("/stop all")
    assert "does not carry private" in tell("@private Hello")
    assert "did you mean 'night'" in tell("@nigth Hello")
    assert "Saved, but night is stopped" in tell("@night stop the server")
    assert [holon.state(name) for name in ("main", "night", "private")] == ["stopped", "stopped", "idle"]
    assert (holon.messages("operator", "night"), holon.journal("message", "private")) == (["stop the server"], [])

    holon.tool("WaitFor", wake="operator_input", reason="Which port?")
    holon("tick")
    status = tell("status")
    assert "night is stopped" in status and "private" not in status
    service.reply(with_text(service, "Which port?")[-1], "8080")
    assert "Started: main." in tell("start main")
    assert (holon.messages("operator"), len(with_text(service, "asks"))) == (["8080"], 2)


def test_with_no_allow_nobody_speaks_and_the_daemon_heeds_a_change_at_once(holon, model, service):
    connect(holon, service, allow=[], to=str(OPERATOR["id"]))
    model.otherwise = say("Hello.")
    service.say("Early")
    holon("tick")
    assert (service.polls, "nobody can answer" in holon("doctor", status=None)) == (0, True)
    holon.start_daemon()
    holon("config", "set", "channels.chat.allow", f'["{OPERATOR["id"]}"]')
    listener = until(lambda: holder(holon.home / "state/channels/chat/receiving.lock"))
    holon("config", "set", "channels.chat.allow", f'["{STRANGER["id"]}"]')
    until(lambda: not is_alive(listener))
    service.say("Late")
    until(lambda: str(OPERATOR["id"]) in holon.run("channel", "list").stderr)
    assert "Late" not in str(holon.journal("message"))


def test_a_slip_in_the_settings_is_itself_sent_once(holon, service):
    holon("agent", "create", "night")
    connect(holon, service)
    holon("tick")
    config = holon.home / "config.toml"
    config.write_text(config.read_text() + "alow = 1\n")
    service.say("Waits")
    holon("tick"), holon("tick")
    assert (len(with_text(service, "did you mean 'allow'")), holon.messages("operator")) == (1, [])
    config.write_text(config.read_text().replace("alow = 1\n", ""))
    holon("tick")
    assert holon.messages("operator") == ["Waits"]


def test_an_agent_that_cannot_be_woken_is_told_of_once(holon, service):
    connect(holon, service)
    holon("prompt", "Hi")
    [segment] = holon.agent().glob("state/journal/*.jsonl")
    segment.write_text('{"type":"nonsense"}\n' + segment.read_text())
    holon("tick", status=1), holon("tick", status=1)
    assert ["It cannot be woken" in text for text in texts(service)] == [True]
    holon("status", "--check", status=1)


def test_a_renamed_agent_asks_again_and_the_old_message_says_that_it_leads_nowhere(holon, service):
    holon("agent", "create", "old")
    holon("agent", "stop", "old")
    connect(holon, service)
    holon.tool("WaitFor", "--agent", "old", wake="operator_input", reason="Which port?")
    holon("tick")
    holon("agent", "rename", "old", "new")
    holon("tick")
    for question, answer in zip(with_text(service, "Which port?"), ("80", "8080"), strict=True):
        service.reply(question, answer)
    holon("tick")
    assert (holon.messages("operator", "new"), len(with_text(service, "no agent 'old'"))) == (["8080"], 1)


def test_a_channel_is_added_tested_and_removed(holon, service):
    add = ("channel", "add", "telegram", "--url", service.url, "--token-stdin")
    holon.write("config.toml", "# Mine\n")
    before = holon.files()
    assert "needs --allow" in holon.run(*add, stdin=TOKEN, status=2).stderr
    add += ("--allow", OPERATOR["id"])
    assert "Nothing has been saved" in holon.run(*add, stdin=TOKEN + "x", status=1).stderr
    assert "only the operator" in holon.run(*add, stdin=TOKEN, env={"HOLON_CALLER": "main"}, status=1).stderr
    assert holon.files() == before
    holon(*add, stdin=TOKEN)
    holon("channel", "test")
    assert len(with_text(service, "This is a test")) == 2
    settings = (holon.home / "config.toml").read_text()
    assert "# Mine" in settings and TOKEN not in settings and TOKEN in (holon.home / "secrets.env").read_text()
    assert "ok       channel telegram" in holon("doctor", status=None)
    assert "already" in holon.run(*add, stdin=TOKEN, status=1).stderr
    holon("tick")
    holon("init", "--git")
    assert "state/" not in holon.sh(f"git -C {holon.home} status --porcelain -uall; git -C {holon.home} ls-files")
    holon("channel", "remove", "telegram")
    assert (holon.json("channel", "list"), list(holon.home.glob("state/channels*/*"))) == ([], [])


@pytest.mark.parametrize("is_added_by_hand", [True, False])
def test_what_is_said_before_the_first_poll_counts_although_the_settings_are_saved_again(
    holon, service, is_added_by_hand
):
    holon.configure()
    if is_added_by_hand:
        connect(holon, service)
    else:
        holon(
            "channel", "add", "telegram", "--url", service.url, "--allow", OPERATOR["id"], "--token-stdin", stdin=TOKEN
        )
    service.say("Before the channel", date=int(time.time()) - 3600)
    service.say("Hello")
    said_at = int(time.time())
    until(lambda: time.time() > said_at + 1.1)  # Telegram counts whole seconds
    holon("agent", "stop")  # the first write, which adds the format to config.toml
    holon("config", "set", "limits.keep_days", "9")
    holon("tick")
    assert holon.messages("operator") == ["Hello"]


def test_a_home_with_no_channel_pays_nothing(holon):
    holon.use_script("echo Hello.")
    holon("prompt", "Hi")
    imported = holon.run("tick", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "holon.runtime.wake" in imported and "holon.channels" not in imported and "postboxes" not in imported
    assert not (holon.home / "state").exists()
    assert not {"mailed", "hook_owed", "raised"} & {entry["type"] for entry in holon.journal()}
