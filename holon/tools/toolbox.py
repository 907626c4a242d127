"""The tools of one agent's built-in loop: the registry's, then its MCP servers'. With no server, no client loads."""

import time
from collections.abc import Callable

from holon.core.errors import HolonError, StorageError, explain
from holon.core.mcp_servers import SEPARATOR
from holon.core.records import Values
from holon.core.schemas import ToolSpec
from holon.core.settings import AgentConfig
from holon.home.layout import Agent
from holon.home.store import Store
from holon.tools import registry
from holon.tools.base import Call


def refresh_servers(store: Store, settings: AgentConfig, sleep: Callable[[float], None]) -> None:
    """A runner does this before each request. A server that fails is journalled."""
    if settings.mcp:
        from holon.tools.mcp import servers

        servers.bring_up_to_date(store, settings, sleep)


def instructions(agent: Agent, settings: AgentConfig) -> dict[str, str]:
    """What each server says about its tools, by the server's name. This starts none, and reads only the cache."""
    if not settings.mcp:
        return {}
    from holon.tools.mcp import catalog

    return catalog.instructions(agent, settings)


def descriptions(agent: Agent, settings: AgentConfig, sleep: Callable[[float], None] = time.sleep) -> list[ToolSpec]:
    tools = [tool for tool in registry.offered(agent) if registry.TOOLS[tool.name].is_listed]
    if settings.mcp:
        from holon.tools.mcp import servers

        tools = tools + servers.descriptions(agent, settings, sleep)
    return [tool for tool in tools if settings.permissions.allows_tool(tool.name)]


def call_tool(name: str, arguments: Values, call: Call) -> Values:
    """A model that was told of a StorageError would do again what may have been done, so that is raised."""
    try:
        if SEPARATOR not in name:
            return registry.run_tool(name, arguments, call)
        from holon.tools.mcp import calls

        registry.check_permitted(name, call)
        with registry.changing_files(call):
            return calls.run_tool(name, arguments, call)
    except StorageError:
        raise
    except (HolonError, OSError) as error:
        return {"error": explain(error)}
