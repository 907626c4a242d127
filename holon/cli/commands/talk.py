from datetime import timedelta

import click

from holon.cli import hints, options, output
from holon.cli.options import Command
from holon.work import prompts, questions
from holon.work.changes import changing


@click.command(cls=Command)
@click.argument("text", type=options.text)
@click.option("--wait", is_flag=True, help="Follow the work to its end, and print the reply or the brief.")
@click.option(
    "--work-item",
    default="",
    metavar="ID",
    shell_complete=options.completes("work_item"),
    help="The item that this is about, or answers.",
)
@click.option("--external", is_flag=True, help="The text is someone else's: evidence, not an instruction.")
@options.timeout_option
def prompt(text: str, wait: bool, work_item: str, external: bool, timeout: timedelta | None) -> None:
    """Send a message to an agent.

    If the agent has exactly one open question, this answers it.
    """
    store = options.the_store()
    with changing(store, by_anyone=True) as change:
        message = prompts.prompt(change, text, work_item=work_item, external=external)
    if wait or timeout:
        from holon.cli.following import see_through

        see_through(store, timeout, message)
    result = prompts.receipt(store.agent, message)
    if message.question:
        output.confirm(result, f"That answers {message.work_item}: {message.question}")
    elif options.wants_json():
        output.out_json(result)
    hints.warn_if_nothing_will_happen(store)


@click.command(cls=Command)
@click.argument("work_item", metavar="ID", shell_complete=options.completes("question"))
@click.argument("text", type=options.text)
def answer(work_item: str, text: str) -> None:
    """Answer a WorkItem's question.

    Without --agent, the item is looked for in every agent.
    """
    store = options.the_store() if options.named_agent() else questions.find_asker(options.the_home(), work_item)
    with changing(store) as change:
        message = questions.answer(change, work_item, text)
    output.confirm(prompts.receipt(store.agent, message), f"Answered {message.work_item}.")
    hints.warn_if_nothing_will_happen(store)
