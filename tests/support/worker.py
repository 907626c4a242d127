"""A scripted agent for any number of items: it runs one command for each, may ask a question, and completes it."""

import json
import re
from collections import Counter

from support.model import call, say

WIDE_WINDOW = "context_tokens = 10_000_000"  # since it goes by its history


def worker(starts, pause=0):
    """Each command adds its item's id to the file `starts`. An item asks if its id begins with "ask"."""

    def answer(request):
        name = re.findall(r"Current WorkItem ([\w-]+)|No current WorkItem", request.told)[-1]
        results = {entry[1]: entry[2] for entry in request.history if entry[0] == "result"}
        calls = (one for entry in request.history if entry[0] == "assistant" for one in entry[2])
        made = {tool for id, tool, given in calls if f"[{name}]" in json.dumps(given) and "error" not in results[id]}
        if not name or (request.history[-1][0] == "result" and "error" in request.results[-1]):
            return say("Noted.")
        if f'answers="Go on with [{name}]?"' in request.told:  # a long sleep may have had the calls summarized away
            made |= {"ExecCommand", "WaitFor"}
        if "ExecCommand" not in made:
            return call("ExecCommand", cmd=f"echo {name} >> {starts}; sleep {pause} # [{name}]", yield_time_ms=60_000)
        if name.startswith("ask") and "WaitFor" not in made:
            return call("WaitFor", wake="operator_input", reason=f"Go on with [{name}]?")
        return call("CompleteWorkItem", summary=f"Did [{name}].")

    return answer


def check_nothing_is_doubled(journal, starts):
    def count(kind, key):
        return Counter(entry[key] for entry in journal if entry["type"] == kind)

    assert [entry["seq"] for entry in journal] == list(range(1, len(journal) + 1))
    delivered = Counter(name for entry in journal if entry["type"] == "delivered" for name in entry["messages"])
    for counts in (starts, delivered, count("briefed", "work_item"), count("task_ended", "id")):
        assert [name for name, times in counts.items() if times > 1] == []
    items = {entry["id"]: entry.get("work_item") for entry in journal if entry["type"] == "task_started"}
    for entry in journal:
        if entry["type"] == "task_ended" and entry["status"] == "completed":
            assert starts[items[entry["id"]]] == 1


def started(starts):
    return Counter(starts.read_text().split() if starts.exists() else ())
