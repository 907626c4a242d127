"""Who has changed which workspace between which two checkpoints."""

from datetime import datetime

from holon.core import entries as e
from holon.core.ledger.parts import Part, rename_owner
from holon.core.ledger.turn import Turn


class Owner(Part):
    """Whoever the changes in a workspace are put down to."""

    workspace: str
    by: str
    work_item: str = ""
    undoes: str = ""


class Watch(Part):
    """From a checkpoint until the next."""

    owner: Owner
    start: e.Checkpoint


class Changeset(Part):
    id: int  # the `seq` of the checkpoint that ended it
    at: datetime
    owner: Owner
    before: str
    after: str
    trouble: str = ""  # why what changed is not known
    commits: list[str] = []

    @property
    def changes_files(self) -> bool:
        return self.before != self.after and not self.trouble


class Checkpoints(Part):
    watches: dict[str, Watch] = {}  # by workspace
    task_owners: dict[str, Owner] = {}  # for each task that began under a watch
    changesets: list[Changeset] = []  # oldest first

    def of_item(self, name: str) -> list[Changeset]:
        return [changeset for changeset in self.changesets if changeset.owner.work_item == name]

    def made_by(self, label: str) -> list[Changeset]:
        return [changeset for changeset in self.changesets if changeset.owner.by == label]

    def undo_of(self, work: str) -> str | None:
        """The undo that has taken this item, turn or undo back, unless that was undone in turn."""
        undos = (changeset.owner.by for changeset in self.changesets if changeset.owner.undoes == work)
        return next((undo for undo in undos if not self.undo_of(undo)), None)


def label_of(turn: Turn | None, seq: int) -> str:
    """What is done outside any turn counts as a turn of its own."""
    return f"turn-{turn.id if turn else seq}"


def fold(checkpoints: Checkpoints, entry: e.Entry, turn: Turn | None) -> None:
    match entry:
        case e.Checkpoint():
            if watch := checkpoints.watches.pop(entry.workspace, None):
                _end_watch(checkpoints.changesets, watch, entry)
            if entry.by:
                owner = Owner(entry.workspace, entry.by, entry.work_item, entry.undoes)
                checkpoints.watches[entry.workspace] = Watch(owner, entry)
        case e.TaskStarted() if watch := checkpoints.watches.get(entry.workspace):
            checkpoints.task_owners[entry.id] = Owner(entry.workspace, watch.owner.by, entry.work_item)
        case e.TaskEnded():
            checkpoints.task_owners.pop(entry.id, None)
        case e.Picked() if turn:  # a model often makes the item only after it has begun the work
            for owner in _all_owners(checkpoints):
                if not owner.work_item and owner.by == label_of(turn, entry.seq):
                    owner.work_item = entry.work_item
        case e.Renamed(kind="work_item"):
            rename_owner(_all_owners(checkpoints), entry)
        case e.CheckpointsExpired():
            gone = set(entry.changesets)
            checkpoints.changesets = [changeset for changeset in checkpoints.changesets if changeset.id not in gone]
            for changeset in checkpoints.changesets:
                if changeset.id in entry.gaps:
                    changeset.before = changeset.after = ""
                    changeset.trouble = "its earliest checkpoints have expired"


def _end_watch(changesets: list[Changeset], watch: Watch, entry: e.Checkpoint) -> None:
    before, trouble = entry.before or watch.start.tree, watch.start.trouble or entry.trouble
    if before != entry.tree or trouble or entry.commits:
        changesets.append(Changeset(entry.seq, entry.at, watch.owner, before, entry.tree, trouble, entry.commits))


def _all_owners(checkpoints: Checkpoints) -> list[Owner]:
    return [
        *(watch.owner for watch in checkpoints.watches.values()),
        *checkpoints.task_owners.values(),
        *(changeset.owner for changeset in checkpoints.changesets),
    ]
