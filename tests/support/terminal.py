"""A command on a real pseudo-terminal, whose output a test reads as it comes."""

import os
import pty
import select
import subprocess
from contextlib import suppress

from support.shell import PATIENCE


class Terminal:
    def __init__(self, holon, *arguments, program=None, **elsewhere):
        """`elsewhere` may give stdout or stderr another place."""
        self._ours, theirs = pty.openpty()
        ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs} | elsewhere
        command = [program or holon.program, *map(str, arguments)]
        self.process = subprocess.Popen(command, **ends, cwd=holon.cwd, env=holon.env)
        os.close(theirs)
        self._bytes = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        os.close(self._ours)

    @property
    def screen(self):
        return self._bytes.decode(errors="replace").replace("\r\n", "\n")

    def sees(self, text):
        while text not in self.screen:
            assert self._read(), f"it has ended without {text!r}: {self.screen!r}"

    def to_the_end(self, status=0):
        while self._read():
            pass
        assert self.process.wait(PATIENCE) == status, self.screen
        return self.screen

    def _read(self):
        assert select.select([self._ours], [], [], PATIENCE)[0], f"it is silent after {self.screen!r}"
        with suppress(OSError):  # it has closed the terminal
            self._bytes += (data := os.read(self._ours, 4096))
            return data
        return b""
