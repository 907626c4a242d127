"""How far ntfy's topics have been read.

The last id is not enough: the server forgets it, and a slow upload or a scheduled message takes its place before ones
that were read already. So the last minutes are read again, and the cursor names the messages seen in them.
"""

from collections.abc import Mapping

import msgspec

from holon.channels import cursors

OVERLAP_SECONDS = 600
MOST_SEEN = 50


class Cursor(msgspec.Struct, frozen=True, array_like=True):
    source: str  # a digest of the server and the topics
    start: int  # whatever is older has been read
    seen: dict[str, int] = {}  # the time of each later message that has been read, by its id

    @classmethod
    def parse(cls, text: str, source: str, since: int) -> "Cursor":
        cursor = cursors.read(cls, text)
        return cursor if cursor and cursor.source == source else cls(source, since)

    def __str__(self) -> str:
        return cursors.write(self)

    def having_seen(self, times: Mapping[str, int]) -> "Cursor":
        return Cursor(self.source, self.start, {**self.seen, **times})

    def shortened(self, read_until: int) -> "Cursor":
        """Forget the oldest ids, given that all which the server has from before `read_until` has been read."""
        times = sorted(self.seen.values())
        starts = [self.start, *(time + 1 for time in times if time < read_until - OVERLAP_SECONDS)]
        if len(times) > MOST_SEEN:
            starts.append(min(times[-MOST_SEEN], read_until))
        start = max(starts)
        return Cursor(self.source, start, {name: time for name, time in self.seen.items() if time >= start})
