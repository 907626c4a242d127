"""What a WorkItem, a turn or an undo has changed in the workspace."""

from typing import NamedTuple

from holon.core.briefs import NO_FILES
from holon.core.errors import HolonError
from holon.core.ledger.checkpoints import Changeset, Checkpoints
from holon.core.masking import masked
from holon.core.text import storable
from holon.core.times import to_the_second
from holon.home.layout import Agent
from holon.home.store import View
from holon.system.trees.store import NOT_KEPT, Difference, TreeStore
from holon.views.base import Info
from holon.work.file_changes import FileChange, file_changes, gap_in


class Work(NamedTuple):
    name: str  # a WorkItem's id, or a label such as "turn-41"; "" if the agent has changed nothing
    changes: list[FileChange]
    gap: str  # why there may be more
    commits: list[str] = []
    in_words: str = ""


class ChangedFile(Info, kw_only=True):
    path: str
    change: str
    workspace: str


class Diff(Info, kw_only=True):
    id: str | None
    about: str
    files: list[ChangedFile]
    text: str  # a patch, or a table of its sizes
    not_shown: list[str]  # the files of which a checkpoint lacks the content
    incomplete: str | None


def find_work(view: View, wanted: str | None) -> Work:
    """By default the last turn or undo that changed a file. Raises if what it changed is not known at all."""
    name, changesets = _named(view, wanted) if wanted else _latest(view)
    if not (changesets or view.settings.checkpoints):
        raise HolonError(f"checkpoints are turned off for {view.agent.name}; set checkpoints = true to have them")
    try:
        commits = [commit for changeset in changesets for commit in changeset.commits]
        work = Work(name, file_changes(view.agent, changesets), gap_in(changesets), commits)
    except HolonError as error:
        work = Work(name, [], str(error))
    if wanted and not changesets and (brief := view.items.brief(name)) and NO_FILES not in brief.splitlines():
        work = Work(name, [], "its checkpoints have expired (limits.keep_days, limits.keep_bytes), or it had none")
    if work.gap and not work.changes:
        raise HolonError(f"what {name} changed is not known, as {work.gap}")
    return work._replace(in_words=_in_words(view.ledger.checkpoints, name, changesets))


def _in_words(checkpoints: Checkpoints, name: str, changesets: list[Changeset]) -> str:
    if not changesets or changesets[-1].owner.by != name:
        return f"WorkItem {name}"
    owner, at = changesets[-1].owner, to_the_second(changesets[-1].at)
    if owner.undoes:
        return f"the undo of {owner.undoes} at {at}"
    turn, item = f"the turn that ended at {at}", owner.work_item
    if not item:
        return turn
    if any(other.changes_files and other.owner.by != name for other in checkpoints.of_item(item)):
        return f"{turn} (only a part of WorkItem {item}; give that id for all of its changes)"
    return f"{turn} (on WorkItem {item})"


def diff_of(view: View, work: Work, *, only_sizes: bool = False) -> Diff:
    kept = [change for change in work.changes if not _is_not_kept(change)]
    not_kept = [change for change in work.changes if _is_not_kept(change)]
    options = ("--stat=100",) if only_sizes else ("--patch", "--binary")
    text = _patches(view.agent, kept, options)
    return Diff(
        id=work.name or None,
        about=work.in_words,
        files=[ChangedFile(path=storable(one.path), change=one.kind, workspace=one.workspace) for one in work.changes],
        text=masked(view.provider_keys, text),
        not_shown=[storable(change.path) for change in not_kept],
        incomplete=work.gap or None,
    )


def _named(view: View, wanted: str) -> tuple[str, list[Changeset]]:
    if changesets := view.ledger.checkpoints.made_by(wanted):
        return wanted, changesets
    if changesets := view.ledger.checkpoints.of_item(wanted):  # its file may have been deleted
        return wanted, changesets
    name = view.items.find(wanted, even_unreadable=True)
    return name, view.ledger.checkpoints.of_item(name)


def _latest(view: View) -> tuple[str, list[Changeset]]:
    checkpoints = view.ledger.checkpoints
    for label in dict.fromkeys(changeset.owner.by for changeset in reversed(checkpoints.changesets)):
        changesets = checkpoints.made_by(label)
        if (
            gap_in(changesets)
            or sum(one.changes_files for one in changesets) == 1
            or file_changes(view.agent, changesets)
        ):
            return label, changesets
    return "", []


def _is_not_kept(change: FileChange) -> bool:
    return any(version and version.mode == NOT_KEPT for step in change.steps for version in step)


def _patches(agent: Agent, changes: list[FileChange], options: tuple[str, ...]) -> str:
    """A file that somebody else changed in the middle of the work appears once for each part."""
    rounds: dict[tuple[str, int], dict[str, Difference]] = {}
    for change in changes:
        for number, step in enumerate(change.steps):
            rounds.setdefault((change.workspace, number), {})[change.path] = step
    return "".join(TreeStore(agent.checkpoints).patch(rounds[key], *options) for key in sorted(rounds))
