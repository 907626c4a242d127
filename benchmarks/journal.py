"""A long journal, made of copies of one real turn, since living through so many would take minutes."""

import json
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import BenchError
from benchmarks.holon import Holon
from benchmarks.model import Json
from benchmarks.program import rfc3339, write

SEGMENT_BYTES = 2 * 2**20
TURNS_PER_SUMMARY = 100
SECONDS_PER_ENTRY = 60
IDS = re.compile(r"\b(m-|call_)[0-9a-f]{6}(?=[0-9a-f]{6}\b)")  # the first half of a message's or a call's id
SUMMARY = {"type": "compacted", "text": "Notes on earlier turns: each night's build log was read.", "kept": 0}


def with_entries(holon: Holon, count: int) -> Holon:
    """The journal ends with a summary, so a wake pays for its length and not for a longer request."""
    folder = holon.agent() / "state/journal"
    write(holon.workspace / "build.log", "".join(f"tests/test_{number}.py passed\n" for number in range(20)))
    _take_turn(holon)
    opening = _lines(folder)
    _take_turn(holon)
    turn = _lines(folder)[len(opening) :]
    shutil.rmtree(folder)
    shutil.rmtree(holon.agent() / "state/cache")
    _write_segments(folder, list(_history(opening, turn, count)))
    holon.cli("tick")
    holon.cli("gc")
    if int(json.loads(holon.cli("tail", "--limit", "1", "--json").output)[-1]["id"]) < count:
        raise BenchError("Holon has not read the whole of the long journal")
    return holon


def _take_turn(holon: Holon) -> None:
    holon.model.calls.append(("ReadFile", {"path": str(holon.workspace / "build.log")}))
    holon.cli("prompt", "Read last night's build log, and tell me if anything failed.")
    holon.cli("wake", "main")


def _lines(folder: Path) -> list[str]:
    return [line for segment in sorted(folder.glob("*.jsonl")) for line in segment.read_text().splitlines()]


def _history(opening: list[str], turn: list[str], count: int) -> Iterator[Json]:
    yield from map(json.loads, opening)
    copies = count // len(turn) + 1
    for copy in range(1, copies + 1):
        for entry in (json.loads(IDS.sub(rf"\g<1>{copy:06x}", line)) for line in turn):
            if entry["type"] == "turn_ended" and (copy % TURNS_PER_SUMMARY == 0 or copy == copies):
                yield SUMMARY
            yield entry


def _write_segments(folder: Path, entries: list[Json]) -> None:
    began = time.time() - SECONDS_PER_ENTRY * len(entries)
    lines: list[str] = []
    size = 0
    for seq, entry in enumerate(entries, 1):
        entry.pop("crc", None)  # a line with none is read as it is
        stamped = entry | {"seq": seq, "at": rfc3339(began + SECONDS_PER_ENTRY * seq)}
        lines.append(json.dumps(stamped, separators=(",", ":")) + "\n")
        size += len(lines[-1])
        if seq == len(entries) or (size >= SEGMENT_BYTES and not entry.get("more")):
            write(folder / f"{seq - len(lines) + 1:012}.jsonl", "".join(lines))
            lines, size = [], 0
