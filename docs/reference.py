"""Writes the manual's reference pages and the man pages, from the commands, the tools and the other pages."""

from collections.abc import Iterator
from pathlib import Path

import click
import roff

from holon.cli.main import holon
from holon.tools import registry

DOCS = Path(__file__).parent
SHARED_OPTIONS = ("home", "agent", "json")
COMMANDS_PREFACE = """\
# Commands

The public interface is what this manual describes: commands, flags, JSON fields, exit statuses, tools and files. It
stays compatible from release to release. Every Python module is internal, and so is the layout of `state/`.

- `--home DIR`, `--agent NAME` and `--json` may stand anywhere. `--agent` defaults to `$HOLON_AGENT`, then `main`; for
  `tail` and `transcript`, to the last active agent.
- Data goes to stdout, and all else to stderr. In a pipe, a table is tab-separated rows with no heading.
- With `--json`, a list is an array of objects, each with `id`, with the files' own key names and RFC 3339 times.
- `-` in place of a text reads it from stdin. The unique beginning of an id will do for the id.
- Exit status: 0 done, 1 failed, 2 usage or an invalid value, 3 not running or waiting on you, 124 timed out.
"""
TOOLS_PREFACE = """\
# Tools

The model calls these, and so does `holon tool NAME JSON`. A result is a JSON object. A failure is `{"error": "…"}`,
after which the turn goes on, and `holon tool` exits 1. Required arguments are in bold. Loosely written ones are
[understood where that is safe](context.md#arguments).
"""


def leaves(command: click.Command, context: click.Context) -> Iterator[tuple[click.Command, click.Context]]:
    if not isinstance(command, click.Group):
        yield command, context
        return
    for name in command.list_commands(context):
        child = command.get_command(context, name)
        if child and not child.hidden:
            yield from leaves(child, click.Context(child, context, name))


def commands_page() -> str:
    parts = [COMMANDS_PREFACE]
    for command, context in leaves(holon, click.Context(holon, info_name="holon")):
        arguments = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
        parts += [
            f"### `{' '.join([context.command_path, *arguments])}`\n",
            " ".join((command.help or "").split()) + "\n",
        ]
        records = [
            option.get_help_record(context)
            for option in command.params
            if isinstance(option, click.Option) and option.name not in SHARED_OPTIONS
        ]
        if lines := "".join(f"- `{flags}` {text}".rstrip() + "\n" for flags, text in filter(None, records)):
            parts.append(lines)
    return "\n".join(parts)


def tools_page() -> str:
    parts = [TOOLS_PREFACE]
    for tool in registry.descriptions():
        parts += [f"### {tool.name}\n", tool.description + "\n"]
        lines = ""
        for name, schema in tool.parameters["properties"].items():
            shown = f"**`{name}`**" if name in tool.parameters.get("required", ()) else f"`{name}`"
            remark = f": {schema['description']}" if "description" in schema else ""
            lines += f"- {shown} ({', '.join(schema.get('enum', [schema['type']]))}){remark}\n"
        parts += [lines] if lines else []
    return "\n".join(parts)


def man_pages(commands: str) -> dict[str, str]:
    def chapters(*names: str) -> str:
        return "\n".join((DOCS / f"{name}.md").read_text() for name in names)

    synopsis = "# Synopsis\n\n`holon` COMMAND [ARGUMENTS] [OPTIONS]\n\n"
    texts = {
        ("holon", 1): ("long-lived agents that are plain directories", synopsis + commands),
        ("holon-home", 5): ("the files of a Holon home", chapters("home", "work-items", "timers", "skills", "limits")),
        ("holon", 7): (
            "concepts and guarantees of Holon",
            chapters(
                "work",
                "proof",
                "undo",
                "context",
                "memory",
                "web",
                "running",
                "upkeep",
                "notices",
                "channels",
                "guarantees",
            ),
        ),
    }
    return {
        f"{name}.{section}": roff.page(
            name, section, *texts[name, section], [f"{other}({n})" for other, n in texts if n != section]
        )
        for name, section in texts
    }


def pages() -> dict[Path, str]:
    commands = commands_page()
    man = {DOCS.parent / "man" / name: text for name, text in man_pages(commands).items()}
    return {DOCS / "commands.md": commands, DOCS / "tools.md": tools_page(), **man}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
