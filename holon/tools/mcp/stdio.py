"""A server that is a child process, with a message on each line of its stdin and stdout."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread

import msgspec

from holon.core.errors import explain
from holon.core.masking import masked
from holon.core.records import Values
from holon.core.text import one_line
from holon.tools.mcp.connection import LARGEST_MESSAGE, TOO_LARGE, Connection, ServerError, UnreachableError

# This leads the server's process group, and ends it when its own stdin ends. Only the runner holds the other end of
# that pipe, so even kill -9 of the runner leaves no server behind, nor what a launcher such as npx has started.
WATCHMAN = "trap '' TERM; read _; sleep 0.5; kill -TERM 0; sleep 1.5; kill -KILL 0"
ENDING_SECONDS = 3
KEPT_STDERR = 4096


class StdioConnection(Connection):
    def __init__(self, command: list[str], folder: Path, environment: dict[str, str], secrets: list[str]) -> None:
        super().__init__()
        self._secrets = secrets
        self._writing = Lock()
        self._stderr = b""
        self._watchman = subprocess.Popen(
            ["/bin/sh", "-c", WATCHMAN],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": environment["PATH"] + os.pathsep + os.defpath},
            process_group=0,
        )
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env=environment,
                process_group=self._watchman.pid,
            )
        except OSError as error:
            self._watchman.kill()
            self._watchman.communicate()
            is_unknown = isinstance(error, FileNotFoundError) and os.sep not in command[0]
            remedy = "; correct the command, install it, or give its whole path" if is_unknown else ""
            raise UnreachableError(f"could not start ({explain(error)}){remedy}") from None
        self._listener = Thread(target=self._read_stderr, daemon=True)
        self._listener.start()
        Thread(target=self._read_stdout, daemon=True).start()

    def transmit(self, message: Values) -> None:
        assert self._process.stdin
        with self._writing, suppress(OSError, ValueError):  # if it has died, the reader says how
            self._process.stdin.write(msgspec.json.encode(message) + b"\n")
            self._process.stdin.flush()

    def listen(self, subscription: Values | None) -> None:
        if subscription:
            self.transmit(subscription)

    def close(self) -> None:
        """Wait for the server to end, so that it never runs beside its successor."""
        assert self._watchman.stdin
        self.is_open = False
        self._watchman.stdin.close()
        Thread(target=self._close_stdin, daemon=True).start()  # a write may be stuck in it
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(ENDING_SECONDS)

    def _close_stdin(self) -> None:
        assert self._process.stdin
        with self._writing, suppress(OSError):
            self._process.stdin.close()

    def _read_stdout(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stdout:
            while line := stdout.readline(LARGEST_MESSAGE + 1):
                if len(line) > LARGEST_MESSAGE:
                    self.fail(ServerError(TOO_LARGE))
                    return
                self.receive(line)
        self.is_open = False
        self.fail(ServerError(self._how_it_ended()))

    def _read_stderr(self) -> None:
        assert self._process.stderr
        with self._process.stderr as stderr:
            while data := os.read(stderr.fileno(), 65536):
                self._stderr = (self._stderr + data)[-KEPT_STDERR:]

    def _how_it_ended(self) -> str:
        try:
            status = self._process.wait(1)
            ending = f"exited with status {status if status >= 0 else 128 - status}"
        except subprocess.TimeoutExpired:
            ending = "closed its stdout"
        self._listener.join(0.5)
        last_words = one_line(masked(self._secrets, self._stderr).decode(errors="replace"), KEPT_STDERR)[-500:]
        return f"{ending} (its stderr ends: {last_words})" if last_words else ending
