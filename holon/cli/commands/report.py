from datetime import timedelta

import click

from holon.cli import context, options, output
from holon.cli.options import Command
from holon.drivers import choice
from holon.system import clock


@click.command(cls=Command)
@options.since_option("The start of the period; by default 24 hours ago.")
def report() -> None:
    """Show what waits on you, what has finished or failed, and what it cost.

    It covers every agent, unless one is named. The text is fit for a mail.
    """
    from holon.cli.report_text import text_of
    from holon.cli.status_text import NO_DRIVER
    from holon.views.report import report

    home, only = context.the_home(), context.only_agent()
    page = report(home, context.given("since") or clock.now() - timedelta(days=1), only)
    if context.wants_json():
        output.out_json(page)
    else:
        click.echo(text_of(page))
        if home.agent_names() and not choice.current(home):
            output.out(f"\n{NO_DRIVER}")


@click.command(cls=Command)
def metrics() -> None:
    """Print the state of the home for Prometheus."""
    from holon.views.metrics import exposition

    if context.wants_json():
        raise click.UsageError("this prints Prometheus's own format; for JSON, use `holon status --json`")
    home = context.the_home()
    output.out(exposition(home, has_driver=choice.current(home) is not None))
