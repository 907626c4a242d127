import json
import sys

import click

from holon.cli import context, options, output
from holon.cli.options import Command
from holon.core.errors import InvalidError
from holon.core.names import idempotency_key
from holon.tools import registry
from holon.tools.base import Call
from holon.views.base import fields_as_json


@click.command(cls=Command)
@click.argument("name", required=False)
@click.argument("arguments", metavar="[JSON]", default="{}", type=options.text)
@options.key_option
def tool(name: str | None, arguments: str, key: str | None) -> None:
    """Call one of an agent's tools, and print its result as JSON.

    Without NAME, list the tools; --json adds their schemas.
    """
    if name is None:
        tools = [{"id": tool.name, **fields_as_json(tool)} for tool in registry.offered(context.the_agent())]
        output.table(tools, {"tool": lambda tool: tool["id"], "description": lambda tool: tool["description"]}, "")
        return
    try:
        values = json.loads(arguments, strict=False)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"""the arguments are not JSON ({error}); write them like '{{"key": "value"}}'""") from None
    if not isinstance(values, dict):
        raise InvalidError("""the arguments are not a JSON object; write them like '{"key": "value"}'""")
    result = registry.call_tool(
        name, values, Call(context.the_store(), context.the_actor(), idempotency_key(name, key))
    )
    output.out_json(result, indent=None)
    sys.exit(1 if "error" in result else 0)
