"""Waiting until a running command has said what it has to say for now."""

import os
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal

from holon.core import terminal
from holon.tasks import output
from holon.tasks.control import Keeper

# Seconds without output, after which it has gone quiet:
QUIET_AT_A_PROMPT = 0.2
QUIET_IN_A_PIPE = 0.5
QUIET_OTHERWISE = 2.0  # at a terminal that shows no prompt, or whose program has taken its input without a word

SCREEN_BYTES = 32_768  # of the latest output, which is enough to tell where the cursor stands

Sleep = Callable[[float], None]


def wait_for_prompt(keeper: Keeper, seconds: float, sleep: Sleep) -> None:
    for size, quiet in _watch(keeper, seconds, sleep):
        if quiet >= QUIET_OTHERWISE:
            is_over = _input_wanted(keeper) is not None  # a menu may wait for a key without a prompt
        else:
            is_over = size > 0 and quiet >= QUIET_AT_A_PROMPT and is_at_prompt(keeper)
        if is_over:
            return


def wait_for_output(keeper: Keeper, since: int, seconds: float, sleep: Sleep, typed: str = "") -> None:
    """Until there is output beyond byte `since` and it has gone quiet. A terminal's echo of `typed` is no reply."""
    has_terminal = output.has_terminal(keeper.folder)
    typed = typed.replace("\r\n", "\n").replace("\r", "\n")

    @lru_cache(maxsize=1)
    def has_replied(size: int) -> bool:
        return size > since and not (typed and _is_echo(output.rendered(keeper.folder, since, size), typed))

    for size, quiet in _watch(keeper, seconds, sleep):
        if not has_terminal:
            is_over = size > since and quiet >= QUIET_IN_A_PIPE
        elif quiet >= QUIET_OTHERWISE:
            is_over = is_at_prompt(keeper) or has_replied(size)
        elif quiet >= QUIET_AT_A_PROMPT and size > since:
            # Keys without Enter may get no other reply than their echo.
            is_over = is_at_prompt(keeper) and ("\n" not in typed or has_replied(size))
        else:
            is_over = False
        if is_over:
            return


def is_at_prompt(keeper: Keeper) -> bool:
    """Programs such as node and ssh take single keys even while they work, so those must also show a prompt."""
    wanted = _input_wanted(keeper)
    if wanted == "keys":
        return _shows_prompt(keeper.folder, output.size(keeper.folder))
    return wanted == "line"


def _input_wanted(keeper: Keeper) -> Literal["keys", "line"] | None:
    """Whether the terminal is set up for single keys, or a line is being read. A wait in select or poll is not seen."""
    import termios

    try:
        device = os.open(keeper.folder / "terminal", os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        local_modes = termios.tcgetattr(device)[3]
        if not local_modes & termios.ICANON:
            return "keys"
        os.read(device, 0)  # Linux lets one reader in at a time, and so refuses this while another waits
    except BlockingIOError:
        return "line"
    except (OSError, termios.error):
        pass  # the task has ended
    finally:
        os.close(device)
    return None


@lru_cache(maxsize=1)
def _shows_prompt(folder: Path, size: int) -> bool:
    """Whether there is text in the cursor's row or below it, or a full-screen program runs."""
    text = terminal.shown(output.read(folder, max(size - SCREEN_BYTES, 0), size), tty=True)
    return bool(text.rpartition("\n")[2])


def _is_echo(shown: str, typed: str) -> bool:
    """Whether `shown` is only the typed lines, perhaps each after a prompt, or the start of them."""
    if typed.startswith(shown):
        return True
    *lines, last = ("".join(line.split()) for line in shown.split("\n"))  # line editors change the spacing
    typed_lines = tuple(filter(None, ("".join(line.split()) for line in typed.split("\n"))))
    return not last and len(lines) <= typed.count("\n") and all(line.endswith(typed_lines) for line in lines if line)


def _watch(keeper: Keeper, seconds: float, sleep: Sleep) -> Iterator[tuple[int, float]]:
    """The output's size and for how long it has been so, now and then, until the task ends or the time is up."""
    started = changed_at = time.monotonic()
    size = output.size(keeper.folder)
    while keeper.state().is_running and (waited := time.monotonic() - started) < seconds:
        if (latest := output.size(keeper.folder)) != size:
            size, changed_at = latest, time.monotonic()
        yield size, time.monotonic() - changed_at
        sleep(min(0.005 + waited / 20, 0.2, seconds - waited))
