"""Bringing the journal up to date with the world, at the start of a wake and between the steps of a turn."""

from datetime import datetime

from holon.home.store import Change
from holon.views import problems
from holon.work import (
    callback_checks,
    callbacks,
    firings,
    hooks,
    notices,
    prompts,
    results,
    setup_edits,
    tasks,
    timers,
    verification,
    waits,
)


def catch_up(change: Change, awake_since: datetime) -> None:
    setup_edits.notice(change)
    prompts.take_dropped_files(change)
    tasks.launch_unclaimed(change)
    tasks.report_ended(change)
    firings.conclude_checks(change)
    verification.see_to_claims(change)
    results.see_to(change)
    hooks.see_to(change)
    timers.arm_new(change)
    callback_checks.see_to(change)
    callbacks.expire(change)
    if not change.ledger.control.is_halted:  # what comes due meanwhile fires once, late, when the agent goes on
        firings.fire_due(change, awake_since)
        firings.fire_for_files(change)
        waits.release_finished(change)
    notices.note_problems(change, problems.in_words(change))
