"""The tutorial and the README's job, typed at a terminal with an installed copy, print what those pages show."""

import os
import re
import shutil
import signal
from contextlib import suppress

import pytest
from support.terminal import Terminal
from test_manual import ROOT

DIFFERS_EACH_TIME = r"(?<=\w-)[a-z0-9]{5}(?![\w-])|[\d-]{10}T[\d:]+Z|pid \d+|Took \w+; [\d,]+ tokens"
NEXT = "=== next command ==="


def session_on(page):
    """Each command of the page's console blocks, with the output that is shown for it."""
    blocks = re.findall(r"^```console\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    return [tuple(part.split("\n", 1)) for part in re.split(r"(?m)^\$ ", "".join(blocks))[1:]]


def agrees(shown, printed):
    """A line of only "…" stands for any lines."""
    shown, printed = (re.sub(DIFFERS_EACH_TIME, "", text) for text in (shown, printed))
    pattern = "".join(r"(?:.*\n)*?" if line == "…" else re.escape(line) + "\n" for line in shown.splitlines())
    return bool(re.fullmatch(pattern, printed))


@pytest.fixture
def follow(holon, wheel_command, tmp_path):
    holon.use_program(wheel_command)
    holon.home = tmp_path / "holon-tutorial/home"
    holon.env |= {"COLUMNS": "100", "NO_COLOR": "1"}
    shutil.copytree(ROOT / "examples", holon.cwd / "examples")
    model_pid = tmp_path / "model.pid"

    def as_typed(command):
        command = command.replace("8765", str(holon.port))
        if command.endswith("&"):  # a person takes longer to type than the server does to start
            listens = f"(: </dev/tcp/127.0.0.1/{holon.port}) 2>/dev/null"
            return f"{command}\necho $! > {model_pid}; until {listens}; do sleep 0.05; done"
        if command.startswith("holon init"):  # the default port may be somebody's
            return f"{command}; holon config set http.listen '' >/dev/null 2>&1"
        return command.replace("kill %1", f"rm {model_pid}; kill %1")

    def follow(session):
        script = f"\necho '{NEXT}'\n".join(as_typed(command) for command, _ in session)
        with Terminal(holon, "-c", script, program="bash") as terminal:
            outputs = terminal.to_the_end().split(f"{NEXT}\n")
        for (command, shown), printed in zip(session, outputs, strict=True):
            assert agrees(shown, printed), f"$ {command}\n{printed}"

    yield follow
    with suppress(FileNotFoundError, ProcessLookupError):
        os.kill(int(model_pid.read_text()), signal.SIGTERM)


def test_the_tutorial_prints_what_it_shows(follow, tmp_path):
    follow(session_on("docs/tutorial.md"))
    assert not (tmp_path / "holon-tutorial").exists() and not (tmp_path / ".holon").exists()


def test_the_readmes_job_prints_what_it_shows(follow):
    tutorial, [job] = session_on("docs/tutorial.md"), session_on("README.md")
    before_the_job = tutorial[: [command for command, _ in tutorial].index(job[0])]
    follow([*before_the_job, job, tutorial[-1]])
