from typing import Any

import click

from holon.cli import hints, options, output
from holon.core.timers import timer_from
from holon.ops import reports, timers
from holon.ops.changes import callers_key, changing, once


@click.group(cls=options.Group)
def timer() -> None:
    """Wake an agent later, or again and again."""


@timer.command()
@click.option("--summary", required=True, type=options.text, metavar="TEXT", help="What the agent is told.")
@click.option("--after", metavar="DURATION", help="First firing, from now, such as 90s or 1h30m.")
@click.option("--after-ms", type=int, metavar="N", help="The same, in milliseconds.")
@click.option("--every", metavar="DURATION", help="Interval between firings.")
@click.option("--every-ms", type=int, metavar="N", help="The same, in milliseconds.")
@click.option("--at", metavar="TIME", help='First firing, such as "2027-03-04 09:00".')
@click.option("--work-item", metavar="ID", help="The timer ends with this item.")
@options.key_option
def create(key: str | None, **values: Any) -> None:
    """Add a timer, and print its id."""
    record = timer_from(values)
    store = options.the_store()
    with changing(store) as change:
        made = once(change, callers_key("timer", key), lambda change: {"id": timers.create(change, record)})
    output.show(reports.timer(change, made["id"]) if made["id"] in change.timers.records else made, made["id"])
    hints.warn_if_nothing_will_happen(store, unless_captured=True)


@timer.command("list")
def list_timers() -> None:
    """List timers in every state."""
    view = options.the_store().view()
    columns: output.Columns = {
        "id": lambda timer: timer["id"],
        "status": lambda timer: timer["status"],
        "schedule": lambda timer: timer["schedule"],
        "next": lambda timer: output.when(timer["next_fire_at"]),
        "fired": lambda timer: timer["fire_count"],
        "summary": lambda timer: timer["summary"],
    }
    output.table(reports.all_timers(view), columns, f"{view.agent.name} has no timers.")
    for problem in view.timers.problems:
        output.note(str(problem))


@timer.command()
@click.argument("name", metavar="ID")
def cancel(name: str) -> None:
    """Cancel a timer, and release whatever waits for it."""
    with changing(options.the_store()) as change:
        name = timers.cancel(change, name)
    report = reports.timer(change, name)
    output.confirm(report, f"{name} is {report['status']}.")
