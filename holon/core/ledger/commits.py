"""The tracked files that Holon has changed and not yet committed."""

from holon.core import entries as e
from holon.core.ledger.parts import Part, remember

REMEMBERED_FILES = 500


class Commits(Part):
    owed: dict[str, int] = {}  # by "KIND:NAME", the `seq` of each file's last change
    failure: str = ""


def fold(commits: Commits, entry: e.Entry) -> None:
    match entry:
        case e.Created() | e.Changed():
            remember(commits.owed, f"{entry.kind}:{entry.id}", entry.seq, REMEMBERED_FILES)
        case e.Briefed() | e.Reopened():
            remember(commits.owed, f"brief:{entry.work_item}", entry.seq, REMEMBERED_FILES)
        case e.TimersRemoved():
            for name in entry.timers:
                remember(commits.owed, f"timer:{name}", entry.seq, REMEMBERED_FILES)
        case e.TrackedFileWritten():
            remember(commits.owed, f"file:{entry.path}", entry.seq, REMEMBERED_FILES)
        case e.Ordered():
            remember(commits.owed, "file:standing-orders.md", entry.seq, REMEMBERED_FILES)
        case e.StopMarked():
            remember(commits.owed, "stop:agent.stopped", entry.seq, REMEMBERED_FILES)
        case e.Committed():
            commits.failure = entry.failure
            for name in entry.files:
                if commits.owed.get(name, 0) <= entry.as_of:
                    commits.owed.pop(name, None)
