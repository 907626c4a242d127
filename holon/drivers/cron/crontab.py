"""A marked block in the user's crontab, which ticks the home each minute."""

import os
import re
import shlex
import shutil
import subprocess

from holon.core.errors import HolonError
from holon.core.text import one_line
from holon.drivers.environment import check_paths, private_environment, recorded_environment
from holon.home.layout import Home
from holon.system import durable
from holon.tasks.environment import HOLON

LONGEST_COMMAND = 990
_NONE_YET = r"no crontab|can't open '[^'/]+': No such file"  # the second is BusyBox's


def launcher(home: Home) -> str:
    """cron gives a job almost no environment, and a line has no room for a PATH. Only its owner can read this."""
    variables = recorded_environment() | private_environment()
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    return f'#!/bin/sh\n{exports}exec {shlex.join([*HOLON, "--home", str(home.path)])} "$@"\n'


def block(home: Home) -> str:
    check_paths(home)
    command = shlex.quote(str(home.cron_launcher)).replace("%", "\\%") + " tick"  # cron cuts at a %, even in quotes
    if len(command.encode()) > LONGEST_COMMAND:
        raise HolonError("the home's path is too long for a crontab; give --home a shorter symlink to it")
    begin, end = _marks(home)
    return f"{begin}\n* * * * * {command} --linger\n@reboot {command}\n{end}\n"


def installed_block(home: Home) -> str:
    found = _find(home, _read())
    return found[0] if found else ""


def install(home: Home) -> None:
    ours, table = block(home), _read()
    if found := _find(home, table):
        new = table[: found.start()] + ours + table[found.end() :]
    elif table and not table.endswith("\n"):
        new = f"{table}\n{ours}"
    else:
        new = table + ours
    durable.write(home.cron_launcher, launcher(home).encode(), 0o700)
    if new != table:
        _crontab("-", new)


def uninstall(home: Home) -> bool:
    table = _read()
    if found := _find(home, table):
        rest = table[: found.start()] + table[found.end() :]
        _crontab("-" if rest else "-r", rest)
    shutil.rmtree(home.cron_launcher.parent, ignore_errors=True)
    return found is not None


def require_cron() -> None:
    if not shutil.which("crontab"):
        raise HolonError("there is no crontab command here; install cron, or use `holon systemd install`")


def _marks(home: Home) -> tuple[str, str]:
    real = os.path.realpath(home.path)
    return f"# BEGIN holon {real}", f"# END holon {real}"


def _find(home: Home, table: str) -> re.Match[str] | None:
    begin, end = map(re.escape, _marks(home))
    found = re.search(rf"^{begin}\n(?:.*/holon'? tick(?: --linger)?\n)*{end}\n", table, re.MULTILINE)
    if not found and re.search(rf"^{begin}$", table, re.MULTILINE):
        raise HolonError("Holon's block in the crontab has been edited; remove it with `crontab -e`, and try again")
    return found


def _read() -> str:
    return _crontab("-l")


def _crontab(option: str, table: str = "") -> str:
    """In bytes, so that other lines come back exactly as they were."""
    require_cron()
    environment = {**os.environ, "LC_ALL": "C"}
    done = subprocess.run(["crontab", option], input=os.fsencode(table), capture_output=True, env=environment)
    complaint = done.stderr.decode(errors="replace")
    if done.returncode and not (option == "-l" and re.search(_NONE_YET, complaint)):
        raise HolonError(f"crontab {option} failed: {one_line(complaint, 300)}")
    return os.fsdecode(done.stdout)
