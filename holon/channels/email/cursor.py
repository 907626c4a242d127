"""How far a mailbox has been read. A server that rebuilds one numbers its mail anew, and then times must serve."""

import msgspec
from msgspec.structs import replace

from holon.channels import cursors

CLOCK_SLACK = 3600  # seconds by which a sender's clock may be behind
ORDER_SLACK = 300  # seconds by which a mail may be stored after one that arrived later


class Cursor(msgspec.Struct, frozen=True, array_like=True):
    source: str  # a digest of the server, the user and the mailbox
    began: int  # when Holon started to read it
    start: int  # whatever arrived earlier is not for reading
    latest: int = 0  # when the newest mail that was read arrived
    validity: int = -1
    uid: int = 0  # the last that was read
    last_old_uid: int = 0  # the last that the mailbox had when this numbering was first seen

    @classmethod
    def parse(cls, text: str, source: str, since: int) -> "Cursor":
        cursor = cursors.read(cls, text)
        return cursor if cursor and cursor.source == source else cls(source, since, since)

    def __str__(self) -> str:
        return cursors.write(self)

    def in_numbering(self, validity: int, last_uid: int) -> "Cursor":
        if validity == self.validity:
            return self
        start = max(self.start, self.latest - ORDER_SLACK)
        return replace(self, start=start, validity=validity, uid=0, last_old_uid=last_uid)

    def past(self, uid: int, arrived: int = 0) -> "Cursor":
        return replace(self, uid=max(self.uid, uid), latest=max(self.latest, arrived))

    def is_history(self, uid: int, arrived: int, written: int | None) -> bool:
        """Moving a mailbox to another server can make all of its mail seem to have just arrived."""
        is_old = uid <= self.last_old_uid and written is not None and written < self.began - CLOCK_SLACK
        return is_old or arrived < self.start
