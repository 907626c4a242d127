"""What a wake does for the disk and for git when the agent has nothing else to do. No lock is held around git."""

from contextlib import suppress

from holon.admin import auto_commit, retention
from holon.core.actors import RUNTIME
from holon.core.entries import Committed
from holon.core.errors import HolonError
from holon.home.store import Store
from holon.system import clock
from holon.work import workspaces, worktrees


def tidy_up(store: Store) -> None:
    with suppress(HolonError, OSError):
        retention.collect_if_due(store, clock.now())
    workspaces.hand_back_git(store.agent)  # in case that was cut short when a task ended
    if store.agent.worktrees.exists():
        for path in worktrees.leftovers(store.view()):
            worktrees.remove_if_clean(path)
    try:
        auto_commit.commit_own_changes(store)
    except HolonError as error:
        if str(error) != store.ledger.commits.failure:
            with store.change(RUNTIME) as change:
                change.record(Committed(failure=str(error)))
