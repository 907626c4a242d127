"""The keeper: a detached process that owns one command, its output and its exit status.

It is run as `python -I -S start_keeper.py FOLDER BELL`, and imports little, because one lives as long as each task.
Its stdin lists keys to blot out of the output. It creates the file BELL when the command has ended. In FOLDER:

    spec.json    what to run: the journal's `task_started` entry
    lock         held by the keeper for as long as it lives
    claim        made exclusively and durably before the command starts, so that it starts at most once
    alive        locked through a descriptor that the command inherits, to tell if it outlived its keeper
    output.N     the output from byte N on; the first piece and the latest ones are kept
    stdout       for an engine: its stdout, which is then not part of the output
    terminal     a link to the command's terminal, if it has one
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

if not __package__:  # imported by itself, as the fault tests do under `-I -S`
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))

from holon.tasks import offspring
from holon.tasks.censor import Censor
from holon.tasks.streams import Input, Output

GRACE_SECONDS = 2.0  # between SIGTERM and SIGKILL
LINGER_SECONDS = 0.2  # for the tail of a pipeline or a process substitution to finish by itself
SILENCE_SECONDS = 1.0  # after which we look whether a command waits for keys that cannot come
SCRIPT_DESCRIPTOR = 9  # on which a command is given text that is too long for an argument


class Keeper:
    def __init__(self, bell: str) -> None:
        self.bell = bell
        with open("spec.json", "rb") as file:
            self.spec = json.load(file)
        self.output = Output(self.spec["output_bytes"])
        self.name = self.spec["id"]
        self.censor = Censor(sys.stdin.buffer.read().splitlines(), harmless=3 if self.spec.get("accepts_input") else 0)
        self.input = Input(self.spec.get("stdin"), is_typed="tty" in self.spec)
        self.reading = -1
        self.terminal = -1  # the command's end of it, which we hold so that it stays open until the command has ended
        self.last_output_at = time.monotonic()
        self.next_look_at = float("inf")  # at whether it waits for keys
        self.group = 0
        self.sessions = {os.getsid(0)}  # whose processes are the command's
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
        stdin, writing = self._open_terminal() if "tty" in self.spec else self._open_pipes()
        stdout = os.open("stdout", os.O_WRONLY | os.O_CREAT, 0o600) if self.spec.get("role") == "engine" else writing
        alive = os.open("alive", os.O_RDWR | os.O_CREAT, 0o600)  # NFS gives an exclusive lock only to a writer
        fcntl.flock(alive, fcntl.LOCK_EX)
        self.alive = os.fstat(alive)
        has_begun, beginning = os.pipe()
        self.group = os.fork()
        if self.group == 0:
            self._become_command(stdin, stdout, writing, alive)
        self.sessions.add(self.group)
        for name in ("argv", "script", "stdin"):  # they may be long, and we may live for days
            self.spec.pop(name, None)
        os.close(beginning)
        os.read(has_begun, 1)  # until its exec, by when it has a group of its own that we can signal
        os.close(has_begun)
        for descriptor in {stdin, stdout, writing, alive} - {self.terminal}:
            os.close(descriptor)

    def _open_pipes(self) -> tuple[int, int]:
        self.reading, writing = os.pipe()
        if self.spec.get("accepts_input") or "stdin" in self.spec:
            stdin, self.input.descriptor = os.pipe()
            os.set_blocking(self.input.descriptor, False)
        else:
            stdin = os.open(os.devnull, os.O_RDONLY)
        return stdin, writing

    def _open_terminal(self) -> tuple[int, int]:
        import termios

        self.reading, self.terminal = os.openpty()
        termios.tcsetwinsize(self.terminal, self.spec["tty"]["size"])
        os.set_blocking(self.reading, False)
        self.input.descriptor = os.dup(self.reading)
        os.symlink(os.ttyname(self.terminal), "terminal")
        return self.terminal, self.terminal

    def _become_command(self, stdin: int, stdout: int, stderr: int, alive: int) -> None:
        argv, subject = self.spec["argv"], self.spec["workdir"]
        try:
            signal.set_wakeup_fd(-1)
            for name in ("SIGPIPE", "SIGXFSZ", "SIGTERM", "SIGINT", "SIGQUIT", "SIGHUP"):
                signal.signal(getattr(signal, name), signal.SIG_DFL)
            for source, target in ((stdin, 0), (stdout, 1), (stderr, 2)):
                os.dup2(source, target)
            if "tty" in self.spec and not self.spec["tty"].get("is_taken_inside"):
                import termios

                os.setsid()
                fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            else:
                os.setpgid(0, 0)
            fcntl.fcntl(alive, fcntl.F_DUPFD, 100)  # above the numbers that shell scripts redirect
            self._sign_claim()
            if "script" in self.spec:
                offer_script(self.spec["script"])
            os.chdir(subject)
            subject = argv[0]
            os.execvpe(argv[0], argv, os.environ | {offspring.MARK: self.name})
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
        try:
            data = os.read(self.reading, 65536)
        except BlockingIOError:
            return
        except OSError:
            data = b""  # as a terminal ends
        if data:
            self.output.write(self.censor.filter(data))
            self.last_output_at = time.monotonic()
            self.next_look_at = self.last_output_at + SILENCE_SECONDS
        else:
            os.close(self.reading)
            self.reading = -1

    def watch(self) -> tuple[str, str]:
        """Follow the command to its end; return its status and a remark."""
        self.input.collect()
        timeout = self.spec.get("timeout_ms")
        deadline = time.monotonic() + timeout / 1000 if timeout else float("inf")
        while self.exit_status is None and not self.terminated and (left := deadline - time.monotonic()) > 0:
            self.attend(min(left, 86400, max(self.next_look_at - time.monotonic(), 0)))
            if stuck := self.waiting_for_keys():
                self.end_processes()
                return "failed", f"{stuck} waited for keys, and had no terminal; do without it, or run it with tty"
        if self.terminated and self.exit_status != 0:
            self.end_processes()
            return ("cancelled", "") if os.path.exists("stop") else ("interrupted", "its keeper was told to end")
        if self.exit_status is None:
            self.end_processes()
            return "failed", f"timed out after {timeout} ms"
        remark = ""
        if not self.all_end_within(LINGER_SECONDS):
            self.end_processes()
            remark = "processes that it left in the background were ended; run each as a task of its own"
        return "completed" if self.exit_status == 0 else "failed", remark

    def waiting_for_keys(self) -> str:
        """The name of a program that, like vim with an empty stdin, has turned to its stderr for keys."""
        if (now := time.monotonic()) < self.next_look_at:
            return ""
        self.next_look_at = now + (now - self.last_output_at)  # the longer it is silent, the less often
        if "tty" in self.spec or self.reading < 0:
            return ""
        return next((process.name for process in self.processes() if process.reads_from(self.reading)), "")

    def processes(self) -> list[offspring.Process]:
        """The command's. They may be in several groups, since `timeout` and a shell's job control make their own."""
        is_sandboxed = self.spec.get("tty", {}).get("is_taken_inside")  # in a session whose id we were not told
        return [
            process
            for process in offspring.younger_processes()
            if process.session in self.sessions or (is_sandboxed and process.is_marked(self.name))
        ]

    def end_processes(self) -> None:
        # An interactive shell ignores SIGTERM, and leaves when its terminal hangs up.
        gently = (signal.SIGTERM, signal.SIGHUP) if "tty" in self.spec else (signal.SIGTERM,)
        for numbers in (gently, (signal.SIGKILL,)):
            self.sessions = offspring.with_sessions_below(self.sessions)  # now, while their parents are alive
            for group in {self.group, *(process.group for process in self.processes())}:
                for number in (*numbers, signal.SIGCONT):
                    signal_group(group, number)
            if self.all_end_within(GRACE_SECONDS):
                return

    def all_end_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self.exit_status is None or self.processes():
            if time.monotonic() > deadline:
                return False
            self.attend_for(0.01)
        return True

    def attend_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.attend(left)

    def drain(self) -> str:
        """Read the last of the output, and name what has detached itself. That was meant to stay, and so it does."""
        if self.terminal >= 0:
            os.close(self.terminal)
        deadline = time.monotonic() + LINGER_SECONDS
        while self.reading >= 0 and (left := deadline - time.monotonic()) > 0:
            self.attend(left)
        while True:
            detached = self.detached()
            if not (detached or self.reading >= 0 or is_locked("alive")):
                return ""
            if time.monotonic() > deadline:
                break
            self.attend_for(0.02)
        named = ", ".join(f"{process.name} (pid {process.pid})" for process in detached[:5]) or "a process"
        others = f" and {len(detached) - 5} more" if len(detached) > 5 else ""
        return f"detached and still running: {named}{others}; no task keeps its output or ends it, so kill it when done"

    def detached(self) -> list[offspring.Process]:
        """Known by the mark or, if they have emptied their environment, by a descriptor that they have inherited."""
        inherited = [self.alive] if is_locked("alive") else []
        if self.reading >= 0 and "tty" not in self.spec:  # all terminals' masters look like one file
            inherited.append(os.fstat(self.reading))
        return [
            process
            for process in offspring.younger_processes()
            if (process.is_marked(self.name) or (inherited and process.holds(inherited))) and not process.is_holon()
        ]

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


def offer_script(text: str) -> None:
    with open(os.memfd_create("script"), "wb", closefd=False) as file:
        file.write(text.encode())
        file.seek(0)
        os.dup2(file.fileno(), SCRIPT_DESCRIPTOR)
    os.set_inheritable(SCRIPT_DESCRIPTOR, True)


def signal_group(group: int, number: int) -> None:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        pass


def is_locked(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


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
    keeper.report(status, "; ".join(filter(None, (remark, keeper.drain()))))
