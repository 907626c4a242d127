import sys

import click

from holon.cli import context, hints, options, output
from holon.drivers import choice
from holon.drivers.systemd import Systemd, manager
from holon.drivers.systemd.units import Mode, Units
from holon.home.layout import tilde


@click.group(cls=options.Group)
def systemd() -> None:
    """Have systemd --user run the agents."""


@systemd.command()
@click.option("--on-demand", is_flag=True, help="Keep no process at all while the agents sleep.")
@click.option("--dry-run", is_flag=True, help="Print the units, and change nothing.")
def install(on_demand: bool, dry_run: bool) -> None:
    """Install, enable and start the units, in place of any other driver."""
    home = context.the_home()
    mode: Mode = "on-demand" if on_demand else "daemon"
    units = Units(home)
    files = [{"id": name, "path": str(units.folder / name), "text": text} for name, text in units.render(mode).items()]
    if dry_run:
        output.show(files, "\n".join(f"# {file['path']}\n{file['text']}" for file in files).rstrip())
        return
    choice.install(context.the_actor(), Systemd(home, mode))
    output.confirm(files, f"Installed and started in {tilde(units.folder)}: {', '.join(file['id'] for file in files)}.")
    hints.note_network_settings()
    hints.warn(choice.scheduler_findings(home))


@systemd.command()
def uninstall() -> None:
    """Stop and remove the units. Tasks run on."""
    removed = choice.uninstall(context.the_actor(), Systemd(context.the_home()))
    output.confirm({"removed": removed}, "The units are removed." if removed else "No units were installed.")


@systemd.command()
def status() -> None:
    """Show the units' states; exit 3 if they are not installed or are stopped."""
    units = Units(context.the_home())
    mode = units.mode()
    states = manager.states(units) if mode else {}
    described = output.fields([("mode", mode or "not installed"), *states.items()])
    output.show({"installed": bool(mode), "mode": mode, "units": states}, described)
    hints.warn(choice.scheduler_findings(units.home))
    sys.exit(0 if "active" in states.values() else 3)
