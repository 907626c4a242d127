import click
from click.shell_completion import get_completion_class

from holon.cli.options import Command


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]), metavar="SHELL")
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the completion script for bash, zsh or fish."""
    script = get_completion_class(shell)
    assert script
    click.echo(script(ctx.find_root().command, {}, "holon", "_HOLON_COMPLETE").source())
