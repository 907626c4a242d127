"""A command's output and input, as files in the current folder. It is part of the keeper, and so imports little."""

import os

TAIL_PIECES = 3
END_OF_INPUT = b"\x04"  # Ctrl+D


class Output:
    """Keeps the first quarter of the cap, and at least the last half."""

    def __init__(self, cap: int) -> None:
        self.piece_size = cap // (TAIL_PIECES + 1)
        self.size = 0
        self.descriptor = -1

    def write(self, data: bytes) -> None:
        while data:
            used = self.size % self.piece_size
            part, data = data[: self.piece_size - used], data[self.piece_size - used :]
            try:
                if used == 0:
                    self._start_piece()
                os.pwrite(self.descriptor, part, used)
            except OSError:
                pass  # a full disk costs output, not the command
            self.size += len(part)

    def close(self) -> None:
        descriptor, self.descriptor = self.descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)

    def _start_piece(self) -> None:
        self.close()
        expired = self.size - TAIL_PIECES * self.piece_size
        if expired > 0 and os.path.exists(f"output.{expired}"):
            os.unlink(f"output.{expired}")
        self.descriptor = os.open(f"output.{self.size}", os.O_WRONLY | os.O_CREAT, 0o600)


class Input:
    """Feeds the command what it was started with, or the files in input/ as they come, without ever blocking."""

    def __init__(self, whole: str | None, is_typed: bool) -> None:
        self.descriptor = -1
        self.is_typed = is_typed  # at a terminal
        self.waiting = (whole or "").encode()
        self.last_name = "" if whole is None else ".last"

    def collect(self) -> None:
        for name in sorted(os.listdir("input")) if os.path.isdir("input") else ():
            if name > self.last_name and not name.startswith(".") and not self.last_name.endswith(".last"):
                with open(f"input/{name}", "rb") as file:
                    data = file.read()
                self.waiting += _as_keys(data, is_last=name.endswith(".last")) if self.is_typed else data
                self.last_name = name
        self.feed()

    def feed(self) -> None:
        if self.descriptor < 0:
            self.waiting = b""
            return
        try:
            self.waiting = self.waiting[os.write(self.descriptor, self.waiting) :]
        except BlockingIOError:
            return
        except OSError:  # nothing reads it any longer
            self.waiting = b""
        if self.last_name.endswith(".last") and not self.waiting:
            os.close(self.descriptor)
            self.descriptor = -1


def _as_keys(data: bytes, *, is_last: bool) -> bytes:
    """The Enter key sends a carriage return. In the middle of a line, it takes two Ctrl+D to end the input."""
    keys = data.replace(b"\r\n", b"\r").replace(b"\n", b"\r")
    return keys + END_OF_INPUT * 2 if is_last else keys
