import os
import sys
from typing import TYPE_CHECKING

import click

from holon.admin import settings
from holon.cli import context, options, output
from holon.drivers import choice, log
from holon.drivers.daemon import lifecycle
from holon.drivers.systemd.units import Units
from holon.home import address, daemon_code
from holon.home.layout import Home, tilde
from holon.views.daemon import DaemonStatus, daemon_status

if TYPE_CHECKING:
    from socket import socket


@click.group(cls=options.Group)
def daemon() -> None:
    """Run the supervisor, which wakes agents as needed."""


def _report(home: Home) -> DaemonStatus:
    if (listening := address.listening(home)) and listening.trouble:
        output.note(f"Warning: {listening.trouble}.")
    if outdated := daemon_code.warning(home):
        output.note(f"Warning: {outdated}.")
    return daemon_status(home, choice.current(home))


def _confirm_start(home: Home, is_new: bool) -> None:
    report = _report(home)
    output.confirm(report, f"The daemon {'has started' if is_new else 'is running already'}, pid {report.pid}.")


@daemon.command()
def start() -> None:
    """Start the daemon in the background, and return once it is ready."""
    home = context.the_home()
    _confirm_start(home, lifecycle.start(home))


@daemon.command()
def stop() -> None:
    """Stop the daemon. Turns pause after their present step, and tasks run on."""
    home = context.the_home()
    was_running = lifecycle.stop(context.the_actor(), home)
    output.confirm(_report(home), "The daemon has stopped." if was_running else "The daemon was not running.")


@daemon.command()
def restart() -> None:
    """Stop the daemon if it runs, and start it."""
    home = context.the_home()
    _confirm_start(home, lifecycle.restart(context.the_actor(), home))


@daemon.command()
def status() -> None:
    """Say whether the daemon runs; exit 3 if it does not."""
    home = context.the_home()
    report = _report(home)
    running = f"running, pid {report.pid}, home {tilde(home.path)}" + (f", {report.url}" if report.url else "")
    otherwise = f"not running; agents are woken by {report.driver}" if report.driver else "not running"
    output.show(report, running if report.running else otherwise)
    sys.exit(0 if report.running else 3)


@daemon.command()
@click.option("--limit", "-n", type=click.IntRange(1), default=100, show_default=True, help="How many lines.")
@click.option("--follow", "-f", is_flag=True, help="Go on printing as lines are added.")
def logs(limit: int, follow: bool) -> None:
    """Print the end of the daemon's log."""
    home = context.the_home()
    if (units := Units(home)).mode() and not context.wants_json():
        from holon.drivers.systemd import manager

        if command := manager.journal(units, limit, follow=follow):
            os.execvp(command[0], command)
    pieces = log.follow(home)
    lines = next(pieces).splitlines()[-limit:]
    if context.wants_json():
        output.out_json([{"id": number, "text": line} for number, line in enumerate(lines, 1)])
        return
    if lines:
        output.out("\n".join(lines))
    for piece in pieces if follow else ():
        output.out(piece.removesuffix("\n"))


@daemon.command()
@click.option("--ready-fd", type=int, hidden=True)
@click.option("--on-demand", is_flag=True, help="For systemd: leave when the agents sleep.")
@click.option("--try-out", is_flag=True, hidden=True)  # an older daemon asks this before it gives way
def run(ready_fd: int | None, on_demand: bool, try_out: bool) -> None:
    """Be the daemon, in the foreground, logging to stderr."""
    home = context.the_home()
    if try_out:
        lifecycle.try_out()
    else:
        lifecycle.run(home, _serve, ready_fd, on_demand=on_demand)


def _serve(home: Home, sockets: "list[socket]", until_idle: bool) -> None:
    from holon.api.server import serve

    serve(home, sockets, until_idle)


@daemon.command()
def token() -> None:
    """Print the bearer token that the API needs on TCP."""
    secret = settings.api_token(context.the_actor(), context.the_home())
    output.show({"token": secret}, secret)
