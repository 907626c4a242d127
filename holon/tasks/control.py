"""Starting, inspecting and stopping a keeper from outside. `keeper.py` describes its folder."""

import fcntl
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import msgspec

from holon.core.entries import Spent, TaskStarted, TaskStatus
from holon.core.errors import DamageError, StorageError
from holon.core.text import one_line
from holon.home.layout import Agent, tilde
from holon.system import durable, locks

KEEPER = Path(__file__).with_name("start_keeper.py")
ORPHAN_GRACE_SECONDS = 2.0
CUT_OFF = "a reboot or a kill cut it off, perhaps part way; it has ended, and it was not run again"


class TaskState(msgspec.Struct):
    status: TaskStatus
    exit_status: int | None = None
    remark: str = ""
    ended_at: float | None = None
    spent: Spent = Spent()  # by a child
    is_damaged: bool = False

    @property
    def is_running(self) -> bool:
        return self.status == "running"

    def __str__(self) -> str:
        exited = "" if self.exit_status is None else f", exit status {self.exit_status}"
        return self.status + exited + (f" ({self.remark})" if self.remark else "")

    @property
    def ended(self) -> datetime | None:
        return None if self.ended_at is None else datetime.fromtimestamp(self.ended_at, UTC)


class Keeper:
    def __init__(self, agent: Agent, task: str) -> None:
        self.agent = agent
        self.folder = agent.tasks / task

    @property
    def lock(self) -> Path:
        return self.folder / "lock"

    def spec(self) -> TaskStarted:
        path = self.folder / "spec.json"
        try:
            return msgspec.json.decode(path.read_bytes(), type=TaskStarted)
        except (msgspec.MsgspecError, UnicodeError):
            raise DamageError(f"{tilde(path)}: the file is damaged") from None

    def launch(self, environment: dict[str, str], keys: list[str]) -> None:
        """Return once the command has started. Launching twice is safe: only one keeper wins the claim."""
        import subprocess

        self.agent.inbox.mkdir(exist_ok=True)  # for the bell
        keeper = subprocess.run(
            [sys.executable, "-I", "-S", KEEPER, self.folder, self.agent.bell],
            input="\n".join(keys).encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            start_new_session=True,
        )
        if keeper.stdout and not self.is_claimed():
            cause = one_line(keeper.stdout.decode(errors="replace").strip().splitlines()[-1])
            raise StorageError(f"task {self.folder.name} could not start ({cause}); it is tried again at the next wake")

    def is_claimed(self) -> bool:
        return (self.folder / "claim").exists()

    def state(self) -> TaskState:
        # A keeper locks, claims, reports and dies in that order, so looking in this order is never misled.
        lost = (self.is_claimed() or not self.folder.is_dir()) and locks.holder(self.lock) is None
        try:
            return msgspec.json.decode((self.folder / "exit.json").read_bytes(), type=TaskState)
        except FileNotFoundError:
            if lost:
                return TaskState("interrupted", remark=CUT_OFF)
            return TaskState("running")
        except (msgspec.MsgspecError, UnicodeError):
            remark = "how it ended is not known, since that record is damaged; it was not run again"
            return TaskState("interrupted", remark=remark, is_damaged=True)

    def wait(self, seconds: float, sleep: Callable[[float], None] = time.sleep) -> TaskState:
        """Until the task ends or the time is up. The longer it has run, the less often we look."""
        started = time.monotonic()
        while (state := self.state()).is_running and (waited := time.monotonic() - started) < seconds:
            sleep(min(0.001 + waited / 20, 0.2, seconds - waited))
        return state

    def stop(self) -> None:
        locks.signal_holder(self.lock, signal.SIGTERM)

    def discard(self) -> None:
        """Remove the folder of an engine or a check, once the journal has what matters of it."""
        durable.discard(self.folder)

    def offer_input(self) -> None:
        locks.signal_holder(self.lock, signal.SIGUSR1)

    def end_orphans(self, state: TaskState) -> None:
        """End a command that outlived its keeper. The lock that it inherited proves that the ids are still its own."""
        if state.ended_at is not None:
            return
        with suppress(OSError, ValueError), open(self.folder / "alive", "rb") as alive:
            if not _is_locked(alive):
                return
            group, session = map(int, (self.folder / "claim").read_text().split())
            if _session_of(group) in (session, None):
                os.killpg(group, signal.SIGTERM)  # `srun` gives its job back on this, and cannot on SIGKILL
                deadline = time.monotonic() + ORPHAN_GRACE_SECONDS
                while _is_locked(alive) and time.monotonic() < deadline:
                    time.sleep(0.01)
                os.killpg(group, signal.SIGKILL)


def _is_locked(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except ProcessLookupError:
        return None
