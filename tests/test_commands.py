"""What a command meets, and what the model is shown of it. system/test_commands.py runs some in the sandbox."""

import json
import re
import shlex
import sys
import time

import pytest
from support.model import call, say
from support.shell import is_alive, kill, until

from holon.home.layout import Home
from holon.system.locks import holder
from holon.tasks import listening, output
from holon.tasks.control import Keeper

LONG = 60_000
BARS = (
    "python3 -c \"for bar in 'ab': print(''.join(f'\\r\\x1b[32m{bar} {n} [####    ]' for n in range(30000)));"
    " print('warning' * (bar == 'a'))\""
)
SHOWN_BARS = "a 29999 [####    ]\nwarning\nb 29999 [####    ]\n\n"
REPOSITORY = (
    "git init -q r; cd r; git config user.name a; git config user.email a@b; git commit -qm one --allow-empty;"
    "git commit -qm two --allow-empty; git config core.editor 'sleep 600;:'; git config sequence.editor 'sleep 600;:';"
)


def run(holon, command, **arguments):
    given = json.dumps({"cmd": command, "yield_time_ms": LONG, **arguments})
    return json.loads(holon("tool", "ExecCommand", "-", stdin=given))


def answer(holon, started, text, *options, **arguments):
    return holon.tool("TaskInput", *options, task_id=started["task_id"], text=text, yield_time_ms=LONG, **arguments)


def test_a_warning_between_progress_bars_survives_and_the_bytes_are_kept(holon):
    result = run(holon, BARS)
    assert (result["output"], set(result)) == (SHOWN_BARS, {"task_id", "status", "exit_status", "output"})
    assert holon("task", "output", result["task_id"]).count("\x1b[32m") == 60000


def test_messages_are_rendered_too_and_say_how_to_get_the_rest(holon, model):
    model.otherwise = lambda request: say("Seen.")
    command = r"printf 'old\rnew\n'; seq 9000"
    task = holon("task", "run", "Long", "--cmd", command)
    holon("task", "output", "-f", task)
    holon("timer", "fire", holon("timer", "create", "--every", "1d", "--summary", "S", "--check", command))
    until(lambda: holon("tick") is not None and holon.messages("timer"))
    [result], [check] = holon.messages("task"), holon.messages("timer")
    assert "Output:\nnew\n1\n" in result and f'TaskOutput(task_id="{task}", offset=' in result
    with open(re.search(r"The whole output is in (\S+)", check)[1]) as whole:
        assert whole.read().split() == ["new", *map(str, range(1, 9001))]


@pytest.mark.parametrize("cap", [8_000_000, 80_000])
def test_following_the_note_in_a_cut_gives_all_that_is_kept(holon, cap):
    holon.configure(f"limits.task_output_bytes = {cap}")
    result = run(holon, r"printf '\033[1m%s\033[m\r\n' $(seq 9000)")
    text, offset = re.match(r"(?s)(.*?)\[… \d+ bytes omitted …\] TaskOutput.*?offset=(\d+)", result["output"]).groups()
    while (page := holon.tool("TaskOutput", task_id=result["task_id"], offset=int(offset)))["output"]:
        text, offset = text + page["output"], page["next_offset"]
    assert text.endswith("\n8999\n9000\n")
    if cap > 100_000:
        assert text.split() == [str(number) for number in range(1, 9001)]
    else:
        assert text.count("bytes omitted") == 1


@pytest.mark.parametrize("limit", [500, 3000])
def test_an_excerpt_keeps_to_its_limit_in_whole_letters(tmp_path, limit):
    (tmp_path / "output.0").write_text('"漢"\n' * 900 + "last")
    text = output.excerpt(tmp_path, limit)
    assert len(text.encode()) <= limit
    assert text.startswith('"漢"\n') and text.endswith("last") and "\ufffd" not in text


def test_a_key_stays_masked_when_rendering_joins_it(holon):
    holon.write("secrets.env", "OPENAI_API_KEY=sk-0123456789abcdef\n")
    result = run(holon, r"printf 'sk-0123\033[31m456789abcdef\nsk-0123456X\b789abcdef\n'")
    assert result["output"] == ("*" * 19 + "\n") * 2


def test_an_editor_fails_at_once_and_says_why(holon):
    attempts = ("git commit --allow-empty", "git rebase -i HEAD~", "git tag -a v1", "$EDITOR f", '"$VISUAL" f')
    result = run(holon, REPOSITORY + "".join(f"{attempt} || echo refused;" for attempt in attempts))
    assert result["output"].count("refused\n") == result["output"].count("no editor can open") == len(attempts)


def test_an_editor_that_the_command_or_the_operator_chose_is_used(holon):
    amend = "commit -q --amend --allow-empty"
    chosen = (f"EDITOR=true git {amend}", f"git -c core.editor=true {amend}", "GIT_EDITOR=true git rebase -qi HEAD~")
    assert run(holon, REPOSITORY + " && ".join(chosen))["status"] == "completed"
    holon.write("agents/main/agent.toml", 'env = { VISUAL = "sed -i s/two/mine/", PAGER = "more" }\n')
    assert run(holon, f"cd r; git {amend}; git log -1 --format=%s; echo $PAGER")["output"] == "mine\nmore\n"


def test_nothing_waits_for_keys_without_a_terminal(holon):
    assert "No such device" in run(holon, "read answer </dev/tty")["output"]
    like_vim = "import os, select; print('no terminal', flush=True); os.dup2(2, 0); select.select([0], [], [])"
    result = run(holon, shlex.join(["python3", "-c", like_vim]))
    assert (result["status"], "run it with tty" in result["remark"]) == ("failed", True)


def test_a_long_command_runs_and_is_seen_whole(holon):
    command = "cat <<'END' | wc -c\n" + "it's é$x\n" * 15_000 + "END\ncat; echo last"
    result = run(holon, command)
    assert (result["output"], result["status"]) == ("150000\nlast\n", "completed")
    assert holon.json("task", "status", result["task_id"])["cmd"] == command


def test_a_long_command_is_held_to_the_permissions_and_travels_behind_a_prefix(holon):
    holon.write("agents/main/agent.toml", 'exec_prefix = ["env"]\npermissions = {deny = ["rm *"], ask = ["touch *"]}')
    padding = ": 'é" + " x" * 75_000 + "'\n"
    assert run(holon, padding + "echo ran")["output"] == "ran\n"
    assert run(holon, padding + "touch a")["status"] == "awaiting_approval"
    assert "deny pattern" in holon("tool", "ExecCommand", "-", stdin=json.dumps({"cmd": padding + "rm a"}), status=1)


def test_behind_a_prefix_an_editor_fails_and_a_terminal_is_refused(holon):
    holon.write("agents/main/agent.toml", 'exec_prefix = ["env", "-i", "PATH=/usr/bin:/bin"]')
    assert "holon-has-no-editor" in run(holon, REPOSITORY + "git commit --allow-empty")["output"]
    assert "tty does not work behind exec_prefix" in holon.tool("ExecCommand", cmd="true", tty=True, status=1)["error"]


@pytest.mark.parametrize("prefix", ["[]", '["env", "-i", "PATH=/usr/bin:/bin"]'])
def test_a_daemon_is_named_and_left_running(holon, prefix):
    holon.write("agents/main/agent.toml", f"exec_prefix = {prefix}")
    detach = "from subprocess import *; print(Popen(['sleep', '60'], start_new_session=1, stdout=-3, stderr=-3).pid)"
    result = run(holon, shlex.join(["python3", "-c", detach]))
    pid = int(result["output"].split()[0])
    assert is_alive(pid)
    kill(pid)
    assert re.search(rf"still running.*pid {pid}\b", result.get("remark", result["output"]))


def test_a_process_in_another_group_is_ended_but_another_task_is_not(holon, latch):
    other = shlex.join(["holon", "task", "run", "Other", "--cmd", latch.command])
    result = run(holon, f"{other} >/dev/null; set -m; sleep 600 & echo $!")
    assert not is_alive(int(result["output"].split()[0]))
    assert "still running" not in result["remark"]
    assert is_alive(latch.wait_for_start())


def test_a_process_that_nobody_reaps_is_not_taken_for_running(holon):
    """Under a parent that adopts orphans and leaves them as zombies, as a container's first process may."""
    adopter = "import ctypes, subprocess, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0); subprocess.run(sys.argv[1:])"
    arguments = json.dumps({"cmd": "(true &) | cat", "yield_time_ms": LONG})
    result = json.loads(
        holon.sh(shlex.join([sys.executable, "-c", adopter, "holon", "tool", "ExecCommand", arguments]))
    )
    assert (result["status"], result.get("remark")) == ("completed", None)


def test_a_prompt_comes_back_and_ctrl_c_reaches_only_the_program(holon):
    script = "trap 'echo caught; read; exit 3' INT; stty size; read -sp 'Password: ' a </dev/tty; echo \"got $a\"; read"
    started = run(holon, script, tty=True)
    assert (started["output"], "waiting for input" in started["remark"]) == ("40 120\nPassword: ", True)
    assert answer(holon, started, "abc\n")["output"] == "got abc\n"
    assert answer(holon, started, "\x03")["output"] == "^Ccaught\n"
    assert answer(holon, started, "", close=True)["exit_status"] == 3


def test_a_busy_terminal_is_not_called_a_prompt_and_its_jobs_end_with_it(holon):
    task = holon("task", "run", "Busy", "--tty", "--cmd", "set -m; sleep 600 & printf 'Building %s: ' $!; wait")
    job = until(lambda: re.search(r"(\d+):", holon("task", "output", task)))[1]
    assert "no prompt was detected" in holon.tool("TaskOutput", task_id=task, yield_time_ms=0)["remark"]
    assert holon.json("task", "stop", task)["status"] == "cancelled"
    assert not is_alive(job)


def test_each_exchange_with_a_repl_takes_one_request(holon, model):
    def typing(text):
        return lambda request: call("TaskInput", task_id=request.latest("task_id"), text=text, yield_time_ms=LONG)

    start = call("ExecCommand", cmd="python3 -q", tty=True, yield_time_ms=LONG)
    model.script(start, typing("6 * 7\n"), typing("_ + 1\n"), typing("exit()\n"), say("43."))
    holon("prompt", "--wait", "Count")
    holon("tick")
    outputs = [entry["result"]["output"] for entry in holon.journal("tool_result")]
    assert outputs == [">>> ", "6 * 7\n42\n>>> ", "_ + 1\n43\n>>> ", "exit()\n"]
    assert (len(model.requests), holon.messages("task")) == (5, [])


def test_a_repeated_call_feeds_nothing_and_loses_nothing(holon):
    started = holon.tool("ExecCommand", cmd="cat", accepts_input=True, yield_time_ms=0)
    task = started["task_id"]
    assert answer(holon, started, "one\n")["output"] == "one\n"
    assert [answer(holon, started, "two\n", "--key", "k")["output"] for _ in range(2)] == ["two\n", "two\n"]
    assert holon.tool("TaskInput", task_id=task, text="three\n", close=True) == {"task_id": task}
    holon("task", "output", "-f", task)
    assert holon.tool("TaskOutput", task_id=task)["output"] == "one\ntwo\nthree\n"
    assert [holon.tool("TaskOutput", task_id=task, yield_time_ms=LONG)["output"] for _ in range(2)] == ["three\n", ""]


def test_clearing_the_screen_loses_nothing(holon):
    assert run(holon, r"echo FAILED; printf '\033[H\033[2J'; echo Done")["output"] == "FAILED\nDone\n"
    started, line = run(holon, "PS1='> ' bash --norc", tty=True), "printf '\\033c'; echo same\n"
    assert [answer(holon, started, line)["output"] for _ in range(2)] == [line + "same\n> "] * 2


# Like node or ssh, it takes single keys all the time and does its own echo.
RAW_REPL = """stty -icanon -echo; printf '> '; read -r line; echo "$line"; {}; printf 'hi\\n> '; read"""


def test_the_echo_of_a_program_that_takes_single_keys_is_no_reply(holon, latch):
    task = run(holon, RAW_REPL.format(latch.command), tty=True)["task_id"]
    holon.tool("TaskInput", task_id=task, text="work\n")
    latch.wait_for_start()
    echoed = until(lambda: (result := holon.tool("TaskOutput", task_id=task, yield_time_ms=0))["output"] and result)
    assert (echoed["output"], "no prompt was detected" in echoed["remark"]) == ("work\n", True)

    pauses = []

    def sleep(seconds):
        """Let the program reply only when the wait has outlasted every quiet time."""
        pauses.append(seconds)
        if sum(pauses) > listening.QUIET_OTHERWISE + 0.5:
            latch.release()
        time.sleep(seconds)

    keeper = Keeper(Home(holon.home).agent("main"), task)
    listening.wait_for_output(keeper, len("> "), LONG / 1000, sleep, typed="work\n")
    replied = holon.tool("TaskOutput", task_id=task, yield_time_ms=0)
    assert (replied["output"], "waiting for input" in replied["remark"]) == ("hi\n> ", True)


def test_a_question_that_waits_in_select_is_not_called_busy_and_can_be_answered(holon):
    task = holon("task", "run", "Ask", "--tty", "--cmd", "read -t 600 -p 'ok? ' x; echo got $x")
    asked = holon.tool("TaskOutput", task_id=task, yield_time_ms=LONG)
    assert (asked["output"], "busy" in asked["remark"], "TaskInput" in asked["remark"]) == ("ok? ", False, True)
    assert answer(holon, asked, "y\n")["output"] == "y\ngot y\n"


def in_own_session(command):
    waiter = "import subprocess, sys; subprocess.run(sys.argv[1], shell=True, start_new_session=True, env={})"
    return shlex.join([sys.executable, "-c", waiter, command])


@pytest.mark.parametrize("options", [[], ["--tty"]])
def test_a_stop_ends_children_in_sessions_of_their_own(holon, latch, options):
    command = in_own_session(in_own_session(f"trap '' TERM HUP; {latch.command}"))
    task = holon("task", "run", "Nested", *options, "--cmd", command)
    child = latch.wait_for_start()
    assert holon.json("task", "stop", task)["status"] == "cancelled"
    assert not is_alive(child)


def test_a_deadline_ends_a_child_in_a_session_of_its_own(holon, latch):
    result = run(holon, f"setsid sh -c {shlex.quote(latch.command)} & wait", timeout_ms=2000)
    assert (result["remark"], is_alive(latch.wait_for_start())) == ("timed out after 2000 ms", False)


def test_a_stop_spares_the_tasks_and_the_daemon_that_the_command_started(holon, latch):
    """The command adopts them, so that they are its children, as they are for a moment while they start."""
    holon.configure()
    holon.use_script("")
    starts = shlex.join(["holon", "task", "run", "Other", "--cmd", latch.command]) + "; holon daemon start"
    adopter = "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0); os.system(sys.argv[1])"
    command = shlex.join([sys.executable, "-c", adopter, f"{starts}; echo all started; sleep 600"])
    task = holon("task", "run", "Starter", "--cmd", command)
    until(lambda: "all started" in holon("task", "output", task))
    daemon, other = holder(holon.home / "run/daemon.lock"), latch.wait_for_start()
    holon("task", "stop", task)
    stopped = holon.tool("TaskOutput", task_id=task)
    assert (stopped["status"], stopped.get("remark")) == ("cancelled", None)
    assert is_alive(daemon) and is_alive(other)


def test_a_daemon_with_an_empty_environment_is_named(holon, latch):
    daemon = f"setsid env -i sh -c {shlex.quote(latch.command)} >/dev/null 2>&1 &"
    result = run(holon, f"{daemon} until [ -s {holon.home.parent}/starts ]; do sleep 0.02; done")
    kill(pid := latch.wait_for_start())
    assert f"sh (pid {pid})" in result["remark"]


def test_the_refusal_of_a_configured_editor_says_how_to_use_it(holon):
    refused = run(holon, REPOSITORY + "git config sequence.editor 'echo mine;:'; git rebase -qi HEAD~")["output"]
    remedy = re.search(r"sequence\.editor.* put '(.*)' before git", refused)[1]
    assert run(holon, f"cd r; {remedy} git rebase -qi HEAD~")["output"] == "mine\n"


def test_a_keeper_does_not_hold_on_to_a_long_command(holon):
    def kilobytes(padding):
        # The keeper has finished the spawn by the time it feeds input.
        command = f": '{padding}'; read; grep RssAnon /proc/$PPID/status"
        started = run(holon, command, accepts_input=True, yield_time_ms=0)
        return int(answer(holon, started, "\n")["output"].split()[1])

    assert kilobytes("😀" + "a $x line\n" * 16_000) < kilobytes("") + 200
