"""Beginning and ending a turn."""

from collections import Counter
from typing import Literal

from holon.core import entries as e
from holon.core.ledger.turn import Turn
from holon.core.text import one_line
from holon.home.store import Change, View
from holon.work import callbacks, items, messages, questions, results, routines, tasks, verification
from holon.work.backlog import backlog_of

MOST_STALLED_TURNS = 3
MOST_DECLINED_TURNS = 3  # in a row; then the cause probably lies further back
CHARACTERS_AT_ONCE = 40_000  # the rest of a flood waits for the next step
FRAME_CHARACTERS = 150  # for the tags around each message
NOT_VERIFIED_YET = "\n\n[Not verified yet: Holon is about to run the check.]"
ASKING_AGAIN = "reply"  # the source of the message that follows a reply which was empty or cut off


def runnable(view: View) -> list[str]:
    return [name for name, readiness in backlog_of(view).items() if readiness.status == "runnable"]


def unread(view: View) -> list[e.Message]:
    """The messages that are a cause for a turn."""
    return [message for message in view.ledger.pending if not (message.quiet or _awaits_its_item(view, message))]


def _awaits_its_item(view: View, message: e.Message) -> bool:
    """A callback must be able to release its item, so it waits while the item's file cannot be read."""
    return message.origin == "callback" and message.work_item in view.items.unreadable


def begin(change: Change) -> bool:
    """Start a turn if there is a cause for one."""
    waking = unread(change)
    ready = runnable(change)
    if ready and not (waking and waking[0].job and not waking[0].work_item):
        if not any(message.work_item == ready[0] for message in waking):
            messages.post(change, "runtime", _nudge(change, ready[0]), work_item=ready[0])
        change.record(e.TurnStarted(work_item=ready[0], job=change.ledger.job_apart(ready[0])))
    elif waking:
        job, open_items = waking[0].job, change.ledger.open_items
        concerned = (message.work_item for message in waking if message.job == job and message.work_item in open_items)
        is_new_job = job and job.verify and job not in change.ledger.job_of.values()
        name = items.create_for_job(change, job, waking[0].text) if job and is_new_job else next(concerned, "")
        change.record(e.TurnStarted(work_item=name, job=job))
    return change.ledger.turn is not None


def deliverable(view: View, room: int = CHARACTERS_AT_ONCE) -> list[e.Message]:
    """What the open turn may be given now. A job's messages wait for a turn of that job."""
    chosen, job, room = [], view.ledger.job, min(room, CHARACTERS_AT_ONCE)
    admitted = [job] if job and job.is_apart else [job, None]
    used: Counter[tuple[str, bool]] = Counter()  # by kind, so that a flood of evidence does not hold up the operator
    for message in view.ledger.pending:
        kind = (message.trust, message.quiet)
        if message.job in admitted and used[kind] <= room and not _awaits_its_item(view, message):
            chosen.append(message)
            used[kind] += len(message.text) + FRAME_CHARACTERS
    return chosen


def end(change: Change, reply: str) -> None:
    turn = change.ledger.turn
    assert turn
    _close(change)
    if turn.given.has_operators_word:
        _drop_endless_waits(change, turn.id)
    if reply and _is_ended_by_reply(change, turn, current := change.ledger.current):
        verification.complete_by_reply(change, current, reply)
    if turn.job and turn.job.id in change.ledger.owed_results:
        reply = results.judge(change, turn.job, turn.step.text or reply)
    elif reply and any(claim.by == change.ledger.label for claim in change.ledger.proofs.claims.values()):
        reply += NOT_VERIFIED_YET
    note_outcome(change, "reported", reply)
    routine = routines.of_open_turn(change) if turn.given.is_in_history else ""
    given = _from_outside(change)
    change.record(e.TurnEnded(reply=reply, silent=turn.ending.is_silent, routine=routine, messages=given))
    name = turn.work_item
    if change.ledger.items.stalls_of(name) >= MOST_STALLED_TURNS and name in runnable(change):
        questions.ask(change, name, f"I have made no progress in {MOST_STALLED_TURNS} turns. How should I go on?")


def _is_ended_by_reply(view: View, turn: Turn, name: str) -> bool:
    if not (items.is_bare_job(view, name) and name in runnable(view)):
        return False
    if name in view.ledger.job_of:
        return True
    # A child's reply is no result while its commands run, nor if it is to a remark of the operator's.
    is_aside = any(message.origin == "operator" and not message.question for message in turn.given.messages)
    return not (is_aside or any(task.is_reported for task in view.ledger.tasks.values()))


def abort(change: Change) -> bool:
    """End the open turn, if any. Its item asks the operator, since it would otherwise start again at once."""
    if change.ledger.turn is None:
        return False
    cut_short(change, "the turn was aborted")
    messages.post(change, "runtime", "The operator aborted your last turn.", quiet=True)
    _ask_how_to_go_on(change, "You aborted my turn.")
    return True


def decline(change: Change, reason: str) -> None:
    """End a turn that no model will answer. It leaves the history, or every later request would be declined too."""
    declines, turn, item = change.ledger.declines, change.ledger.turn, change.ledger.current
    assert turn
    timers = [message.source for message in turn.given.messages if message.origin == "timer"]
    agent = change.agent.name
    clears_history = not (item or timers) and declines.unexplained + 1 >= MOST_DECLINED_TURNS
    if item:
        remedy = f"reword WorkItem {item} and answer it, or type `holon work-item cancel --agent {agent} {item}`"
    elif timers:
        remedy = f"reword timer {timers[0]}; if the cause lies further back, type `holon agent reset {agent}`"
    elif clears_history:
        remedy = f"that is {MOST_DECLINED_TURNS} turns in a row, so the history has begun afresh"
    else:
        remedy = "the turn has left the history; put it another way, or try another model"
    told, suspects = f"{reason}; {remedy}", [*filter(None, [item]), *timers]
    change.record(
        e.Declined(reason=told, suspects=suspects, clears_history=clears_history, again=told in declines.reasons)
    )
    cut_short(change, reason)
    remark = "The model's provider declined a turn, which has left your history. It may have had effects."
    messages.post(change, "runtime", remark, quiet=True)
    _ask_how_to_go_on(change, f"{told}.")


def cut_short(change: Change, why: str) -> None:
    _close(change)
    note_outcome(change, "failed", why)
    change.record(e.TurnEnded(aborted=True, messages=_from_outside(change)))


def _from_outside(view: View) -> list[str]:
    return [message.id for message in messages.given(view) if message.is_from_outside]


def _ask_how_to_go_on(change: Change, what_happened: str) -> None:
    if (name := change.ledger.current) in runnable(change):
        questions.ask(change, name, f"{what_happened} How should I go on?")


def note_outcome(change: Change, outcome: Literal["reported", "failed"], detail: str) -> None:
    """Record what came of the firings that the open turn has been given."""
    for name in dict.fromkeys(message.source for message in messages.given(change) if message.origin == "timer"):
        change.record(e.FiringEnded(timer=name, outcome=outcome, detail=one_line(detail), again=outcome == "failed"))


def _drop_endless_waits(change: Change, before: int) -> None:
    """The agent's own wait for an outside event may have nothing that can end it, but the operator's next word."""
    for waiting in list(change.ledger.waits):
        wait = waiting.wait
        is_endless = (
            wait and wait.wake == "external" and not (wait.recheck_at or wait.until or callbacks.active(change, ""))
        )
        if is_endless and waiting.seq < before:
            change.record(e.AgentWaits(job=waiting.job, dropped=True))


def _close(change: Change) -> None:
    """Stop what the turn was waiting for, and answer every open call, so that the history stays valid."""
    turn = change.ledger.turn
    if turn is None:
        return
    messages.withdraw(change, "runtime", ASKING_AGAIN)
    if turn.engine:
        tasks.stop(change, turn.engine, report=False)
    for index, call in enumerate(list(turn.step.calls)):
        begun = change.ledger.effects.results.get(turn.step.key_of(call), {})
        if call.name == "ExecCommand" and begun:
            tasks.stop(change, begun["task_id"], report=False)
        error = (
            "not run: the turn was aborted" if index else "interrupted: the turn was aborted; it may have had effects"
        )
        change.record(e.ToolResult(call=call.id, name=call.name, result={**begun, "error": error}))


def _nudge(change: Change, name: str) -> str:
    if change.ledger.items.stalls_of(name):
        return f"WorkItem {name} is still open and did not advance. Go on with it, wait (WaitFor), or complete it."
    if change.items.records[name].plan_status == "draft":
        return f"Work on WorkItem {name}. It is a draft: if it takes several steps, look around and plan it first."
    return f"Work on WorkItem {name}."
