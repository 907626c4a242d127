"""The keeper: a detached process that owns one command, its output and its exit status.

It is run as `python -I -S keeper.py FOLDER BELL`, and imports little, because one lives as long as each task.
Its stdin lists keys to blot out of the output. It creates the file BELL when the command has ended. In FOLDER:

    spec.json    what to run: the journal's `task_started` entry
    lock         held by the keeper for as long as it lives
    claim        made exclusively and durably before the command starts, so that it starts at most once
    alive        locked through a descriptor that the command inherits, to tell if it outlived its keeper
    output.N     the output from byte N on; the first piece and the latest ones are kept
    stdout       for an engine: its stdout, which is then not part of the output
    input/       text for the command's stdin, fed in name order on SIGUSR1; a name ending in .last closes it
    stop         present if the SIGTERM that the keeper gets means "cancel", and not "the machine is going down"
    exit.json    how it ended
"""

import fcntl
import json
import os
import select
import signal
import sys
import time

GRACE_SECONDS = 2.0  # between SIGTERM and SIGKILL
LINGER_SECONDS = 0.2  # for the tail of a pipeline or a process substitution to finish by itself
TAIL_PIECES = 3


class Output:
    """Keeps the first quarter of the cap, and at least the last half."""

    def __init__(self, cap: int) -> None:
        self.piece_size = cap // (TAIL_PIECES + 1)
        self.size = 0
        self.descriptor = -1

    def write(self, data: bytes) -> None:
        while data:
            used = self.size % self.piece_size
            part, data = data[: self.piece_size - used], data[self.piece_size - used :]
            try:
                if used == 0:
                    self._start_piece()
                os.pwrite(self.descriptor, part, used)
            except OSError:
                pass  # a full disk costs output, not the command
            self.size += len(part)

    def close(self) -> None:
        descriptor, self.descriptor = self.descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)

    def _start_piece(self) -> None:
        self.close()
        expired = self.size - TAIL_PIECES * self.piece_size
        if expired > 0 and os.path.exists(f"output.{expired}"):
            os.unlink(f"output.{expired}")
        self.descriptor = os.open(f"output.{self.size}", os.O_WRONLY | os.O_CREAT, 0o600)


class Censor:
    """A key may be split between two reads, so an end that could begin one is held back."""

    def __init__(self, keys: list[bytes]) -> None:
        self.keys = keys
        self.held = b""

    def filter(self, data: bytes) -> bytes:
        data = self.held + data
        for key in self.keys:
            data = data.replace(key, b"*" * len(key))
        begun = (size for key in self.keys for size in range(1, len(key)) if data.endswith(key[:size]))
        cut = len(data) - max(begun, default=0)
        self.held = data[cut:]
        return data[:cut]


class Input:
    def __init__(self, whole: str | None) -> None:
        self.descriptor = -1
        self.waiting = (whole or "").encode()
        self.last_name = "" if whole is None else ".last"

    def collect(self) -> None:
        for name in sorted(os.listdir("input")) if os.path.isdir("input") else ():
            if name > self.last_name and not name.startswith(".") and not self.last_name.endswith(".last"):
                with open(f"input/{name}", "rb") as file:
                    self.waiting += file.read()
                self.last_name = name
        self.feed()

    def feed(self) -> None:
        if self.descriptor < 0:
            self.waiting = b""
            return
        try:
            self.waiting = self.waiting[os.write(self.descriptor, self.waiting) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self.waiting = b""
        if self.last_name.endswith(".last") and not self.waiting:
            os.close(self.descriptor)
            self.descriptor = -1


class Keeper:
    def __init__(self, bell: str) -> None:
        self.bell = bell
        with open("spec.json", "rb") as file:
            self.spec = json.load(file)
        self.output = Output(self.spec["output_bytes"])
        self.censor = Censor(sys.stdin.buffer.read().splitlines())
        self.input = Input(self.spec.get("stdin"))
        self.reading = -1
        self.group = 0
        self.exit_status: int | None = None
        self.terminated = False
        self.signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup)
        for number in (signal.SIGTERM, signal.SIGUSR1, signal.SIGCHLD):
            signal.signal(number, lambda *_: None)

    def claim(self) -> bool:
        try:
            fcntl.lockf(os.open("lock", os.O_RDWR | os.O_CREAT, 0o600), fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.claim_file = os.open("claim", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except (BlockingIOError, PermissionError, FileExistsError):
            return False
        sync(".")
        return True

    def spawn(self) -> None:
        self.reading, writing = os.pipe()
        if self.spec.get("accepts_input") or "stdin" in self.spec:
            stdin, self.input.descriptor = os.pipe()
            os.set_blocking(self.input.descriptor, False)
        else:
            stdin = os.open(os.devnull, os.O_RDONLY)
        stdout = os.open("stdout", os.O_WRONLY | os.O_CREAT, 0o600) if self.spec.get("role") == "engine" else writing
        alive = os.open("alive", os.O_RDONLY | os.O_CREAT, 0o600)
        fcntl.flock(alive, fcntl.LOCK_EX)
        self.group = os.fork()
        if self.group == 0:
            self._become_command(stdin, stdout, writing, alive)
        try:
            os.setpgid(self.group, self.group)  # on both sides of the fork, so that neither has to wait
        except OSError:
            pass
        for descriptor in {stdin, stdout, writing, alive}:
            os.close(descriptor)

    def _become_command(self, stdin: int, stdout: int, stderr: int, alive: int) -> None:
        argv, subject = self.spec["argv"], self.spec["workdir"]
        try:
            signal.set_wakeup_fd(-1)
            for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            os.setpgid(0, 0)
            for source, target in ((stdin, 0), (stdout, 1), (stderr, 2)):
                os.dup2(source, target)
            fcntl.fcntl(alive, fcntl.F_DUPFD, 100)  # above the numbers that shell scripts redirect
            self._sign_claim()
            os.chdir(subject)
            subject = argv[0]
            os.execvp(argv[0], argv)
        except OSError as error:
            os.write(2, f"holon: {subject}: {error.strerror}\n".encode())
        finally:
            os._exit(127)

    def _sign_claim(self) -> None:
        try:
            os.write(self.claim_file, f"{os.getpid()} {os.getsid(0)}\n".encode())
        except OSError:
            pass  # the ids serve only to end a command that outlives its keeper

    def attend(self, seconds: float | None) -> None:
        """Wait for one thing to happen, and deal with it."""
        sources = [self.signals, self.reading] if self.reading >= 0 else [self.signals]
        sinks = [self.input.descriptor] if self.input.waiting else []
        readable, writable, _ = select.select(sources, sinks, [], seconds)
        if self.reading in readable:
            self._read()
        if writable:
            self.input.feed()
        if self.signals in readable:
            self.terminated |= signal.SIGTERM in os.read(self.signals, 4096)
            self.input.collect()
            if self.exit_status is None and (reaped := os.waitpid(self.group, os.WNOHANG))[0]:
                code = os.waitstatus_to_exitcode(reaped[1])
                self.exit_status = code if code >= 0 else 128 - code

    def _read(self) -> None:
        if data := os.read(self.reading, 65536):
            self.output.write(self.censor.filter(data))
        else:
            os.close(self.reading)
            self.reading = -1

    def watch(self) -> tuple[str, str]:
        """Follow the command to its end; return its status and a remark."""
        self.input.collect()
        timeout = self.spec.get("timeout_ms")
        deadline = time.monotonic() + timeout / 1000 if timeout else float("inf")
        while self.exit_status is None and not self.terminated and (left := deadline - time.monotonic()) > 0:
            self.attend(min(left, 86400))
        if self.terminated and self.exit_status != 0:
            self.end_group()
            return ("cancelled", "") if os.path.exists("stop") else ("interrupted", "its keeper was told to end")
        if self.exit_status is None:
            self.end_group()
            return "failed", f"timed out after {timeout} ms"
        remark = ""
        if not self.group_empties_within(LINGER_SECONDS):
            self.end_group()
            remark = "processes that it left in the background were ended; run each as a task of its own"
        return "completed" if self.exit_status == 0 else "failed", remark

    def end_group(self) -> None:
        for number in (signal.SIGTERM, signal.SIGKILL):
            self.signal_group(number)
            self.signal_group(signal.SIGCONT)
            if self.group_empties_within(GRACE_SECONDS):
                return

    def group_empties_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self.exit_status is None or self.signal_group(0):
            if time.monotonic() > deadline:
                return False
            self.attend(0.01)
        return True

    def signal_group(self, number: int) -> bool:
        try:
            os.killpg(self.group, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True

    def drain(self) -> str:
        deadline = time.monotonic() + LINGER_SECONDS
        while self.reading >= 0 and (left := deadline - time.monotonic()) > 0:
            self.attend(left)
        return "" if self.reading < 0 else "a process that left its group is still running; its output is not kept"

    def report(self, status: str, remark: str) -> None:
        ending = {"status": status, "exit_status": self.exit_status, "remark": remark, "ended_at": time.time()}
        self.output.write(self.censor.held)
        self.output.close()
        while True:
            try:
                for name in os.listdir():
                    if name.startswith(("output.", "stdout")):
                        sync(name)
                with open("exit.new", "w") as file:
                    json.dump(ending, file)
                sync("exit.new")
                os.rename("exit.new", "exit.json")
                sync(".")
                break
            except FileNotFoundError:
                return  # the agent has been deleted
            except OSError:
                time.sleep(1)  # the disk is full, and only we know the exit status
        try:
            os.close(os.open(self.bell, os.O_WRONLY | os.O_CREAT, 0o666))
        except OSError:
            pass  # the next look at the agent finds exit.json all the same


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def release_launcher() -> None:
    """The launcher reads our stdout to its end."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


def main(folder: str, bell: str) -> None:
    if os.fork():  # the launcher reaps us at once, and is left with no child to look after
        os._exit(0)
    os.chdir(folder)
    keeper = Keeper(bell)
    if not keeper.claim():
        return
    if os.path.exists("stop"):
        keeper.report("cancelled", "")
        return
    keeper.spawn()
    release_launcher()
    status, remark = keeper.watch()
    escaped = keeper.drain()
    keeper.report(status, remark or escaped)


if __name__ == "__main__":
    main(*sys.argv[1:])
