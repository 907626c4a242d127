import sys

import click

from holon.cli import hints, options, output
from holon.drivers import cron as table
from holon.drivers import switching
from holon.views import doctor
from holon.work import authority


@click.group(cls=options.Group)
def cron() -> None:
    """Have cron run `holon tick` each minute."""


@cron.command()
@click.option("--dry-run", is_flag=True, help="Print the block, and change nothing.")
def install(dry_run: bool) -> None:
    """Add a marked block to your crontab, in place of any systemd units."""
    home = options.the_home()
    block = table.block(home)
    if dry_run:
        output.show({"block": block}, block.rstrip())
        return
    switching.use_cron(home)
    output.confirm({"block": block}, "Installed: cron ticks this home each minute, and at reboot.")
    output.note("Callbacks need a listener, and cron has none: for them, run `holon daemon start` as well.")
    hints.warn(doctor.service_findings(home))


@cron.command()
def uninstall() -> None:
    """Remove the block. Tasks run on."""
    authority.require_operator("choose a driver")
    removed = table.uninstall(options.the_home())
    output.confirm({"removed": removed}, "The block is removed." if removed else "No block was installed.")


@cron.command()
def status() -> None:
    """Print the block; exit 3 if there is none."""
    block = table.installed_block(options.the_home())
    output.show({"installed": bool(block), "block": block}, block.rstrip() or "not installed")
    sys.exit(0 if block else 3)
