"""Starting afresh when Holon is upgraded under the daemon, whose runners would otherwise mix old modules with new."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from holon.core.text import one_line
from holon.drivers import log
from holon.home import daemon_code
from holon.home.layout import Home
from holon.system import installation
from holon.tasks.environment import HOLON

# In seconds.
THOROUGH_LOOK = 10
SETTLING = 1  # for which the installer must have been quiet
LONGEST_INSTALL = 30  # less than systemd's watchdog allows, together with the trial
LONGEST_TRIAL = 30
NEXT_TRIAL = 60  # after a failed one, in case only a dependency was missing

RESTART_STATUS = 75  # to systemd, a failure after which it starts the service again


class Upgrade:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.is_ready = False
        self._running = self._tried = installation.stamp()
        self._quick_stamp = installation.quick_stamp()
        self._look_at, self._try_at = time.monotonic() + THOROUGH_LOOK, 0.0
        self._trouble = ""
        self._inherited = _children()
        self._publish("")

    def has_come(self) -> bool:
        """Whether other code is installed, and works. It waits out an installer, so no runner starts meanwhile."""
        self._inherited = [pid for pid in self._inherited if not os.waitpid(pid, os.WNOHANG)[0]]
        quick_stamp, now = installation.quick_stamp(), time.monotonic()
        if quick_stamp == self._quick_stamp and now < self._look_at:
            return False
        self._quick_stamp, self._look_at = quick_stamp, now + THOROUGH_LOOK
        if (found := installation.stamp()) != self._running and (found != self._tried or now >= self._try_at):
            self._tried = _once_settled(found)
            self._note_trial(self._why_it_fails())
        elif found == self._running and self._trouble:  # the old files are back
            self._publish("")
        return self.is_ready

    def restart(self, *, is_managed: bool) -> NoReturn:
        """Once the sockets are closed. The lock goes with the old program."""
        log.say("Holon has been upgraded, so the daemon starts afresh")
        if is_managed:
            sys.exit(RESTART_STATUS)
        os.execv(HOLON[0], self._command)

    @property
    def _command(self) -> list[str]:
        return [*HOLON, "--home", str(self.home.path), "daemon", "run"]

    def _note_trial(self, trouble: str) -> None:
        if trouble and trouble != self._trouble:
            log.say(f"Holon's files have changed, but {trouble}; going on with the old code")
        self.is_ready, self._try_at = not trouble, time.monotonic() + NEXT_TRIAL
        self._publish(trouble)

    def _why_it_fails(self) -> str:
        import subprocess

        try:
            trial = subprocess.run([*self._command, "--try-out"], capture_output=True, timeout=LONGEST_TRIAL)
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"the new code does not start ({one_line(str(error), 200)})"
        last_line = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return f"the new code does not start ({one_line(last_line, 200)})" if trial.returncode else ""

    def _publish(self, trouble: str) -> None:
        self._trouble = trouble
        with suppress(OSError):  # a full disk must not end the daemon
            daemon_code.state(self.home, daemon_code.Statement(os.getpid(), self._running, trouble))


def _once_settled(stamp: int) -> int:
    """The installation's stamp, once it has stopped changing."""
    deadline = time.monotonic() + LONGEST_INSTALL
    while time.monotonic() < deadline:
        time.sleep(SETTLING)
        earlier, stamp = stamp, installation.stamp()
        if stamp == earlier:
            break
    return stamp


def _children() -> list[int]:
    """After a restart the process is the same, and the runners that were leaving are still its to reap."""
    with suppress(OSError):
        return [int(pid) for pid in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()]
    return []
