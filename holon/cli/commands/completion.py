from collections.abc import Iterable
from contextlib import suppress

import click
from click.shell_completion import get_completion_class

from holon.cli import options
from holon.cli.options import Command
from holon.core.errors import HolonError
from holon.home import templates
from holon.home.store import Store
from holon.views import reports
from holon.work import approvals


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]), metavar="SHELL")
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the completion script for bash, zsh or fish."""
    script = get_completion_class(shell)
    assert script
    click.echo(script(ctx.find_root().command, {}, "holon", "_HOLON_COMPLETE").source())


def candidates(ctx: click.Context, kind: str, incomplete: str) -> list[str]:
    with ctx.scope(cleanup=False), suppress(HolonError, OSError):
        return sorted({name for name in _names(kind) if name.startswith(incomplete)})
    return []


def _names(kind: str) -> Iterable[str]:
    home = options.the_home()
    if kind in ("agent", "template"):
        return home.agent_names() if kind == "agent" else templates.available(home)
    if kind in ("question", "approval"):
        views = [Store(agent).view() for agent in options.the_agents()]
        if kind == "approval":
            return (name for view in views for name in approvals.waiting(view))
        return (name for view in views for name, item in view.items.records.items() if item.asks)
    view = options.the_store().view()
    if kind == "task":
        return (task["id"] for task in reports.all_tasks(view.agent))
    return view.ledger.callbacks if kind == "callback" else (view.timers if kind == "timer" else view.items).files
