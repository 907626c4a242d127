from copy import copy
from datetime import timedelta

import click

from holon.actions import conversation
from holon.cli import context, hints, options, output, uploads
from holon.cli.options import Command
from holon.core.trail import Trail
from holon.work import questions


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
@click.option("--no-answer", is_flag=True, help="Leave an open question open: this is about something else.")
@uploads.file_option
@options.timeout_option
def prompt(
    text: str,
    wait: bool,
    work_item: str,
    external: bool,
    no_answer: bool,
    files: tuple[str, ...],
    timeout: timedelta | None,
) -> None:
    """Send a message to an agent.

    If the agent has exactly one open question, this answers it and says so, unless --no-answer is given.
    """
    store, sent_along = context.the_store(), uploads.read(files)
    uploads.warn_of_unread_stdin(files)
    last_run = copy(store.view().ledger.last_run)
    receipt, job = conversation.prompt(
        context.the_actor(follows=wait or bool(timeout)),
        store,
        text,
        work_item=work_item,
        external=external,
        may_answer=not no_answer,
        uploads=sent_along,
    )
    if receipt.question:
        otherwise = "" if work_item else " (--no-answer leaves a question open)"
        output.note(f"That answers {receipt.work_item_id}: {receipt.question}{otherwise}")
    elif receipt.workspace and not (work_item or external):
        hints.tell_if_not_where_the_run_was(store.agent, last_run, receipt.workspace)
    if wait or timeout:
        from holon.cli.following import see_through

        awaits_result = job is not None and job.id in store.ledger.owed_results
        see_through(store, Trail(receipt.work_item_id or "", receipt.id, job, awaits_result=awaits_result), timeout)
    if context.wants_json():
        output.out_json(receipt)
    hints.warn_if_nothing_will_happen(store)


@click.command(cls=Command)
@click.argument("work_item", metavar="ID", shell_complete=options.completes("question"))
@click.argument("text", type=options.text)
def answer(work_item: str, text: str) -> None:
    """Answer a WorkItem's question.

    Without --agent, the item is looked for in every agent.
    """
    uploads.warn_of_unread_stdin(remedy="give - as the TEXT to send it")
    store = context.the_store() if context.named_agent() else questions.find_asker(context.the_home(), work_item)
    receipt = conversation.answer(context.the_actor(), store, work_item, text).receipt
    output.confirm(receipt, f"Answered {receipt.work_item_id}.")
    hints.warn_if_nothing_will_happen(store)
