"""The templates claude-code and codex, where the programs are not installed."""

import pytest


@pytest.mark.parametrize(("template", "program"), [("claude-code", "claude"), ("codex", "codex")])
def test_a_missing_program_is_named(holon, template, program):
    holon("agent", "create", "main", "--template", template)
    with open(holon.agent() / "agent.toml", "a") as config:
        config.write(f'[env]\nPATH = "{holon.env["PATH"].partition(":")[0]}"\n')
    assert f"{program}: No such file or directory; install it" in holon.run("run", "Hello", status=1).stderr
