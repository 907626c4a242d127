import sys

import click

from holon.cli import context, hints, options, output
from holon.drivers import choice
from holon.drivers.cron import Cron, crontab


@click.group(cls=options.Group)
def cron() -> None:
    """Have cron run `holon tick` each minute."""


@cron.command()
@click.option("--dry-run", is_flag=True, help="Print the block, and change nothing.")
def install(dry_run: bool) -> None:
    """Add a marked block to your crontab, in place of any systemd units."""
    home = context.the_home()
    block = crontab.block(home)
    if dry_run:
        output.show({"block": block}, block.rstrip())
        return
    choice.install(context.the_actor(), Cron(home))
    output.confirm({"block": block}, "Installed: cron ticks this home each minute, and at reboot.")
    hints.note_network_settings()
    output.note("Callbacks need a listener, and cron has none: for them, run `holon daemon start` as well.")
    hints.warn(choice.scheduler_findings(home))


@cron.command()
def uninstall() -> None:
    """Remove the block. Tasks run on."""
    removed = choice.uninstall(context.the_actor(), Cron(context.the_home()))
    output.confirm({"removed": removed}, "The block is removed." if removed else "No block was installed.")


@cron.command()
def status() -> None:
    """Print the block; exit 3 if there is none."""
    block = crontab.installed_block(context.the_home())
    output.show({"installed": bool(block), "block": block}, block.rstrip() or "not installed")
    sys.exit(0 if block else 3)
