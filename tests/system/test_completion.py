"""Completion in the real shells."""

import shutil
import subprocess

import pytest
from support.services import require

COMPLETERS = {
    "bash": """eval "$(holon completion bash)"; read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _holon_completion holon; echo "${COMPREPLY[@]}" """,
    "fish": """holon completion fish | source; complete -C "$argv[1]" """,
    # Outside a real completion, zsh lacks the two builtins that its script calls.
    "zsh": """compdef() { :; }; compadd() { echo ${(P)@[-1]}; }; eval "$(holon completion zsh)"
        words=(${=1}); CURRENT=${#words}; _holon_completion""",
}


@pytest.mark.parametrize("shell", COMPLETERS)
def test_completion_knows_agents_and_ids(holon, shell):
    def complete(line):
        command = [shell, "-c", COMPLETERS[shell], *[shell] * (shell != "fish"), line]
        return subprocess.run(command, env=holon.env, capture_output=True, text=True).stdout.split()[:1]

    require(shutil.which(shell), shell)
    holon("agent", "create", "builder")
    item = holon.tool("WaitFor", "--agent", "builder", wake="operator_input", reason="Ready?")["work_item_id"]
    timer = holon("timer", "create", "--after", "1h", "--summary", "Tea")
    assert complete("holon agent status bu") == complete("holon prompt --agent bu") == ["builder"]
    assert complete("holon work-item get --agent builder re") == complete("holon answer re") == [item]
    assert complete("holon timer cancel te") == [timer]
