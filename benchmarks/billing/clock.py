"""Simulated time, which the server and the program under measurement share through a file in the scratch HOME."""

import mmap
import struct
import time
from pathlib import Path

SECONDS = struct.Struct("d")


class Clock:
    """It stands still until it is moved, so a busy machine changes no result. The first to open it sets it to now."""

    def __init__(self, home: Path) -> None:
        path = home / "clock"
        if not path.exists():
            path.write_bytes(SECONDS.pack(int(time.time())))
        with path.open("r+b") as file:
            self._memory = mmap.mmap(file.fileno(), SECONDS.size)

    def now(self) -> float:
        return float(SECONDS.unpack_from(self._memory)[0])

    def move_to(self, instant: float) -> None:
        """Never backwards."""
        self._memory[:] = SECONDS.pack(max(instant, self.now()))
