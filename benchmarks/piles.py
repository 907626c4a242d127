"""What piles up over the years, in CPU time: a backlog, timers, and agents."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from benchmarks import BenchError, homes, processes
from benchmarks.bench import Bench, in_turns
from benchmarks.growth import NEARLY_FLAT, against_first
from benchmarks.holon import Holon
from benchmarks.model import new_marker
from benchmarks.report import Row

BACKLOGS = (100, 2000)
ITEMS_TAKEN = 80  # of either backlog, so that the model's history is as long for both
FINISHED_TIMERS = 5000
ACTIVE_TIMERS = 1000
CROWD = 10_000
QUICK_CROWD = 1000


def backlog(bench: Bench) -> Iterator[Row]:
    """CPU time for one item, out of a backlog of 100 and of 2,000."""
    measures = {f"a backlog of {size:,}": partial(_for_each_item, bench, size) for size in BACKLOGS}
    yield from against_first("An item, CPU", "ms", in_turns(measures, 1 if bench.quick else 3), NEARLY_FLAT)


def _for_each_item(bench: Bench, size: int) -> float:
    """From the runner's first request on. Its start is paid once, however many items follow."""
    holon, model = homes.with_backlog(bench.new(Holon), size), bench.model
    model.forget()
    model.calls.extend([("CompleteWorkItem", {"summary": "Merged."})] * size)
    runner = holon.start(["holon", "wake", "main"], "wake")
    deadline = time.monotonic() + holon.longest_command

    def spent_by(requests: int) -> tuple[float, int]:
        with model.news:  # the model answers nothing meanwhile, so the runner gets no further
            while not model.news.wait_for(lambda: len(model.requests) >= requests, timeout=1):
                if runner.poll() is not None or time.monotonic() > deadline:
                    raise BenchError(f"the runner has stopped working: {holon.last_words('wake')}")
            return processes.cpu_seconds(runner.pid), len(model.requests)

    try:
        (before, first), (after, last) = spent_by(2), spent_by(2 + ITEMS_TAKEN)
    finally:
        runner.kill()
        runner.wait()
    if len(list((holon.agent() / "briefs").glob("*.md"))) < last - 1:
        raise BenchError("a request has not completed an item")
    return (after - before) / (last - first)


def old_timers(bench: Bench) -> Iterator[Row]:
    """CPU time of `holon wake` after a prompt, with 5,000 finished timers and with 1,000 active ones."""
    agents = {
        "no timers": bench.new(Holon),
        f"{FINISHED_TIMERS:,} finished timers": homes.with_finished_timers(bench.new(Holon), FINISHED_TIMERS),
        f"{ACTIVE_TIMERS:,} active timers": homes.with_active_timers(bench.new(Holon), ACTIVE_TIMERS),
    }

    def wake(holon: Holon) -> float:
        marker = new_marker()
        holon.cli("prompt", f"How is it going? {marker}")
        seconds = holon.cli("wake", "main").cpu_seconds
        bench.model.first_with(marker, timeout=0)
        return seconds

    found = in_turns({name: partial(wake, holon) for name, holon in agents.items()}, bench.repeats(15))
    none, finished, active = found.items()
    yield from against_first("`wake`, CPU", "ms", dict([none, finished]), NEARLY_FLAT)
    yield from against_first("`wake`, CPU", "ms", dict([none, active]), 2)[1:]


def crowd(bench: Bench) -> Iterator[Row]:
    """A callback's latency and CPU time, and the daemon's memory, with 10,000 agents (1,000 if quick)."""
    crowds = {}
    for size in (1, QUICK_CROWD if bench.quick else CROWD):
        holon = bench.new(Holon)
        holon.longest_command = 3600  # for the first wake of each
        crowds[f"{size:,} agent{'s' * (size > 1)}"] = homes.with_spending(homes.with_agents(holon, size, each=1), size)
    repeats = bench.repeats(30)
    with ExitStack() as running:
        daemons = {name: running.enter_context(holon.daemon()) for name, holon in crowds.items()}
        before = {name: processes.cpu_seconds(pid) for name, pid in daemons.items()}
        latency = in_turns({name: partial(crowds[name].message_latency, pid) for name, pid in daemons.items()}, repeats)
        cpu = {name: [(processes.cpu_seconds(pid) - before[name]) / (1 + repeats)] for name, pid in daemons.items()}
        memory = {name: [processes.pss(processes.tree(pid))] for name, pid in daemons.items()}
    yield from against_first("Wake latency, in a crowd", "ms", latency, NEARLY_FLAT)
    yield from against_first("A callback and its wake, CPU", "ms", cpu, NEARLY_FLAT)
    yield from against_first("Daemon's memory in a crowd, PSS", "MB", memory, NEARLY_FLAT)
