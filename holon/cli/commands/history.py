import sys
import time

import click

from holon.cli import context, output
from holon.cli.options import Command
from holon.core.text import one_line
from holon.core.times import to_the_second
from holon.home.layout import Agent
from holon.views import events, fleet
from holon.views.events import Event


@click.command(cls=Command)
@click.option("--limit", "-n", type=click.IntRange(0, 10**9), default=20, metavar="N", help="How many. Default: 20.")
@click.option("--follow", "-f", is_flag=True, help="Go on printing as things happen; with --json, one object a line.")
def tail(limit: int, follow: bool) -> None:
    """Show the latest events, one a line."""
    agent = _chosen_agent()
    last = events.last_id(agent)
    latest = events.latest(agent, limit)
    if context.wants_json() and not follow:
        output.out_json(latest)
        return
    for event in latest:
        _print_line(event)
    feed = events.Feed(agent, max([last, *(event.id for event in latest)]))
    while follow:
        for event in feed.read():
            _print_line(event)
        time.sleep(0.1)


@click.command(cls=Command)
@click.option("--limit", "-n", type=click.IntRange(0, 10**9), metavar="N", help="Only the latest entries.")
def transcript(limit: int | None) -> None:
    """Show the conversation in full."""
    said = events.transcript(_chosen_agent(), limit)
    if context.wants_json():
        output.out_json(said)
        return
    for event in said:
        body = "\n".join(f"  {line}".rstrip() for line in event.text.rstrip().split("\n"))
        at = event.at.astimezone()
        output.out(f"{event.label} at {at:%Y-%m-%d %H:%M:%S}\n{body}\n")


def _chosen_agent() -> Agent:
    if context.named_agent() is None and (name := fleet.last_active(context.the_home())):
        output.note(f"agent: {name}")
        return context.the_agent(name)
    return context.the_agent()


def _print_line(event: Event) -> None:
    if context.wants_json():
        output.out_json(event, indent=None)
    elif sys.stdout.isatty():
        start = f"{event.at.astimezone():%b %d %H:%M:%S}  {event.label:<9}  "
        output.out(start + one_line(event.text, max(output.terminal_width() - len(start), 40)))
    else:
        output.out(f"{to_the_second(event.at)}\t{event.label}\t{one_line(event.text, 1000)}")
