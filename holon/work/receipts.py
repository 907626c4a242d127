"""Gathering what Holon itself knows about a WorkItem that is about to end."""

import shlex
from pathlib import Path

from holon.core.briefs import CheckRun, Files, Receipt, code
from holon.core.errors import HolonError, explain
from holon.core.text import one_line
from holon.core.timers import Timer
from holon.home.store import View
from holon.work import callbacks, timers


def receipt_for(view: View, name: str, passing_run: CheckRun | None) -> Receipt:
    ledger = view.ledger
    effort, spent = ledger.items.efforts.get(name), ledger.spending.total_of(name)
    ended = [_timer(view, timer_name, timer) for timer_name, timer in timers.of_item(view, name).items()]
    ended += [f"callback {spec.id}: {one_line(spec.summary)}" for spec in callbacks.active(view, name)]
    return Receipt(
        check=view.items.records[name].check(view.settings.agent.verify),
        passing_run=passing_run,
        failed_run=ledger.proofs.last_failure.get(name),
        failures=ledger.proofs.failures.get(name, 0),
        files=_files(view, name),
        failed_command=effort.failed_command if effort else "",
        failed_edit=effort.failed_edit if effort else "",
        ended_with_it=ended,
        still_running=[
            f"task {task_name}: {code(task.spec.summary)}" + (", which awaits approval" if task.is_held else "")
            for task_name, task in ledger.tasks.items()
            if task.spec.work_item == name and task.is_reported and not task.is_stopping
        ],
        took=view.now - effort.started_at if effort else None,
        tokens=spent.tokens,
        cost=spent.cost,
    )


def _timer(view: View, name: str, timer: Timer) -> str:
    unfired = "" if timers.has_fired(view, name) else ", never fired"
    return f"timer {name} ({timer.schedule}{unfired}): {one_line(timer.purpose)}"


def _files(view: View, name: str) -> Files:
    changesets = view.ledger.checkpoints.of_item(name)
    gap = "" if view.settings.checkpoints else "checkpoints are turned off"
    if view.settings.agent.exec_prefix:
        gap = gap or "its commands ran elsewhere, behind exec_prefix"
    if not changesets:
        return Files(gap=gap)
    from holon.system.trees import repository
    from holon.work.file_changes import file_changes, gap_in

    try:
        changed = [(change.kind, change.path) for change in file_changes(view.agent, changesets)]
    except (HolonError, OSError) as error:
        return Files(gap=explain(error))
    commits = [commit for changeset in changesets for commit in changeset.commits]
    workspace = Path(changesets[-1].owner.workspace)
    is_in_repository = bool(commits) or (workspace != view.agent.workspace.resolve() and repository.has_log(workspace))
    diff_command = shlex.join(["holon", "diff", "--agent", view.agent.name, name])
    return Files(changed, gap_in(changesets) or gap, diff_command, commits if is_in_repository else None)
