"""Commands through another program. Here it is `env`; system/test_exec_prefix.py runs the same through sshd."""

import json

import pytest

ENV = ["env", "-i", "PATH=/usr/bin:/bin"]


@pytest.fixture
def prefix():
    return ENV


@pytest.fixture
def far(prefix, holon, tmp_path):
    """The directory in which commands run."""
    (far := tmp_path / "it's $far away").joinpath("sub dir").mkdir(parents=True)
    holon.write("secrets.env", 'TOKEN="s3cret \'$x"\n')
    holon.write(
        "agents/main/agent.toml", f'exec_prefix = {json.dumps(prefix)}\nexec_workdir = "{far}"\npass_env = ["TOKEN"]'
    )
    return far


def test_quoting_directory_variables_and_exit_status_hold(holon, far):
    command = """printf '%s|' "a  b" '$HOME' "it's" é\\\\n "$TOKEN" "$HOLON_AGENT" "$PWD"
    cat <<'END'\n}\nEND\ncat; exit 42"""
    result = holon.tool("ExecCommand", cmd=command, workdir="sub dir", yield_time_ms=60000)
    assert result["output"] == f"a  b|$HOME|it's|é\\n|s3cret '$x||{far}/sub dir|}}\n"
    assert result["exit_status"] == 42
    assert not any(b"s3cret '" in data for path, data in holon.files().items() if data and path.name == "spec.json")
    missing = holon.tool("ExecCommand", cmd="true", workdir="absent", yield_time_ms=60000)
    assert (missing["exit_status"], "exec_workdir must exist" in missing["output"]) == (127, True)


def test_input_arrives_whole(holon, far):
    task = holon("task", "run", "Reader", "--cmd", "cat", "--accepts-input")
    holon("task", "input", task, ".")
    holon("task", "input", task, "100% \\n é" * 999, "--close")
    assert holon("task", "output", "-f", task) == ".\n" + "100% \\n é" * 999


@pytest.mark.parametrize(
    ("setting", "remedy"),
    [
        ('exec_prefix = "ssh host"', "write each word apart"),
        ('exec_prefix = ["no-such-program"]', "mend it in agent.toml"),
        ("""exec_prefix = ["sh", "-c", 'exec "$0" </dev/null']""", "must pass stdin on"),
    ],
)
def test_a_bad_prefix_is_named_and_the_command_does_not_run_here(holon, setting, remedy):
    holon.write("agents/main/agent.toml", setting)
    assert remedy in str(holon.tool("ExecCommand", cmd="touch ran", yield_time_ms=60000, status=None))
    assert not (holon.agent() / "workspace/ran").exists()
