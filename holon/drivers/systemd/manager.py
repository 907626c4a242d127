"""Installing a home under `systemd --user`, and controlling it there."""

import os
import shutil
import subprocess
from pathlib import Path

from holon.core.errors import HolonError
from holon.core.text import one_line
from holon.drivers.systemd.units import Mode, Units
from holon.system import durable


def run(program: str, *arguments: str, check: bool = True) -> str:
    try:
        done = subprocess.run([program, "--user", *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    except FileNotFoundError:
        raise HolonError(f"there is no {program} here; use `holon cron install` or `holon daemon start`") from None
    if check and done.returncode:
        raise HolonError(f"{program} {arguments[0]} failed: {one_line(done.stderr, 300)}")
    return done.stdout


def systemctl(*arguments: str, check: bool = True) -> str:
    return run("systemctl", *arguments, check=check)


def require_manager() -> None:
    if not systemctl("show", "--property=Version", check=False):
        raise HolonError("no `systemd --user` answers here; log in afresh (not by su), or use `holon cron install`")


def install(units: Units, mode: Mode) -> None:
    wanted, secrets = units.render(mode), units.render_secrets()
    if (units.installed(), units.installed_secrets()) != (wanted, secrets):
        uninstall(units)
        if secrets:
            units.home.make_state_folder()
            durable.write(units.home.service_secrets, os.fsencode(secrets), 0o600)
        for name, text in wanted.items():
            durable.write(units.folder / name, text.encode())
    systemctl("daemon-reload")
    systemctl("enable", *_startable(units))
    start(units)


def uninstall(units: Units) -> bool:
    names = list(units.installed())
    if not names:
        return False
    stop(units)
    systemctl("disable", *_startable(units))
    systemctl("reset-failed", *names, check=False)
    for name in names:
        (units.folder / name).unlink()
    shutil.rmtree(units.watch_list.parent, ignore_errors=True)
    units.home.bell.unlink(missing_ok=True)
    units.home.service_secrets.unlink(missing_ok=True)
    systemctl("daemon-reload")
    return True


def start(units: Units) -> None:
    """A port in use fails its own unit and no other; the supervisor then reports it."""
    if sockets := [name for name in units.installed() if name.endswith(".socket")]:
        systemctl("start", *sockets, check=False)
    systemctl("start", *(name for name in _startable(units) if name not in sockets))


def stop(units: Units, *options: str) -> None:
    """With all that could start it again.

    A start cancels a stop that is still waiting, and one may come from a supervisor that is handing over, a timer
    or a socket. The first round ends those, so that nothing is left to overtake the second.
    """
    systemctl("stop", *options, *units.installed(), check=False)
    if timers := armed_timers(units):
        systemctl("stop", *timers, check=False)
    systemctl("stop", *options, *units.installed())
    units.home.handed_over.unlink(missing_ok=True)


def states(units: Units) -> dict[str, str]:
    names = [*_startable(units), *armed_timers(units)]
    return dict(zip(names, systemctl("is-active", *names, check=False).split(), strict=False)) if names else {}


def armed_timers(units: Units) -> list[str]:
    listed = systemctl("list-units", "--plain", "--no-legend", "--full", f"{units.prefix}-due-*.timer")
    return [line.split()[0] for line in listed.splitlines()]


def journal(units: Units, lines: int, *, follow: bool) -> list[str] | None:
    """The command that prints the service's log, if the journal has any of it."""
    arguments = ["--unit", units.service, "--quiet", "--no-pager", "--output=short-iso"]
    if not (shutil.which("journalctl") and run("journalctl", *arguments, "--lines=1", check=False)):
        return None
    command = ["journalctl", "--user", *arguments, f"--lines={lines}"]
    return [*command, "--follow"] if follow else command


def lingering_warning() -> str | None:
    import pwd

    user = pwd.getpwuid(os.getuid()).pw_name
    if Path("/var/lib/systemd/linger", user).exists():
        return None
    return f"wakes stop when you log out, and do not start at boot; type `loginctl enable-linger {user}`"


def _startable(units: Units) -> list[str]:
    return [name for name, text in units.installed().items() if "[Install]" in text]
