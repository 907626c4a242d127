"""Jobs with a schema. Once such a job has nothing left to do, its last reply must fit, or it is asked for again."""

from typing import TYPE_CHECKING

from holon.core import entries as e
from holon.core.errors import InvalidError
from holon.core.jobs import ASKING_FOR_RESULT, Job
from holon.core.ledger.results import OwedResult
from holon.home.layout import Agent
from holon.home.store import Change, View
from holon.system import durable
from holon.system.time_limit import OutOfTime, time_limit
from holon.work import messages

if TYPE_CHECKING:
    from holon.core.fitting import Verdict

MOST_REQUESTS = 4
SCHEMA_SECONDS = 10  # of CPU; a schema's patterns and references can take time that doubles with each character


def read_schema(data: bytes) -> str:
    from holon.core import fitting

    try:
        with time_limit(SCHEMA_SECONDS, of_cpu=True):
            return fitting.read_schema(data)
    except OutOfTime:
        raise InvalidError(f"it takes over {SCHEMA_SECONDS} s to check; use fewer $refs that repeat others") from None


def verdict_on(schema: str, reply: str) -> "Verdict":
    from holon.core import fitting

    try:
        with time_limit(SCHEMA_SECONDS, of_cpu=True):
            return fitting.judge(schema, reply)
    except OutOfTime:
        return fitting.Verdict(misfit=f"cannot be checked against the schema in {SCHEMA_SECONDS} s")


def keep_schema(agent: Agent, schema: str) -> str:
    """Gives the name for the job to carry, since a job is copied into many entries."""
    from hashlib import sha256

    name = f"{sha256(schema.encode()).hexdigest()[:20]}.json"
    durable.write(agent.schemas / name, schema.encode())
    return name


def schema_of(agent: Agent, job: Job) -> str:
    return (agent.schemas / job.schema).read_text("utf-8")


def ask_for(change: Change, job: Job, occasion: str = "When you have done what is asked above") -> None:
    text = (
        f"{occasion}, reply with only JSON that fits this JSON Schema, since a program reads the reply. "
        f"That holds for this one request.\n{schema_of(change.agent, job)}"
    )
    messages.post(change, "runtime", text, source=ASKING_FOR_RESULT, job=job)


def judge(change: Change, job: Job, reply: str) -> str:
    """At the end of each of its turns. Gives what the operator may be told: the JSON if it fits, or nothing."""
    verdict = verdict_on(schema_of(change.agent, job), reply)
    change.record(e.Judged(job=job.id, result=verdict.result, misfit=verdict.misfit if reply else ""))
    return verdict.result


def see_to(change: Change) -> None:
    for owed in list(change.ledger.owed_results.values()):
        if not _is_under_way(change, owed.job):
            _end_or_ask_again(change, owed)


def _items_of(view: View, job: Job) -> list[str]:
    return [name for name, owner in view.ledger.job_of.items() if owner == job and name in view.items.files]


def _is_under_way(view: View, job: Job) -> bool:
    ledger = view.ledger
    has_turn_to_come = any(one.job == job for one in ledger.pending) or any(one.job == job for one in ledger.waits)
    return ledger.job == job or has_turn_to_come or any(name in ledger.open_items for name in _items_of(view, job))


def _end_or_ask_again(change: Change, owed: OwedResult) -> None:
    job, last = owed.job, owed.last or e.Judged(job=owed.job.id)
    items = (change.items.get(name) for name in _items_of(change, job))
    misfit = last.misfit or "holds no JSON"
    if any(item is None or item.state != "completed" for item in items):
        change.record(e.JobEnded(job=job.id))
    elif last.result:
        change.record(e.JobEnded(job=job.id, result=last.result))
    elif owed.requests < MOST_REQUESTS:
        ask_for(change, job, f"Your last reply {misfit}. Do not do the work again; instead")
    else:
        remedy = "say more about it in the text, loosen the schema, or try another model"
        change.record(e.JobEnded(job=job.id, failure=f"after {owed.requests} tries, the reply {misfit}; {remedy}"))
