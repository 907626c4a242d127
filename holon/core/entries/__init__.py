"""The entries of an agent's journal, by subject. What is renamed here must keep its stored name."""

from holon.core.entries.agent import *
from holon.core.entries.callbacks import *
from holon.core.entries.notices import *
from holon.core.entries.results import *
from holon.core.entries.talk import *
from holon.core.entries.tasks import *
from holon.core.entries.work import *

OnDocuments = Created | Changed | Briefed | Reopened | Ordered | StopMarked | TimersRemoved
Effect = OnDocuments | Relocated | TaskStarted | TaskFed | TaskStopping | CallbackCreated | CallbackEnded | Mailed
Charged = Reply | Compacted | Unanswered
History = Delivered | Reply | ToolResult
_OfMessages = Message | Withdrawn | StoodInForWait | CallbackReceived | CallbackChecked | CallbackRefused
_OfModels = (
    History | Compacted | Overflowed | ImagesRefused | ModelFailed | Rejected | Unanswered | Declined | HistoryReset
)
_OfTurns = TurnStarted | Yielded | TurnEnded | Paused | Resumed | ClockCorrected | Remembered | Picked
_OfAgents = Parked | Stopped | Started | AgentWaits | Problems | ServerFailed | ServerRecovered | NearLimit
_OfDamage = Lost | Damaged
_OfFiles = Effect | Applied | Seen | Renamed | SetupSeen | OrdersAppeared | TrackedFileWritten | FileKnown | Committed
_OfTimers = TimerArmed | TimerFired | TimerGaveWork | FiringEnded | CheckPrinted | FilesNoted | WaitTried
_OfTasks = TaskBackgrounded | Approved | HookFailed | OutputShown | TaskEnded
_OfProof = Judged | JobEnded | Claimed | ClaimLapsed | Checked | Checkpoint | CheckpointsExpired
_OfNotices = Raised | Cleared | Acknowledged | Troubled | HookOwed | HookStarted | HookEnded | HookGone
_OfWork = _OfProof | _OfFiles | _OfTimers | _OfTasks
Entry = _OfWork | _OfNotices | _OfMessages | _OfModels | _OfTurns | _OfAgents | _OfDamage
