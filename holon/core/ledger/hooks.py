"""What is owed to each hook, and when it is tried next.

A round runs the hook for each letter in order. At first a failure ends the round. Once that has happened a few times,
the later letters get their turn too, since the hook may refuse only the one, as `test … && mail …` does.
"""

from datetime import datetime, timedelta

from holon.core import entries as e
from holon.core.ledger.parts import Part
from holon.core.letters import FLOOD, Letter

RETRIES = (1, 10, 60, 300, 900, 3600)  # seconds after each failed round; the last one repeats
STRICT_ROUNDS = 2
TOLERATED_ROUNDS = 2  # more failed ones are a notice
PATIENCE = timedelta(days=3)
FLOOD_WHILE_WORKING = 100  # a hook that is merely slow should get its events one by one


class Queue(Part):
    letters: list[Letter] = []
    task: str = ""
    running: list[int] = []  # the letters that the task has, by `seq`
    failed: list[int] = []  # in this round
    overtaken: list[int] = []  # they have failed, and a later one has gone through
    failed_rounds: int = 0
    failure: str = ""
    retry_at: datetime | None = None

    @property
    def keeps_failing(self) -> bool:
        return self.failed_rounds > TOLERATED_ROUNDS

    def next_batch(self) -> list[Letter]:
        """Several are a digest. The newest stays out of it, in case the hook refuses digests."""
        untried = [letter for letter in self.letters if letter.seq not in self.failed]
        is_flood = len(untried) > (FLOOD if self.failed_rounds else FLOOD_WHILE_WORKING) + 1
        return untried[:-1] if is_flood and not untried[0].asks else untried[:1]

    def hopeless(self, now: datetime) -> list[int]:
        """Those of the running letters that are given up if they fail now."""
        running = (letter for letter in self.letters if letter.seq in self.running)
        return [letter.seq for letter in running if letter.seq in self.overtaken or now - letter.at > PATIENCE]


def fold(queues: dict[str, Queue], entry: e.Entry) -> None:
    match entry:
        case e.HookOwed():
            owed = queues.setdefault(entry.hook, Queue())
            owed.letters.append(entry.letter)
            if owed.failed_rounds >= STRICT_ROUNDS and len(owed.letters) <= FLOOD_WHILE_WORKING:
                owed.retry_at = None
        case e.HookStarted() if queue := queues.get(entry.hook):
            queue.task, queue.running, queue.retry_at = entry.task, entry.letters, None
        case e.HookEnded() if queue := queues.get(entry.hook):
            _end_run(queue, entry)
            if not queue.letters:
                del queues[entry.hook]
        case e.HookGone():
            queues.pop(entry.hook, None)


def _end_run(queue: Queue, entry: e.HookEnded) -> None:
    done = entry.given_up if entry.failure else queue.running
    queue.letters = [letter for letter in queue.letters if letter.seq not in done]
    if entry.failure:
        queue.failure = entry.failure
        queue.failed += [seq for seq in queue.running if seq not in done]
    elif queue.failed:
        queue.overtaken = list(queue.failed)
    else:
        queue.failed_rounds = 0
    queue.task, queue.running = "", []
    if queue.failed and (queue.failed_rounds < STRICT_ROUNDS or not queue.next_batch()):
        is_first_crash = entry.was_interrupted and not queue.failed_rounds
        seconds = 0 if is_first_crash else RETRIES[min(queue.failed_rounds, len(RETRIES) - 1)]
        queue.retry_at = entry.at + timedelta(seconds=seconds)
        queue.failed, queue.failed_rounds = [], queue.failed_rounds + 1
