"""Deliveries that are held until their callback's check has read them.

A callback's deliveries are checked one at a time, oldest first. One leaves the queue in the same change that records
its verdict and posts its message, so a crash may repeat a check, but never loses, doubles or reorders a delivery.
"""

import os
from functools import partial
from pathlib import Path

from holon.core import entries as e
from holon.core.errors import HolonError, explain
from holon.core.ledger.callbacks import Callback
from holon.core.masking import masked
from holon.core.text import one_line
from holon.home import config
from holon.home.layout import scan
from holon.home.store import Change, View
from holon.system import durable
from holon.tasks import environment
from holon.tasks.control import TaskState
from holon.work import checks, delivery_messages, tasks
from holon.work.delivery_messages import Delivery

MOST_AT_ONCE = 8  # for an agent


def hold(change: Change, delivery: Delivery) -> e.HeldDelivery:
    """The body may be binary and 25 MiB long, so it is kept in a file, which is on disk before the journal names it."""
    event, content_type = masked(change.provider_keys, [delivery.event, one_line(delivery.content_type, 200)])
    held = e.HeldDelivery(f"{os.urandom(8).hex()}.body", event, content_type)
    durable.write(_folder(change) / held.file, masked(change.provider_keys, delivery.body))
    return held


def see_to(change: Change) -> None:
    for spec, state in tasks.collect_ended(change, "callback"):
        if (callback := change.ledger.callbacks.get(spec.summary)) and callback.held:
            _conclude(change, callback, spec.id, state)
    waiting = [callback for callback in change.ledger.callbacks.values() if callback.held]
    if waiting and _may_start_checks(change):
        for callback in sorted(waiting, key=lambda one: one.checked_seq):  # they take turns
            while callback.held and _is_its_turn(change, callback):
                _start(change, callback)
    _clear_away_bodies(change)


def _may_start_checks(view: View) -> bool:
    """A slip in a settings file must not let every delivery through as a failure. Mending it is a cause for a wake."""
    try:
        environment.for_task(view.agent, config.read_settings(view.agent).agent)
    except HolonError:
        return False
    return not view.ledger.control.is_halted


def _is_its_turn(view: View, callback: Callback) -> bool:
    running = sum(not task.is_held for task in view.ledger.tasks_in_role("callback").values())
    return running < MOST_AT_ONCE and not checks.running(view, "callback", callback.spec.id)


def _start(change: Change, callback: Callback) -> None:
    spec, body = callback.spec, _folder(change) / callback.held[0].file
    check = checks.Standing("callback", spec.id, spec.check, spec.check_set_by, spec.work_item, spec.workspace)
    try:
        body.stat()  # or the shell's complaint might pass for the check's "no"
        checks.start(change, check, stdin_file=body)
    except (HolonError, FileNotFoundError) as error:
        _fail(change, callback, f"its check cannot start: {explain(error)}")


def _conclude(change: Change, callback: Callback, task: str, state: TaskState) -> None:
    if state.status == "interrupted" and callback.tries < checks.MOST_TRIES:
        return  # the delivery is still first in the queue
    printed = tasks.printed_by(change, task)
    if state.status == "completed":
        printed = tasks.printed_by_check(change, task).rstrip()
        _deliver(change, callback, f"Its check printed:\n{printed}" if printed else "")
        change.record(e.CallbackChecked(id=callback.spec.id, outcome="passed"))
    elif checks.says_no(state, printed) and not checks.crash_in(state, printed):
        change.record(e.CallbackChecked(id=callback.spec.id, outcome="filtered"))
    else:
        _fail(change, callback, checks.failure_of(state, printed))


def _fail(change: Change, callback: Callback, detail: str) -> None:
    """Few senders would send it again, so the agent gets it and judges for itself."""
    _deliver(change, callback, f"This call may not be one that you wait for, since {detail}")
    change.record(e.CallbackChecked(id=callback.spec.id, outcome="failed", detail=detail, again=bool(callback.failure)))


def _deliver(change: Change, callback: Callback, remark: str) -> None:
    held = callback.held[0]
    try:
        body = (_folder(change) / held.file).read_bytes()
    except FileNotFoundError:
        body, remark = b"", f"{remark}\nIts body has been deleted from the disk.".lstrip()
    delivery_messages.post(change, callback.spec, Delivery(held.event, held.content_type, body), remark)


def _clear_away_bodies(change: Change) -> None:
    """Those that are dealt with, and any that a crash kept out of the journal. They go once this change is on disk."""
    needed = {held.file for callback in change.ledger.callbacks.values() for held in callback.held}
    for entry in scan(_folder(change)):
        if entry.name not in needed:
            change.afterwards.append(partial(os.unlink, entry.path))


def _folder(view: View) -> Path:
    return view.agent.callbacks / "held"
