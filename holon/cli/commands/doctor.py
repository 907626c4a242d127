import sys

import click

from holon.cli import context, output
from holon.cli.options import Command
from holon.core.text import printable
from holon.drivers import choice
from holon.views.doctor import examine


@click.command(cls=Command)
def doctor() -> None:
    """Check the set-up, and print each remedy.

    It exits 1 if there is a problem; a warning does not count.
    """
    from holon.channels import trying
    from holon.providers import probe
    from holon.tools.mcp import probe as server_probe

    home = context.the_home()
    findings = examine(home, [*choice.findings(home), *trying.examine(home)], probe.examine, server_probe.examine)
    if context.wants_json():
        output.out_json([{"id": finding.topic, "level": finding.level, "text": finding.text} for finding in findings])
    else:
        for level, topic, text in findings:
            click.echo(f"{output.paint(level.ljust(8), level)} {printable(f'{topic}: {text}')}")
    sys.exit(any(finding.level == "problem" for finding in findings))
