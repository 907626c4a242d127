"""A timer's firing, from the moment that it is due to what came of it."""

from datetime import datetime, timedelta

from holon.core import entries as e
from holon.core.errors import HolonError
from holon.core.items import WorkItem
from holon.core.jobs import Job
from holon.core.names import new_id
from holon.core.text import one_line, with_detail
from holon.core.timers import Timer, firings_key
from holon.core.times import roughly, to_the_second
from holon.home.store import Change
from holon.tasks import environment
from holon.work import items, messages, tasks, timers, workspaces

LATE = timedelta(seconds=90)  # more than cron's minute
CHECK_TIMEOUT_MS = 300_000


def fire_due(change: Change, awake_since: datetime) -> None:
    for name, timer in list(change.timers.records.items()):
        if not (due := timers.next_firing(change, name)) or due > change.now:
            continue
        key, recent = firings_key(name, timer), next(timers.instants(change, name, awake_since - LATE), None)
        if timer.missed == "skip" and not (recent and recent <= change.now):
            change.record(e.TimerFired(key=key, missed=True))
            change.record(e.FiringEnded(timer=name, outcome="missed", detail=f"due at {to_the_second(due)}"))
        else:
            lateness = change.now - due
            is_late = lateness > LATE and timer.missed == "once"
            remark = f"\n(Late by {roughly(lateness)}: it was due at {to_the_second(due)}.)" if is_late else ""
            change.record(e.TimerFired(key=key))
            _begin(change, name, remark)
        if timers.next_firing(change, name) is None:
            change.update(change.timers, name, status="completed")


def fire_by_hand(change: Change, wanted: str) -> str:
    """An extra firing, which leaves the schedule as it is."""
    change.actor.require_operator("fire a timer")
    name = change.timers.find(wanted)
    timer = change.timers.records[name]
    if timer.status == "cancelled":
        raise HolonError(f'{name} is cancelled; set its status to "active" first')
    if firings_key(name, timer) not in change.ledger.timers.firings:
        timers.arm(change, name)
    change.record(e.TimerFired(key=firings_key(name, timer), by_hand=True))
    _begin(change, name, "")
    return name


def _begin(change: Change, name: str, remark: str) -> None:
    timer = change.timers.records[name]
    if messages.undelivered(change, "timer", name) or timers.running_check(change, name):
        return  # firings that pile up become one
    if timer.check:
        _start_check(change, name, timer)
    else:
        _wake(change, name, timer, remark)


def _start_check(change: Change, name: str, timer: Timer) -> None:
    argv, workspace = tasks.in_a_shell(timer.check), workspaces.of_agent(change)
    try:
        if sandbox := workspaces.sandbox(change, workspace):
            argv = sandbox.command(argv, change.agent.path)
        environment.for_task(change.agent, change.settings.agent)
    except HolonError as error:
        _fail(change, name, f"its check cannot start: {error}")
        return
    spec = e.TaskStarted(
        id=new_id("check"),
        role="check",
        summary=name,
        argv=argv,
        workdir=str(change.agent.path),
        output_bytes=change.settings.limit("task_output_bytes"),
        timeout_ms=CHECK_TIMEOUT_MS,
        env={"HOLON_WORKSPACE": str(workspace)},
    )
    tasks.start(change, spec)


def conclude_checks(change: Change) -> None:
    for spec, state in tasks.collect_ended(change, "check"):
        name, printed = spec.summary, tasks.printed_by(change, spec.id)
        timer = change.timers.records.get(name)
        if timer is None:
            continue
        if state.status == "interrupted":
            _begin(change, name, "")
        elif state.status == "completed":
            printed = tasks.printed_by_check(change, spec.id)
            _wake(change, name, timer, f"\nIts check printed:\n{printed}" if printed else "")
        elif state.exit_status == 1 and not printed.startswith("bwrap: "):  # as it exits when it cannot start
            change.record(e.FiringEnded(timer=name, outcome="skipped", detail="by its check"))
        else:
            last_line = (printed.strip().splitlines() or [""])[-1]
            _fail(change, name, with_detail(f"its check {state}", one_line(last_line)))


def _fail(change: Change, name: str, detail: str) -> None:
    last = change.ledger.timers.last_outcome.get(name)
    is_repeat = last is not None and last.detail == detail
    change.record(e.FiringEnded(timer=name, outcome="failed", detail=detail, again=is_repeat))


def _wake(change: Change, name: str, timer: Timer, remark: str) -> None:
    if trouble := timers.model_trouble(change, timer):
        _fail(change, name, trouble)
        return
    is_apart = timer.model or timer.context == "fresh"
    job = Job(new_id("job"), timer=name, model=timer.model, fresh=timer.context == "fresh") if is_apart else None
    work_item = timer.work_item
    if timer.objective:
        earlier = change.ledger.timers.last_item.get(name, "")
        if earlier in change.ledger.open_items:
            change.record(e.FiringEnded(timer=name, outcome="skipped", detail=f"{earlier} is still open"))
            return
        work_item = items.create(change, WorkItem(objective=timer.objective, verify=timer.verify))
        change.record(e.TimerGaveWork(timer=name, work_item=work_item, job=job))
    messages.post(change, "timer", timer.purpose + remark, source=name, work_item=work_item, job=job)
