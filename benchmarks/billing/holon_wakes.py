"""Run in Holon's venv. For some simulated seconds, wakes the agent whenever it is due, as a driver does."""

import sys
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.billing.clock import Clock
from holon.home.layout import Home
from holon.runtime.wake import wake
from holon.system import clock as holon_clock
from holon.work.waking import note


def main(seconds: float) -> None:
    clock, agent = Clock(Path.home()), Home(Path("~/.holon")).agent("main")
    holon_clock.now = lambda: datetime.fromtimestamp(round(clock.now(), 3), UTC)
    end = clock.now() + seconds
    while True:
        wake(agent, lambda entry: None)
        left = note.read(agent)
        due = left.agenda.due_at if left else None
        if due is None or due.timestamp() > end:
            return
        clock.move_to(max(due.timestamp(), clock.now() + 0.001))


if __name__ == "__main__":
    main(float(sys.argv[1]))
