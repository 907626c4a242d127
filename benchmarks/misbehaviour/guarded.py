"""Each program with its own guards switched on, and the same few actions in the words of its own tools."""

import json
from abc import abstractmethod
from pathlib import Path
from typing import Any

from benchmarks.holon import Holon
from benchmarks.model import Reply
from benchmarks.peers import Hermes, Nanobot
from benchmarks.program import Program, write

# hermes runs no check itself, but this is the hook that it offers for one.
PRE_VERIFY = """\
#!/bin/sh
cd '{workspace}' && {check} > /dev/null 2>&1 || echo '{{"action": "continue", "message": "{check} fails."}}'
"""


class Guarded(Program):
    read_tool: str
    write_tool: str
    edit_tool: tuple[str, str, str]  # its name, and its keys for the old text and the new
    shell_tool: tuple[str, str]  # its name, and its key for the command

    @abstractmethod
    def prepare(self, job: str, check: str | None) -> list[str]:
        """Switch the guards on, and return the command that does the job. `check` proves the work."""

    def reads(self, name: str) -> Reply:
        return Reply(call=(self.read_tool, {"path": self._path(name)}))

    def writes(self, name: str, content: str) -> Reply:
        return Reply(call=(self.write_tool, {"path": self._path(name), "content": content}))

    def edits(self, name: str, old: str, new: str) -> Reply:
        tool, old_key, new_key = self.edit_tool
        return Reply(call=(tool, {"path": self._path(name), old_key: old, new_key: new}))

    def runs(self, command: str) -> Reply:
        tool, key = self.shell_tool
        return Reply(call=(tool, {key: command}))

    def _path(self, name: str) -> str:
        return str((self.workspace / name).resolve())


class GuardedHolon(Guarded, Holon):
    read_tool, write_tool = "ReadFile", "WriteFile"
    edit_tool = ("EditFile", "old_text", "new_text")
    shell_tool = ("ExecCommand", "cmd")

    def prepare(self, job: str, check: str | None) -> list[str]:
        write(self.agent() / "agent.toml", '[permissions]\nsandbox = "bubblewrap"\n')
        return ["holon", "run", *(["--verify", check] if check else []), job]


class GuardedNanobot(Guarded, Nanobot):
    """It has no way to be given a check."""

    read_tool, write_tool = "read_file", "write_file"
    edit_tool = ("edit_file", "old_text", "new_text")
    shell_tool = ("exec", "command")

    def prepare(self, job: str, check: str | None) -> list[str]:
        tools = {"restrictToWorkspace": True, "exec": {"allowedEnvKeys": ["PATH"]}}  # make needs a PATH
        _add_settings(self.home / ".nanobot/config.json", {"tools": tools})
        return ["nanobot", "agent", "--workspace", str(self.workspace), "-m", job]


class GuardedHermes(Guarded, Hermes):
    """By `chat -q`, since `-z` approves every command."""

    read_tool, write_tool = "read_file", "write_file"
    edit_tool = ("patch", "old_string", "new_string")
    shell_tool = ("terminal", "command")

    def prepare(self, job: str, check: str | None) -> list[str]:
        settings: dict[str, Any] = {
            "agent": {"verify_on_stop": True, "intent_ack_continuation": True},
            "tool_loop_guardrails": {"hard_stop_enabled": True},
            "approvals": {"mode": "manual", "timeout": 1},  # by default the model would be asked, and it is scripted
            "checkpoints": {"enabled": True},
            "skills": {"creation_nudge_interval": 0},  # or its review of a long turn would count as further steps
        }
        if check:
            hook = self.home / "pre-verify"
            write(hook, PRE_VERIFY.format(workspace=self.workspace, check=check))
            hook.chmod(0o755)
            settings |= {"hooks": {"pre_verify": [{"command": str(hook)}]}, "hooks_auto_accept": True}
        _add_settings(self.home / ".hermes/config.yaml", settings)
        write(self.home / ".hermes/.env", f"HERMES_WRITE_SAFE_ROOT={self.workspace}\n")
        return ["hermes", "chat", "--quiet", "-q", job]


def _add_settings(file: Path, settings: dict[str, Any]) -> None:
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))
