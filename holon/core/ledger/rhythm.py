"""When the agent last asked its model, and so how likely the provider is still to have its history cached."""

from datetime import datetime, timedelta

from holon.core import entries as e
from holon.core.ledger.parts import Part
from holon.core.ledger.turn import Turn

USUAL_LIFETIME = timedelta(hours=1)  # the longest that most providers promise


class Rhythm(Part):
    asked_at: datetime | None = None
    lifetime: timedelta = USUAL_LIFETIME  # of what that request left in the cache
    pause: timedelta = timedelta()  # between it and the start of the latest turn
    operator_spoke_at: datetime | None = None
    worked_at: datetime | None = None  # the end of the latest turn that was no round of recurring work


def fold(rhythm: Rhythm, entry: e.Entry, turn: Turn | None) -> None:
    match entry:
        case e.Reply() if not (turn and turn.job and turn.job.fresh):
            seconds = entry.usage.cache_seconds if entry.usage else 0
            rhythm.asked_at, rhythm.lifetime = entry.at, timedelta(seconds=seconds) or USUAL_LIFETIME
        case e.TurnStarted() if rhythm.asked_at:
            rhythm.pause = entry.at - rhythm.asked_at
        case e.TurnEnded() if turn and not entry.routine:
            rhythm.worked_at = entry.at
            if turn.given.has_operators_word:
                rhythm.operator_spoke_at = entry.at
