"""Who holds a lock that was taken with flock, as far as Linux tells."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Holder(NamedTuple):
    pid: int = 0  # 0 if it is on another machine or in another container, or the system does not say
    program: str = ""
    is_suspended: bool = False

    def __str__(self) -> str:
        return f"process {self.pid} ({self.program})" if self.pid else "another process"


def flock_holder(path: Path) -> Holder:
    """Of several that share the lock, one that is suspended comes first."""
    holders = []
    with suppress(OSError):
        file = path.stat()
        for words in map(str.split, Path("/proc/locks").read_text().splitlines()):
            # "1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF". On btrfs, that device is not the one stat gives.
            if words[1] == "FLOCK" and words[5].endswith(f":{file.st_ino}") and _has_open(words[4], file):
                holders.append(_described(words[4]))
    return max(holders, key=lambda holder: holder.is_suspended, default=Holder())


def _has_open(pid: str, file: os.stat_result) -> bool:
    with suppress(OSError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                if os.path.samestat(link.stat(), file):
                    return True
    return False


def _described(pid: str) -> Holder:
    head, _, rest = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")
    return Holder(int(pid), head.partition("(")[2], is_suspended=rest.split()[0] == "T")
