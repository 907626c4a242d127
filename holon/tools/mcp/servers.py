"""The runner's servers. Each is started when it is first needed, and kept until the runner exits."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from holon.core.errors import HolonError
from holon.core.mcp_servers import SEPARATOR, McpServer
from holon.core.schemas import ToolSpec
from holon.core.settings import AgentConfig
from holon.home.layout import Agent
from holon.home.store import Store, make_state_folder
from holon.tools.mcp import catalog, health, opening
from holon.tools.mcp.catalog import Catalog
from holon.tools.mcp.connection import Connection, RefusedError, ServerError, Sleep
from holon.work import workspaces

STAND_IN = "connect"  # the only tool of a server that has never answered


@dataclass
class Link:
    connection: Connection
    tools: dict[str, catalog.Listed]
    server: McpServer
    workspace: Path | None
    was_called: bool = False  # since its tools were listed


_links: dict[str, Link] = {}  # a runner serves one agent
_unreachable: dict[str, McpServer] = {}  # so that a wake waits for each once, and not at every step


def bring_up_to_date(store: Store, settings: AgentConfig, sleep: Sleep) -> None:
    """Before a request: ask each server whose tools are unknown or may have changed, or which has failed."""
    for name in [name for name, link in _links.items() if link.server != settings.mcp.get(name)]:
        _links.pop(name).connection.close()
    for name, server in sorted(settings.mcp.items()):
        failed = store.ledger.failed_servers.get(name)
        with suppress(ServerError):  # the model learns of it when it calls the server
            if catalog.read(store.agent, name, server) is None or (failed and not failed.only_calls):
                if _unreachable.get(name) != server:
                    connect(store, settings, name, sleep)
            elif name in _links:
                _list_again_if_in_doubt(store.agent, name, sleep)


def descriptions(agent: Agent, settings: AgentConfig, sleep: Sleep) -> list[ToolSpec]:
    described = []
    for name, server in sorted(settings.mcp.items()):
        known = catalog.read(agent, name, server)
        if known is None and _unreachable.get(name) != server:
            known = _ask_in_passing(agent, settings, name, sleep)
        described += [_stand_in(name)] if known is None else [_described(*entry) for entry in known.tools.items()]
    return described


def connect(store: Store, settings: AgentConfig, name: str, sleep: Sleep) -> Link:
    """The operator is told of a failure, and of its end."""
    server = settings.mcp[name]
    try:
        link = _linked(store, settings, name, sleep)
    except (HolonError, OSError) as error:
        cause = health.cause_of(store.agent, server, error)
        give_up(store, name, server, cause)
        raise ServerError(cause) from None
    _unreachable.pop(name, None)
    health.report_success(store, name)
    return link


def give_up(store: Store, name: str, server: McpServer, cause: str, *, only_calls: bool = False) -> None:
    """For the rest of this wake, only a call tries the server again."""
    _unreachable[name] = server
    health.report_failure(store, name, cause, only_calls=only_calls)


def end_sessions() -> None:
    """When the runner ends. A stdio server ends with the runner by itself, and nobody has to wait for that."""
    _unreachable.clear()
    for name in [name for name, link in _links.items() if link.server.url]:
        _links.pop(name).connection.close()


@contextmanager
def dropped_on_failure(name: str) -> Iterator[None]:
    """A server that was left in the middle of a request is not trusted with another."""
    try:
        yield
    except RefusedError:
        raise
    except BaseException:
        _links.pop(name).connection.close()
        raise


def _linked(store: Store, settings: AgentConfig, name: str, sleep: Sleep) -> Link:
    server = settings.mcp[name]
    workspace = workspaces.directory(store.view()) if server.command else None
    if link := _links.pop(name, None):
        is_usable = link.connection.is_open and (link.server, link.workspace) == (server, workspace)
        if is_usable and catalog.read(store.agent, name, server) is not None:
            return _links.setdefault(name, link)
        link.connection.close()
    connection, offered = opening.open_server(store.agent, settings, server, workspace, sleep)
    _links[name] = link = Link(connection, {}, server, workspace)
    with dropped_on_failure(name):
        link.tools = catalog.update(store.agent, name, server, connection.introduction, offered).tools
    return link


def _list_again_if_in_doubt(agent: Agent, name: str, sleep: Sleep) -> None:
    """After any call too: word of a change that it made may come later than its result, or not at all."""
    link = _links[name]
    if is_announced := link.connection.has_announced_change:
        link.connection.has_announced_change = False
    if link.connection.is_open and (link.was_called or is_announced):
        link.was_called = False
        with dropped_on_failure(name):
            offered = opening.list_tools(link.connection, link.server, sleep)
        introduction = link.connection.introduction
        link.tools = catalog.update(agent, name, link.server, introduction, offered, is_announced=is_announced).tools


def _ask_in_passing(agent: Agent, settings: AgentConfig, name: str, sleep: Sleep) -> Catalog | None:
    """For a command that only shows the next request, and so keeps no connection and journals nothing."""
    server = settings.mcp[name]
    try:
        workspace = workspaces.directory(Store(agent).view()) if server.command else None
        connection, offered = opening.open_server(agent, settings, server, workspace, sleep)
        with closing(connection):
            make_state_folder(agent)  # it may never have woken
            return catalog.update(agent, name, server, connection.introduction, offered)
    except (HolonError, OSError):
        return None


def _described(name: str, tool: catalog.Listed) -> ToolSpec:
    return ToolSpec(name, tool.description, tool.parameters)


def _stand_in(name: str) -> ToolSpec:
    description = f"The MCP server {name} could not be reached. Try it again: you get its tools, or the cause."
    return ToolSpec(name + SEPARATOR + STAND_IN, description, {"type": "object", "properties": {}})
