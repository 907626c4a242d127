"""The entry point. A command's module is imported only when the command is used."""

import os
import signal
import sys
from importlib import import_module

import click

from holon.cli.options import shared_options
from holon.core.errors import HolonError, InvalidError, closest, explain
from holon.core.text import one_line, storable

COMMANDS = {
    "run": "run",
    "prompt": "talk",
    "answer": "talk",
    "approve": "approval",
    "deny": "approval",
    "status": "status",
    "ack": "status",
    "report": "report",
    "metrics": "report",
    "agent": "agent",
    "work-item": "work_item",
    "brief": "brief",
    "diff": "workspace",
    "undo": "workspace",
    "timer": "timer",
    "task": "task",
    "callback": "callback",
    "channel": "channel",
    "tail": "history",
    "transcript": "history",
    "tui": "tui",
    "web": "web",
    "usage": "usage",
    "model": "model",
    "daemon": "daemon",
    "systemd": "systemd",
    "cron": "cron",
    "tick": "wake",
    "wake": "wake",
    "mcp": "mcp",
    "tool": "tool",
    "init": "init",
    "config": "config",
    "check": "check",
    "schema": "check",
    "template": "template",
    "skill": "skill",
    "doctor": "doctor",
    "repair": "repair",
    "gc": "gc",
    "completion": "completion",
    "debug": "debug",
}
_HEADING_ABOVE = {
    "run": "Give work, and answer",
    "status": "See how things stand",
    "agent": "Manage agents and their work",
    "tail": "Look closer",
    "daemon": "Keep agents running",
    "mcp": "For other programs",
    "init": "Set up and maintain",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            likely = closest(cmd_name, COMMANDS)
            ctx.fail(f"no command {cmd_name!r}" + (f"; did you mean {likely!r}?" if likely else ""))
        command: click.Command = getattr(
            import_module(f"holon.cli.commands.{COMMANDS[cmd_name]}"), cmd_name.replace("-", "_")
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        sections: list[tuple[str, list[tuple[str, str]]]] = []
        for name in COMMANDS:
            if name in _HEADING_ABOVE:
                sections.append((_HEADING_ABOVE[name], []))
            summary = self.get_command(ctx, name).get_short_help_str(limit=200)
            sections[-1][1].append((name.ljust(width), summary))
        for heading, rows in sections:
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@shared_options
@click.version_option(package_name="holon-home", message="holon %(version)s")
def holon() -> None:
    """Long-lived agents that are plain directories. To begin: `holon init`, and then `holon run TEXT`.

    Exit status: 0 done, 1 failed, 2 usage, 3 not running or waiting on you, 124 timed out.
    """


def main() -> None:
    try:
        status = holon.main(prog_name="holon", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = 2
    except click.UsageError as error:
        message = error.format_message().rstrip(".")
        hint = f"; see `{error.ctx.command_path} --help`" if error.ctx and not message.endswith("?") else ""
        status = _fail(message[:1].lower() + message[1:] + hint, 2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        status = 1
    except (HolonError, OSError) as error:
        status = _fail(explain(error), 2 if isinstance(error, InvalidError) else 1)
    except (click.Abort, KeyboardInterrupt):
        status = 128 + signal.SIGINT
    sys.exit(status)


def _fail(message: str, status: int) -> int:
    click.echo(f"holon: {one_line(storable(message), 2000)}", err=True)
    return status
