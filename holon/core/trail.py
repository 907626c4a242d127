"""The work that a message led to: the turn that read it, the items of that turn, and the waits of its job."""

from holon.core import entries as e
from holon.core.jobs import ASKING_FOR_RESULT, Job
from holon.core.ledger import Ledger
from holon.core.spend import spent_by


class Trail:
    """Without a `message`, it is the work on one item. Whatever else it needs to know, it reads from the ledger."""

    def __init__(
        self, work_item: str = "", message: str = "", job: Job | None = None, *, awaits_result: bool = False
    ) -> None:
        self.work_items = [work_item] if work_item else []
        self.job = job
        self.unread = message
        self.takes_on_items = bool(message)  # whoever waits for one item has no interest in the others
        self.is_in_turn = False
        self.is_waiting = False  # with a wait that belongs to no item
        self.is_released = False  # from that wait, and the turn that follows has yet to begin
        self.is_aborted = False
        self.declined = ""  # why
        self.reply = ""
        self.awaits_result = awaits_result  # of a job with a schema
        self.job_ending: e.JobEnded | None = None
        self.spent = e.Spent()  # by its turns, and by the children that they started
        self._children: set[str] = set()

    @property
    def is_under_way(self) -> bool:
        return bool(self.unread) or self.is_in_turn or self.is_released

    def add(self, entry: e.Entry, ledger: Ledger) -> None:
        """The ledger has the entry already, and none after it."""
        match entry:
            case e.TurnStarted():
                self.is_in_turn = entry.work_item in self.work_items
            case e.Delivered() if self.unread in entry.messages:
                self.unread, self.is_in_turn = "", True
                self._take_on(ledger.current)
            case e.Delivered() if self.is_released and ledger.job == self.job:
                self.is_released, self.is_in_turn = False, True
            case e.Withdrawn() if self.unread in entry.messages:
                self.unread, self.is_aborted = "", True
            case e.Picked() if self.is_in_turn:
                self._take_on(entry.work_item)
            case e.Renamed(kind="work_item"):
                self.work_items = [entry.new if name == entry.old else name for name in self.work_items]
            case e.AgentWaits() if entry.job == self.job:
                self._add_wait(entry)
            case e.Reply() | e.Compacted() | e.Unanswered() if self.is_in_turn:
                self.spent = self.spent.plus(spent_by(entry.usage))
            case e.TaskStarted(role="child") if self.is_in_turn:
                self._children.add(entry.id)
            case e.TaskEnded() if entry.id in self._children:
                self.spent = self.spent.plus(entry.spent)
            case e.Message(origin="runtime") if entry.source == ASKING_FOR_RESULT and entry.job == self.job:
                self.unread = self.unread or entry.id
            case e.JobEnded() if self.job and entry.job == self.job.id:
                self.job_ending = entry
            case e.Declined() if self.is_in_turn:
                self.declined = entry.reason
            case e.TurnEnded() if self.is_in_turn:
                self.is_in_turn, self.is_aborted, self.reply = False, entry.aborted, entry.reply

    def _add_wait(self, entry: e.AgentWaits) -> None:
        if self.is_waiting and entry.wait is None:
            self.is_waiting, self.is_released, self.is_aborted = False, not entry.dropped, entry.dropped
        elif self.is_in_turn:
            self.is_waiting = entry.wait is not None

    def _take_on(self, name: str) -> None:
        if self.takes_on_items and name and name not in self.work_items:
            self.work_items.append(name)
