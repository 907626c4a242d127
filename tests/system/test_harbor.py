"""The real harbor accepts Holon's trajectories, and runs Holon on a task."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import services
from support.model import Gate, Refusal, call, say

ROOT = Path(__file__).parents[2]
HARBOR = Path(sys.prefix) / "harbor" / "bin"
# Read before a test empties the environment. The adapter installs Holon from the package index.
FOR_INSTALLERS = {
    name: os.environ[name]
    for name in ("PIP_CERT", "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "SSL_CERT_FILE", "HTTPS_PROXY", "https_proxy")
    if name in os.environ
}
INSTRUCTION = "- Write $(the) 'greeting' to hello.txt."  # neither an option nor a shell's words


@pytest.fixture(autouse=True)
def harbor_is_installed():
    services.require((HARBOR / "harbor").exists(), "harbor: run .ci/conda-tools")


def is_valid(file):
    validator = [HARBOR / "python", "-m", "harbor.utils.trajectory_validator", file]
    done = subprocess.run(validator, capture_output=True, text=True)
    print(done.stderr)
    return done.returncode == 0


def test_the_validator_accepts_a_trajectory_and_not_a_damaged_one(holon, model, tmp_path):
    model.script(
        say(""),
        call("ExecCommand", cmd="echo héllo") + call("ReadFile", path="missing") + call("NoSuchTool"),
        call("CompleteWorkItem", summary="Done."),
        call("WriteFile", path="made", content=""),
        call("CompleteWorkItem", summary="Done now."),
        Refusal(401),
    )
    holon("run", "--verify", "test -e made", "Make it")
    holon("agent", "reset")
    holon("run", "And again", status=1)
    holon.use_script("echo A program has replied.", agent="program")
    holon("run", "--agent", "program", "Go")
    file = tmp_path / "trajectory.json"
    for options in (["--agent", "program"], ["--agent", "main", "--limit", "3"], ["--agent", "main"]):
        file.write_text(holon("transcript", "--format", "atif", *options))
        assert is_valid(file)
    file.write_text(file.read_text().replace('"source_call_id": "', '"source_call_id": "another'))
    assert not is_valid(file)


@pytest.fixture
def trial(holon, model, tmp_path):
    """Runs a task whose test looks for hello.txt, and returns harbor's result and its folder."""
    services.require(shutil.which("bwrap"), "bubblewrap")

    def run(agent_seconds=600):
        files = {
            "task/instruction.md": INSTRUCTION,
            "task/task.toml": f"[agent]\ntimeout_sec = {agent_seconds}\n",
            "task/environment/Dockerfile": "FROM scratch\n",
            "task/tests/test.sh": "#!/bin/sh\ncat /app/hello.txt | grep -c hello > /logs/verifier/reward.txt\n",
            "config.toml": f'[providers.local]\nbase_url = "{model.url}"\napi_key_env = "LOCAL_API_KEY"\n',
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        command = [HARBOR / "harbor", "run", "--path", "task", "--jobs-dir", "jobs", "--yes"]
        command += ["--agent-setup-timeout-multiplier", "10"]  # the machine may be busy
        command += ["--agent", "evals.harbor_agent:Holon", "--model", "local/scripted", "--ak", "config=config.toml"]
        command += ["--env", "support.harbor_sandbox:Sandbox", "--ek", f"root={tmp_path}/root"]
        variables = {"PYTHONPATH": f"{ROOT}:{ROOT}/tests", "LOCAL_API_KEY": "the-key-of-the-test"}
        variables |= {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        environment = holon.env | FOR_INSTALLERS | variables
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        results = list(tmp_path.glob("jobs/*/*/result.json"))
        assert results, done.stdout + done.stderr
        return json.loads(results[0].read_text()), results[0].parent

    return run


def test_harbor_installs_runs_and_scores_holon(model, trial):
    model.script(
        call("WaitFor", wake="operator_input", reason="Which greeting?"),
        call("ExecCommand", cmd="echo hello > hello.txt", yield_time_ms=100_000),
        call("CompleteWorkItem", summary="I doubt it.", outcome="failed"),  # the task's test decides
    )
    result, folder = trial()
    assert (result["exception_info"], result["verifier_result"]["rewards"]) == (None, {"reward": 1})
    assert INSTRUCTION in model.requests[0].news
    assert "Nobody can answer" in model.requests[1].news
    assert model.requests[0].headers["authorization"] == "Bearer the-key-of-the-test"
    assert result["agent_result"]["n_input_tokens"] == sum(request.tokens for request in model.requests)
    assert is_valid(folder / "agent/trajectory.json")
    assert not any(b"the-key-of" in file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_a_refused_key_is_an_error_and_no_mere_failure(model, trial):
    model.otherwise = Refusal(401)
    result, _ = trial()
    assert "answered 401" in result["exception_info"]["exception_message"]


def test_the_agent_is_stopped_when_its_time_is_up(holon, model, trial, tmp_path):
    model.script(never := Gate(say("Too late.")))
    result, _ = trial(agent_seconds=10)
    never.opened.set()
    assert result["exception_info"]["exception_type"] == "AgentTimeoutError"
    assert (tmp_path / "root/home/user/.holon/agents/main/agent.stopped").exists()
