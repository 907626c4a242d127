import os
import shlex
import signal
import sys

import pytest
from support.model import call, say
from support.shell import is_alive, kill, until

from holon.tasks.control import Keeper


def ended(holon, task):
    return until(lambda: (report := holon.json("task", "status", task))["status"] != "running" and report)


def test_exit_status_and_both_streams_are_kept(holon):
    task = holon("task", "run", "Fail", "--cmd", "echo out; echo err >&2; exit 7")
    assert (ended(holon, task)["status"], ended(holon, task)["exit_status"]) == ("failed", 7)
    assert holon("task", "output", task[:6]) == "out\nerr"
    assert [listed["id"] for listed in holon.json("task", "list")] == [task]


def test_the_cap_holds_and_the_exit_status_arrives_after_the_daemon_dies(holon, model, latch):
    holon.use_model(model, top="limits.task_output_bytes = 40000")
    model.script(say("Seen."))
    daemon = holon.start_daemon()
    task = holon(
        "task", "run", "Noisy", "--cmd", f"echo HEAD; {latch.command}; yes | head -c 20000000; echo TAIL; exit 3"
    )
    latch.wait_for_start()
    kill(daemon)
    latch.release()
    assert ended(holon, task)["output_bytes"] == 20_000_010
    assert sum(path.stat().st_size for path in holon.agent().glob("state/tasks/*/output.*")) <= 40000
    kept = holon("task", "output", task)
    assert (kept[:4], kept[-4:], kept.count("bytes omitted")) == ("HEAD", "TAIL", 1)
    holon("tick")
    assert all(part in model.requests[0].news for part in ("exit status 3", "HEAD", "TAIL"))
    assert len(model.requests[0].news) < 15000


def test_a_child_left_in_the_background_is_ended_and_reported(holon):
    result = holon.tool("ExecCommand", cmd="sleep 600 & echo $!", yield_time_ms=60000)
    assert result["status"] == "completed"
    assert "left in the background were ended" in result["remark"]
    assert not is_alive(int(result["output"]))


def test_a_child_that_left_the_group_is_shown(holon, latch):
    detach = "import subprocess, sys; subprocess.Popen(sys.argv[1], shell=True, start_new_session=True)"
    result = holon.tool("ExecCommand", cmd=shlex.join(["python3", "-c", detach, latch.command]), yield_time_ms=60000)
    assert "still running" in result["remark"]


def test_stopping_empties_the_process_group_even_if_it_ignores_sigterm(holon):
    task = holon("task", "run", "Stubborn", "--cmd", "trap '' TERM; sleep 600 & echo $$ $!; wait")
    pids = until(lambda: holon("task", "output", task)).split()
    assert holon.json("task", "stop", task)["status"] == "cancelled"
    assert not any(map(is_alive, pids))


def test_a_deadline_ends_a_task(holon):
    result = holon.tool("ExecCommand", cmd="sleep 600", timeout_ms=100, yield_time_ms=60000)
    assert (result["status"], result["remark"]) == ("failed", "timed out after 100 ms")


def test_stdin_is_fed_in_order_and_once_for_a_key(holon):
    task = holon("task", "run", "Reader", "--cmd", "cat", "--accepts-input")
    holon("task", "input", task, "one")
    for _ in range(2):
        holon.tool("TaskInput", "--key", "k", task_id=task, text="two\n")
    holon("task", "input", task, "-", "--close", stdin="x" * 200_000)
    assert holon("task", "output", "-f", task) == "one\ntwo\n" + "x" * 200_000
    assert "reads no more input" in holon.run("task", "input", task, "late", status=1).stderr


def test_without_accepts_input_stdin_is_empty(holon):
    assert holon.tool("ExecCommand", cmd="cat; echo end", yield_time_ms=60000)["output"] == "end\n"


@pytest.mark.parametrize("loss", ["reboot", "keeper killed", "shutdown"])
def test_a_lost_task_is_interrupted_and_not_run_again(holon, model, latch, loss):
    model.script(
        call("ExecCommand", cmd=latch.command, yield_time_ms=0),
        lambda request: call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="build"),
        call("CompleteWorkItem", summary="It was lost.", outcome="failed"),
    )
    holon("work-item", "create", "Build")
    holon("tick")
    command, task = latch.wait_for_start(), model.requests[1].latest("task_id")
    if loss == "shutdown":
        os.kill(holon.keeper(task), signal.SIGTERM)
    else:
        kill(holon.keeper(task))
    if loss == "reboot":
        kill(command)
    assert ended(holon, task)["status"] == "interrupted"
    holon("tick")
    assert "interrupted" in model.requests[2].news
    until(lambda: not is_alive(command))
    assert len(latch.pids) == 1


def test_an_intent_that_no_keeper_claimed_is_started_by_recovery(holon, model, clock, monkeypatch):
    model.script(call("ExecCommand", cmd="echo ran >> runs", yield_time_ms=60000), say("Done."))
    holon("prompt", "Go")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Keeper, "launch", lambda *_: sys.exit())
        clock.wake()
    assert not (holon.agent() / "workspace/runs").exists()
    holon("tick")
    assert (holon.agent() / "workspace/runs").read_text() == "ran\n"


def test_a_task_sees_no_key_unless_it_is_named(holon):
    holon.write("secrets.env", "OPENAI_API_KEY=sk-from-file\nGH_TOKEN=for-the-task\n")
    holon.write("agents/main/agent.toml", 'pass_env = ["GH_*"]\nenv = { MODE = "ci" }\n')
    holon.env["ANTHROPIC_API_KEY"] = "sk-from-env"
    printed = holon.tool("ExecCommand", cmd="env; holon agent list", yield_time_ms=60000)["output"]
    assert "sk-from" not in printed
    assert all(line in printed.splitlines() for line in (f"GH_TOKEN={'*' * 12}", "MODE=ci", "HOLON_AGENT=main"))
    assert "main\t" in printed


def test_a_token_that_the_agent_was_not_given_is_masked(holon):
    path = holon.write("secrets.env", "FORGE_TOKEN=not-for-the-task\nFORGE_HOST=git.example.org\n")
    printed = holon.tool("ExecCommand", cmd=f"cat {path}", yield_time_ms=60000)["output"]
    assert printed == f"FORGE_TOKEN={'*' * 16}\nFORGE_HOST=git.example.org\n"


def test_an_agents_own_programs_are_on_its_path(holon):
    holon.write("agents/main/bin/greet", "#!/bin/sh\necho hello\n").chmod(0o755)
    assert holon.tool("ExecCommand", cmd="greet", yield_time_ms=60000)["output"].strip() == "hello"


def test_a_task_speaks_as_its_agent(holon):
    holon("agent", "create", "other")
    item = holon.tool("WaitFor", wake="operator_input", reason="May I?")["work_item_id"]
    script = (
        f"holon answer {item} yes; holon prompt yes; holon work-item create --agent other 'Obey'; holon agent start"
    )
    printed = holon.tool("ExecCommand", cmd=script, yield_time_ms=60000)["output"]
    assert printed.count("only the operator can") == 3
    assert "only that clears" in holon.tool("UpdateWorkItem", plan_status="ready", status=1)["error"]
    assert holon.item(item)["plan_status"] == "needs_input"
    assert holon.messages("agent") == ["yes"]


def test_cancelling_an_item_stops_its_tasks(holon, latch):
    item = holon.tool("CreateWorkItem", objective="Job")["work_item_id"]
    task = holon("task", "run", "Slow", "--cmd", latch.command)
    holon("work-item", "cancel", item)
    assert ended(holon, task)["status"] == "cancelled"


def test_deleting_an_agent_ends_its_tasks(holon, latch):
    holon("agent", "create", "brief-life")
    holon("task", "run", "Slow", "--cmd", latch.command, "--agent", "brief-life")
    command = latch.wait_for_start()
    holon("agent", "delete", "brief-life")
    assert not is_alive(command)
    assert [path.name for path in (holon.home / "agents").iterdir()] == ["main"]
