"""The tools of one agent's built-in loop: the registry's, then its MCP servers'. With no server, no client loads."""

import time
from collections.abc import Callable

from holon.core.mcp_servers import SEPARATOR
from holon.core.records import Values
from holon.core.settings import AgentConfig
from holon.home.layout import Agent
from holon.tools import registry
from holon.tools.base import Call


def descriptions(agent: Agent, settings: AgentConfig, sleep: Callable[[float], None] = time.sleep) -> list[Values]:
    if not settings.mcp:
        return registry.descriptions()
    from holon.tools.mcp import servers

    return registry.descriptions() + servers.descriptions(agent, settings, sleep)


def call_tool(name: str, arguments: Values, call: Call) -> Values:
    if SEPARATOR not in name:
        return registry.call_tool(name, arguments, call)
    from holon.tools.mcp import calls

    return calls.call_tool(name, arguments, call)
