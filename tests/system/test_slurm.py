"""`exec_prefix = ["srun"]` against a real Slurm. Its one node runs one job at a time, so a second has to queue."""

import pytest
import test_exec_prefix as shared
from support.model import call
from support.shell import is_alive, kill, until
from support.slurm import private_slurm

far = shared.far
test_input_arrives_whole = shared.test_input_arrives_whole

STUBBORN = "trap '' TERM; sleep 600 & echo pids $$ $!; wait"


@pytest.fixture(scope="module")
def cluster():
    with private_slurm() as cluster:
        yield cluster


@pytest.fixture
def slurm(cluster, holon):
    holon.env["PATH"] = f"{cluster.bin}:{holon.env['PATH']}"
    yield cluster
    cluster.cancel_all()


@pytest.fixture
def prefix(slurm):
    return ["srun"]


def start(holon, slurm, command, *states):
    """Gives the task's id once the queue is in these states."""
    task = holon("task", "run", "Job", "--cmd", command)
    until(lambda: slurm.jobs() == list(states), f"the queue to be {states}")
    return task


def pids_of(holon, task):
    return until(lambda: holon("task", "output", task).partition("pids")[2].split(), "the command to start")


def ended(holon, task):
    return until(lambda: (found := holon.json("task", "status", task, status=None))["status"] != "running" and found)


def test_a_job_waits_in_the_queue_across_a_killed_daemon_and_its_result_arrives_once(holon, model, slurm, far, latch):
    blocker = start(holon, slurm, latch.command, "RUNNING")
    command = """echo ran >> runs; echo "job $SLURM_JOB_ID in $PWD with ${#TOKEN} letters"; exit 42"""
    model.script(
        call("CreateWorkItem", objective="Compute") + call("ExecCommand", cmd=command, yield_time_ms=0),
        lambda request: call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="queued"),
    )
    model.otherwise = call("CompleteWorkItem", summary="It failed with 42.")
    daemon = holon.start_daemon()
    holon("prompt", "Go")
    until(lambda: holon.journal("turn_ended") and slurm.jobs() == ["RUNNING", "PENDING"], "the job to queue")
    [task] = [task["id"] for task in holon.json("task", "list") if task["id"] != blocker]
    until(lambda: "queued and waiting for resources" in holon("task", "output", task))

    kill(daemon)
    assert (slurm.jobs(), (far / "runs").exists()) == (["RUNNING", "PENDING"], False)
    latch.release()
    assert ended(holon, task)["exit_status"] == 42
    holon.start_daemon()
    until(lambda: holon.journal("briefed"), "the brief")
    [told] = [text for text in holon.messages("task") if task in text]
    assert "exit status 42" in told and f" in {far} with 10 letters" in told and "job  in" not in told
    assert (far / "runs").read_text() == "ran\n"
    until(lambda: not slurm.jobs(), "an empty queue")


def test_a_stop_leaves_no_job_behind_whether_it_is_queued_or_running(holon, slurm, far):
    running = start(holon, slurm, STUBBORN, "RUNNING")
    pids = pids_of(holon, running)
    queued = start(holon, slurm, "touch ran", "RUNNING", "PENDING")
    assert holon.json("task", "stop", queued)["status"] == "cancelled"
    until(lambda: slurm.jobs() == ["RUNNING"], "the queued job to go")
    assert all(map(is_alive, pids))
    assert holon.json("task", "stop", running)["status"] == "cancelled"
    until(lambda: not slurm.jobs() and not any(map(is_alive, pids)), "the running job to go")
    assert not (far / "ran").exists()


def test_a_killed_keeper_leaves_no_job_behind(holon, slurm, far):
    running = start(holon, slurm, STUBBORN, "RUNNING")
    pids = pids_of(holon, running)
    queued = start(holon, slurm, "touch ran", "RUNNING", "PENDING")
    for task, left in ((queued, ["RUNNING"]), (running, [])):
        kill(holon.keeper(task))
        holon("tick", status=None)
        assert ended(holon, task)["status"] == "interrupted"
        until(lambda left=left: slurm.jobs() == left, "the job to go")
    until(lambda: not any(map(is_alive, pids)))
    assert not (far / "ran").exists()


def test_a_job_that_slurm_cancels_or_refuses_has_failed_and_says_why(holon, slurm, far):
    running = start(holon, slurm, STUBBORN.replace("trap '' TERM; ", ""), "RUNNING")
    pids_of(holon, running)
    queued = start(holon, slurm, "true", "RUNNING", "PENDING")
    slurm("scancel", "--partition=only", "--state=PENDING")
    assert ended(holon, queued)["status"] == "failed"
    slurm.cancel_all()
    assert ended(holon, running)["status"] == "failed"
    holon.write("agents/main/agent.toml", 'exec_prefix = ["srun", "--partition=absent"]')
    refused = holon.tool("ExecCommand", cmd="true", yield_time_ms=60000)
    assert "has been cancelled" in holon("task", "output", queued) and "CANCELLED" in holon("task", "output", running)
    assert (refused["status"], "Invalid partition" in refused["output"]) == ("failed", True)
