"""An agent after a year of a one-minute timer. Its records are copies of one real firing, each with its own times."""

import json
import random
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import BenchError, processes
from benchmarks.bench import Bench, in_turns
from benchmarks.holon import Holon
from benchmarks.journal import SEGMENT_BYTES
from benchmarks.program import write
from benchmarks.report import Row, against, at_most

MINUTES = 365 * 24 * 60
FACT = "The spare key is under the blue flowerpot."
VARYING = re.compile(r'(?<="seq":)\d+|\d{4}-\d\d-\d\d[T ][\d:.]+|(?<=m-)[0-9a-f]{12}|(?<=Local time: )\w+')


def year(bench: Bench) -> Iterator[Row]:
    """Disk, `MemorySearch`, and the first wake without the cache, after a year of a one-minute timer."""
    minutes = MINUTES // 12 if bench.quick else MINUTES
    age = f"{minutes // 1440} days of a one-minute timer"
    fresh, old = _with_a_timer(bench), _aged(_with_a_timer(bench), minutes)
    on_disk = sum(path.stat().st_blocks * 512 for path in (old.home / ".holon").rglob("*"))
    yield at_most("The home on disk", age, "MiB", [on_disk], 60 * 2**20)
    for measure, take, most in (("`MemorySearch`, CPU", _search, 3), ("Wake without the cache, CPU", _cold_wake, 10)):
        found = in_turns({"a fresh agent": partial(take, fresh), age: partial(take, old)}, bench.repeats(10))
        yield from against(measure, "ms", {age: found.pop(age)}, found, most, "a fresh agent")
        if take is _search:
            peak = old.cli("tool", "MemorySearch", '{"query": "queue flowerpot"}').peak_bytes
            yield at_most("`MemorySearch`, peak memory", age, "MB", [peak], 80e6)


def _search(holon: Holon) -> float:
    search = holon.cli("tool", "MemorySearch", '{"query": "queue flowerpot"}')
    if FACT not in search.output:
        raise BenchError("the search did not find what was said on the first day")
    return search.cpu_seconds


def _cold_wake(holon: Holon) -> float:
    holon.cli("prompt", "How is it going?")
    shutil.rmtree(holon.agent() / "state/cache")
    return holon.cli("wake", "main").cpu_seconds


def _with_a_timer(bench: Bench) -> Holon:
    holon = bench.new(Holon)
    holon.cli("prompt", FACT)
    holon.cli("wake", "main")
    write(holon.agent() / "timers/queue.toml", 'every = "1s"\nsummary = "Look at the queue"\n')

    def has_fired_thrice() -> bool:
        holon.cli("wake", "main")
        return _segment(holon).read_text().count('"type":"firing_ended"') >= 3

    processes.wait_for(has_fired_thrice, "the timer to fire")
    return holon


def _aged(holon: Holon, minutes: int) -> Holon:
    lines = _segment(holon).read_text().splitlines()
    start = max(index for index, line in enumerate(lines) if '"type":"timer_fired"' in line)
    firing = [line.rpartition(',"crc"')[0] for line in lines[start:]]
    [spending] = (holon.home / ".holon/state/spending").glob("*.jsonl")
    charge = spending.read_text().splitlines()[-1]
    write(holon.agent() / "timers/queue.toml", 'every = "1m"\nsummary = "Look at the queue"\n')
    segment, seq, began = _segment(holon), len(lines), time.time() - 60 * (minutes + 2 * 1440)
    dice, data, charges = random.Random(1), bytearray(segment.read_bytes()), []
    for minute in count():
        at, message = began + 60 * minute, f"{dice.getrandbits(48):012x}"
        for line in firing:
            seq += 1
            data += _sealed(_copy(line, seq, at, message))
            at += 0 if '"more":true' in line else dice.uniform(0.005, 0.05)
        charges.append(_copy(charge, seq, at, message) + "\n")
        if len(charges) == 1440:
            write(spending.with_name(f"{datetime.fromtimestamp(at, UTC):%F}.jsonl"), "".join(charges))
            charges.clear()
        if len(data) >= SEGMENT_BYTES:
            segment.write_bytes(data)
            if minute >= minutes:  # only with a full segment, so that Holon begins the next, as it would have
                break
            segment, data = segment.with_name(f"{seq + 1:012}.jsonl"), bytearray()
    holon.cli("gc")
    if int(json.loads(holon.cli("tail", "--limit", "1", "--json").output)[-1]["id"]) < seq - len(firing):
        raise BenchError("Holon has not read the whole of the year's journal")
    return holon


def _segment(holon: Holon) -> Path:
    return holon.agent() / "state/journal/000000000001.jsonl"


def _copy(line: str, seq: int, at: float, message: str) -> str:
    when = datetime.fromtimestamp(round(at, 3), UTC)

    def anew(found: re.Match[str]) -> str:
        old = found[0]
        if line.endswith("m-", 0, found.start()):
            return message
        if old.isdigit():
            return str(seq)
        return f"{when:%A}" if old.isalpha() else when.isoformat(old[10], "microseconds")[: len(old)]

    return VARYING.sub(anew, line)


def _sealed(body: str) -> bytes:
    data = body.encode()
    return data + b',"crc":"%08x"}\n' % zlib.crc32(data)
