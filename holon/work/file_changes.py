"""What a piece of work has done to each file, from its changesets."""

from collections.abc import Sequence
from typing import NamedTuple

from holon.core.errors import HolonError
from holon.core.ledger.checkpoints import Changeset
from holon.home.layout import Agent, tilde
from holon.system.trees.store import Difference, TreeStore, is_gitignore


class FileChange(NamedTuple):
    workspace: str
    path: str
    steps: list[Difference]  # oldest first; more than one if somebody else changed the file in between

    @property
    def kind(self) -> str:
        return "deleted" if self.steps[-1].new is None else "added" if self.steps[0].old is None else "changed"


def file_changes(agent: Agent, changesets: Sequence[Changeset]) -> list[FileChange]:
    """Of those changesets that have no trouble. A file that the work put back as it was is left out."""
    store, known = TreeStore(agent.checkpoints), [changeset for changeset in changesets if not changeset.trouble]
    if not known:
        return []
    if not all(store.has(changeset.before) and store.has(changeset.after) for changeset in known):
        raise HolonError(f"its checkpoints have been deleted from {tilde(agent.checkpoints)}")
    steps: dict[tuple[str, str], list[Difference]] = {}
    every_difference = store.differences([(changeset.before, changeset.after) for changeset in known])
    for changeset, differences in zip(known, every_difference, strict=True):
        for path in differences.keys() - _only_came_into_view(store, changeset, differences):
            _add_step(steps.setdefault((changeset.owner.workspace, path), []), differences[path])
    return [FileChange(workspace, path, found) for (workspace, path), found in sorted(steps.items()) if found]


def gap_in(changesets: Sequence[Changeset]) -> str:
    """Why some of their changes are not known, if that is so."""
    return next((changeset.trouble for changeset in reversed(changesets) if changeset.trouble), "")


def _add_step(steps: list[Difference], step: Difference) -> None:
    if steps and steps[-1].new == step.old:
        step = Difference(steps.pop().old, step.new)
    if step.old != step.new:
        steps.append(step)


def _only_came_into_view(store: TreeStore, changeset: Changeset, differences: dict[str, Difference]) -> set[str]:
    """A file that the work took out of .gitignore looks new, but may be anyone's, and undo must not delete it."""
    added = [path for path, difference in differences.items() if difference.old is None]
    if added and any(is_gitignore(path) and difference.old for path, difference in differences.items()):
        return store.ignored_in(changeset.before, added)
    return set()
