import click

from holon.cli import context, options, output
from holon.core.callback_tokens import hidden


@click.group(cls=options.Group)
def debug() -> None:
    """Look inside."""


@debug.command()
def prompt() -> None:
    """Print the body of the next model request, and send nothing.

    Callback tokens are hidden. If the history must be compacted first, this shows it without a model's summary.
    """
    from holon.runtime import rehearsal

    request, tokens, window = rehearsal.next_request(context.the_store())
    output.out_json(hidden(request.body))
    output.note(f"POST {request.url}: about {tokens:,} tokens, of a window of {window:,}")
