"""Run in Holon's venv, in a repository. Prints the seconds of checkpoints, journal entry included, as JSON."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from holon.core.ledger.checkpoints import Owner
from holon.home.layout import Home
from holon.home.store import Store
from holon.work import checkpoints

store, workspace = Store(Home(Path("~/.holon")).agent("main")), str(Path.cwd())


def seconds(act: Callable[[], object]) -> float:
    started = time.perf_counter()
    act()
    return time.perf_counter() - started


def take(owner: Owner | None) -> None:
    with checkpoints.holding(store):
        if trouble := checkpoints.take(store, workspace, owner).trouble:
            sys.exit(trouble)


times: dict[str, list[float]] = {
    "first": [seconds(lambda: take(None))],
    "unchanged": [],
    "changed": [],
    "git status": [],
}
for number in range(int(sys.argv[1])):
    times["unchanged"].append(seconds(lambda: take(Owner(workspace, "turn"))))
    Path(f"package0/module0/file{number % 20}.py").write_text(f"value = {number}\n")
    times["changed"].append(seconds(lambda: take(None)))
    times["git status"].append(seconds(lambda: subprocess.run(["git", "status"], capture_output=True, check=True)))
print(json.dumps(times))
