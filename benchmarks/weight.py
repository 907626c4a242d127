"""What Holon takes up, beside its peers: memory, CPU while idle, tokens and disk."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from benchmarks import BenchError, processes
from benchmarks.bench import Bench, attempt
from benchmarks.holon import Holon
from benchmarks.program import Program
from benchmarks.report import Outcome, Row, Samples, against, at_most
from benchmarks.venvs import Venv

# In seconds. Holon and hermes both look around once a minute, so whole minutes hold the same work at any phase.
IDLE_WINDOW = 120
QUICK_IDLE_WINDOW = 70


def memory(bench: Bench) -> Iterator[Row]:
    """Idle memory: of each daemon, after `holon tick`, and of a sleeping task's keeper."""

    def measure(program: Program) -> Samples:
        samples: Samples = []
        with program.daemon() as daemon:
            for _ in range(3):
                samples.append(processes.pss(processes.tree(daemon)))
                program.message_latency(daemon)
        return samples

    yield from against("Idle memory, PSS", "MB", *bench.side_by_side(measure), 0.3, "the lightest peer")
    yield at_most("Processes left", "holon tick, after a turn", "", [_left_by_tick(bench.new(Holon))], 0)
    yield from _keeper(bench.new(Holon))


def _left_by_tick(holon: Holon) -> int:
    holon.cli("prompt", "Is anything left running?")
    holon.cli("tick")
    left = processes.descendants(os.getpid())
    holon.model.first_with("Is anything left running?", timeout=0)
    return len(left)


def _keeper(holon: Holon) -> Iterator[Row]:
    holon.cli("task", "run", "Sleep", "--cmd", "sleep 600")
    keepers = processes.children(os.getpid())  # it has detached, and we have adopted it
    if len(keepers) != 1:
        raise BenchError(f"one task has left {len(keepers)} keepers")
    processes.wait_until_quiet(keepers[0])
    yield at_most("A sleeping task's keeper", "holon, RSS", "MB", [processes.rss(keepers)], 10e6)
    yield Row("A sleeping task's keeper", "holon, PSS", [processes.pss(keepers)], "MB")


def idle(bench: Bench) -> Iterator[Row]:
    """CPU time of the idle daemons, all in the same window."""
    window = QUICK_IDLE_WINDOW if bench.quick else IDLE_WINDOW
    ours = {f"holon, {bench.most_agents:,} agents": bench.fleet(bench.most_agents), "holon, 1 agent": bench.fleet(1)}
    programs: dict[str, Program] = {**ours, **{peer.name: peer for peer in bench.peers()}}
    with ExitStack() as running:
        started = {name: attempt(partial(running.enter_context, each.daemon())) for name, each in programs.items()}
        daemons = {name: pid for name, pid in started.items() if isinstance(pid, int)}
        before = {name: processes.cpu_seconds(pid) for name, pid in daemons.items()}
        time.sleep(window)
        found: dict[str, Outcome] = {name: str(why) for name, why in started.items()}
        for name, pid in daemons.items():
            per_minute = (processes.cpu_seconds(pid) - before[name]) * 60 / window
            found[name] = [per_minute] if pid in processes.children(os.getpid()) else "its daemon ended"
    holon = {name: found.pop(name) for name in ours}
    yield from against(f"Idle CPU, over {window} s", "ms/min", holon, found, 1, "the best peer")


def request(bench: Bench) -> Iterator[Row]:
    """The body of the default agent's first request."""

    def measure(program: Program) -> Samples:
        started = program.one_shot("hi").started
        return [len(bench.model.first_with("hi", since=started, timeout=0).body)]

    ours, theirs = bench.side_by_side(measure)
    yield at_most("First request", Holon.name, "kB", ours[Holon.name], 14_000)
    yield from (Row("First request", name, outcome, "kB") for name, outcome in theirs.items())


def size(bench: Bench) -> Iterator[Row]:
    """The files in site-packages, with dependencies and bytecode, without pip and setuptools."""

    def sizes(*names: str) -> dict[str, Outcome]:
        venvs = {name: Venv(bench.venvs / name) for name in names}
        return {f"{name}, {len(venv.versions())} packages": [venv.size()] for name, venv in venvs.items()}

    theirs = sizes(*(peer.name for peer in bench.peers()))
    yield from against("Installed size", "MB", sizes(Holon.name), theirs, 0.35, "the smallest agent peer")
    if bench.with_peers:  # a library to build on, so it is shown but sets no target
        yield from (Row("Installed size", name, outcome, "MB") for name, outcome in sizes("dbos").items())
