"""What a piece of work has done to each file, from its changesets."""

from collections.abc import Sequence
from typing import NamedTuple

from holon.core.errors import HolonError
from holon.core.ledger.checkpoints import Changeset
from holon.home.layout import Agent, tilde
from holon.system.trees.store import OUT_OF_SIGHT, Difference, TreeStore


class FileChange(NamedTuple):
    workspace: str
    path: str
    steps: list[Difference]  # oldest first; more than one if somebody else changed the file in between

    @property
    def kind(self) -> str:
        if self.steps[0].old == OUT_OF_SIGHT and self.steps[-1].new:
            return "appeared"
        return "deleted" if self.steps[-1].new is None else "added" if self.steps[0].old is None else "changed"


def file_changes(agent: Agent, changesets: Sequence[Changeset]) -> list[FileChange]:
    """Of those changesets that have no trouble. A file that the work put back as it was is left out."""
    store, known = TreeStore(agent.checkpoints), [changeset for changeset in changesets if changeset.changes_files]
    if not known:
        return []
    if not all(store.has(changeset.before) and store.has(changeset.after) for changeset in known):
        raise HolonError(f"its checkpoints have been deleted from {tilde(agent.checkpoints)}")
    steps: dict[tuple[str, str], list[Difference]] = {}
    every_difference = store.differences([(changeset.before, changeset.after) for changeset in known])
    for changeset, differences in zip(known, every_difference, strict=True):
        for path, difference in differences.items():
            _add_step(steps.setdefault((changeset.owner.workspace, path), []), difference)
    return [FileChange(workspace, path, found) for (workspace, path), found in sorted(steps.items()) if found]


def gap_in(changesets: Sequence[Changeset]) -> str:
    """Why some of their changes are not known, if that is so."""
    return next((changeset.trouble for changeset in reversed(changesets) if changeset.trouble), "")


def _add_step(steps: list[Difference], step: Difference) -> None:
    if steps and steps[-1].new == step.old:
        step = Difference(steps.pop().old, step.new)
    if step.old != step.new:
        steps.append(step)
