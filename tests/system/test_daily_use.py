"""What a shell user does every day, from an installed wheel: once in a pipe, and once on a terminal."""

import json
import shutil
import sys
import threading
from contextlib import closing
from datetime import UTC, datetime
from urllib.request import Request, urlopen

import click
import pytest
from support.http import connect_to_socket, send
from support.model import Gate, Refusal, Trickle, call, say
from support.services import require
from support.shell import PATIENCE, kill, until
from support.terminal import Terminal
from test_manual import example
from test_streaming import frames, up_to, watch

from . import test_metrics, test_tui_terminal

tmux = test_tui_terminal.tmux

PRICES = 'prices."local/scripted" = { input = 1000, output = 1000 }'
COMPLETION = call("CompleteWorkItem", summary="It greets now.")


@pytest.fixture
def holon(holon, wheel_command):
    holon.use_program(wheel_command)
    return holon


class User:
    """Types a command, and gets all that it shows. `stdout` is what the last one gave to a pipe."""

    def __init__(self, holon, *, has_terminal):
        self.holon, self.has_terminal, self.stdout = holon, has_terminal, None

    def __call__(self, *arguments, status=0):
        if self.has_terminal:
            with Terminal(self.holon, *arguments) as terminal:
                shown = terminal.to_the_end(status)
            assert "Traceback" not in shown, shown
            return click.unstyle(shown)
        done = self.holon.run(*arguments, status=status)
        assert "\x1b" not in done.stdout + done.stderr
        self.stdout = done.stdout
        return done.stdout + done.stderr


@pytest.fixture(params=["pipe", "terminal"])
def user(request, holon):
    return User(holon, has_terminal=request.param == "terminal")


def has(text, *parts):
    return all(part in " ".join(text.split()) for part in parts)


@pytest.mark.parametrize("command", [["run"], ["prompt", "--wait"]], ids=" ".join)
def test_a_reply_streams_on_a_terminal_and_stands_alone_in_a_pipe(holon, model, command):
    looking = say("Let me look.") + call("ListTasks")
    model.script(looking, reply := Trickle("One, ", "two."), looking, say("One, two."))
    with Terminal(holon, *command, "Count") as terminal:
        watch(terminal, reply, "One,", "two.")
        assert terminal.to_the_end() == "Let me look.\n· model: ListTasks {}\nOne, two.\n"
    piped = holon.run(*command, "Count")
    assert (piped.stdout, piped.stderr) == ("One, two.\n", "")


def test_the_event_stream_carries_the_text_as_it_comes(holon, model):
    model.script(reply := Trickle("One, ", "two."))
    holon.start_daemon()
    with closing(connect_to_socket(holon)) as connection:
        stream = frames(connection, "?text=true")
        holon("prompt", "Count")
        for piece in ("One,", " two."):
            assert list(up_to(stream, piece))[-1][0] == "event: text"
            reply.go_on()


def test_a_job_takes_a_file_a_fresh_start_a_model_and_a_schema(holon, model, user):
    (holon.cwd / "log.txt").write_text("The disk is full.")
    (holon.cwd / "verdict.json").write_text('{"type": "object", "required": ["safe"]}')
    model.script(say("Buy another."), say("Hello."), say("Yes."), say('{"safe": true}'), *[say("[]")] * 4)

    assert user("run", "--file", "log.txt", "What now?") == "Buy another.\n"
    assert has(model.requests[-1].told, "What now?", "log.txt", "The disk is full.")
    assert user("run", "--fresh", "--model", "local/other", "Greet me") == "Hello.\n"
    assert model.requests[-1].body["model"] == "other" and "disk" not in model.requests[-1].told

    assert user("run", "--schema", "verdict.json", "Is it safe?").endswith('{"safe": true}\n')
    assert user.has_terminal or user.stdout == '{"safe": true}\n'
    asked_again = model.requests[-1]
    assert "is not JSON" in asked_again.news and asked_again.body["model"] == "scripted"
    assert "disk" in asked_again.told and "Greet me" not in asked_again.told
    assert "after 4 tries" in user("run", "--schema", "verdict.json", "And now?", status=1) and not user.stdout


def test_stdin_is_read_only_when_it_is_asked_for(holon, model):
    model.otherwise = say("Seen.")
    assert "--file -" in holon.sh("echo +unasked | holon run 'Review this' 2>&1")
    assert holon.sh("echo +asked | holon run --file - 'Review this' 2>&1") == "Seen."
    assert "+asked" in model.requests[-1].told and "+unasked" not in model.requests[-1].told
    assert holon.sh('seq 3 | while read -r number; do holon run "Job $number"; done') == "Seen.\nSeen.\nSeen."


def test_ephemeral_jobs_run_side_by_side_and_apart(holon, model):
    holon.use_model(model, top="daemon.parallel_agents = 3")
    all_at_once = threading.Barrier(3, timeout=PATIENCE)

    def reply(request):
        all_at_once.wait()
        return say(" ".join(word for word in request.told.split() if word.startswith("secret-")))

    model.otherwise = reply
    printed = holon.sh("seq 6 | xargs -P6 -I{} holon run --ephemeral 'Repeat secret-{} please'")
    assert sorted(printed.split("\n")) == [f"secret-{number}" for number in range(1, 7)]
    assert list(holon.home.glob("agents/*")) == []


def test_an_ephemeral_job_leaves_only_its_cost_however_it_ends(holon, model, user):
    holon.use_model(model, top=PRICES)
    model.script(say("Done.", usage=(900, 100, 0)), Refusal(401), gate := Gate(say("Too late.")))
    assert user("run", "--ephemeral", "Succeed") == "Done.\n"
    assert "401" in user("run", "--ephemeral", "Fail", status=1)
    job = holon.spawn("run", "--ephemeral", "Be killed")
    until(gate.reached.is_set)
    kill(job.pid)
    until(lambda: not list(holon.home.glob("agents/*")), "the job to be cleared away")
    gate.opened.set()
    assert has(user("report"), "main 1.00 1,000 tokens")
    holon.use_model(model, top=f"{PRICES}\nlimits.cost_per_day = 0.5")
    assert "cost_per_day" in user("run", "--ephemeral", "Spend more", status=1) and len(model.requests) == 3


def test_the_next_morning_shows_what_every_agent_did(holon, model, user):
    holon.use_model(model, top=PRICES)
    holon("agent", "create", "night")
    endings = {
        "Greet": (COMPLETION, 0),
        "Deploy": (call("CompleteWorkItem", summary="No access.", outcome="failed"), 1),
        "Listen": (call("WaitFor", wake="operator_input", reason="Which port?"), 3),
    }
    for objective, (ending, status) in endings.items():
        model.script(ending)
        item = holon("work-item", "create", "--agent", "night", "--verify", "true", objective)
        user("work-item", "wait", "--agent", "night", item, status=status)
    timer = holon("timer", "create", "--agent", "night", "--summary", "Watch", "--every", "1h", "--check", "false")
    for count in (1, 2):
        holon("timer", "fire", "--agent", "night", timer)
        until(lambda count=count: holon("tick") or len(holon.journal("firing_ended", "night")) == count)
    assert "is paused" in user("timer", "pause", "--agent", "night", timer)

    for noun, row in {"work-item": "Listen", "brief": "Greet", "timer": "Watch"}.items():
        assert "Other agents have some (night)" in user(noun, "list") and not user.stdout
        listed = user(noun, "list", "--all", "--since", "1h")
        assert has(listed, "night", row) and listed.startswith("AGENT") == user.has_terminal
        assert row not in user(noun, "list", "--all", "--since", datetime.now(UTC).isoformat())
    assert has(user("tail", "--all", "--since", "1h"), "night", "Which port?", "2 times since")

    page = user("report")
    assert has(page, "1 waiting on you, 1 failed, 1 finished (1 verified)", "Which port?", "No access.", "3 requests")
    assert has(page, f"Did not run ----------- night, timer {timer}: paused")
    assert all(len(line) <= 76 for line in page.splitlines() if "holon " not in line)
    assert "is active" in user("timer", "resume", "--agent", "night", timer)

    assert 'holon_agent_notices{agent="night",kind="question"} 1' in (metrics := user("metrics"))
    holon.start_daemon()
    url, bearer = f"http://127.0.0.1:{holon.port}/metrics", {"Authorization": f"Bearer {holon('daemon', 'token')}"}
    assert send(url, method="GET").status == 401
    with urlopen(Request(url, headers=bearer)) as response:
        served = response.read().decode()
    assert "holon_driver_up 1" in served
    assert test_metrics.verdict_on(metrics) == test_metrics.verdict_on(served) == (0, "")


def test_a_prompt_says_what_it_answers_and_where_it_is_worked_on(holon, model, user):
    model.script(say("Hello."))
    user("run", "Greet me")
    assert has(user("prompt", "Go on"), "in ~/.holon/agents/main/workspace, not in ~/project")
    holon.tool("WaitFor", wake="operator_input", reason="Which port?")
    assert "answers" not in user("prompt", "--no-answer", "By the way")
    assert has(user("prompt", "8080"), "That answers", "Which port?")


def test_agents_are_copied_renamed_and_deleted(holon, model, user):
    model.script(say("Hello.", usage=(900, 100, 0)))
    holon("agent", "create", "first")
    holon("run", "--agent", "first", "Greet me")
    assert user("agent", "copy", "first", "second") == "second\n"
    assert user("agent", "rename", "first", "third") == "first is now third.\n"
    assert ["Greet me" in user("transcript", "--agent", name) for name in ("second", "third")] == [False, True]
    assert user("agent", "delete", "--yes", "second", "third") == "Deleted second.\nDeleted third.\n"
    assert not {"first", "second", "third"} & {agent["id"] for agent in holon.json("status")}
    assert "holon_tokens_today 1000" in user("metrics")


def test_what_was_written_by_hand_and_does_nothing_is_reported(holon, model, user):
    holon.write("agents/main/timers/t.toml", 'summary = "S"\nevery = "1h"\nenabled = false\ntz = "Europe/Berlin"')
    holon.write("agents/main/work-items/a.yaml", "objective: Fix #123 today\ntodo:\n- Look")
    holon.write("agents/main/work-items/b.md", "# Fix it")
    meant = ('status = "paused"', "'timezone'", "'todo_list'", "'#123 today'", "b.toml")
    assert has(user("check", status=1), *meant)
    assert has(user("status"), *meant)


def test_the_daemon_goes_on_after_an_upgrade(holon, model, wheel_command):
    model.script(say("Still here."))
    holon.start_daemon()
    folder = wheel_command.parent.parent
    pip = f"'{sys.executable}' -m pip --python '{folder}/bin/python'"
    holon.sh(f"{pip} install --force-reinstall --no-deps --no-index '{folder}'/*.whl")
    assert holon("prompt", "--wait", "Are you there?") == "Still here."
    until(lambda: "has been upgraded" in holon("daemon", "logs"))


def test_a_home_that_was_backed_up_is_restored(holon, model):
    model.script(say("Noted."))
    holon("run", "Remember the milk")
    holon.sh(example("upkeep.md", "holon daemon stop\n(umask"))
    holon("agent", "delete", "main")
    holon.sh(example("upkeep.md", "holon daemon stop\nif"))
    assert "Remember the milk" in holon("transcript")


def test_the_tui_has_what_people_try_first(holon, model, tmux):
    require(shutil.which("git"), "git")
    holon.use_model(model, top=PRICES)
    holon.sh("git init -q; echo 'The disk is full.' > ../log.txt")
    holon("agent", "create", "coder", "--workspace", ".")
    model.script(call("WriteFile", path="greeting", content="hello\n"), COMPLETION)
    model.otherwise = say("Buy another.")
    holon("run", "--agent", "coder", "--verify", "test -s greeting", "Greet")
    holon.start_daemon()
    cost = holon.json("agent", "status", "coder")["cost_today"]

    tmux.keys("holon tui --agent coder", "Enter")
    tmux.sees(f"~/project · local/scripted · today {cost:.2f}")
    tmux.keys("/help", "Enter")
    tmux.sees("/attach [PATH]")
    tmux.keys("Escape")
    tmux.loses("/attach [PATH]")
    tmux.keys("F6")
    tmux.sees("✓ verified")
    tmux.keys("/diff", "Enter")
    tmux.sees("Changed in", "+hello")
    tmux.keys("Escape")
    tmux.loses("Changed in")
    tmux.keys("/undo", "Enter")
    tmux.sees("delete   greeting")
    tmux.keys("y")
    tmux.sees("Taken back")
    assert not (holon.cwd / "greeting").exists()

    holon.rest("coder")
    tmux.keys("/new", "Enter", "/model local/other", "Enter", "/attach ../log.txt", "Enter", "What now?", "Enter")
    request = until(lambda: next((one for one in model.requests if "What now?" in one.told), None))
    assert request.body["model"] == "other" and "The disk is full." in request.told
    assert "WriteFile" not in json.dumps(request.history)
    tmux.keys("Up", " Really?", "Enter")
    until(lambda: holon.messages("operator", "coder")[-1] == "What now? Really?")
