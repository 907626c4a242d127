from datetime import timedelta
from pathlib import Path

import click

from holon.actions import jobs
from holon.cli import context, following, options, output, uploads
from holon.cli.options import Command
from holon.drivers import foreground


@click.command(cls=Command)
@click.argument("text", type=options.text)
@click.option(
    "--template",
    metavar="NAME",
    shell_complete=options.completes("template"),
    help="Run it on a new agent made from this template.",
)
@click.option("--workspace", type=Path, metavar="DIR", help="Default: the agent's own if it names one, else here.")
@uploads.file_option
@options.verify_option
@options.timeout_option
def run(
    text: str,
    template: str | None,
    workspace: Path | None,
    files: tuple[str, ...],
    verify: str | None,
    timeout: timedelta | None,
) -> None:
    """Do one job in the current directory and print the reply.

    It needs no daemon. Ctrl+C calls the job off.
    """
    actor, sent_along = context.the_actor(), uploads.read(files)
    uploads.warn_of_unread_stdin(files)
    store, message = jobs.submit(
        actor, context.the_home(), text, context.named_agent(), template, workspace, verify or "", sent_along
    )
    try:
        ending = foreground.run_job(actor, store, message, timeout, following.progress)
    except KeyboardInterrupt:
        output.note("holon: the job is called off")
        raise
    following.conclude(ending)
