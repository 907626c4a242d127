from datetime import timedelta
from pathlib import Path

import click

from holon.actions import jobs
from holon.cli import following, options, output
from holon.cli.options import Command
from holon.drivers.follow import follow
from holon.home.store import Store
from holon.work.changes import changing


@click.command(cls=Command)
@click.argument("text", type=options.text)
@click.option(
    "--template",
    metavar="NAME",
    shell_complete=options.completes("template"),
    help="Run it on a new agent made from this template.",
)
@click.option("--workspace", type=Path, metavar="DIR", help="Default: the agent's own if it names one, else here.")
@options.timeout_option
def run(text: str, template: str | None, workspace: Path | None, timeout: timedelta | None) -> None:
    """Do one job in the current directory and print the reply.

    It needs no daemon. Ctrl+C calls the job off.
    """
    store, message = jobs.submit(options.the_home(), text, options.named_agent(), template, workspace)
    assert message.job
    try:
        ending = follow(store, message=message, timeout=timeout, drive=True, on_entry=following.progress)
    except KeyboardInterrupt:
        with changing(Store(store.agent), by_anyone=True) as change:
            jobs.take_back(change, message.job)
        output.note("holon: the job is called off")
        raise
    if ending.status == "failed" and store.ledger.control.is_halted:
        parked = store.ledger.control.parked
        with changing(Store(store.agent), by_anyone=True) as change:
            if jobs.take_back_if_unbegun(change, message.job):
                ending = ending._replace(trouble=f"{parked.reason if parked else ending.trouble}; the job is dropped")
            else:
                ending = ending._replace(trouble=f"{ending.trouble}; the job is kept")
    following.conclude(store, ending)
