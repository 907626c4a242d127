"""Keys that a command prints. They are kept in this process's memory, and nowhere else."""

import os
import signal
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from holon.core.errors import HolonError
from holon.core.text import one_line, with_detail

SECONDS = 60  # a password manager may ask for a touch
FRESH_SECONDS = 300  # a cloud's token lapses after an hour, and may be handed out when most of that has passed


class Fetched(NamedTuple):
    command: str
    key: str
    at: float


_fetched: list[Fetched] = []


def key_from(command: str, folder: Path, variables: Mapping[str, str], *, afresh: bool = False) -> str:
    latest = next((one for one in reversed(_fetched) if one.command == command), None)
    if afresh or latest is None or time.monotonic() - latest.at > FRESH_SECONDS:
        latest = Fetched(command, _run(command, folder, variables), time.monotonic())
        others = [one for one in _fetched if (one.command, one.key) != (command, latest.key)]
        _fetched[:] = [*others, latest]  # a lapsed key stays, since it must still be masked
    return latest.key


def keys_seen() -> list[str]:
    return [one.key for one in _fetched]


def _run(command: str, folder: Path, variables: Mapping[str, str]) -> str:
    from subprocess import DEVNULL, Popen, TimeoutExpired
    from tempfile import TemporaryFile

    remedy = "try it in a shell; it must print the key without asking on a terminal"
    # Files, since a helper that the command leaves running, such as gpg-agent, would hold a pipe open.
    with TemporaryFile() as printed, TemporaryFile() as complaints:
        process = Popen(
            ["/bin/sh", "-c", command],
            stdin=DEVNULL,
            stdout=printed,
            stderr=complaints,
            cwd=folder,
            env=variables,
            start_new_session=True,
        )
        try:
            status = process.wait(SECONDS)
        except TimeoutExpired:
            raise HolonError(f"api_key_command took over {SECONDS} s; {remedy}") from None
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output, complaint = (
            os.pread(file.fileno(), 65536, 0).decode(errors="replace") for file in (printed, complaints)
        )
    key = output.strip().partition("\n")[0].strip()  # `pass` prints notes below it
    if status:
        last_line = complaint.strip().rpartition("\n")[2]
        cause = one_line(last_line.replace(key, "[key]") if key else last_line, 200)
        raise HolonError(f"{with_detail(f'api_key_command failed with status {status}', cause)}; {remedy}")
    if not (key and key.isascii() and key.isprintable()):
        raise HolonError(f"api_key_command printed no key on its first line; {remedy}")
    return key
