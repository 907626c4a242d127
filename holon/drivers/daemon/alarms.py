"""When the supervisor is next to look at each agent, by `time.time`."""

from math import inf


class Alarms:
    """A pass of the loop in which none is due costs the same for any number of agents."""

    def __init__(self) -> None:
        self.times: dict[str, float] = {}  # to be changed only through the methods
        self.none_before = inf

    def set_for(self, name: str, at: float) -> None:
        self.times[name] = at
        self.none_before = min(self.none_before, at)

    def cancel(self, name: str) -> None:
        self.times.pop(name, None)

    def take_due(self, now: float) -> list[str]:
        if now < self.none_before:
            return []
        due = [name for name, at in self.times.items() if at <= now]
        for name in due:
            del self.times[name]
        self.none_before = min(self.times.values(), default=inf)
        return due
