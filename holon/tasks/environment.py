"""The environment of a task. It is built from a short list, so that a key reaches a task only if it is named."""

import os
import shlex
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from holon.core import network
from holon.core.actors import CALLER
from holon.core.errors import HolonError
from holon.core.settings import AgentConfig
from holon.home import config
from holon.home.layout import Agent, Home
from holon.system import durable

_ALWAYS_PASSED = (
    *("HOME", "USER", "LOGNAME", "SHELL", "PATH", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_*", "XDG_*"),
    *network.VARIABLES,
)
_DESKTOP = ("DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY")

NO_EDITOR = "holon-has-no-editor"  # behind exec_prefix it is not found, and its name has to say why
_NO_EDITOR_SCRIPT = """#!/bin/sh
echo "holon: no editor can open without a terminal. Give the text in an option or a file (git commit -m, --no-edit)," \\
  "put EDITOR=true before the command to accept the text as it is, or run it with tty." \\
  "Holon overrides git's core.editor and sequence.editor here; if yours need no terminal," \\
  "put 'env -u GIT_CONFIG_PARAMETERS' before git." >&2
exit 1
"""
_NO_PAGER = {"PAGER": "cat", "GIT_PAGER": "cat"}
_AT_A_TERMINAL = _NO_PAGER | {"TERM": "xterm-256color"}
UNATTENDED = _NO_PAGER | {
    "TERM": "dumb",
    "EDITOR": NO_EDITOR,
    "VISUAL": NO_EDITOR,
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "DEBIAN_FRONTEND": "noninteractive",
    # As `git -c` passes settings on: these beat git's files, and unlike GIT_EDITOR give way to a command's own choice.
    "GIT_CONFIG_PARAMETERS": (
        r"""'core.editor=sh -c "$EDITOR \"\$@\"" editor' """
        r"""'sequence.editor=sh -c "$(git var GIT_EDITOR) \"\$@\"" editor'"""
    ),
}

HOLON = [sys.executable, "-P", "-m", "holon"]


def for_task(agent: Agent, settings: AgentConfig, **extra: str) -> dict[str, str]:
    return _build(agent, settings, UNATTENDED, extra)


def for_terminal(agent: Agent, settings: AgentConfig) -> dict[str, str]:
    """Editors and prompts work here, since the agent can answer them."""
    return _build(agent, settings, _AT_A_TERMINAL, {})


def _build(agent: Agent, settings: AgentConfig, defaults: dict[str, str], extra: dict[str, str]) -> dict[str, str]:
    variables = config.read_variables(agent.home) if settings.pass_env else {}
    passed = {
        name: value
        for source, patterns in ((os.environ, _ALWAYS_PASSED), (variables, settings.pass_env))
        for name, value in source.items()
        if any(fnmatchcase(name, pattern) for pattern in patterns)
    }
    chosen = passed | settings.env | extra
    if editor := chosen.get("EDITOR") or chosen.get("VISUAL"):  # programs differ in which of the two they prefer
        defaults = defaults | {"EDITOR": editor, "VISUAL": editor}
    environment = defaults | chosen
    own = [str(agent.bin)] if agent.bin.is_dir() else []
    return environment | {
        "PATH": os.pathsep.join([str(_bin_folder(agent.home)), *own, environment.get("PATH", os.defpath)]),
        "HOLON_HOME": str(agent.home.path),
        "HOLON_AGENT": agent.name,
        CALLER: agent.name,
    }


def for_hook(agent: Agent, settings: AgentConfig) -> dict[str, str]:
    """A hook is the operator's, and may need their desktop."""
    desktop = {name: os.environ[name] for name in _DESKTOP if name in os.environ}
    try:
        environment = for_task(agent, settings, **desktop)
    except HolonError:  # secrets.env is broken, which may be the very news
        environment = for_task(agent, AgentConfig(), **desktop)
    return {name: value for name, value in environment.items() if name != CALLER}


def _bin_folder(home: Home) -> Path:
    """A folder for Holon's programs alone. Our venv's bin/ would also put our `python` before the user's."""
    folder = no_editor(home).parent
    scripts = {"holon": f'#!/bin/sh\nexec {shlex.join(HOLON)} "$@"\n', NO_EDITOR: _NO_EDITOR_SCRIPT}
    for name, script in scripts.items():
        if not (folder / name).exists() or (folder / name).read_bytes() != script.encode():
            with home.lock("setup"):
                durable.write(folder / name, script.encode(), 0o755)
    return folder


def no_editor(home: Home) -> Path:
    return home.run / "bin" / NO_EDITOR
