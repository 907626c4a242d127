"""`holon run --ephemeral`."""

import os
import re
import signal
from pathlib import Path

import pytest
from support.http import send
from support.model import Gate, Refusal, call, say
from support.rig import Rig
from support.shell import PATIENCE, children_of, is_alive, kill, until
from support.sweeps import stride

from holon.system.locks import holder

RUN = ("run", "--ephemeral")
STRIDE = stride(19)


def left_in(home):
    return sorted(set(os.listdir(home / "agents")) - {"main"})


def in_the_background(latch):
    """The model's first step, which returns once the command has started."""
    return call("ExecCommand", cmd=latch.command, yield_time_ms=0)


def after(latch, reply):
    return lambda request: latch.wait_for_start() and reply


def test_jobs_run_side_by_side_up_to_the_limit_and_see_nothing_of_each_other(holon, model):
    holon.use_model(model, top="daemon.parallel_agents = 2")
    model.script(say("Noted."), *(gates := [Gate(say(f"Reply {n}", usage=(1000, 0, 0))) for n in range(3)]))
    holon("run", "Job main")
    holon.write("agents/main/memory/MEMORY.md", "Job notes")
    holon.start_daemon()
    jobs = [holon.spawn(*RUN, f"Job {n}") for n in range(3)]
    until(lambda: gates[0].reached.is_set() and gates[1].reached.is_set())
    assert "before the job could begin" in holon.run(*RUN, "--timeout", "300ms", "Job late", status=124).stderr
    assert (len(model.requests), len(left_in(holon.home))) == (3, 2)
    assert [agent["id"] for agent in holon.json("status")] == ["main"]
    holon("check")
    for gate in gates:
        gate.opened.set()
    assert sorted(job.communicate() for job in jobs) == [(f"Reply {n}\n", "") for n in range(3)]
    assert sorted(re.findall(r"Job \w+", one.told) for one in model.requests[1:]) == [["Job 0"], ["Job 1"], ["Job 2"]]
    assert (left_in(holon.home), holon.messages("operator")) == ([], ["Job main"])
    [row] = holon.json("usage", "--by", "agent")
    assert (row["id"], row["requests"], holon.json("status")[0]["tokens_today"] > 3000) == ("main", 4, True)


def test_jobs_share_the_daily_limit_of_what_they_are_modelled_on(holon, model):
    holon.use_model(model, top="limits.tokens_per_day = 1000")
    model.otherwise = say("Done.", usage=(1000, 0, 0))
    for options in (["--template", "reviewer"], []):
        holon(*RUN, *options, "Go")
        complaint = holon.run(*RUN, *options, "Go", status=1).stderr
        assert complaint == "holon: it has reached limits.tokens_per_day = 1,000; the job is called off\n"
    holon("run", "Go", status=1)
    assert [row["id"] for row in holon.json("usage", "--by", "agent")] == ["+reviewer", "main"]


def test_it_has_the_role_and_the_permissions_of_its_agent_even_through_a_link(holon, model, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "kept.toml").write_text('workspace = "../../../site"\npermissions.ask = ["touch*"]')
    holon.write("agents/web/AGENTS.md", "You mind the site.").with_name("agent.toml").symlink_to(tmp_path / "kept.toml")
    holon.write("agents/web/standing-orders.md", "- Never deploy on Friday.")
    holon.write("agents/web/work-items/own.toml", 'objective = "Not for the job"')
    holon.write("agents/web/bin/greet", "#!/bin/sh\npwd").chmod(0o755)
    holon.write("hooks/on-question", f"#!/bin/sh\ntouch {tmp_path}/told").chmod(0o755)
    model.script(call("ExecCommand", cmd="greet", yield_time_ms=60000), call("ExecCommand", cmd="touch deployed"))
    outcome = holon.json(*RUN, "--agent", "web", "Deploy", status=3)
    assert ("touch deployed" in outcome["text"], outcome["approval_id"]) == (True, None)
    last = model.requests[-1]
    assert "You mind the site." in last.system and "Friday" in last.system and "Not for the job" not in last.told
    assert last.latest("output") == f"{tmp_path / 'site'}\n"
    assert (left_in(holon.home), os.listdir(tmp_path / "site"), (tmp_path / "told").exists()) == (["web"], [], False)

    holon("agent", "stop", "web")
    assert "web is stopped" in holon.run(*RUN, "--agent", "web", "Deploy", status=1).stderr
    assert "only the operator" in holon.run(*RUN, "Deploy", status=1, env={"HOLON_CALLER": "web"}).stderr


@pytest.mark.parametrize(
    ("last_step", "status", "said"),
    [
        (say("Done."), 0, ""),
        (Refusal(401, "bad key"), 1, "bad key; the job is called off\n"),
        (call("WaitFor", wake="operator_input", reason="Which?"), 3, "run it without --ephemeral\n"),
    ],
    ids=["reply", "failure", "question"],
)
def test_however_it_ends_its_agent_and_its_tasks_go(holon, model, latch, last_step, status, said):
    model.script(in_the_background(latch), after(latch, last_step))
    complaint = holon.run(*RUN, "Go", status=status).stderr
    assert complaint.endswith(said) and "+job" not in complaint
    assert (left_in(holon.home), is_alive(latch.pids[0])) == ([], False)


def test_a_timeout_calls_it_off(holon, model):
    model.otherwise = gate = Gate(say("Too late."))
    assert holon.run(*RUN, "--timeout", "300ms", "Go", status=124).stderr == "holon: timed out; the job is called off\n"
    assert left_in(holon.home) == []
    gate.opened.set()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_a_signal_ends_it_with_no_further_command(holon, model, latch, number):
    model.script(call("ExecCommand", cmd=latch.command, yield_time_ms=100000))
    process = holon.spawn(*RUN, "Go")
    others = [latch.wait_for_start(), *children_of(process.pid)]
    process.send_signal(number)
    process.communicate(timeout=PATIENCE)
    until(lambda: not left_in(holon.home) and not any(map(is_alive, others)))


@pytest.mark.parametrize("cleaner", ["command", "daemon"])
def test_if_all_who_would_clear_up_are_killed_it_stands_still_until_another_comes_by(holon, model, latch, cleaner):
    model.script(in_the_background(latch), gate := Gate(call("WriteFile", path="unattended", content="")))
    if cleaner == "daemon":
        holon.start_daemon()
    process = holon.spawn(*RUN, "Go")
    command = latch.wait_for_start()
    until(gate.reached.is_set)
    runner = holder(holon.agent(left_in(holon.home)[0]) / "state/run.lock")
    for pid in (*set(children_of(process.pid)) - {runner}, process.pid):
        kill(pid)
    gate.opened.set()
    until(lambda: not is_alive(runner))
    if cleaner == "daemon":
        holon.write("secrets.env", "")  # which makes it look around
        until(lambda: not left_in(holon.home))
    else:
        assert left_in(holon.home) and is_alive(command)
        holon("status")
    assert (left_in(holon.home), is_alive(command), os.listdir(holon.cwd), len(model.requests)) == ([], False, [], 2)


def test_a_child_goes_with_it_and_uncommitted_work_does_not(holon, model):
    def respond(request):
        if "Write it" not in request.told or "Delegate" in request.told:
            steps = [
                lambda: call("SpawnAgent", initial_message="Write it", workspace_mode="worktree"),
                lambda: call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="child"),
                lambda: say("All done."),
            ]
        else:
            steps = [lambda: call("WriteFile", path="new", content="Mine"), lambda: say("Written.")]
        return steps[sum(entry[0] == "assistant" for entry in request.history)]()

    holon.sh("git init -q; git commit -q --allow-empty -m start")
    model.otherwise = respond
    done = holon.run(*RUN, "--json", "Delegate")
    kept = Path(done.stderr.rpartition("kept in ")[2].strip()).expanduser()
    assert (left_in(holon.home), holon.sh(f"git -C {kept} status --short")) == ([], "?? new")
    [row] = holon.json("usage", "--by", "agent")
    assert row["requests"] == 5 and f'"tokens": {row["input_tokens"] + row["output_tokens"]},' in done.stdout


def test_a_callback_reaches_it(holon, model):
    model.script(call("CreateCallback", summary="CI"), call("WaitFor", wake="external", reason="CI"), say("Green."))
    holon.start_daemon()
    process = holon.spawn(*RUN, "Go")
    until(lambda: left_in(holon.home) and holon.journal("turn_ended", left_in(holon.home)[0]))
    assert send(model.requests[1].latest("callback_url"), b"passed").status == 202
    assert process.communicate() == ("Green.\n", "")


def test_a_program_runs_with_a_schema_and_can_use_holon(holon):
    holon.use_script("holon tool ListTimers")
    (holon.cwd / "schema.json").write_text('{"required": ["timers"]}')
    assert holon(*RUN, "--schema", "schema.json", "Go") == '{"timers": []}'
    assert holon.turns() == []
    holon.use_script("echo Broken. >&2; exit 4")
    assert (
        holon.run(*RUN, "Go", status=1).stderr == "holon: ./run exited with status 4: Broken.; the job is called off\n"
    )


@pytest.mark.sweep
@pytest.mark.long
def test_whichever_write_a_kill_follows_nothing_is_left_after_the_next_command(model):
    def play(*plan):
        with Rig(model, plan) as rig:
            rig.holon("agent", "create", "main")
            before = len(rig.writes("holon"))
            rig.holon(*RUN, "--workspace", str(rig.folder), "Go")
            rig.call_off_faults()
            made = len(rig.writes("holon"))
            until(lambda: rig.holon("tick") and not left_in(rig.home.path), "the job to be cleared away")
            return range(before + 1, made + 1), rig.strikes

    model.otherwise = say("Done.")
    points = play()[0][::STRIDE]
    assert sum(len(play(("holon", number, "kill after"))[1]) for number in points) > len(points) / 2
