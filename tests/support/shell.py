"""A user's shell: the installed `holon` command, a scratch home, and an environment with nothing of the caller's."""

import gzip
import json
import os
import signal
import socket
import subprocess
import sys
import time
import tomllib
from contextlib import nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path

from holon.core.seals import filled_in
from holon.home.layout import Home
from holon.system.locks import holder, short_lock
from holon.work.waking import asleep

HOLON = str(Path(sys.executable).with_name("holon"))
PATIENCE = 60


def until(condition, what="the condition"):
    """Wait for `condition` to give something true, and return that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    until(lambda: not is_alive(pid), f"process {pid} to die")


def suspend(*pids):
    """The signal reaches one thread at a time, and the others work on meanwhile."""
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
        until(partial(_is_suspended, pid), f"process {pid} to stop")


def _is_suspended(pid):
    return all("State:\tT" in status.read_text() for status in Path(f"/proc/{pid}/task").glob("*/status"))


class Shell:
    def __init__(self, folder, launcher=None):
        self.cwd = folder / "project"
        self.cwd.mkdir()
        self.home = folder / ".holon"
        python = folder / "bin" / "python3"
        python.parent.mkdir()
        python.symlink_to(os.path.realpath(sys.executable))
        (python.parent / "holon").symlink_to(HOLON)
        (folder / ".gitconfig").write_text(
            "[user]\nname = test\nemail = test@example.org\n[init]\ndefaultBranch = main\n"
        )
        self.env = {"HOME": str(folder), "PATH": f"{python.parent}:/usr/bin:/bin", "LANG": "C.UTF-8", "TZ": "UTC"}
        self.program = HOLON
        self._launcher = launcher
        self._spawned = []
        self._reservation = socket.socket()

    def run(self, *arguments, status=0, stdin="", env=None):
        command = [self.program, *map(str, arguments)]
        options = {"input": stdin, "cwd": self.cwd, "env": self.env | (env or {}), "timeout": PATIENCE * 2}
        done = self._launcher and self._launcher.run(command, **options)
        done = done or subprocess.run(command, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), f"exit {done.returncode}: {done.stdout}{done.stderr}"
        return done

    def __call__(self, *arguments, **options):
        return self.run(*arguments, **options).stdout.strip()

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options))

    def tool(self, name, *options, status=0, **arguments):
        return json.loads(self("tool", name, json.dumps(arguments), *options, status=status))

    def sh(self, script):
        """Run shell commands, with `holon` on PATH."""
        done = subprocess.run(
            ["sh", "-ec", script], capture_output=True, text=True, cwd=self.cwd, env=self.env, stdin=subprocess.DEVNULL
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def spawn(self, *arguments):
        process = subprocess.Popen(
            [self.program, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            cwd=self.cwd,
            env=self.env,
        )
        self._spawned.append(process)
        return process

    def use_program(self, program):
        """Another installation of Holon."""
        self.program, self._launcher = str(program), None
        (link := self.cwd.parent / "bin/holon").unlink()
        link.symlink_to(program)

    def use_model(self, model, api="openai-chat", name="scripted", top="", provider=""):
        local = f'[providers.local]\napi = "{api}"\nbase_url = "{model.url}"\n{provider}\n'
        self.configure(f'model = "local/{name}"\n{top}\n{local}')

    def use_hosted(self, model, name, top="", provider=""):
        """A built-in provider, such as the one in "anthropic/claude-sonnet-5-6", played by the scripted server."""
        vendors = ("anthropic", "openai", "openrouter", "gemini", "deepseek")
        self.write("secrets.env", "".join(f"{one.upper()}_API_KEY=made-up-key\n" for one in vendors)).chmod(0o600)
        elsewhere = "".join(f'[providers.{one}]\nbase_url = "{model.url}"\n{provider}\n' for one in vendors)
        self.configure(f'model = "{name}"\n{top}\n{elsewhere}')

    def configure(self, text=""):
        """With a port of the test's own, which stays the same across restarts."""
        self.write("config.toml", f'http.listen = "127.0.0.1:{self.port}"\n{text}')

    @cached_property
    def port(self):
        """Reserved by a socket that is bound but never listens, beside which the daemon can still bind."""
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        return self._reservation.getsockname()[1]

    def use_script(self, script, agent="main"):
        """Make the agent a shell script. Each turn's input is appended to the file `turns`."""
        self.write(f"agents/{agent}/run", f"#!/bin/sh\ncat >> turns\n{script}\n").chmod(0o755)
        self.write(f"agents/{agent}/agent.toml", 'command = ["./run"]\n')

    def turns(self, agent="main"):
        return _whole_lines(path.read_text()) if (path := self.agent(agent) / "turns").exists() else []

    def write(self, relative, text):
        path = self.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def agent(self, name="main"):
        return self.home / "agents" / name

    def item(self, name, agent="main"):
        return tomllib.loads((self.agent(agent) / "work-items" / f"{name}.toml").read_text())

    def state(self, agent="main"):
        return self.json("agent", "status", agent)["state"]

    def journal(self, kind=None, agent="main"):
        """Under the write lock, so that the files show whatever the entries say."""
        lock = self.agent(agent) / "state/write.lock"
        with short_lock(lock, shared=True) if lock.exists() else nullcontext():
            texts = [data.decode() for data in segments_in(self.agent(agent) / "state/journal")]
        return [entry for text in texts for entry in _whole_lines(text) if kind in (None, entry["type"])]

    def messages(self, origin, agent="main"):
        return [entry["text"] for entry in self.journal("message", agent) if entry["origin"] == origin]

    def runner(self, agent="main"):
        return holder(self.agent(agent) / "state" / "run.lock")

    def keeper(self, task, agent="main"):
        return holder(self.agent(agent) / "state" / "tasks" / task / "lock")

    def start_daemon(self):
        if not (self.home / "config.toml").exists():
            self.configure()
        return self.json("daemon", "start")["pid"]

    def rest(self, agent="main"):
        """Wait until a driver has dealt with everything."""
        until(lambda: asleep(Home(self.home).agent(agent)) and not self.runner(agent), f"{agent} to rest")

    def files(self):
        return {path: path.read_bytes() if path.is_file() else None for path in self.home.rglob("*")}

    def close(self):
        """End what this home's locks prove to be ours."""
        self._reservation.close()
        for process in self._spawned:
            process.kill()
            process.communicate()
        for pattern, number in (
            ("run/*.lock", signal.SIGKILL),
            ("agents/*/state/run.lock", signal.SIGKILL),
            ("state/channels/*/*.lock", signal.SIGKILL),
            ("agents/*/state/tasks/*/lock", signal.SIGTERM),
        ):
            for lock in self.home.glob(pattern):
                if pid := holder(lock):
                    with suppress(ProcessLookupError):
                        os.kill(pid, number)
                    until(lambda pid=pid: not is_alive(pid))


def segments_in(folder):
    """The bytes of each segment of a journal. A crash may leave one both plain and compressed."""
    found = {path.name[:12]: filled_in(gzip.decompress(path.read_bytes())) for path in folder.glob("*.jsonl.gz")}
    found |= {path.name[:12]: path.read_bytes() for path in folder.glob("*.jsonl")}
    return [found[name] for name in sorted(found)]


def _whole_lines(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


class Latch:
    """Holds a shell command until the test lets it go, and counts how often the command started."""

    def __init__(self, folder):
        self._starts = folder / "starts"
        self._go = folder / "go"
        # A passed test's folder may be removed before the command has seen that it may go.
        may_go = f"[ -e '{self._go}' ] || [ ! -e '{self._starts}' ]"
        self.command = f"echo $$ >> '{self._starts}'; until {may_go}; do sleep 0.02; done"

    @property
    def pids(self):
        return [int(pid) for pid in self._starts.read_text().split()] if self._starts.exists() else []

    def wait_for_start(self):
        return until(lambda: self.pids, "the command to start")[0]

    def release(self):
        self._go.touch()


def tree_of(folder):
    """Every file and link under it, with its mode and bytes, and every folder."""
    found = {}
    for path in folder.rglob("*"):
        if ".git" not in path.relative_to(folder).parts:
            content = os.readlink(path) if path.is_symlink() else None if path.is_dir() else path.read_bytes()
            found[str(path.relative_to(folder))] = (path.lstat().st_mode, content)
    return found
