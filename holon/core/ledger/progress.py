"""Whether the agent is getting on, or going in circles: the count of steps since anything was new, across turns."""

from datetime import datetime, timedelta

from holon.core import entries as e
from holon.core import novelty
from holon.core.ledger.parts import Part
from holon.core.ledger.turn import Turn
from holon.core.questions import asked_in
from holon.core.records import Values
from holon.core.times import parse_duration

REMEMBERED_MARKS = 400
REMEMBERED_IDS = 100
REAL_SLEEP = timedelta(seconds=30)  # after this long, looking at the same thing again is watching it
WARNING = "circle"  # the source of the message that tells the agent
RECHECK = "recheck"  # the source of the message that a wait has timed out
POLLING = "until-"  # how the source of a message about a wait's `until` command begins


class Progress(Part):
    idle_steps: int = 0
    warned_at: int = 0  # the count of idle steps at which the agent was told
    marks: list[int] = []  # checksums of what it has lately done and seen; see `core/novelty.py`
    own_making: list[str] = []  # the items, timers and tasks that the agent made, which are no news to it
    may_have_edited: bool = False  # only the files can tell whether a recent command has got on
    asleep_since: datetime | None = None


def fold(progress: Progress, entry: e.Entry, turn: Turn | None, pending: list[e.Message]) -> None:
    """`turn` and `pending` are as they stood before the entry."""
    match entry:
        case e.Reply() | e.TaskStarted(role="engine"):
            progress.idle_steps += 1
        case e.ToolResult() if turn:
            _add_call(progress, turn.step.calls[0], entry.result)
        case e.TaskStarted(role="task" | "child") if turn:
            _note_own(progress, entry.id)
            if turn.engine:  # of whose calls there is no other record
                _add(progress, novelty.mark(entry.summary))
        case e.Checkpoint():
            is_new = _remember(progress, novelty.mark(entry.tree))
            if is_new and turn and (turn.engine or progress.may_have_edited):
                _get_on(progress)
            progress.may_have_edited = False
        case e.Message(origin="runtime") if entry.source == WARNING:
            progress.warned_at = progress.idle_steps
        case e.Delivered():
            for message in pending:
                if message.id in entry.messages:
                    _add_message(progress, message)
        case e.Created() | e.Changed() | e.Claimed() | e.Briefed():
            _add_bookkeeping(progress, entry, turn)
        case e.TurnEnded():
            progress.asleep_since = entry.at
            if turn and not (turn.has_acted or turn.work_item):  # a program with no item cannot spin on one
                _get_on(progress)
        case e.TaskEnded(status="failed"):  # to wait for the same failure again is a circle, however slow
            progress.asleep_since = None
        case e.TurnStarted() if progress.asleep_since and entry.at - progress.asleep_since >= REAL_SLEEP:
            _start_afresh(progress)
        case e.Started() | e.HistoryReset():
            _start_afresh(progress)


def _add_call(progress: Progress, call: e.ToolCall, result: Values) -> None:
    if call.name == "ExecCommand" and result.get("status") == "failed":
        _add_failure(progress, novelty.command_of(call), str(result.get("output")))
    elif (mark := novelty.of_call(call, result)) is not None:
        if call.name == "ExecCommand":  # the numbers in which its output differs may be more than noise
            is_exactly_new = _remember(progress, novelty.mark(mark, result.get("output")))
            progress.may_have_edited |= is_exactly_new and mark in progress.marks
        _add(progress, mark)


def _add_failure(progress: Progress, command: object, output: str) -> None:
    """The same command that fails again is nothing new, and nor is the same failure from another command."""
    is_new_output = _remember(progress, novelty.mark(novelty.without_noise(output))) or not output.strip()
    if _remember(progress, novelty.mark(command)):
        if is_new_output:
            _get_on(progress)
        else:
            progress.may_have_edited = True


def _add_message(progress: Progress, message: e.Message) -> None:
    is_own_task = message.source in progress.own_making or message.source.startswith((POLLING, RECHECK))
    if message.origin == "agent" or (message.origin == "task" and is_own_task):
        _add(progress, novelty.mark(novelty.without_noise(message.text.replace(message.source, ""))))
    elif message.origin != "runtime" and message.source not in progress.own_making:
        _start_afresh(progress)


def _note_own(progress: Progress, name: str) -> None:
    progress.own_making = [*progress.own_making, name][-REMEMBERED_IDS:]


def _add_bookkeeping(
    progress: Progress, entry: e.Created | e.Changed | e.Claimed | e.Briefed, turn: Turn | None
) -> None:
    match entry:
        case e.Created() if turn and (turn.step.calls or turn.engine):
            _note_own(progress, entry.id)
            if entry.kind == "work_item":
                _add(progress, novelty.mark(entry.values.get("objective")))
            elif parse_duration(entry.values.get("after") or entry.values.get("every") or "1d") >= REAL_SLEEP:
                _add(progress, novelty.mark(entry.values.get("summary")))
        case e.Changed() if asked_in(entry):
            _start_afresh(progress)
        case e.Changed():
            if done := sum(step.get("state") == "completed" for step in entry.values.get("todo_list") or ()):
                _add(progress, novelty.mark(entry.id, done))
            if entry.values.get("wait") and turn and turn.engine:  # a script may poll as often as it likes
                _get_on(progress)
            elif entry.values.get("wait"):
                _add(progress, novelty.mark(entry.id, "waits"))
        case e.Claimed():
            _add(progress, novelty.mark(entry.work_item, "claimed"))
        case e.Briefed() if entry.work_item not in progress.own_making:
            _start_afresh(progress)
        case e.Briefed():
            _add(progress, novelty.mark(entry.text.partition("\n")[0]))


def _add(progress: Progress, mark: int) -> None:
    if _remember(progress, mark):
        _get_on(progress)


def _get_on(progress: Progress) -> None:
    progress.idle_steps = progress.warned_at = 0


def _remember(progress: Progress, mark: int) -> bool:
    """Returns whether it is new."""
    is_new = mark not in progress.marks
    if is_new:
        progress.marks = [*progress.marks, mark][-REMEMBERED_MARKS:]
    return is_new


def _start_afresh(progress: Progress) -> None:
    _get_on(progress)
    progress.marks = []
