"""Leaving the watch to systemd, so that no process need stay while the agents sleep."""

import re
import zlib
from datetime import UTC, datetime
from pathlib import Path

from holon.drivers import log
from holon.drivers.systemd import manager
from holon.drivers.systemd.units import Units, literal
from holon.home.layout import Home
from holon.system import durable
from holon.work.waking import files, note


def hand_over(home: Home, due: dict[str, datetime]) -> None:
    units = Units(home)
    _watch_agents(units)
    _arm_timers(units, due)
    home.handed_over.touch()


def _arm_timers(units: Units, due: dict[str, datetime]) -> None:
    """Transient, so that no reload is needed. A timer's name holds its instant, so systemd is the only record."""
    wanted = {_timer_name(units, agent, at): (agent, at) for agent, at in due.items()}
    armed = manager.armed_timers(units)
    if stale := [name for name in armed if name not in wanted]:
        manager.systemctl("stop", *stale, check=False)
    for name in wanted.keys() - set(armed):
        agent, at = wanted[name]
        manager.run(
            "systemd-run",
            f"--unit={name.removesuffix('.timer')}",
            f"--description=Wake Holon for {agent}",
            f"--on-calendar={at.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC",
            "--timer-property=AccuracySec=1ms",
            "--collect",
            *("systemctl", "--user", "start", "--no-block", f"{units.prefix}-ring.service"),
        )


def _timer_name(units: Units, agent: str, at: datetime) -> str:
    label = re.sub(r"[^A-Za-z0-9_.-]", "_", agent)
    if label != agent:  # two names must not become one
        label += f"{zlib.crc32(agent.encode()):x}"
    return f"{units.prefix}-due-{label}-{round(at.timestamp() * 1000)}.timer"


def _watch_agents(units: Units) -> None:
    folders, left_out = folders_to_watch(units.home)
    text = "[Path]\n" + "".join(f"PathChanged={literal(folder)}\n" for folder in folders)
    if not units.watch_list.exists() or units.watch_list.read_text() != text:
        durable.write(units.watch_list, text.encode())
        manager.systemctl("daemon-reload")
        manager.systemctl("try-restart", units.watch)
        if left_out:
            log.say(left_out)


def folders_to_watch(home: Home) -> tuple[list[Path], str]:
    """With a warning if some are left out: each costs an inotify instance, and half of the user's are for others."""
    agents = home.all_agents()
    of_timers = files.folders_of_patterns(
        [entry for agent in agents if (left := note.read(agent)) for entry in left.also]
    )
    own = files.watched_folders(agents)
    fit_for_a_unit = [
        folder for folder in of_timers if str(folder).isprintable() and not str(folder).endswith((" ", "\\"))
    ]
    folders = list(dict.fromkeys([*own[: len(agents)], *fit_for_a_unit, *own]))  # the inboxes come first
    most = int(Path("/proc/sys/fs/inotify/max_user_instances").read_text()) // 2
    warning = (
        f"only {most} of {len(folders)} folders can be watched, so some edits wait for the safety tick; "
        f"raise fs.inotify.max_user_instances to {2 * len(folders)}"
    )
    return folders[:most], warning if len(folders) > most else ""
