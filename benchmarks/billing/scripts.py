"""What the model says. Each program gets the same work, in the words and with the tools that its own prompt teaches."""

import json
import random
import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from benchmarks import BenchError
from benchmarks.billing.caching import Json, blocks_of
from benchmarks.program import write

CODING_TASK = "Port the modules under src/ to the new billing interface, and check the test log after each."
TIMER_TASK = "Check whether the nightly build has failed, and tell me only if it has."

# A round of the session reads two modules, writes one and runs a command. These sizes make a step about 1,500 tokens.
STEPS_PER_ROUND = 4
LINES_READ, LINES_WRITTEN, LINES_OF_LOG = 140, 55, 70
NOUNS = ("account", "invoice", "balance", "payment", "refund", "customer", "discount", "currency", "period", "total")


@dataclass(frozen=True)
class Dialect:
    read_tool: str
    write_tool: str
    shell_tool: str
    shell_argument: str
    silence: str  # what its prompt says to reply when there is nothing to report
    asks_for_summary: str  # words by which to know that request


class Script(ABC):
    summary: str

    def __init__(self, dialect: Dialect, wanted_steps: int) -> None:
        self.dialect = dialect
        self.wanted_steps = wanted_steps
        self.steps = 0

    def reply(self, request: Json) -> Json:
        """A program's own chores are answered in one request each, and are not steps."""
        asked = json.dumps([request.get("system"), blocks_of(request["messages"][-1]["content"])[-1]])
        if self.dialect.asks_for_summary in asked:
            return _text(self.summary)
        if "You are running Dream" in asked:  # nanobot's upkeep of its memory files
            return _text("The memory is already current, so no update was needed.")
        if "You are a notification gate" in asked:  # nanobot's, whose prompt says to suppress a routine status
            return _call("evaluate_notification", should_notify=False)
        self.steps += 1
        return self.step(request)

    @abstractmethod
    def step(self, request: Json) -> Json: ...


class Session(Script):
    """One turn, in which every step but the last calls a tool."""

    summary = "\n".join(
        f"- src/old_{number}.py was read and ported to the new billing interface, and its tests passed."
        for number in range(50)
    )

    def prepare(self, workspace: Path) -> None:
        for step in range(1, self.wanted_steps):
            if step % STEPS_PER_ROUND in (1, 2):
                write(workspace / f"src/old_{step}.py", _source(step, LINES_READ))
            elif step % STEPS_PER_ROUND == 0:
                write(workspace / f"logs/tests_{step}.log", _log(step))

    def step(self, request: Json) -> Json:
        step, dialect = self.steps, self.dialect
        self._check_last_result(request)
        if step >= self.wanted_steps:
            return _text("All the modules are ported, and their tests pass.")
        if step % STEPS_PER_ROUND in (1, 2):
            return _call(dialect.read_tool, path=f"src/old_{step}.py")
        if step % STEPS_PER_ROUND == 3:
            return _call(dialect.write_tool, path=f"src/new_{step}.py", content=_source(step, LINES_WRITTEN))
        return _call(dialect.shell_tool, **{dialect.shell_argument: f"cat logs/tests_{step}.log"})

    def _check_last_result(self, request: Json) -> None:
        """A call that failed would keep the session small, and flatter the program."""
        last = self.steps - 1
        expected = f"new_{last}.py" if last % STEPS_PER_ROUND == 3 else _last_line(last)
        latest = json.dumps(request["messages"][-2:])
        if last and expected not in latest:
            raise BenchError(f"the result of step {last} was not sent to the model: {latest[-200:]}")


class QuietTimer(Script):
    """It answers at once, without a call that would look at the build: the fewest requests that a firing can take."""

    summary = (
        "- The operator wants the nightly build checked every 15 minutes, and to be told only if it fails.\n"
        "- Every check so far found it passing. Nothing is open; the next action is the next check."
    )

    def step(self, request: Json) -> Json:
        if self.dialect.silence not in json.dumps(request, ensure_ascii=False):
            raise BenchError(f"its prompt does not teach the model to reply {self.dialect.silence!r}")
        return _text(self.dialect.silence)


class TalkingTimer(QuietTimer):
    """No two lines are the same, as a real model's would not be, so a program cannot drop them as repeats."""

    def step(self, request: Json) -> Json:
        return _text(f"Check {self.steps}: the nightly build is still passing, and nothing has changed.")


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _call(tool: str, **arguments: object) -> Json:
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", "name": tool, "input": arguments}


def _source(step: int, lines: int) -> str:
    """Different at each step, or a program could take the session for a loop."""
    dice = random.Random(step)
    body = ["{}_{} = convert({}.{}, {})".format(*dice.choices(NOUNS, k=5)) for _ in range(lines)]
    return "\n".join([*body, _last_line(step), ""])


def _log(step: int) -> str:
    dice = random.Random(step)
    body = ["tests/test_{}.py::test_{}_of_{} PASSED".format(*dice.choices(NOUNS, k=3)) for _ in range(LINES_OF_LOG)]
    return "\n".join([*body, _last_line(step), ""])


def _last_line(step: int) -> str:
    return f"# end of part {step}."
