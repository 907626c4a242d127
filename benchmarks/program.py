"""A program under measurement: a scratch HOME, an emptied environment, and what each must be able to do."""

import http.client
import os
import select
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from benchmarks import BenchError, processes
from benchmarks.model import Model, new_marker


@dataclass(frozen=True)
class Finished:
    started: float
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


class Sandbox:
    longest_command = 600  # seconds

    def __init__(self, venv: Path, scratch: Path) -> None:
        self.bin = venv / "bin"
        self.home = Path(tempfile.mkdtemp(prefix=f"{venv.name}-", dir=scratch))
        self.workspace = self.home / "project"
        self.workspace.mkdir()

    def start(self, command: list[str], log: str) -> subprocess.Popen[bytes]:
        """Output goes to files, since a pipe would stay open in whatever the command leaves running."""
        environment = {"HOME": str(self.home), "PATH": f"{self.bin}:/usr/bin:/bin", "LANG": "C.UTF-8", "TZ": "UTC"}
        with open(self.home / f"{log}.out", "wb") as out, open(self.home / f"{log}.err", "wb") as err:
            return subprocess.Popen(
                command, env=environment, cwd=self.workspace, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )

    def run(self, *command: str) -> Finished:
        started = time.time()
        process = self.start(list(command), "command")
        # A wait with a timeout polls, which would round the time up.
        with open(os.pidfd_open(process.pid)) as exited:
            if not select.select([exited], [], [], self.longest_command)[0]:
                processes.kill(processes.tree(process.pid))
        seconds = time.time() - started
        _, ending, usage = os.wait4(process.pid, 0)
        process.returncode = status = os.waitstatus_to_exitcode(ending)
        if status:
            raise BenchError(f"`{' '.join(command)}` exited with {status}: {self.last_words('command')}")
        output = (self.home / "command.out").read_text()
        return Finished(started, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, output)

    def last_words(self, log: str) -> str:
        text = "".join((self.home / f"{log}.{stream}").read_text(errors="replace") for stream in ("out", "err"))
        return " ".join(text.split())[-300:]


class Program(Sandbox, ABC):
    """Each subclass does these things in the way that its own documentation gives."""

    name: str
    daemon_arguments: tuple[str, ...]
    poll_seconds = 0  # how often its scheduler looks, if it does not sleep until the next timer

    def __init__(self, venvs: Path, scratch: Path, model: Model) -> None:
        super().__init__(venvs / self.name, scratch)
        self.model = model
        self.port = free_port()
        self.configure()

    @abstractmethod
    def configure(self) -> None:
        """Name the model, and have the daemon listen on `port`. All else keeps its default."""

    @abstractmethod
    def one_shot(self, text: str) -> Finished: ...

    @abstractmethod
    def send(self, text: str) -> float:
        """Give the daemon a message over the network, and return when the sending began."""

    @abstractmethod
    def set_timer(self, due: float, text: str) -> None: ...

    def cli(self, *arguments: str) -> Finished:
        return self.run(self.name, *arguments)

    @contextmanager
    def daemon(self) -> Iterator[int]:
        """The pid of a daemon that is warm: it has served a request and an agent has had a turn."""
        process = self.start([self.name, *self.daemon_arguments], "daemon")

        def is_listening() -> bool:
            if process.poll() is not None:
                raise BenchError(f"its daemon exited with {process.returncode}: {self.last_words('daemon')}")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        try:
            processes.wait_for(is_listening, "its daemon to listen")
            processes.wait_until_quiet(process.pid)
            self.message_latency(process.pid)
            yield process.pid
        finally:
            if process.poll() is None:
                processes.kill(processes.tree(process.pid))
            process.wait()

    def message_latency(self, daemon: int) -> float:
        """From a message to the model request that carries it. The turn is over when this returns."""
        marker = new_marker()
        sent = self.send(f"The build has passed: {marker}")
        arrived = self.model.first_with(marker).arrived
        processes.wait_until_quiet(daemon)
        return arrived - sent

    def post(self, path: str, body: bytes, headers: dict[str, str]) -> float:
        """Return when the sending began. The connection is made first, as the WebSocket's is."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.connect()
            sent = time.time()
            connection.request("POST", path, body, headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise BenchError(f"a POST was answered with {response.status}: {response.read(200)!r}")
        return sent


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def rfc3339(instant: float) -> str:
    return datetime.fromtimestamp(instant, UTC).isoformat()


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
