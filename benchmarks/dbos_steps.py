"""Run in dbos's venv: print the seconds from each empty step of a workflow to the next, as JSON."""

import json
import sys
import time
from itertools import pairwise

from dbos import DBOS

DBOS(config={"name": "bench", "system_database_url": "sqlite:///steps.sqlite"})
instants: list[float] = []


@DBOS.step()
def step() -> None:
    instants.append(time.time())


@DBOS.workflow()
def workflow(steps: int) -> None:
    for _ in range(steps):
        step()


if __name__ == "__main__":
    DBOS.launch()
    workflow(20)  # to warm up
    instants.clear()
    workflow(int(sys.argv[1]) + 1)
    DBOS.destroy()
    print(json.dumps([later - earlier for earlier, later in pairwise(instants)]))
