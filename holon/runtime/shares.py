"""How the room in a request is shared out. The room is the window, less the role, the tools and the reply."""

from typing import NamedTuple


class Share(NamedTuple):
    one_in: int
    times: int = 1

    def of(self, room: int) -> int:
        return room * self.times // self.one_in


# Of the room, for what is delivered before a step.
CURRENT_ITEM = Share(one_in=3)
OTHER_WORK = Share(one_in=8)  # the lists of items, tasks, timers and callbacks
MESSAGES = Share(one_in=4)
MESSAGES_OF_ONE_KIND = Share(one_in=8)  # beyond this, the rest wait for the next step
ONE_MESSAGE = Share(one_in=8)  # no message is cut shorter than this
BEARINGS = Share(one_in=16)
NOTES = Share(one_in=16)
REPORTS = Share(one_in=16)  # by earlier rounds of recurring work
GUIDANCE = Share(one_in=12)  # of subfolders

# Of the room, for the history.
RESULTS = Share(one_in=3)  # of all the calls in one reply
IMAGES = Share(one_in=3)
SUMMARY = Share(one_in=8)
KEPT_WITH_LATEST_STEP = Share(one_in=2)  # by a compaction
KEPT_WITH_EARLIER_STEPS = Share(one_in=5)

# Of what the window has beyond a usual request, for the skills and again for the project's guidance.
PROJECT = Share(one_in=4)

# Of the whole window, in a request for a summary.
TO_SUMMARIZE = Share(one_in=4, times=3)

# Of the summary's share, where no model writes one.
LAST_SUMMARY = Share(one_in=3)

# Of what a stale history may take.
KEPT_WHEN_STALE = Share(one_in=3)

# Of the current item's share.
INSTRUCTIONS = Share(one_in=2)
ITEM_FIELDS = Share(one_in=2)  # beyond this, each is shortened
ONE_FIELD = Share(one_in=8)
STEP_TEXTS = Share(one_in=8)
TODO_LIST = Share(one_in=2)
