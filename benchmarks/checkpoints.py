"""What checkpoints cost in a large repository."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.holon import Holon
from benchmarks.program import write
from benchmarks.report import Row, against

FILES = 10_000
FILES_PER_FOLDER = 20


def checkpoints(bench: Bench) -> Iterator[Row]:
    """A checkpoint of a 10,000-file repository, beside `git status`."""
    holon = bench.new(Holon)
    for number in range(FILES):
        folder = f"package{number // 1000}/module{number // FILES_PER_FOLDER}"
        write(holon.workspace / folder / f"file{number}.py", f"value = {number}\n" * 100)
    write(holon.workspace / ".gitignore", "__pycache__/\n*.pyc\n/build\n")
    time.sleep(1)  # git reads again any file that is as new as its index
    holon.run("git", "init", "--quiet")
    holon.run("git", "add", "--all")
    holon.run("git", "-c", "user.name=a", "-c", "user.email=a@b", "-c", "gc.auto=0", "commit", "--quiet", "-m", "All")
    holon.cli("agent", "create", "main")
    script = Path(__file__).with_name("checkpoint_times.py")
    times = json.loads(holon.run("python", "-I", str(script), str(bench.repeats(30))).output)
    ours = {"holon, nothing changed": times["unchanged"], "holon, one file changed": times["changed"]}
    yield from against("Checkpoint", "ms", ours, {"git status": times["git status"]}, 3, "`git status`")
    yield Row("Checkpoint", "holon, the first", times["first"], "s")
