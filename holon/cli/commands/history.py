import sys
import time
from datetime import datetime

import click

from holon.cli import context, options, output
from holon.cli.options import Command
from holon.core.text import one_line
from holon.core.times import to_the_second
from holon.home.layout import Agent
from holon.views import events, fleet
from holon.views.events import Event

DEFAULT_LIMIT = 20
SECONDS_FOR_EACH = 0.002  # agent, between two looks, so that following a large home takes little of a core


@click.command(cls=Command)
@click.option(
    "--limit", "-n", type=click.IntRange(0, 10**9), metavar="N", help="How many. Default: 20, or with --since all."
)
@click.option("--follow", "-f", is_flag=True, help="Go on printing as things happen; with --json, one object a line.")
@options.all_option
@options.since_option("Only events since then.")
def tail(limit: int | None, follow: bool) -> None:
    """Show the latest events, one a line.

    With --all or --since, a run of firings or calls that were skipped in the same way is one line.
    """
    since = context.given("since")
    if limit is None and since is None:
        limit = DEFAULT_LIMIT
    if context.wants_all() or since:
        _tail_folded(limit, since, follow=follow)
        return
    agent = _chosen_agent()
    last = events.last_id(agent)
    latest = events.latest(agent, limit)
    if context.wants_json() and not follow:
        output.out_json(latest)
        return
    for event in latest:
        _print_line(event, event.text)
    feed = events.Feed(agent, max([last, *(event.id for event in latest)]))
    while follow:
        for event in feed.read():
            _print_line(event, event.text)
        time.sleep(0.1)


def _tail_folded(limit: int | None, since: datetime | None, *, follow: bool) -> None:
    from holon.views.timeline import FleetEvent, Timeline

    home, only = context.the_home(), None if context.wants_all() else _chosen_agent()

    def agents() -> list[Agent]:
        return [only] if only else home.all_agents()

    timeline = Timeline(agents, lambda trouble: output.note(f"holon: {trouble}"))
    latest = timeline.latest(limit, since)
    width = max((len(agent.name) for agent in agents()), default=0)

    def print_lines(found: list[FleetEvent]) -> None:
        for event in found:
            _print_line(event, event.folded_text, None if only else event.agent, width)

    if context.wants_json() and not follow:
        output.out_json(latest)
    else:
        print_lines(latest)
    while follow:
        time.sleep(max(0.1, SECONDS_FOR_EACH * len(agents())))
        print_lines(timeline.news())
    sys.exit(bool(timeline.unreadable))


@click.command(cls=Command)
@click.option("--limit", "-n", type=click.IntRange(0, 10**9), metavar="N", help="Only the latest entries.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "atif"]),
    default="text",
    help="atif is the JSON trajectory that harbor reads; --limit then counts its steps.",
)
def transcript(limit: int | None, form: str) -> None:
    """Show the conversation in full."""
    if form == "atif":
        from holon.views.trajectory import trajectory

        output.out_json(trajectory(_chosen_agent(), limit))
        return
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


def _print_line(event: Event, text: str, agent: str | None = None, agent_width: int = 0) -> None:
    if context.wants_json():
        output.out_json(event, indent=None)
    elif sys.stdout.isatty():
        who = f"{agent:<{agent_width}}  " if agent else ""
        start = f"{who}{event.at.astimezone():%b %d %H:%M:%S}  {event.label:<9}  "
        output.out(start + one_line(text, max(output.terminal_width() - len(start), 40)))
    else:
        output.out("\t".join(filter(None, [agent, to_the_second(event.at), event.label])) + f"\t{one_line(text, 1000)}")
