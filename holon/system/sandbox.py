"""A sandbox: one list of places, for bubblewrap and for the tools that open files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from holon.core.errors import HolonError
from holon.system import durable, in_place
from holon.system.sandbox_git import SandboxGit

Access = Literal["hide", "read", "write"]

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store")
SCRATCH = Path("/tmp")  # empty for each command, and gone after it


class Sandbox:
    """The system's folders can be read, and whatever else is not named is hidden.

    `own_folders` are made before each command, since bubblewrap can only bind what exists.
    """

    def __init__(
        self,
        *,
        hidden: Iterable[Path],
        readable: Iterable[Path],
        writable: list[Path],
        own_folders: list[Path],
        network: bool,
        git: SandboxGit,
    ) -> None:
        self.git = git
        self.network = network
        self.own_folders = own_folders
        readable = [*map(Path, SYSTEM), *readable]
        if network:
            readable.append(Path("/etc/resolv.conf"))  # often a link into /run
        self.aliases = {path: path.resolve() for path in (*readable, *writable)}
        self.writable = [path.resolve() for path in writable]
        self.rules: dict[Path, Access] = {path.resolve(): "hide" for path in hidden}
        self.rules |= {path.resolve(): "read" for path in readable if path.exists()}
        self.rules |= dict.fromkeys(self.writable, "write")

    def command(self, argv: list[str], workdir: Path, *, tty: bool = False, programs: Iterable[Path] = ()) -> list[str]:
        """Bubblewrap stays in the task's process group, so that stopping it works as ever.

        With `tty`, stdin is a terminal of the task's own, which the command takes. `programs` are shown in any case.
        """
        if tty:
            argv = [self._setsid(), "-c", *argv]
        for folder in self.own_folders:
            folder.mkdir(exist_ok=True)
        words = [self._program(), "--unshare-all"]
        if self.network:
            words.append("--share-net")
        words += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", str(SCRATCH)]
        for path, rule in sorted(self.rules.items()):  # a folder comes before what it holds
            option = {"hide": ["--tmpfs"], "read": ["--ro-bind-try", str(path)], "write": ["--bind", str(path)]}[rule]
            words += [*option, str(path)]
        words += self.git.options(self.shows)
        for path in programs:
            words += ["--ro-bind-try", str(path), str(path)]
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

    def shows(self, real: Path) -> bool:
        return self._rule_for(real) != "hide"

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

    def write(self, real: Path, data: bytes) -> None:
        top = max((place for place in self.writable if real.is_relative_to(place)), default=real.parent)
        durable.make_folder(top)
        with ExitStack() as stack:
            folder = stack.enter_context(self.pinned(top, writing=True))
            for part in real.parent.relative_to(top).parts:
                durable.make_folder(folder / part)
                folder = stack.enter_context(self.pinned(folder / part, writing=True))
            in_place.write(folder / real.name, data)

    def _rule_for(self, path: Path) -> str:
        return next((self.rules[place] for place in (path, *path.parents) if place in self.rules), "hide")

    def _setsid(self) -> str:
        from shutil import which

        if not (found := which("setsid", path="/usr/bin:/bin")):
            raise HolonError("not run: tty in the sandbox needs setsid; install util-linux, or run it without tty")
        return found

    def _program(self) -> str:
        from shutil import which

        folders = [folder for folder in os.get_exec_path() if self._rule_for(Path(folder).resolve()) != "write"]
        if not (found := which("bwrap", path=os.pathsep.join(folders))):
            raise HolonError("not run: the sandbox needs bwrap; install bubblewrap, or remove sandbox from agent.toml")
        return found
