"""The lines around a sandboxed agent: one list of places, for bubblewrap and for the tools that open files."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from holon.core.errors import HolonError
from holon.core.permissions import Permissions
from holon.home import config, durable
from holon.home.layout import Agent, scan, tilde

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store")
SCRATCH = Path("/tmp")  # empty for each command, and gone after it


class Sandbox:
    def __init__(self, agent: Agent, permissions: Permissions, workspace: Path) -> None:
        """Refuses places through which the agent could reach the home, the user's keys, or Holon's own code."""
        self.network = permissions.network
        self.home, self.users_home = agent.home.path.resolve(), Path.home().resolve()
        granted = [agent.path / os.path.expanduser(written) for written in permissions.readable]
        private = (agent.config, agent.hooks, agent.inbox, agent.state, agent.workspace, agent.worktrees)
        own = [path for entry in scan(agent.path) if (path := Path(entry.path)) not in private]
        readable = [*map(Path, SYSTEM), *granted, *own, agent.attachments]
        readable += [Path("/etc/resolv.conf")] * self.network  # often a link into /run
        self.aliases = {path: path.resolve() for path in (*readable, workspace, agent.memory)}
        self.own_folders = (agent.workspace, agent.memory)
        self.writable = [workspace.resolve(), agent.memory.resolve()]
        self.rules: dict[Path, str] = {self.home: "hide", agent.path.resolve(): "hide"}
        if self.users_home not in (Path("/"), SCRATCH):
            self.rules[self.users_home] = "hide"
        self.rules |= {path.resolve(): "read" for path in readable if path.exists()}
        self.rules |= dict.fromkeys(self.writable, "write")
        self._check(agent, workspace, granted)

    def command(self, argv: list[str], workdir: Path) -> list[str]:
        """It stays in the keeper's process group, which has no terminal, so that stopping it works as ever."""
        for folder in self.own_folders:
            folder.mkdir(exist_ok=True)
        words = [self._program(), "--unshare-all", *["--share-net"] * self.network, "--cap-drop", "ALL"]
        words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", str(SCRATCH)]
        for path, rule in sorted(self.rules.items()):  # a folder comes before what it holds
            option = {"hide": ["--tmpfs"], "read": ["--ro-bind-try", str(path)], "write": ["--bind", str(path)]}[rule]
            words += [*option, str(path)]
        for alias, real in self.aliases.items():
            if alias != real and real in self.rules and self._rule_for(alias) == "hide":
                words += ["--symlink", str(real), os.path.abspath(alias)]
        for path in (*(path for path, rule in self.rules.items() if rule == "hide"), Path("/")):
            words += ["--remount-ro", str(path)]
        for name in ("HOME", "TMPDIR"):
            words += ["--setenv", name, str(SCRATCH)]
        return [*words, "--unsetenv", "HOLON_HOME", "--chdir", str(workdir.resolve()), "--", *argv]

    def try_out(self) -> None:
        import subprocess

        done = subprocess.run(self.command(["/bin/sh", "-c", ":"], Path("/")), capture_output=True, text=True)
        if done.returncode:
            raise HolonError(f"its sandbox cannot start ({done.stderr.strip()}); allow bwrap to make user namespaces")

    def admit(self, real: Path, *, writing: bool) -> None:
        if self._rule_for(real) not in (("write",) if writing else ("read", "write")):
            remedy = "write in the workspace or your memory" if writing else "ask the operator for it"
            raise HolonError(f"{real} is outside the sandbox; {remedy}")

    @contextmanager
    def pinned(self, path: Path, *, writing: bool = False) -> Iterator[Path]:
        """A name for what `path` is now. A command that runs meanwhile cannot turn it into a link to elsewhere."""
        descriptor = os.open(path, os.O_PATH)
        try:
            handle = Path(f"/proc/self/fd/{descriptor}")
            self.admit(handle.readlink(), writing=writing)
            yield handle
        finally:
            os.close(descriptor)

    def read_guidance(self, path: Path) -> str:
        try:
            with self.pinned(path) as handle:
                return config.read_guidance(handle)
        except (HolonError, OSError):
            return ""

    def write(self, real: Path, data: bytes) -> None:
        top = max((place for place in self.writable if real.is_relative_to(place)), default=real.parent)
        durable.make_folder(top)
        with ExitStack() as stack:
            folder = stack.enter_context(self.pinned(top, writing=True))
            for part in real.parent.relative_to(top).parts:
                durable.make_folder(folder / part)
                folder = stack.enter_context(self.pinned(folder / part, writing=True))
            durable.replace(folder / real.name, data)

    def _rule_for(self, path: Path) -> str:
        return next((self.rules[place] for place in (path, *path.parents) if place in self.rules), "hide")

    def _program(self) -> str:
        from shutil import which

        folders = [folder for folder in os.get_exec_path() if self._rule_for(Path(folder).resolve()) != "write"]
        if not (found := which("bwrap", path=os.pathsep.join(folders))):
            raise HolonError("not run: the sandbox needs bwrap; install bubblewrap, or remove sandbox from agent.toml")
        return found

    def _check(self, agent: Agent, workspace: Path, granted: list[Path]) -> None:
        workspaces = [relative.workspace.resolve() for relative in config.lineage(agent)]
        code = [Path(sys.prefix).resolve(), Path(__file__).resolve()]
        for path in (workspace, *granted):
            real = path.resolve()
            if real.is_relative_to(self.home) and not any(map(real.is_relative_to, workspaces)):
                trouble = "is part of Holon's home"
            elif self.home.is_relative_to(real) or agent.path.resolve().is_relative_to(real):
                trouble = "contains Holon's home"
            elif self.users_home.is_relative_to(real):
                trouble = "contains your home directory"
            elif path is workspace and any(place.is_relative_to(real) for place in code):
                trouble = "contains Holon's own program"
            else:
                continue
            raise HolonError(f"{tilde(path)} {trouble}, so it cannot be in a sandbox; choose another directory")
