import click

from holon.actions import page
from holon.cli import context, output
from holon.cli.options import Command
from holon.core.times import format_duration
from holon.drivers.daemon import Daemon
from holon.drivers.systemd import Systemd
from holon.home.page_keys import LIFETIMES


@click.command(cls=Command)
@click.option("--revoke", is_flag=True, help="Instead, sign every browser out, and void the links not yet used.")
def web(revoke: bool) -> None:
    """Print a one-time link to the web page.

    The browser that opens it stays signed in for 30 days.
    """
    home, actor = context.the_home(), context.the_actor()
    if revoke:
        count = page.revoke(actor, home)
        output.confirm({"sessions": count}, f"Signed out {count} browser{'' if count == 1 else 's'}.")
        return
    link = page.make_link(actor, home)
    output.show(link, link.url)
    if link.direct_url:
        output.note(f"Or, on this machine or through an ssh tunnel: {link.direct_url}")
    output.note(f"It works once, within {format_duration(LIFETIMES['link'])}. Whoever opens it can act as you.")
    if not (Daemon(home).describe() or Systemd(home).describe()):
        output.note("Nothing serves the page yet; type `holon daemon start`.")
