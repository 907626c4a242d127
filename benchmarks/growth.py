"""How Holon fares as a home grows, beside itself when small."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from functools import partial

from benchmarks import BenchError, homes, journal, processes
from benchmarks.bench import Bench, in_turns
from benchmarks.holon import Holon
from benchmarks.model import new_marker
from benchmarks.report import Outcome, Row, against, at_most
from benchmarks.speed import timed

NEARLY_FLAT = 1.5
JOURNAL_ENTRIES = 100_000
FINISHED_ITEMS = 10_000
PARALLEL_AGENTS = 8  # the default of daemon.parallel_agents


def growth(bench: Bench) -> Iterator[Row]:
    """Wake latency, threads, memory, `tick` and `status`, with 1, 100 and 1,000 agents."""
    sizes = sorted({1, min(100, bench.most_agents), bench.most_agents})
    fleets = {f"{size:,} agent{'s' * (size > 1)}": bench.fleet(size) for size in sizes}
    latency: dict[str, Outcome] = {}
    threads: dict[str, Outcome] = {}
    memory: dict[str, Outcome] = {}
    for name, holon in fleets.items():
        with holon.daemon() as daemon:
            latency[name] = [holon.message_latency(daemon) for _ in range(bench.repeats(20))]
            tree = processes.tree(daemon)
            threads[name], memory[name] = [processes.threads(tree)], [processes.pss(tree)]
    yield from against_first("Wake latency", "ms", latency, NEARLY_FLAT)
    yield from against_first("Daemon's threads", "", threads, NEARLY_FLAT)
    yield from against_first("Daemon's memory, PSS", "MB", memory, NEARLY_FLAT)
    for command, most in (("tick", 3), ("status", 6)):
        found = in_turns({name: timed(holon, command) for name, holon in fleets.items()}, bench.repeats(10))
        yield from against_first(f"Idle `{command}`", "ms", found, most)


def history(bench: Bench) -> Iterator[Row]:
    """`holon wake` after a prompt, with a long journal and with many finished items."""
    agents = {
        "a fresh agent": bench.new(Holon),
        f"{JOURNAL_ENTRIES:,} entries": journal.with_entries(bench.new(Holon), JOURNAL_ENTRIES),
        f"{FINISHED_ITEMS:,} finished items": homes.with_finished_items(bench.new(Holon), FINISHED_ITEMS),
    }
    to_exit: dict[str, list[float]] = {name: [] for name in agents}

    def to_request(name: str) -> float:
        marker = new_marker()
        agents[name].cli("prompt", f"How is it going? {marker}")
        wake = agents[name].cli("wake", "main")
        to_exit[name].append(wake.seconds)
        return bench.model.first_with(marker, timeout=0).arrived - wake.started

    found = in_turns({name: partial(to_request, name) for name in agents}, bench.repeats(10))
    yield from against_first("`wake`, to model request", "ms", found, 1.5)
    exits = {name: outcome if isinstance(outcome, str) else to_exit[name][1:] for name, outcome in found.items()}
    yield from against_first("`wake`, to exit", "ms", exits, 1.5)


def burst(bench: Bench) -> Iterator[Row]:
    """A timer of each of 1,000 agents, all due in the same second."""
    holon, count = bench.fleet(bench.most_agents), bench.most_agents
    with holon.daemon() as daemon:
        servers = 1  # the other children are runners, or the spare one
        due = _set_burst(holon, daemon, homes.agent_names(count))
        fired: dict[bytes, float] = {}
        runners = [0]

        def have_all_fired() -> bool:
            runners.append(len(processes.children(daemon)) - servers)
            while bench.model.requests:
                request = bench.model.requests.pop(0)
                if request.arrived >= due and (agent := re.search(rb"Burst for (\S+) now", request.body)):
                    fired.setdefault(agent[1], request.arrived - due)
            has_stalled = time.time() > due + max(fired.values(), default=0) + 30
            return len(fired) == count or has_stalled

        processes.wait_for(have_all_fired, "the timers to fire", timeout=math.inf)
        processes.wait_until_quiet(daemon)
    measure = f"{count:,} timers in one second"
    yield Row(measure, "fired", [len(fired)], "", target="all", met=len(fired) == count)
    yield at_most(measure, "most runners seen at once", "", [max(runners)], PARALLEL_AGENTS)
    yield Row(measure, "lateness of each", list(fired.values()) or "none fired", "s")
    yield Row(measure, "until the last", [max(fired.values())] if fired else "none fired", "s")


def _set_burst(holon: Holon, daemon: int, agents: list[str]) -> int:
    """Return the due time. Every agent must be asleep again by then, so a few first show how long that takes."""

    def set_timers(names: list[str], due: float) -> None:
        for name in names:
            homes.write_timer(holon, name, "burst", due, f"Burst for {name} now")
        processes.wait_until_quiet(daemon)

    few, began = agents[:100], time.time()
    set_timers(few, began + homes.DAY)
    due = math.ceil(time.time() + 2 + 1.5 * (time.time() - began) * len(agents) / len(few))
    set_timers(agents, due)
    if time.time() >= due:
        raise BenchError("the timers came due before all were set; try again when the machine is quieter")
    return due


def against_first(measure: str, unit: str, found: Mapping[str, Outcome], most: float) -> list[Row]:
    (name, base), *rest = found.items()
    *grown, first = against(measure, unit, dict(rest), {name: base}, most, name)
    return [first, *grown]
