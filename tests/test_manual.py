"""The manual says what the product does."""

import re
from pathlib import Path

from support.model import call, say

ROOT = Path(__file__).parent.parent


def example(page, beginning):
    """The code block of a page that starts with these words."""
    blocks = re.findall(r"^```\w*\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    return next(block for block in blocks if block.startswith(beginning))


def test_the_example_files_are_valid(holon):
    holon.write("agents/main/work-items/example.toml", example("work-items.md", "objective"))
    holon.write("agents/main/timers/example.toml", example("timers.md", "summary"))
    holon.write("config.toml", example("models.md", "model"))
    holon.write("agents/main/agent.toml", example("permissions.md", "# agent.toml"))
    status = holon.json("agent", "status")
    assert (status["problems"], len(status["waiting_on_you"]), len(status["timers"])) == ([], 1, 1)


def test_the_example_script_runs(holon):
    holon.use_script(example("scripts.md", "#!/bin/sh"))
    holon.write("agents/main/workspace/Makefile", "test:\n\t@sleep 1; echo $$((6 * 7)) passed\n")
    assert "42 passed" in holon("work-item", "wait", holon("work-item", "create", "Test it"))


def test_the_readmes_commands_run(holon, model):
    """Its first block, which installs and tests, is what .ci/run and .ci/packages do."""
    holon.configure(f'providers.anthropic.base_url = "{model.url}"')
    (holon.cwd / "Makefile").write_text("test:\n\ttrue\n")
    done = call("CompleteWorkItem", summary="Done.")
    model.otherwise = lambda request: say("Because.") if "No current WorkItem" in request.news else done
    commands = example("../README.md", "holon init") + example("../README.md", "holon daemon start")
    printed = holon.sh(
        commands.replace("holon init", "echo sk-test | holon init --model anthropic --key-stdin").replace(" -f", "")
    )
    assert printed.startswith("Because.")
    assert "# Fix the login redirect" in printed

    holon.sh(example("work.md", "holon work-item wait"))
    assert "Done." in (holon.cwd / "brief.md").read_text()
    holon.sh(example("delegation.md", "holon tool SpawnAgent"))
    holon.sh("KEY=sk-test\n" + example("shell.md", "echo").replace("http://127.0.0.1:8080/v1", model.url))


def test_the_pre_commit_hook_stops_a_broken_file(holon):
    holon("init", "--git")
    holon.write(".git/hooks/pre-commit", example("editing.md", "#!/bin/sh")).chmod(0o755)
    holon.sh("cd ~/.holon; git add -A; git commit -qm good")
    holon.write("agents/main/timers/t.toml", "every = 10")
    assert "t.toml:1:" in holon.sh("cd ~/.holon; git add -A; ! git commit -qm bad 2>&1")
