"""Waiting until a running command has said what it has to say for now."""

import os
import time
from collections.abc import Callable, Iterator

from holon.tasks import output
from holon.tasks.control import Keeper

# Seconds without output, after which it has gone quiet:
QUIET_AT_A_PROMPT = 0.2
QUIET_IN_A_PIPE = 0.5
QUIET_OTHERWISE = 2.0  # at a terminal whose program is busy, or has taken its input without a word

Sleep = Callable[[float], None]


def wait_for_prompt(keeper: Keeper, seconds: float, sleep: Sleep) -> None:
    for size, quiet in _watch(keeper, seconds, sleep):
        if quiet >= (QUIET_AT_A_PROMPT if size else QUIET_OTHERWISE) and is_at_prompt(keeper):
            return


def wait_for_output(keeper: Keeper, since: int, seconds: float, sleep: Sleep, typed: str = "") -> None:
    """Until there is output beyond byte `since` and it has gone quiet. A terminal's echo of `typed` is no reply."""
    has_terminal = output.has_terminal(keeper.folder)
    for size, quiet in _watch(keeper, seconds, sleep):
        if not has_terminal:
            is_over = size > since and quiet >= QUIET_IN_A_PIPE
        elif quiet >= QUIET_OTHERWISE:
            is_over = is_at_prompt(keeper) or (size > since and not _is_echo(keeper, since, size, typed))
        else:
            is_over = size > since and quiet >= QUIET_AT_A_PROMPT and is_at_prompt(keeper)
        if is_over:
            return


def is_at_prompt(keeper: Keeper) -> bool:
    """Whether a program is reading the task's terminal, or has set it up to take single keys."""
    import termios

    try:
        terminal = os.open(keeper.folder / "terminal", os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        os.read(terminal, 0)  # Linux lets one reader in at a time, and so refuses this while another waits
        local_modes = termios.tcgetattr(terminal)[3]
        return not local_modes & termios.ICANON
    except (OSError, termios.error) as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(terminal)


def _is_echo(keeper: Keeper, since: int, size: int, typed: str) -> bool:
    lines = typed.replace("\r\n", "\n").replace("\r", "\n").count("\n")
    printed = output.read(keeper.folder, since, size)
    return bool(typed) and printed.count(b"\n") <= lines


def _watch(keeper: Keeper, seconds: float, sleep: Sleep) -> Iterator[tuple[int, float]]:
    """The output's size and for how long it has been so, now and then, until the task ends or the time is up."""
    started = changed_at = time.monotonic()
    size = output.size(keeper.folder)
    while keeper.state().is_running and (waited := time.monotonic() - started) < seconds:
        if (latest := output.size(keeper.folder)) != size:
            size, changed_at = latest, time.monotonic()
        yield size, time.monotonic() - changed_at
        sleep(min(0.005 + waited / 20, 0.2, seconds - waited))
