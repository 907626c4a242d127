"""Replies as they come in: on a terminal, in a pipe, and in the API's event stream."""

import json
import signal
import subprocess
from contextlib import closing

import pytest
from support.http import connect_to_socket, over_socket
from support.model import Gate, Trickle, call, say
from support.shell import kill, until
from support.terminal import Terminal

TOKEN = "hcb_" + "0123abcd" * 5


def watch(terminal, reply, *signs):
    for sign in signs:
        terminal.sees(sign)
        reply.go_on()


@pytest.mark.parametrize("command", [["run"], ["prompt", "--wait"]])
def test_a_reply_streams_in_once_and_without_its_escapes(holon, model, command):
    reply = Trickle("\nOne \x1b[", "31mtwo \x1b]0;ti", "tle\x07three \ud83d", "\ude00 four\x9b\n")
    model.script(say("Let me look.") + call("ListTasks"), reply)
    with Terminal(holon, *command, "Go") as terminal:
        watch(terminal, reply, "One", "two", "three", "four")
        assert terminal.to_the_end() == "Let me look.\n· model: ListTasks {}\nOne two three 😀 four\n"


def test_every_api_streams_and_an_answer_in_two_parts_is_not_repeated(holon, model, api):
    model.script(say("It is 42.") + call("WriteFile", path="n", content="42"), say("Noted."))
    with Terminal(holon, "run", "Go", stderr=subprocess.DEVNULL) as terminal:
        assert terminal.to_the_end() == "It is 42.\nNoted.\n"


@pytest.mark.parametrize(
    ("finish", "why"), [("length", "was cut off by the output limit"), (None, "was broken off")], ids=str
)
def test_text_that_does_not_count_is_marked_even_without_stderr(holon, model, finish, why):
    holon.env["NO_COLOR"] = "1"
    model.script(first := Trickle("Yes", finish=finish), say("Yes and no."))
    with Terminal(holon, "run", "Go", stderr=subprocess.DEVNULL) as terminal:
        watch(terminal, first, "Yes")
        assert terminal.to_the_end() == f"Yes\n[The text above {why}, and does not count.]\nYes and no.\n"


def test_the_text_of_a_killed_runner_is_marked_and_ctrl_c_ends_the_line(holon, model):
    model.script(first := Trickle("Draft"), second := Trickle("Again"))
    with Terminal(holon, "run", "Go") as terminal:
        terminal.sees("Draft")
        kill(holon.runner())
        terminal.sees("Again")
        terminal.process.send_signal(signal.SIGINT)
        screen = terminal.to_the_end(130)
    assert screen.index("Draft\n") < screen.index("does not count") < screen.index("Again\nholon: the job is called")
    first.go_on(), second.go_on()


def test_reasoning_and_other_jobs_replies_are_not_shown(holon, model):
    model.script(other := Gate(say("For another.")), reply := Trickle("<think>Hm</think>Ours", "."))
    holon.spawn("run", "First")
    until(other.reached.is_set)
    with Terminal(holon, "run", "Second") as terminal:
        until(lambda: len(holon.messages("operator")) == 2)
        other.opened.set()
        watch(terminal, reply, "Ours", ".")
        assert terminal.to_the_end() == "Ours.\n"


def test_a_brief_does_not_repeat_the_reply_and_a_scripts_reply_is_printed(holon, model):
    model.script(say("All is mended."))
    with Terminal(holon, "run", "--verify", "true", "Go") as terminal:
        screen = terminal.to_the_end()
    assert (screen.count("All is mended."), "Proof: verified" in screen) == (1, True)
    holon.use_script("echo From a script.")
    with Terminal(holon, "run", "Go") as terminal:
        assert terminal.to_the_end() == "From a script.\n"


def test_a_pipe_and_json_get_only_the_outcome(holon, model):
    steps = (say("Let me look.") + call("ListTasks"), say("Dra", cut_off=True), say("The answer, after some thought."))
    model.script(*steps, *steps)
    with Terminal(holon, "run", "Go", stdout=subprocess.PIPE) as terminal:
        assert terminal.process.stdout.read() == b"The answer, after some thought.\n"
        assert terminal.to_the_end() == "· model: Let me look. ListTasks {}\n"
    with Terminal(holon, "run", "--json", "Go", stderr=subprocess.DEVNULL) as terminal:
        assert json.loads(terminal.to_the_end())["text"] == "The answer, after some thought."


def frames(connection, query):
    connection.request("GET", f"/api/agents/main/events/stream{query}")
    lines = (line.decode().strip() for line in connection.getresponse() if line[:1].isalpha())
    return ((heading, json.loads(next(lines).removeprefix("data: "))) for heading in lines)


def up_to(stream, wanted):
    for heading, event in stream:
        yield heading, event
        if wanted in (event["type"], event["text"]):
            return


def test_the_event_stream_carries_the_text_for_whoever_asks(holon, model):
    first, second = Trickle("Dra", finish="length"), Trickle(f"Call {TOKEN[:6]}", f"{TOKEN[6:]} now")
    model.script(first, second)
    holon.start_daemon()
    with closing(connect_to_socket(holon)) as old, closing(connect_to_socket(holon)) as new:
        plain, with_text = frames(old, ""), frames(new, "?text=true")
        holon("prompt", "Go")
        seen = []
        for reply, sign in ((first, "Dra"), (second, "Call"), (second, " [token hidden] now")):
            seen += up_to(with_text, sign)
            reply.go_on()
        seen += up_to(with_text, "turn_ended")
        assert [frame for frame in seen if frame[0].startswith("id: ")] == list(up_to(plain, "turn_ended"))
    assert [(heading, event["text"]) for heading, event in seen if "id" not in event] == [
        ("event: text", "Dra"),
        ("event: discarded", "was cut off by the output limit"),
        ("event: text", "Call"),
        ("event: text", " [token hidden] now"),
    ]
    assert over_socket(holon, "GET", "/api/agents/main/events/stream?text=please").status == 400
