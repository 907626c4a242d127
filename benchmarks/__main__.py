"""Measure Holon and its peers in one run against one loopback model, and print a Markdown table."""

import argparse
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import (
    BenchError,
    checkpoints,
    cost,
    growth,
    machine,
    page,
    piles,
    processes,
    report,
    speed,
    venvs,
    weight,
    year,
)
from benchmarks.bench import Bench
from benchmarks.misbehaviour.table import NOT_MEASURED, misbehaviour
from benchmarks.model import Model
from benchmarks.report import Row

Part = Callable[[Bench], Iterator[Row]]

# In the order of running. The burst comes last because it gives every agent of the large home a turn.
PARTS: dict[str, Part] = {
    part.__name__: part
    for part in (
        *(speed.commands, speed.start, speed.latency, speed.timers, speed.tools, checkpoints.checkpoints),
        *(weight.memory, weight.idle, weight.request, weight.size, cost.cost),
        *(piles.backlog, piles.old_timers, piles.crowd, year.year),
        *(growth.growth, growth.history, page.page, growth.burst),
    )
}
ALL_PARTS = {misbehaviour.__name__: misbehaviour, **PARTS}  # the first has a table of its own
DISTRIBUTIONS = {"holon": "holon-home", "nanobot": "nanobot-ai", "hermes": "hermes-agent", "dbos": "dbos"}


def main() -> int:
    """Exit 1 if something could not be measured. A missed target is a result, not a failure."""
    options = _parse()
    if not options.offline:
        venvs.install(options.venvs, peers=options.peers)
        machine.go_offline([*sys.argv[1:], "--offline"])
    machine.raise_loopback()
    processes.adopt_orphans()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the daemons are ended then too
    _introduce(options)
    with tempfile.TemporaryDirectory(prefix="holon-bench-", dir=options.scratch) as scratch:
        bench = Bench(options.venvs, Path(scratch), Model(), options.peers, options.quick, options.agents)
        caught = _misbehaviour(bench) if misbehaviour.__name__ in options.only else ""
        rows = [row for name in PARTS if name in options.only for row in _run(name, bench)]
        # Printed now, since removing a crowd takes a while.
        if rows:
            print(report.header(), *rows, sep="\n", flush=True)
        if caught:
            print(f"\n{caught}", flush=True)
    return int(any(isinstance(row.outcome, str) for row in rows) or NOT_MEASURED in caught)


def _misbehaviour(bench: Bench) -> str:
    print("misbehaviour: ", end="", file=sys.stderr, flush=True)
    began = time.monotonic()
    table = misbehaviour(bench)
    print(f"{time.monotonic() - began:.0f} s", file=sys.stderr)
    return table


def _run(name: str, bench: Bench) -> list[Row]:
    print(f"{name}: ", end="", file=sys.stderr, flush=True)
    began = time.monotonic()
    rows: list[Row] = []
    try:
        rows.extend(PARTS[name](bench))
    except (BenchError, OSError) as error:
        rows.append(Row(name, "holon", str(error), ""))
    finally:
        processes.kill(processes.descendants(os.getpid()))
        bench.model.forget()
    print(f"{time.monotonic() - began:.0f} s", file=sys.stderr)
    return rows


def _introduce(options: argparse.Namespace) -> None:
    versions = [
        f"{distribution} {venvs.Venv(options.venvs / name).versions()[distribution]}"
        for name, distribution in DISTRIBUTIONS.items()
        if options.peers or name == "holon"
    ]
    print(f"{', '.join(versions)}.\n{machine.description()}; homes on {machine.disk_of(options.scratch)}.")
    print("Ratios are of medians. With fewer than 100 samples, p99 is the worst one.\n", flush=True)


def _parse() -> argparse.Namespace:
    def parts(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(ALL_PARTS):
            raise argparse.ArgumentTypeError(f"no part {min(unknown)!r}; choose from {', '.join(ALL_PARTS)}")
        return text.split(",")

    def folder(text: str) -> Path:
        return Path(text).expanduser().resolve()

    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:14}{part.__doc__}" for name, part in ALL_PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--only", type=parts, default=list(ALL_PARTS), metavar="PART,…", help="run these parts alone")
    add("--no-peers", dest="peers", action="store_false", help="neither install nor run the peers")
    add("--quick", action="store_true", help="take fewer samples")
    add("--agents", type=int, default=1000, metavar="N", help="in the largest home (default: 1000)")
    add("--venvs", type=folder, default=venvs.CHECKOUT / ".bench", metavar="DIR", help="kept (default: .bench)")
    add("--scratch", type=folder, default="/var/tmp", metavar="DIR", help="for homes, on a disk (default: /var/tmp)")
    add("--offline", action="store_true", help=argparse.SUPPRESS)  # the second start, inside the namespace
    options = parser.parse_args()
    if options.agents < 2:
        parser.error("--agents must be 2 or more")
    if not options.scratch.is_dir():
        parser.error(f"--scratch: {options.scratch} is not a folder")
    return options


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
