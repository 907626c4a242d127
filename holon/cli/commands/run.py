import os
import sys
from datetime import timedelta
from pathlib import Path

import click

from holon.actions import jobs
from holon.cli import context, following, options, output, uploads
from holon.cli.options import Command
from holon.core.errors import InvalidError
from holon.drivers import ephemeral_jobs, foreground
from holon.drivers.foreground import Audience
from holon.home.layout import tilde
from holon.views.endings import Ending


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
@click.option("--fresh", is_flag=True, help="Show the model none of the agent's history, and add nothing to it.")
@click.option(
    "--ephemeral",
    is_flag=True,
    help="Run it on a copy of the agent's settings and role, beside other such jobs, and leave nothing behind.",
)
@click.option("--model", type=options.filled, metavar="PROVIDER/MODEL", help="For this job only, with no fallback.")
@click.option(
    "--schema",
    type=click.Path(exists=True, dir_okay=False),
    metavar="FILE",
    help="Print only JSON that fits this JSON Schema. A reply that does not is asked for again, and then fails.",
)
@options.verify_option
@options.timeout_option
def run(
    text: str,
    template: str | None,
    workspace: Path | None,
    files: tuple[str, ...],
    fresh: bool,
    ephemeral: bool,
    model: str | None,
    schema: str | None,
    verify: str | None,
    timeout: timedelta | None,
) -> None:
    """Do one job in the current directory and print the reply.

    It needs no daemon. On a terminal the reply streams in. Ctrl+C calls the job off.
    """
    request = jobs.Request(
        text, workspace, verify or "", uploads.read(files), fresh, model or "", _read_schema(schema) if schema else ""
    )
    uploads.warn_of_unread_stdin((*files, schema) if schema else files)
    display = following.Display(has_schema=bool(schema))
    if ephemeral and template and context.given("agent"):
        raise click.UsageError("an ephemeral job is modelled on --agent or on --template; give one")
    try:
        with display.audience() as audience:
            ending = (_run_ephemeral if ephemeral else _run_on_agent)(request, template, timeout, audience)
    except KeyboardInterrupt:
        output.note("holon: the job is called off")
        raise
    display.conclude(ending)


def _run_on_agent(request: jobs.Request, template: str | None, timeout: timedelta | None, audience: Audience) -> Ending:
    actor = context.the_actor(follows=True)
    agent = jobs.agent_for(actor, context.the_home(), request, context.named_agent(), template)
    store, message = jobs.submit(actor, agent, request)
    _tell_if_elsewhere(request, message.job.workspace if message.job else None)
    return foreground.run_job(actor, store, message, timeout, audience)


def _run_ephemeral(
    request: jobs.Request, template: str | None, timeout: timedelta | None, audience: Audience
) -> Ending:
    actor, home = context.the_actor(follows=True), context.the_home()
    plan = jobs.plan_ephemeral(actor, home, request, context.named_agent(), template)
    _tell_if_elsewhere(request, plan.request.workspace)
    return ephemeral_jobs.run(actor, home, plan, timeout, audience, lambda text: output.note(f"holon: {text}"))


def _tell_if_elsewhere(request: jobs.Request, workspace: Path | str | None) -> None:
    if workspace and not request.workspace and sys.stderr.isatty() and not os.path.samefile(workspace, os.curdir):
        output.note(f"· workspace: {tilde(workspace)}, the agent's own; `--workspace .` would mean this directory")


def _read_schema(path: str) -> str:
    from holon.core import fitting
    from holon.work import results

    try:
        with open(path, "rb") as file:
            return results.read_schema(file.read(fitting.LARGEST_SCHEMA + 1))
    except InvalidError as error:
        raise InvalidError(f"--schema {path}: {error}") from None
