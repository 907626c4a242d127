"""Holon and nanobot, set up as a user would. All but the model's name, address and key keeps its default."""

import json
from abc import ABC, abstractmethod
from pathlib import Path

from benchmarks.billing.scripts import CODING_TASK, TIMER_TASK, Dialect
from benchmarks.program import Sandbox, free_port, write
from benchmarks.venvs import CHECKOUT

MODEL = "anthropic/claude-sonnet-5-6"
KEY = "only-for-the-benchmark"
INTERVAL = 15 * 60
LONGEST_SESSION = 3 * 3600  # simulated seconds


class Subject(Sandbox, ABC):
    name: str
    dialect: Dialect
    longest_command = 1800  # a month is one command

    def __init__(self, venvs: Path, scratch: Path) -> None:
        super().__init__(venvs / self.name, scratch)

    @abstractmethod
    def code(self, url: str) -> None:
        """Do the coding task in `workspace`."""

    @abstractmethod
    def watch(self, url: str, firings: int) -> None:
        """Do the timer's task every 15 minutes."""

    @abstractmethod
    def state(self) -> str:
        """Its own account of why it has stopped."""

    def _run_module(self, module: str, *arguments: str) -> None:
        # The checkout comes last on the path, so that the installed Holon is the one measured.
        start = f"import runpy, sys; sys.path.append({str(CHECKOUT)!r}); runpy.run_module({module!r}, None, '__main__')"
        self.run("python", "-I", "-c", start, *arguments)


class Holon(Subject):
    name = "holon"
    dialect = Dialect("ReadFile", "WriteFile", "ExecCommand", "cmd", "NO_NEWS", "You write the notes from which")

    def code(self, url: str) -> None:
        self._configure(url)
        self.run("holon", "prompt", CODING_TASK)
        self._run_module("benchmarks.billing.holon_wakes", str(LONGEST_SESSION))

    def watch(self, url: str, firings: int) -> None:
        self._configure(url)
        self.run("holon", "timer", "create", "--every", f"{INTERVAL}s", "--summary", TIMER_TASK)
        self._run_module("benchmarks.billing.holon_wakes", str((firings + 0.5) * INTERVAL))

    def state(self) -> str:
        return " ".join(self.run("holon", "status").output.split())[:300]

    def _configure(self, url: str) -> None:
        write(self.home / ".holon/config.toml", f'model = "{MODEL}"\n\n[providers.anthropic]\nbase_url = "{url}"\n')
        write(secrets := self.home / ".holon/secrets.env", f"ANTHROPIC_API_KEY={KEY}\n")
        secrets.chmod(0o600)
        self.run("holon", "agent", "create", "main", "--workspace", str(self.workspace))


class Nanobot(Subject):
    name = "nanobot"
    dialect = Dialect("read_file", "write_file", "exec", "command", "All clear.", "Create a compact replacement")

    def code(self, url: str) -> None:
        self._configure(url)
        self._run_module("benchmarks.billing.nanobot_command", "0", "agent", "-m", CODING_TASK)

    def watch(self, url: str, firings: int) -> None:
        """By its heartbeat. Its prompt says not to use a cron job for a check that should stay silent."""
        self._configure(url)
        write(self.workspace / "HEARTBEAT.md", f"# Heartbeat Tasks\n\n## Active Tasks\n\n- {TIMER_TASK}\n")
        self._run_module("benchmarks.billing.nanobot_command", str(firings), "gateway")

    def state(self) -> str:
        return self.last_words("command")

    def _configure(self, url: str) -> None:
        config = {
            "agents": {"defaults": {"model": MODEL, "workspace": str(self.workspace)}},
            "providers": {"anthropic": {"apiKey": KEY, "apiBase": url}},
            "channels": {"websocket": {"enabled": True, "port": free_port(), "token": KEY}},
            "gateway": {"port": free_port(), "heartbeat": {"intervalS": INTERVAL}},
        }
        write(self.home / ".nanobot/config.json", json.dumps(config))
