"""The environment of a task. It is built from a short list, so that a key reaches a task only if it is named."""

import os
import shlex
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from holon.core.actors import CALLER
from holon.core.errors import HolonError
from holon.core.settings import AgentConfig
from holon.home import config
from holon.home.layout import Agent, Home
from holon.system import durable

_ALWAYS_PASSED = (
    *("HOME", "USER", "LOGNAME", "SHELL", "PATH", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_*", "XDG_*"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
)
_DESKTOP = ("DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY")
_UNATTENDED = {"TERM": "dumb", "PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}

HOLON = [sys.executable, "-P", "-m", "holon"]


def for_task(agent: Agent, settings: AgentConfig, **extra: str) -> dict[str, str]:
    variables = config.read_variables(agent.home) if settings.pass_env else {}
    passed = {
        name: value
        for source, patterns in ((os.environ, _ALWAYS_PASSED), (variables, settings.pass_env))
        for name, value in source.items()
        if any(fnmatchcase(name, pattern) for pattern in patterns)
    }
    environment = _UNATTENDED | passed | settings.env | extra
    return environment | {
        "PATH": f"{_bin_folder(agent.home)}{os.pathsep}{environment.get('PATH', os.defpath)}",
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
    """A folder that holds `holon` alone. Our venv's bin/ would also put our `python` before the user's."""
    script = f'#!/bin/sh\nexec {shlex.join(HOLON)} "$@"\n'.encode()
    path = home.run / "bin" / "holon"
    if not path.exists() or path.read_bytes() != script:
        with home.lock("setup"):
            durable.write(path, script, 0o755)
    return path.parent
