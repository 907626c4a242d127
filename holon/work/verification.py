"""From an agent's word that an item is completed to the brief. If the item has a check, Holon runs it in between.

The check starts once the turn that made the claim is over, so that it judges all of that turn's work.
"""

from datetime import timedelta
from functools import partial
from typing import Literal

from holon.core import entries as e
from holon.core import novelty
from holon.core.briefs import Account, CheckRun
from holon.core.checks import Check
from holon.core.errors import HolonError
from holon.core.ledger.checkpoints import Changeset
from holon.core.ledger.proofs import Claim
from holon.core.text import clip, one_line
from holon.home.store import Change, Store, View
from holon.tasks import environment
from holon.tasks.control import Keeper, TaskState
from holon.work import checkpoints, items, messages, questions, tasks, timers, workspaces

MOST_FAILURES = 3  # before the operator is asked
MOST_STARTS = 3  # of one claim's check, which may be lost to a crash or disturbed
HEAD_START = timedelta(seconds=10)
LAST_LINES, LONGEST_LINE = 8, 200  # in the brief


def prepare(store: Store, name: str) -> None:
    """Before `complete`, and outside any lock: a check needs the item's worktree, which no turn may have made."""
    if items.check_of(store.view(), name):
        workspaces.prepare(store, name)


def complete(change: Change, name: str, outcome: Literal["completed", "failed"], account: Account) -> Check | None:
    """By an agent. Gives the check that has yet to pass, or None if the item has ended."""
    check = items.check_of(change, name) if outcome == "completed" else None
    if check is None:
        items.finish(change, name, outcome, account)
        return None
    items.require_summary(account)
    if (earlier := change.ledger.proofs.claims.get(name)) and (reason := _why_lapsed(change, name, earlier)):
        _drop(change, name, earlier, reason)
    if not change.items.records[name].asks:
        change.update(change.items, name, wait=None)
    change.record(e.Claimed(work_item=name, account=account, command=check.command, asks_for=_asks_for(change, name)))
    return check


def warning_of_unfired_timer(change: Change, name: str) -> str:
    """Given once for each recurring timer. If the agent completes the item all the same, the brief names the timer."""
    for timer_name, timer in timers.of_item(change, name).items():
        key = f"warned:{timer_name}"
        if timer.recurs and not timers.has_fired(change, timer_name) and key not in change.ledger.effects.results:
            change.record(e.Remembered(key=key))
            return (
                f"timer {timer_name} ends with this item, and has never fired. If it is to go on, cancel it and create "
                "it again with standing: true, or keep the item open and wait for it. If not, cancel it"
            )
    return ""


def complete_by_reply(change: Change, name: str, reply: str) -> None:
    """To `holon run` and to a parent, a plain reply means that the job is done."""
    if warning := warning_of_unfired_timer(change, name):
        messages.post(change, "runtime", f"WorkItem {name} is not completed: {warning}.", work_item=name)
    else:
        complete(change, name, "completed", Account(reply))


def see_to_claims(change: Change) -> None:
    """After the tasks that have ended have been collected."""
    for name, claim in list(change.ledger.proofs.claims.items()):
        if name not in change.items.records or _must_wait(change, name, claim):
            continue
        try:
            check = items.check_of(change, name)
        except HolonError:  # the agent's status says so, and mending the file is a cause for a wake
            continue
        if reason := _why_lapsed(change, name, claim):
            _drop(change, name, claim, reason)
            text = f"WorkItem {name} stays open, as {reason} since you called it completed. Look, and decide again."
            messages.post(change, "runtime", text, work_item=name)
        elif check and claim.task not in change.ledger.tasks and not claim.awaits_checkpoint:
            _start_or_conclude(change, name, claim, check)


def has_head_start(view: View) -> bool:
    """Whether a check has just begun or ended. Most are quick, and other work should not change their files."""
    if any(claim.awaits_checkpoint for claim in view.ledger.proofs.claims.values()):
        return True
    checks = (task for task in view.ledger.tasks_in_role("verify").values() if not (task.is_held or task.is_stopping))
    return any(timedelta() <= view.now - task.spec.at < HEAD_START for task in checks)


def _must_wait(view: View, name: str, claim: Claim) -> bool:
    """While a turn is at the item, it may yet change something."""
    return view.ledger.turn is not None and (view.ledger.label == claim.by or view.ledger.current == name)


def _asks_for(view: View, name: str) -> int:
    """A digest of what the item asks for. A claim lapses if that changes."""
    item = view.items.records[name]
    return novelty.mark(item.objective, item.done_when, item.workspace, item.blocked_by)


def _why_lapsed(view: View, name: str, claim: Claim) -> str:
    check = items.check_of(view, name)
    if check is None or check.command != claim.made.command:
        return "its check has been changed"
    if _asks_for(view, name) != claim.made.asks_for:
        return "what it asks for has been changed"
    for changeset in _changes_since(view, claim.made.seq):
        owner = changeset.owner
        if owner.undoes and owner.workspace == workspaces.real(view, name):
            return "the operator has undone work in its workspace"
        if claim.task and owner.work_item == name and owner.by != claim.by:
            return "its files have been changed"
    return claim.overtaken


def _changes_since(view: View, seq: int) -> list[Changeset]:
    return [
        changeset for changeset in view.ledger.checkpoints.changesets if changeset.id > seq and changeset.changes_files
    ]


def _drop(change: Change, name: str, claim: Claim, reason: str) -> None:
    tasks.stop(change, claim.task, report=False)
    change.record(e.ClaimLapsed(work_item=name, reason=reason))


def _start_or_conclude(change: Change, name: str, claim: Claim, check: Check) -> None:
    state = Keeper(change.agent, claim.task).state() if claim.task else None
    if state and not (claim.starts < MOST_STARTS and _must_run_again(change, claim, state)):
        _conclude(change, name, claim, check, state)
    elif not change.ledger.control.stopped:
        _start(change, name, check)


def _must_run_again(view: View, claim: Claim, state: TaskState) -> bool:
    """If it was lost, or if one of the item's own commands, which has ended since, may have changed what it saw."""
    if state.status == "completed" and any(task not in view.ledger.tasks for task in claim.beside):
        return bool(_changes_during_check(view, claim))
    return state.status == "interrupted"


def _changes_during_check(view: View, claim: Claim) -> list[Changeset]:
    spec = Keeper(view.agent, claim.task).spec()
    return [changeset for changeset in _changes_since(view, spec.seq) if changeset.owner.workspace == spec.workspace]


def _start(change: Change, name: str, check: Check) -> None:
    try:
        spec = tasks.spec_for(change, tasks.Command(check.command, f"Check: {one_line(check.command)}"), name)
        environment.for_task(change.agent, change.settings.agent)
    except HolonError as error:
        run = CheckRun(check.command, check.set_by, passed=False, result=f"could not start ({error})")
        change.record(e.Checked(work_item=name, run=run))
        _fail(change, name, run, "", is_hopeless=check.set_by == "operator")
        return
    spec.role = "verify"
    change.afterwards.append(partial(checkpoints.settle, change.store))  # before its launch
    tasks.start(change, spec)


def _conclude(change: Change, name: str, claim: Claim, check: Check, state: TaskState) -> None:
    printed = tasks.printed_by(change, claim.task)
    last_lines = "\n".join(line[:LONGEST_LINE] for line in printed.strip().splitlines()[-LAST_LINES:])
    passed = state.status == "completed"
    result = f"passed, exit status 0{_remark_on_other_work(change, name, claim)}" if passed else str(state)
    run = CheckRun(check.command, check.set_by, passed, result, last_lines)
    change.record(e.Checked(work_item=name, run=run))
    if passed:
        items.finish(change, name, "completed", claim.made.account, run)
        messages.post(change, "runtime", f"WorkItem {name} passed its check, and is completed.", quiet=True)
    else:
        _fail(change, name, run, printed, source=claim.task)


def _remark_on_other_work(view: View, name: str, claim: Claim) -> str:
    changesets = _changes_during_check(view, claim)
    if any(changeset.owner.work_item != name for changeset in changesets):
        return "; but other work changed the workspace while it ran"
    return "; but files changed while it ran beside other commands" if changesets and claim.beside else ""


def _fail(change: Change, name: str, run: CheckRun, printed: str, source: str = "", is_hopeless: bool = False) -> None:
    failures = change.ledger.proofs.failures[name]
    must_ask = is_hopeless or failures % MOST_FAILURES == 0
    advice = "Mend the cause and call CompleteWorkItem again. If it cannot be mended, give the outcome failed."
    text = f"WorkItem {name} is not completed: its check `{run.command}` {run.result}. {advice}"
    shown = f"\nOutput:\n{printed}" if printed else ""
    messages.post(change, "task", text + shown, source=source, work_item=name, quiet=must_ask)
    if must_ask:
        times = f" It has not passed in {failures} tries." if failures > 1 else ""
        ending = f" It ended with:\n{clip(run.last_lines, 600)}\n" if run.last_lines else " "
        question = f"I called this completed, but its check `{one_line(run.command, 200)}` {run.result}."
        questions.ask(change, name, f"{question}{times}{ending}How should I go on?")
