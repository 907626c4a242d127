"""How long Holon takes, beside its peers."""

import json
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from benchmarks import BenchError, homes, processes
from benchmarks.bench import Bench, attempt, in_turns
from benchmarks.holon import Holon
from benchmarks.model import Json, new_marker
from benchmarks.program import Program, Sandbox, write
from benchmarks.report import Outcome, Row, Samples, against

ROUNDS_PER_TURN = 40


def commands(bench: Bench) -> Iterator[Row]:
    """Quick commands, from start to exit, on the clock and in CPU time."""
    holon = homes.with_agents(bench.new(Holon), 1)
    ours = {
        "holon status": partial(holon.cli, "status"),
        "holon work-item list": partial(holon.cli, "work-item", "list"),
        "holon prompt": partial(homes.with_agents(bench.new(Holon), 1).cli, "prompt", "How is it going?"),
    }
    theirs = {f"{peer.name} status": partial(peer.cli, "status") for peer in bench.peers()}
    runs = ours | theirs
    spent: dict[str, Samples] = {name: [] for name in runs}

    def sample(name: str) -> float:
        finished = runs[name]()
        spent[name].append(finished.cpu_seconds)
        return finished.seconds

    clock = in_turns({name: partial(sample, name) for name in runs}, bench.repeats(15))
    cpu = {name: outcome if isinstance(outcome, str) else spent[name][1:] for name, outcome in clock.items()}
    for measure, found in (("Quick command", clock), ("Quick command, CPU", cpu)):
        peers = {name: found.pop(name) for name in theirs}
        yield from against(measure, "ms", found, peers, 0.12, "the fastest peer")


def timed(program: Program, *arguments: str) -> Callable[[], float]:
    return lambda: program.cli(*arguments).seconds


def start(bench: Bench) -> Iterator[Row]:
    """A one-shot command, from its start to its first model request."""

    def sample(program: Program) -> float:
        marker = new_marker()
        started = program.one_shot(f"Say hello: {marker}").started
        return bench.model.first_with(marker, timeout=0).arrived - started

    programs = [bench.new(Holon), *bench.peers()]
    found = in_turns({program.name: partial(sample, program) for program in programs}, bench.repeats(7))
    ours = {Holon.name: found.pop(Holon.name)}
    yield from against("One-shot, start to first request", "ms", ours, found, 0.12, "the fastest peer")


def latency(bench: Bench) -> Iterator[Row]:
    """A callback to a warm daemon, until the model request."""

    def measure(program: Program) -> Samples:
        with program.daemon() as daemon:
            return [program.message_latency(daemon) for _ in range(bench.repeats(20))]

    yield from against("Callback to model request", "ms", *bench.side_by_side(measure), 0.1, "the fastest peer")


def timers(bench: Bench) -> Iterator[Row]:
    """A timer's due time, until the model request."""

    def measure(program: Program) -> Samples:
        with program.daemon() as daemon:
            if program.poll_seconds:
                return _lateness_when_polled(program, bench.repeats(8))
            return [_lateness(program, daemon) for _ in range(1 + bench.repeats(10))][1:]

    yield from against("Timer lateness", "ms", *bench.side_by_side(measure), 0.2, "the best peer")


def _lateness(program: Program, daemon: int, lead: float = 1) -> float:
    marker, due = new_marker(), math.ceil(time.time() + lead)
    program.set_timer(due, marker)
    processes.wait_until_quiet(daemon)
    if time.time() > due:  # the work of setting it must not count as lateness
        return _lateness(program, daemon, 2 * lead)
    arrived = program.model.first_with(marker, since=due).arrived
    processes.wait_until_quiet(daemon)
    return arrived - due


def _lateness_when_polled(program: Program, count: int) -> Samples:
    """The due times are spread evenly over one period, so that luck with its phase does not decide the figure."""
    first = math.ceil(time.time()) + 5  # time for a slow command to set it
    due = {new_marker(): first + index * program.poll_seconds // count for index in range(count)}
    for marker, instant in due.items():
        program.set_timer(instant, marker)
    wait = partial(program.model.first_with, timeout=3 * program.poll_seconds)
    return [wait(marker, since=instant).arrived - instant for marker, instant in due.items()]


def tools(bench: Bench) -> Iterator[Row]:
    """A built-in tool round, from the model's reply to the next request, beside a step of dbos."""
    turns = 1 if bench.quick else 5
    calls: dict[str, Callable[[int], Json]] = {
        "GetWorkItem": lambda _: {},
        "UpdateWorkItem": lambda number: {"plan": f"Go on from step {number}."},
    }
    ours = {
        f"holon, {tool}": [seconds for _ in range(turns) for seconds in _rounds(bench.new(Holon), tool, arguments)]
        for tool, arguments in calls.items()
    }
    theirs: dict[str, Outcome] = {}
    if bench.with_peers:
        theirs["dbos, an empty step"] = attempt(lambda: _dbos_steps(bench, turns * ROUNDS_PER_TURN))
    yield from against("Tool round", "ms", ours, theirs, 2, "a dbos step")


def _rounds(holon: Holon, tool: str, arguments: Callable[[int], Json]) -> Samples:
    model = holon.model
    model.forget()
    model.calls.append(("CreateWorkItem", {"objective": "Count the steps", "plan_status": "ready"}))
    for number in range(1 + ROUNDS_PER_TURN):
        if number % 4 == 3:  # something new, or Holon would stop a model that is going in circles
            write(holon.workspace / str(number), "A file")
            model.calls.append(("ReadFile", {"path": str(number)}))
        model.calls.append((tool, arguments(number)))
    tools_called = [name for name, _ in model.calls]
    model.calls.append(("CompleteWorkItem", {"summary": "Counted."}))
    holon.one_shot("Count the steps.")
    results = [each["content"] for each in json.loads(model.requests[-1].body)["messages"] if each["role"] == "tool"]
    if model.calls or any("error" in json.loads(result.partition("\n")[0]) for result in results):
        raise BenchError(f"the calls of {tool} did not all succeed: {results[-1:]}")
    rounds = [later.arrived - earlier.answered for earlier, later in pairwise(model.requests)]
    return [seconds for name, seconds in zip(tools_called, rounds, strict=True) if name == tool][1:]  # one warms up


def _dbos_steps(bench: Bench, count: int) -> Samples:
    script = Path(__file__).with_name("dbos_steps.py")
    done = Sandbox(bench.venvs / "dbos", bench.scratch).run("python", "-I", str(script), str(count))
    return list(json.loads(done.output.splitlines()[-1]))
