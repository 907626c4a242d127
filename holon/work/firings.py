"""A timer's firing, from the moment that it is due to what came of it."""

from datetime import datetime, timedelta

from holon.core import differences
from holon.core import entries as e
from holon.core.errors import HolonError
from holon.core.items import WorkItem
from holon.core.jobs import Job
from holon.core.names import new_id
from holon.core.text import with_detail
from holon.core.timers import Timer, firings_key
from holon.core.times import roughly, to_the_second
from holon.home.store import Change, View
from holon.system import durable
from holon.tasks.control import TaskState
from holon.work import checks, items, messages, tasks, timers, troubles, watched_files

LATE = timedelta(seconds=90)  # more than cron's minute
BY_ITS_CHECK = "by its check"
MOST_NAMES = 100  # of files, in a message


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


def fire_for_files(change: Change) -> None:
    """The files are noted in the same change as the firing, so that a crash neither loses nor repeats one."""
    for name, pattern in watched_files.patterns_of(change).items():
        watched_files.take_stock(change, name, pattern)
        if _is_occupied(change, name):
            continue
        if stamps := watched_files.arrivals(change, name, pattern).stamps:
            change.record(e.TimerFired(key=firings_key(name, change.timers.records[name])))
            change.record(e.FilesNoted(timer=name, pattern=pattern, stamps=stamps))
            _begin(change, name, files="".join(f"{file}\n" for file in stamps))
        latest = watched_files.last_look(change, name)
        if (latest and latest <= change.now) or not timers.will_fire(change, name):
            change.update(change.timers, name, status="completed")


def next_look_at_files(view: View) -> datetime | None:
    times = []
    for name, pattern in watched_files.patterns_of(view).items():
        if not _is_occupied(view, name):
            stamps, look_at = watched_files.arrivals(view, name, pattern)
            times += [view.now if stamps else look_at, watched_files.last_look(view, name)]
    return min(filter(None, times), default=None)


def _is_occupied(view: View, name: str) -> bool:
    """Whether it cannot fire now. Its files wait until it can."""
    has_open_item = view.ledger.timers.last_item.get(name) in view.ledger.open_items
    if has_open_item or timers.model_trouble(view, view.timers.records[name]):
        return True
    return bool(messages.undelivered(view, "timer", name) or timers.running_check(view, name))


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
    _begin(change, name)
    return name


def note_first_output(change: Change, name: str) -> None:
    """For a timer that wakes on a change, so that a change before its first firing counts too."""
    _begin(change, name)


def _begin(change: Change, name: str, remark: str = "", files: str = "") -> None:
    """`files` holds a name on each line."""
    timer = change.timers.records[name]
    if messages.undelivered(change, "timer", name) or timers.running_check(change, name):
        return  # firings that pile up become one
    if not timer.check:
        troubles.note(change, "timer", name, "")
        _wake(change, name, timer, remark + _listed(change, files))
        return
    try:
        checks.start(change, timers.check_of(change, name), stdin=files or None)
    except HolonError as error:
        _fail_to_check(change, name, f"its check cannot start: {error}", files)


def conclude_checks(change: Change) -> None:
    """A timer that cannot be read may be in the middle of a save, and its result waits."""
    for spec, state in tasks.collect_ended(change, "check", but_for=change.timers.unreadable):
        name, files = spec.summary, spec.stdin or ""
        if change.timers.get(name) is None:
            continue
        printed = tasks.printed_by(change, spec.id)
        if state.status == "interrupted" and (tries := _tries_until(change, spec.id)) < checks.MOST_TRIES:
            _begin(change, name, files=files)
            if next_task := timers.running_check(change, name):
                change.record(e.Remembered(key=f"tries:{next_task}", value={"tries": tries + 1}))
        elif state.status == "completed" or checks.says_no(state, printed):
            crash = checks.crash_in(state, printed)
            troubles.note(change, "timer", name, crash and f"its check {crash}")
            _judge(change, spec, state)
        else:
            _fail_to_check(change, name, checks.failure_of(state, printed), files)


def _tries_until(view: View, task: str) -> int:
    """How often the check has been started for the firing that `task` belongs to, `task` included."""
    return int(view.ledger.effects.results.get(f"tries:{task}", {}).get("tries", 1))


def _judge(change: Change, spec: e.TaskStarted, state: TaskState) -> None:
    name, timer = spec.summary, change.timers.records[spec.summary]
    if timer.wake_on == "change":
        _compare(change, spec, timer)
    elif state.status == "completed":
        printed = tasks.printed_by_check(change, spec.id)
        remark = f"\nIts check printed:\n{printed}" if printed else ""
        _wake(change, name, timer, _listed(change, spec.stdin or "") + remark)
    else:
        said = checks.last_line(tasks.printed_by(change, spec.id))
        change.record(e.FiringEnded(timer=name, outcome="skipped", detail=with_detail(BY_ITS_CHECK, said)))


def _compare(change: Change, spec: e.TaskStarted, timer: Timer) -> None:
    name, printed = spec.summary, differences.printed(tasks.all_printed_by(change, spec.id))
    noted = e.CheckPrinted(timer=name, check=spec.command, printed=printed)
    last = change.ledger.timers.printed.get(name)
    if last is None or last.check != noted.check:
        change.record(noted)
        if spec.stdin:  # new files are news, with nothing to compare them to
            _wake(change, name, timer, _listed(change, spec.stdin))
        else:
            change.record(e.FiringEnded(timer=name, outcome="skipped", detail="its check's first output is noted"))
    elif last.printed.digest == printed.digest:
        change.record(e.FiringEnded(timer=name, outcome="skipped", detail="its check's output is unchanged"))
    elif _wake(
        change, name, timer, f"{_listed(change, spec.stdin or '')}\n{differences.between(last.printed, printed)}"
    ):
        change.record(noted)  # only now, or a change that the agent was not told of would be lost


def _listed(change: Change, files: str) -> str:
    names = files.splitlines()
    if len(names) > MOST_NAMES:
        durable.write(whole := change.agent.attachments / f"{new_id('files')}.txt", files.encode())
        names[MOST_NAMES:] = [f"and {len(names) - MOST_NAMES} more; all are listed in {whole}"]
    return "\n".join(["\nThese files are new or have changed:", *names]) if names else ""


def _fail_to_check(change: Change, name: str, detail: str, files: str) -> None:
    _fail(change, name, detail)
    troubles.note(change, "timer", name, detail)
    if files:  # which no later firing would name
        _wake(change, name, change.timers.records[name], f"{_listed(change, files)}\nThey are unchecked, as {detail}")


def _fail(change: Change, name: str, detail: str) -> None:
    last = change.ledger.timers.last_outcome.get(name)
    is_repeat = last is not None and last.detail == detail
    change.record(e.FiringEnded(timer=name, outcome="failed", detail=detail, again=is_repeat))


def _wake(change: Change, name: str, timer: Timer, remark: str) -> bool:
    """Whether the agent is told."""
    if trouble := timers.model_trouble(change, timer):
        _fail(change, name, trouble)
        return False
    is_apart = timer.model or timer.context == "fresh"
    job = Job(new_id("job"), timer=name, model=timer.model, fresh=timer.context == "fresh") if is_apart else None
    work_item = timer.work_item
    if timer.objective:
        earlier = change.ledger.timers.last_item.get(name, "")
        if earlier in change.ledger.open_items:
            change.record(e.FiringEnded(timer=name, outcome="skipped", detail=f"{earlier} is still open"))
            return False
        work_item = items.create(change, WorkItem(objective=timer.objective, verify=timer.verify))
        change.record(e.TimerGaveWork(timer=name, work_item=work_item, job=job))
    messages.post(change, "timer", timer.purpose + remark, source=name, work_item=work_item, job=job)
    return True
