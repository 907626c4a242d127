"""What each journal entry does to the ledger."""

from typing import TypeVar

from msgspec.structs import replace

from holon.core import entries as e
from holon.core.ledger import Callback, Effort, Ledger, Measure, Task, Turn
from holon.core.spend import Spent, spent_by
from holon.core.timers import Firings

T = TypeVar("T")

AFTER_APPROVAL = "not run: an earlier call awaits approval"
CUT_OFF = "\n[cut off by the output limit]"
REMEMBERED_KEYS = 5000
REMEMBERED_SCHEDULES = 2000
REMEMBERED_WAITS = 20  # for each item
REMEMBERED_INSTRUCTIONS = 200  # for each item: the first and the last
IMPLAUSIBLE_RATIO = 8  # bytes for a token; prose and code have 3 to 5
REMEMBERED_FILES = 500
REMEMBERED_DELIVERIES = 10_000  # for each callback
REMEMBERED_ENDED_CALLBACKS = 50


def add(ledger: Ledger, entry: e.Entry) -> None:
    ledger.seq = entry.seq
    if isinstance(entry, e.Effect):
        ledger.unapplied.append(entry)
    if isinstance(entry, e.Message | e.Reply | e.TurnEnded):
        ledger.active_at = entry.at
    if ledger.turn:
        _add_to_turn(ledger, ledger.turn, entry)
    _add_to_models(ledger, entry)
    _add_to_agent(ledger, entry)
    _add_to_documents(ledger, entry)
    _add_to_efforts(ledger, entry)
    _add_to_uncommitted(ledger, entry)
    _add_to_timers(ledger, entry)
    _add_to_tasks(ledger, entry)
    _add_to_callbacks(ledger, entry)


def _add_to_models(ledger: Ledger, entry: e.Entry) -> None:
    spenders: list[Turn | Effort] = [one for one in (ledger.turn, ledger.started.get(ledger.current)) if one]
    match entry:
        case e.Reply() | e.Compacted() if usage := entry.usage:
            ledger.spent = {entry.at.date().isoformat(): ledger.spent_on(entry.at).plus(spent_by(usage))}
            ledger.spent_ever = ledger.spent_ever.plus(spent_by(usage))
            for spender in spenders:
                spender.spent = spender.spent.plus(spent_by(usage))
            if isinstance(entry, e.Reply) and usage.bytes and not usage.estimated:
                for other in ledger.models.values():
                    other.truncates = False
                measure, ratio = ledger.models.setdefault(entry.model, Measure()), usage.bytes / usage.input
                measure.bytes_per_token, measure.truncates = min(max(ratio * 0.9, 1), 4), ratio > IMPLAUSIBLE_RATIO
        case e.Overflowed():
            ledger.models.setdefault(entry.model, Measure()).most_bytes = entry.bytes * 4 // 5
        case e.ModelFailed():
            ledger.failed[entry.model] = entry
        case e.SetupSeen() | e.Started(on_trial=False):
            ledger.failed, ledger.models = {}, {}
    if isinstance(entry, e.Started) and entry.by_operator and ledger.parked and ledger.turn:
        ledger.turn.steps = 0
        for spender in spenders:
            spender.spent = Spent()


def _add_to_agent(ledger: Ledger, entry: e.Entry) -> None:
    match entry:
        case e.Message():
            ledger.pending.append(entry)
        case e.Delivered() | e.Withdrawn():
            gone = set(entry.messages)
            ledger.pending = [message for message in ledger.pending if message.id not in gone]
        case e.TurnStarted():
            ledger.turn = Turn(entry.seq, entry.work_item, job=entry.job)
            _pick(ledger, entry)
        case e.Picked():
            _pick(ledger, entry)
        case e.AgentWaits():
            ledger.waits = [other for other in ledger.waits if other.job != entry.job] + [entry] * bool(entry.wait)
        case e.Parked():
            ledger.parked = entry
        case e.Stopped():
            ledger.stopped, ledger.stopped_with_parent = True, entry.with_parent
        case e.Started():
            ledger.stopped, ledger.stopped_with_parent, ledger.parked = False, False, None
        case e.Remembered():
            _remember(ledger.remembered, entry.key, entry.value, REMEMBERED_KEYS)
        case e.Problems():
            ledger.problems = entry.problems
        case e.SetupSeen():
            ledger.setup = entry.digests
        case e.Applied():
            ledger.unapplied = []


def _add_to_turn(ledger: Ledger, turn: Turn, entry: e.Entry) -> None:
    match entry:
        case e.Delivered():
            delivered = [message for message in ledger.pending if message.id in entry.messages]
            turn.heeded += [] if turn.messages else entry.messages
            turn.messages += delivered
            turn.progressed |= any(message.origin == "operator" for message in delivered)
            if entry.text:
                ledger.history.append(entry)
                turn.told = True
        case e.Heeded():
            turn.heeded += entry.messages
        case e.Reply():
            ledger.history.append(entry)
            turn.calls, turn.step, turn.ending = list(entry.calls), entry.seq, not entry.calls
            turn.reply = (entry.text + CUT_OFF * entry.cut_off) if entry.text else turn.reply
            turn.steps += 1
            turn.failures, turn.alerted = 0, False
            turn.result_room, turn.overflows, turn.compactions = entry.result_room, 0, 0
        case e.Compacted():
            history = ledger.history
            _put_back_unseen(ledger, turn, history[: len(history) - entry.kept])
            history[: len(history) - entry.kept] = [e.Delivered(messages=[], text=entry.text)]
            turn.told, turn.compactions = False, turn.compactions + 1
        case e.Overflowed():
            turn.overflows, turn.compactions = turn.overflows + 1, 0
        case e.ToolResult() if turn.calls:
            ledger.history.append(entry)
            ledger.remembered.pop(turn.key_of(turn.calls.pop(0)), None)
            if not turn.calls and turn.step > turn.crashed_at:  # a whole step without a crash
                turn.crashes = 0
        case e.Yielded():
            turn.ending, turn.silent = True, entry.silent
            if entry.at_once:
                turn.calls[1:] = [replace(call, problem=AFTER_APPROVAL) for call in turn.calls[1:]]
        case e.Changed(kind="work_item") | e.Seen(kind="work_item") if entry.id == turn.work_item:
            turn.progressed = True
        case e.TaskStarted(role="engine"):
            turn.engine = entry.id
        case e.Created() | e.TaskStarted() | e.CallbackCreated() if turn.job and (turn.calls or turn.engine):
            _remember(ledger.job_of, entry.id, turn.job, REMEMBERED_KEYS)
        case e.TaskEnded() | e.TaskStopping() if entry.id == turn.engine:
            turn.engine = ""
        case e.Paused():
            turn.paused = entry
            turn.failures += entry.retry_at is not None
        case e.Parked():
            turn.paused = e.Paused()
            turn.failures += 1
            turn.alerted = True
        case e.Stopped():
            turn.paused = e.Paused()
        case e.Started(on_trial=False):
            turn.paused = e.Paused()
            turn.failures = turn.crashes = turn.overflows = 0
            turn.alerted = False
        case e.Resumed():
            turn.paused = None
            if entry.crashed:
                turn.crashes, turn.crashed_at = turn.crashes + 1, entry.seq
        case e.TurnEnded():
            ledger.turn = None
            _forget_finished_jobs(ledger)
            if effort := ledger.started.get(turn.work_item):
                effort.stalls = 0 if turn.progressed else effort.stalls + 1


def _put_back_unseen(ledger: Ledger, turn: Turn, dropped: list[e.History]) -> None:
    """Messages that no reply has followed were never read: their request overflowed."""
    unseen = {
        name for entry in dropped if isinstance(entry, e.Delivered) and entry.seq > turn.step for name in entry.messages
    }
    ledger.pending[:0] = [message for message in turn.messages if message.id in unseen]
    turn.messages = [message for message in turn.messages if message.id not in unseen]


def _add_to_documents(ledger: Ledger, entry: e.Entry) -> None:
    match entry:
        case e.Created() | e.Seen() if entry.values is not None:
            ledger.seen[entry.kind][entry.id] = dict(entry.values)
        case e.Seen():
            ledger.seen[entry.kind].pop(entry.id, None)
            if entry.kind == "work_item":
                ledger.started.pop(entry.id, None)
                ledger.instructions.pop(entry.id, None)
                if ledger.current == entry.id:
                    ledger.current = ""
                    if ledger.turn:
                        ledger.turn.ended_item = entry.id
        case e.Changed() if entry.id in ledger.seen[entry.kind]:
            ledger.seen[entry.kind][entry.id] |= entry.values
        case e.Renamed():
            _rekey(ledger.seen[entry.kind], entry)
            _rekey(ledger.job_of, entry)
            (_rename_item if entry.kind == "work_item" else _rename_timer)(ledger, entry)


def _rename_item(ledger: Ledger, entry: e.Renamed) -> None:
    _rekey(ledger.started, entry)
    _rekey(ledger.instructions, entry)
    ledger.current = entry.new if ledger.current == entry.old else ledger.current
    ledger.timer_items = {name: entry.new if item == entry.old else item for name, item in ledger.timer_items.items()}
    owned: list[e.Message | e.TaskStarted | e.CallbackCreated | Turn] = [*ledger.pending, *filter(None, [ledger.turn])]
    owned += [task.spec for task in ledger.tasks.values()] + [callback.spec for callback in ledger.callbacks.values()]
    for belonging in owned:
        if belonging.work_item == entry.old:
            belonging.work_item = entry.new


def _rename_timer(ledger: Ledger, entry: e.Renamed) -> None:
    _rekey(ledger.outcomes, entry)
    _rekey(ledger.timer_items, entry)
    for key in [key for key in ledger.firings if key.startswith(f"{entry.old}/")]:
        ledger.firings[entry.new + key.removeprefix(entry.old)] = ledger.firings.pop(key)
    for own in ledger.waits:
        if own.wait and own.wait.resource == entry.old:
            own.wait = replace(own.wait, resource=entry.new)


def _add_to_efforts(ledger: Ledger, entry: e.Entry) -> None:
    match entry:
        case e.Changed(kind="work_item") | e.Seen(kind="work_item") if effort := ledger.started.get(entry.id):
            effort.stalls = 0
            if isinstance(entry, e.Changed) and entry.was.get("wait"):
                effort.past_waits = [*effort.past_waits, entry.was["wait"]][-REMEMBERED_WAITS:]
        case e.Delivered() | e.Picked() if ledger.turn:
            for message in ledger.turn.messages:
                if message.origin == "operator":
                    _note_instruction(ledger, message)


def _note_instruction(ledger: Ledger, message: e.Message) -> None:
    """A message that names no item may be about any that is under way, unless it is a job's."""
    for name in [message.work_item or ledger.current] if message.work_item or message.job else ledger.started:
        said = ledger.instructions.setdefault(name, []) if name in ledger.seen["work_item"] else []
        if not any((earlier.text, earlier.question) == (message.text, message.question) for earlier in said):
            said.append(message)
            if len(said) > REMEMBERED_INSTRUCTIONS:
                del said[REMEMBERED_INSTRUCTIONS // 2]


def _add_to_uncommitted(ledger: Ledger, entry: e.Entry) -> None:
    match entry:
        case e.Created() | e.Changed():
            name = f"{entry.kind}:{entry.id}"
        case e.Briefed() | e.Reopened():
            name = f"brief:{entry.work_item}"
        case e.TrackedFileWritten():
            name = f"file:{entry.path}"
        case e.Committed():
            ledger.commit_failure = entry.failure
            done = {name for name in entry.files if ledger.uncommitted.get(name, 0) <= entry.as_of}
            ledger.uncommitted = {name: seq for name, seq in ledger.uncommitted.items() if name not in done}
            return
        case _:
            return
    _remember(ledger.uncommitted, name, entry.seq, REMEMBERED_FILES)


def _add_to_timers(ledger: Ledger, entry: e.Entry) -> None:
    match entry:
        case e.TimerArmed() if firings := ledger.firings.get(entry.key):
            firings.since, firings.through = min(firings.since, entry.at), entry.at
        case e.TimerArmed():
            spent = [key for key in ledger.firings if key.partition("/")[0] not in ledger.seen["timer"]]
            for key in spent[:-REMEMBERED_SCHEDULES]:
                del ledger.firings[key]
                ledger.outcomes.pop(key.partition("/")[0], None)
            ledger.firings[entry.key] = Firings(entry.at, entry.at)
        case e.TimerFired() if firings := ledger.firings.get(entry.key):
            if entry.by_hand:
                firings.by_hand += 1
            else:
                firings.through, firings.passed, firings.count = entry.at, True, firings.count + (not entry.missed)
            firings.last_fired_at = firings.last_fired_at if entry.missed else entry.at
        case e.TimerGaveWork():
            ledger.timer_items[entry.timer] = entry.work_item
            if entry.job:
                _remember(ledger.job_of, entry.work_item, entry.job, REMEMBERED_KEYS)
        case e.FiringEnded():
            ledger.outcomes[entry.timer] = entry


def _add_to_tasks(ledger: Ledger, entry: e.Entry) -> None:
    match entry:
        case e.TaskStarted():
            ledger.tasks[entry.id] = Task(
                entry, entry.inline_until, report=entry.is_the_agents, is_held=entry.needs_approval
            )
        case e.TaskBackgrounded() if task := ledger.tasks.get(entry.id):
            task.inline_until = None
        case e.Approved() if task := ledger.tasks.get(entry.id):
            task.is_held = False
        case e.TaskStopping() if task := ledger.tasks.get(entry.id):
            task.stopping, task.report = True, entry.report
        case e.TaskEnded() if task := ledger.tasks.pop(entry.id, None):
            ledger.spent_ever = ledger.spent_ever.plus(Spent(*entry.spent))
            if effort := ledger.started.get(task.spec.work_item):
                effort.spent = effort.spent.plus(Spent(*entry.spent))


def _add_to_callbacks(ledger: Ledger, entry: e.Entry) -> None:
    match entry:
        case e.CallbackCreated():
            ended = [name for name, callback in ledger.callbacks.items() if callback.ended]
            for name in ended[:-REMEMBERED_ENDED_CALLBACKS]:
                del ledger.callbacks[name]
            ledger.callbacks[entry.id] = Callback(entry)
        case e.CallbackReceived() if callback := ledger.callbacks.get(entry.id):
            callback.calls, callback.called_at = callback.calls + 1, entry.at
            if entry.delivery:
                _remember(callback.deliveries, entry.delivery, None, REMEMBERED_DELIVERIES)
        case e.CallbackEnded() if callback := ledger.callbacks.get(entry.id):
            callback.ended, callback.deliveries = entry.status, {}


def _forget_finished_jobs(ledger: Ledger) -> None:
    jobs = [*map(ledger.job_of.get, [*ledger.seen["work_item"], *ledger.tasks]), *(own.job for own in ledger.waits)]
    live = {"", *(job.id for job in jobs if job), *(message.job.id for message in ledger.pending if message.job)}
    ledger.histories = {name: history for name, history in ledger.histories.items() if name in live}


def _pick(ledger: Ledger, entry: e.TurnStarted | e.Picked) -> None:
    ledger.current = entry.work_item
    if ledger.current:
        ledger.started.setdefault(ledger.current, Effort(entry.at, ledger.current))


def _remember(table: dict[str, T], key: str, value: T, most: int) -> None:
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]


def _rekey(table: dict[str, T], entry: e.Renamed) -> None:
    if entry.old in table:
        table[entry.new] = table.pop(entry.old)
