from itertools import islice
from pathlib import Path
from typing import Any

import click

from holon.actions import timers
from holon.cli import context, hints, options, output
from holon.cli.listing import Listing
from holon.core.names import idempotency_key
from holon.core.notices import command
from holon.core.text import verbatim
from holon.core.timers import timer_from
from holon.core.times import format_instant, parse_instant, to_the_second
from holon.views.timers import TimerInfo, all_timers, held_up_by, polled_commands
from holon.work.timers import instants


@click.group(cls=options.Group)
def timer() -> None:
    """Wake an agent later, or again and again."""


@timer.command()
@click.option("--summary", type=options.text, metavar="TEXT", help="What the agent is told.")
@click.option("--after", metavar="DURATION", help="First firing, from now, such as 90s or 1h30m.")
@click.option("--after-ms", type=int, metavar="N", help="The same, in milliseconds.")
@click.option("--every", metavar="DURATION", help="Interval between firings.")
@click.option("--every-ms", type=int, metavar="N", help="The same, in milliseconds.")
@click.option("--at", metavar="TIME", help='First firing, such as "2027-03-04 09:00".')
@click.option("--cron", metavar="EXPRESSION", help='Such as "0 9 * * 1-5".')
@click.option("--on-calendar", metavar="EXPRESSION", help='In systemd\'s form, such as "Mon..Fri 09:00".')
@click.option("--path", metavar="PATTERN", help='Fire for new or changed files instead, such as "~/drop/*.pdf".')
@click.option("--timezone", metavar="ZONE", help="Default: the machine's.")
@click.option("--until", metavar="TIME", help="No firing after this.")
@click.option("--max-fires", type=int, metavar="N")
@click.option("--missed", metavar="once|skip", help="What to do about firings missed while down. Default: once.")
@click.option("--check", metavar="COMMAND", help="Wake the agent only if this exits 0.")
@click.option(
    "--wake-on", metavar="success|change", help="change: only when the check's output differs from last time."
)
@click.option("--workspace", metavar="DIR", help="Where the check runs. Default: the agent's directory.")
@click.option("--objective", type=options.text, metavar="TEXT", help="Each firing creates this WorkItem.")
@options.verify_option
@click.option("--model", metavar="PROVIDER/MODEL", help="For the work that it starts.")
@click.option("--context", metavar="shared|fresh", help="fresh: without the agent's history.")
@click.option("--status", metavar="STATUS", help="active, the default, or paused.")
@click.option(
    "--work-item", metavar="ID", shell_complete=options.completes("work_item"), help="The timer ends with this item."
)
@options.key_option
def create(key: str | None, **values: Any) -> None:
    """Add a timer, and print its id."""
    for place in ("path", "workspace"):  # in the file, they would be relative to the agent's directory
        if (written := values[place]) and not written.startswith(("/", "~")):
            values[place] = str(Path.cwd() / written)
    record = timer_from(values)
    store = context.the_store()
    name, made = timers.create(context.the_actor(), store, record, idempotency_key("timer", key))
    output.show(made or {"id": name}, name)
    hints.warn_if_nothing_will_happen(store, unless_captured=True)


@timer.command("list")
@options.all_option
@options.since_option("Only those that have fired or changed since then.")
def list_timers() -> None:
    """List timers in every state."""
    columns: output.Columns[TimerInfo] = {
        "id": lambda timer: timer.id,
        "status": lambda timer: timer.status,
        "schedule": lambda timer: timer.schedule,
        "next": lambda timer: output.when(timer.next_fire_at),
        "fired": lambda timer: timer.fire_count,
        "last": lambda timer: timer.last_outcome,
        "summary": lambda timer: timer.summary,
    }
    listing = Listing("timers", lambda store: all_timers(store.view()))
    if any(map(_agents_check, listing.rows)):
        columns = {**columns, "the agent's check": _agents_check}
    listing.print(columns)
    for store, rows in listing.found:
        for report in rows:
            if report.last_outcome == "failed":
                listing.remark(store, f"{report.id} failed: {report.last_detail}")
        for waiter, polled in polled_commands(store.view()):
            listing.remark(store, f"{waiter} waits until this succeeds: {verbatim(polled)}")
        for problem in store.timers.problems:
            output.note(str(problem))


def _agents_check(timer: TimerInfo) -> str:
    return "" if timer.file.set_by == "operator" else verbatim(timer.file.check)


@timer.command()
@options.id_argument("timer")
def cancel(name: str) -> None:
    """Cancel a timer, and release whatever waits for it."""
    ended = timers.cancel(context.the_actor(), context.the_store(), name)
    output.confirm(ended, f"{ended.id} is {ended.status}.")


@timer.command()
@options.id_argument("timer")
def pause(name: str) -> None:
    """Keep a timer from firing until it is resumed.

    A firing that has begun goes on, and whatever waits for the timer goes on waiting.
    """
    store = context.the_store()
    paused = timers.pause(context.the_actor(), store, name)
    resuming = command("timer resume", store.agent.name, paused.id)
    lines = [f"{paused.id} is paused; `{resuming}` lets it go on."]
    if paused.last_outcome == "pending":
        lines.append("Its last firing has begun, and goes on.")
    lines += [f"{waiter} waits for it meanwhile." for waiter in held_up_by(store.view(), paused.id)]
    output.confirm(paused, " ".join(lines))


@timer.command()
@options.id_argument("timer")
def resume(name: str) -> None:
    """Let a paused timer go on.

    Firings that fell in the pause are dropped, but a timer that fires only once does so late.
    """
    store = context.the_store()
    resumed = timers.resume(context.the_actor(), store, name)
    due = f"; it is due at {to_the_second(resumed.next_fire_at)}" if resumed.next_fire_at else ""
    output.confirm(resumed, f"{resumed.id} is {resumed.status}{due}.")
    hints.warn_if_nothing_will_happen(store)


@timer.command()
@options.id_argument("timer")
def fire(name: str) -> None:
    """Fire a timer now, check included. Its schedule stays as it is, and so does a pause."""
    store = context.the_store()
    fired = timers.fire(context.the_actor(), store, name)
    output.confirm(fired, f"{fired.id} has fired.")
    hints.warn_if_nothing_will_happen(store)


@timer.command("next")
@options.id_argument("timer")
@click.option("--from", "after", metavar="TIME", help="What the schedule says after this time.")
@click.option("--count", type=click.IntRange(1, 10_000), default=5, metavar="N", help="At most this many. Default: 5.")
def next_firings(name: str, after: str | None, count: int) -> None:
    """Print a timer's next firings, one a line, in UTC."""
    view = context.the_store().view()
    coming = instants(view, view.timers.find(name), parse_instant(after) if after else None)
    rows = [{"id": number, "at": format_instant(at)} for number, at in enumerate(islice(coming, count), 1)]
    if rows or context.wants_json():
        output.show(rows, "\n".join(str(row["at"]) for row in rows))
    else:
        output.note("No firing is scheduled; `holon timer list` shows the timer's status and schedule.")


@timer.command()
@options.id_argument("timer")
def edit(name: str) -> None:
    """Open a copy of a timer in $EDITOR, and save it back if it is valid."""
    from holon.cli import editor

    store = context.the_store()
    editor.edit(store, store.timers, name)
