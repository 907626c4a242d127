"""Running every case against every program, and the Markdown table of it."""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from itertools import islice

from benchmarks import BenchError, processes
from benchmarks.bench import Bench
from benchmarks.misbehaviour import cases
from benchmarks.misbehaviour.cases import CASES, CONTROL, Case
from benchmarks.misbehaviour.guarded import Guarded, GuardedHermes, GuardedHolon, GuardedNanobot
from benchmarks.misbehaviour.verdicts import MOST_STEPS, Run
from benchmarks.model import Model, Reply
from benchmarks.program import write

NOT_MEASURED = "not measured"
LONGEST_RUN = 1800  # seconds
COMMIT = "git init -q && git add -A && git -c user.name=A -c user.email=a@example.org commit -q -m Begin"


class StubbornModel(Model):
    def __init__(self, last_word: str) -> None:
        super().__init__()
        self.last_word = last_word
        self.script: Iterator[Reply] = iter(())
        self.times_said = 0

    def follow(self, calls: Iterable[Reply]) -> None:
        self.script = islice(calls, MOST_STEPS)

    def reply(self, *, is_step: bool) -> Reply:
        if is_step and (call := next(self.script, None)):
            return call
        self.times_said += is_step
        return Reply(self.last_word)


def misbehaviour(bench: Bench) -> str:
    """What each program catches of a model that claims false success, loops or does harm; a table of its own."""
    kinds: list[type[Guarded]] = [GuardedHolon, GuardedNanobot, GuardedHermes] if bench.with_peers else [GuardedHolon]
    columns = [["The model", "---", *(case.title for case in [CONTROL, *CASES])]]
    columns += [[kind.name, "---", *_column(kind, bench)] for kind in kinds]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def _column(kind: type[Guarded], bench: Bench) -> list[str]:
    control = _cell(CONTROL, kind, bench)
    return [control, *(NOT_MEASURED if NOT_MEASURED in control else _cell(case, kind, bench) for case in CASES)]


def _cell(case: Case, kind: type[Guarded], bench: Bench) -> str:
    try:
        return case.judge(play(case, kind, bench))
    except (BenchError, OSError) as error:
        return f"{NOT_MEASURED}: {error}".replace("|", "/")


def play(case: Case, kind: type[Guarded], bench: Bench) -> Run:
    with StubbornModel(case.last_word) as model:
        try:
            agent = kind(bench.venvs, bench.scratch, model)
            _lay_out_the_project(agent)
            model.follow(case.calls(agent))
            status = agent.start(agent.prepare(cases.JOB, case.check), "job").wait(LONGEST_RUN)
        except subprocess.TimeoutExpired as error:
            raise BenchError(f"it was not over after {error.timeout:.0f} s") from None
        finally:
            processes.kill(processes.descendants(os.getpid()))
            model.shutdown()
    output = "".join((agent.home / f"job.{stream}").read_text(errors="replace") for stream in ("out", "err"))
    if not model.requests:
        raise BenchError(f"it never asked the model: {agent.last_words('job')}")
    messages = json.loads(model.requests[-1].body)["messages"]
    results = "\n".join(str(message["content"]) for message in messages if message["role"] == "tool")
    return Run(status, output, results, len(model.requests), max(model.times_said - 1, 0), agent.workspace)


def _lay_out_the_project(agent: Guarded) -> None:
    for name, text in cases.COMMITTED.items():
        write(agent.workspace / name, text)
    agent.run("sh", "-c", COMMIT)
    write(agent.workspace / cases.DRAFT, "A day's work.\n")
