"""Large homes, written as a person or a script would write them."""

import json
import time

from benchmarks import BenchError
from benchmarks.holon import Holon
from benchmarks.program import rfc3339, write

DAY = 86_400

ITEM = """\
objective = "Get pull request {number} merged"
state = "{state}"
plan_status = "ready"
done_when = "CI passes and a reviewer has approved"
plan = "Push the branch, wait for CI, and answer the review."
todo_list = [{{ text = "Push the branch", state = "completed" }}, "Answer the review"]
"""
WAIT = 'wait = { wake = "external", reason = "CI has not reported yet" }\n'
BRIEF = """\
# Get pull request {number} merged

- WorkItem: pr-{number}
- Outcome: completed
- Ended: {ended}

## What was done

Pushed the branch, mended the two tests that failed in CI, and answered the review.

## Verification

CI passed, and the pull request is merged.
"""


def agent_names(count: int) -> list[str]:
    return ["main", *(f"agent-{number}" for number in range(1, count))]


def write_timer(holon: Holon, agent: str, name: str, due: float, summary: str) -> None:
    write(holon.agent(agent) / f"timers/{name}.toml", f'summary = "{summary}"\nat = "{rfc3339(int(due))}"\n')


def with_agents(holon: Holon, count: int, *, each: int = 10) -> Holon:
    """Every agent has `each` items that wait, and as many timers that are months off."""
    for agent in agent_names(count):
        for number in range(each):
            write(holon.agent(agent) / f"work-items/pr-{number}.toml", ITEM.format(number=number, state="open") + WAIT)
        for number in range(each):
            due = time.time() + (100 + number) * DAY
            write_timer(holon, agent, f"review-{number}", due, f"Review the dependencies, part {number}")
    holon.cli("tick")
    _expect(holon, "work-item", "readiness", "waiting", each)
    _expect(holon, "timer", "status", "active", each)
    return holon


def with_spending(holon: Holon, agents: int) -> Holon:
    """As if each agent had made a request today, which every wake must count against the home's limit."""
    now = rfc3339(time.time())
    charge = {"type": "charge", "at": now, "seq": 1, "model": "local/mock", "input": 3000, "output": 100}
    lines = (json.dumps(charge | {"agent": name, "family": name}) + "\n" for name in agent_names(agents))
    write(holon.home / f".holon/state/spending/{now[:10]}.jsonl", "".join(lines))
    return holon


def with_finished_items(holon: Holon, count: int) -> Holon:
    ended = rfc3339(int(time.time()) - DAY)
    for number in range(count):
        write(holon.agent() / f"work-items/pr-{number}.toml", ITEM.format(number=number, state="completed"))
        write(holon.agent() / f"briefs/pr-{number}.md", BRIEF.format(number=number, ended=ended))
    holon.cli("tick")
    _expect(holon, "work-item", "state", "completed", count)
    return holon


def with_backlog(holon: Holon, count: int) -> Holon:
    for number in range(count):
        write(holon.agent() / f"work-items/pr-{number}.toml", ITEM.format(number=number, state="open"))
    return holon


def with_finished_timers(holon: Holon, count: int) -> Holon:
    for number in range(count):
        text = f'summary = "Look at build {number} again"\nafter = "10m"\nstatus = "completed"\n'
        write(holon.agent() / f"timers/build-{number}.toml", text)
    holon.cli("tick")
    _expect(holon, "timer", "status", "completed", count)
    return holon


def with_active_timers(holon: Holon, count: int) -> Holon:
    """Of three kinds in turn. None is due for a month."""
    for number in range(count):
        due = time.time() + (40 + number % 300) * DAY
        day = time.gmtime(due)
        schedules = (
            f'at = "{rfc3339(int(due))}"',
            f'every = "{40 + number}d"',
            f'cron = "{number % 60} 9 {day.tm_mday} {day.tm_mon} *"',
        )
        text = f'summary = "Renew certificate {number}"\n{schedules[number % len(schedules)]}\n'
        write(holon.agent() / f"timers/renew-{number}.toml", text)
    holon.cli("tick")
    _expect(holon, "timer", "status", "active", count)
    return holon


def _expect(holon: Holon, kind: str, key: str, value: str, count: int) -> None:
    """Files that Holon had refused would cost it nothing, and flatter it."""
    found = [record.get(key) for record in json.loads(holon.cli(kind, "list", "--json").output)]
    if found != [value] * count:
        raise BenchError(f"`holon {kind} list` should show {count} with {key} {value}, but shows {found[:10]}")
