"""Calling a server's tool at most once. Nobody can ask a server whether a call took effect, so none is repeated."""

import time

from holon.core.arguments import understood
from holon.core.errors import HolonError, not_found
from holon.core.mcp_servers import SEPARATOR
from holon.core.records import Values
from holon.home import config
from holon.tools.base import Call
from holon.tools.mcp import health, results, servers
from holon.tools.mcp.connection import DeniedError, RefusedError, ServerError, UndeliveredError, UnreachableError

UNKNOWN = "The outcome is unknown, and the call was not repeated; see whether it took effect before you make it again"
SECONDS_BETWEEN_ROUNDS = 0.25


def run_tool(name: str, arguments: Values, call: Call) -> Values:
    if call.key in call.store.ledger.effects.results:
        return {"error": f"this call was cut off by a crash or a stop. {UNKNOWN}", "outcome": "unknown"}
    settings = config.read_agent_config(call.store.agent.path)
    server, _, tool = name.partition(SEPARATOR)
    if server not in settings.mcp:
        raise not_found("MCP server", server, settings.mcp, "call one of the tools that you were given")
    try:
        link = servers.connect(call.store, settings, server, call.sleep)
    except ServerError as error:
        remedy = f"try again later, or ask the operator to check mcp.{server} in agent.toml"
        raise HolonError(f"not run: MCP server {server} {error}; {remedy}") from None
    if name not in link.tools:
        if tool == servers.STAND_IN:
            return {"tools": list(link.tools)}
        raise not_found("tool", name, link.tools, "call one of the tools that you were given")

    arguments = understood(arguments, link.tools[name].parameters)
    call.sleep(0)  # a runner that has been told to leave does so while the call can still be made later
    call.once(lambda _: {"outcome": "unknown"})  # an abort adds this to the result that it records
    link.was_called = True
    try:
        with servers.dropped_on_failure(server):
            result = _result_of(link, {"name": link.tools[name].original, "arguments": arguments}, call)
    except RefusedError as error:
        health.report_success(call.store, server, of_call=True)
        return {"error": f"MCP server {server} {error}"}
    except UndeliveredError as error:
        if isinstance(error, UnreachableError):
            servers.give_up(call.store, server, link.server, str(error), only_calls=isinstance(error, DeniedError))
        return {"error": f"not run: MCP server {server} {error}"}
    except ServerError as error:
        return {"error": f"MCP server {server} {error}. {UNKNOWN}", "outcome": "unknown"}
    health.report_success(call.store, server, of_call=True)
    return results.for_model(call.store.agent, result, call.text_room)


def _result_of(link: servers.Link, wanted: Values, call: Call) -> Values:
    """Since revision 2026-07-28, a server may hand back its state, and ask to be called with that to go on."""
    seconds = link.server.timeout.total_seconds()
    deadline = time.monotonic() + seconds
    result = link.connection.request("tools/call", wanted, seconds, call.sleep)
    while result.get("resultType") == "input_required":
        if result.get("inputRequests") or "requestState" not in result:
            raise RefusedError("asks for input in the middle of the call, which Holon cannot give; the call has ended")
        call.sleep(SECONDS_BETWEEN_ROUNDS)
        if (left := deadline - time.monotonic()) <= 0:
            raise ServerError(f"gave no result in {seconds:g} s")
        state = {"requestState": result["requestState"]}
        try:
            result = link.connection.request("tools/call", wanted | state, left, call.sleep)
        except UndeliveredError as error:  # the earlier rounds did arrive
            raise ServerError(str(error)) from None
    return result
