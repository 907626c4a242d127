"""Commands in the real sandbox, and with the real vim."""

import shutil

import pytest
import test_commands as shared
from support.services import require
from test_commands import answer, run

test_an_editor_fails_at_once_and_says_why = shared.test_an_editor_fails_at_once_and_says_why
test_a_long_command_runs_and_is_seen_whole = shared.test_a_long_command_runs_and_is_seen_whole
test_a_prompt_comes_back = shared.test_a_prompt_comes_back_and_ctrl_c_reaches_only_the_program
test_a_zombie_is_not_taken_for_running = shared.test_a_process_that_nobody_reaps_is_not_taken_for_running


@pytest.fixture(autouse=True)
def fenced(holon):
    require(shutil.which("bwrap"), "bubblewrap")
    holon.write("agents/main/agent.toml", '[permissions]\nsandbox = "bubblewrap"\n')


def test_vim_is_driven_at_a_terminal_and_ended_without_one(holon):
    require(shutil.which("vim"), "vim")
    started = run(holon, "seq 100 > n; vim -u NONE n; tail -1 n", tty=True)
    assert started["output"].startswith("1\n2\n")
    assert "\n99\nlast" in answer(holon, started, "Gcwlast\x1b")["output"]
    answer(holon, started, ":wq\n")
    assert holon("task", "output", "-f", started["task_id"]).endswith("last")
    assert "run it with tty" in run(holon, "vim -u NONE n")["remark"]
