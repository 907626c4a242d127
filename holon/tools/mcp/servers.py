"""The runner's servers. Each is started when it is first needed, and kept until the runner exits."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from holon.core.errors import HolonError
from holon.core.mcp_servers import SEPARATOR, McpServer
from holon.core.records import Values
from holon.core.schemas import ToolSpec
from holon.core.settings import AgentConfig
from holon.home import config
from holon.home.layout import Agent, tilde
from holon.home.store import Store
from holon.tasks import environment
from holon.tools.mcp import catalog
from holon.tools.mcp.catalog import Catalog
from holon.tools.mcp.connection import Connection, RefusedError, ServerError, Sleep
from holon.work import workspaces

STARTING_SECONDS = 60
MOST_PAGES = 100
STAND_IN = "connect"  # the only tool of a server that has never answered


class Link(NamedTuple):
    connection: Connection
    tools: Catalog
    made_for: tuple[McpServer, Path | None]


_links: dict[str, Link] = {}  # a runner serves one agent
_unreachable: dict[str, McpServer] = {}  # so that a wake waits for each once, and not at every step


def descriptions(agent: Agent, settings: AgentConfig, sleep: Sleep) -> list[ToolSpec]:
    described = []
    for name, server in sorted(settings.mcp.items()):
        tools = catalog.read(agent, name, server)
        if tools is None and _unreachable.get(name) != server:
            try:
                tools = connect(Store(agent), settings, name, sleep).tools
            except (HolonError, OSError):  # the model learns why from the stand-in
                _unreachable[name] = server
        described += [_stand_in(name)] if tools is None else [_described(*entry) for entry in tools.items()]
    return described


def connect(store: Store, settings: AgentConfig, name: str, sleep: Sleep) -> Link:
    server = settings.mcp[name]
    folder = workspaces.directory(store.view()) if server.command else None
    if link := _links.pop(name, None):
        is_usable = link.connection.is_open and link.made_for == (server, folder)
        if is_usable and catalog.read(store.agent, name, server) is not None:
            return _links.setdefault(name, link)
        link.connection.close()
    connection = _start(store.agent, settings, server, folder) if folder else _dial(store.agent, server)
    seconds = min(server.timeout.total_seconds(), STARTING_SECONDS)
    try:
        connection.greet(seconds, sleep)
        tools = catalog.update(store.agent, name, server, _offered(connection, seconds, sleep))
    except BaseException:
        connection.close()
        raise
    return _links.setdefault(name, Link(connection, tools, (server, folder)))


@contextmanager
def dropped_on_failure(name: str) -> Iterator[None]:
    """A server that was left in the middle of a call is not trusted with another."""
    try:
        yield
    except RefusedError:
        raise
    except BaseException:
        _links.pop(name).connection.close()
        raise


def _start(agent: Agent, settings: AgentConfig, server: McpServer, folder: Path) -> Connection:
    from holon.tools.mcp.stdio import StdioConnection

    own = replace(settings, env=settings.env | server.env, pass_env=settings.pass_env + server.pass_env)
    program, *arguments = server.command
    if os.sep in program:  # as for an engine: a workspace may be anyone's checkout
        program = str(agent.path / os.path.expanduser(program))
    return StdioConnection([program, *arguments], folder, environment.for_task(agent, own))


def _dial(agent: Agent, server: McpServer) -> Connection:
    from holon.tools.mcp.http import HttpConnection

    variables = config.read_variables(agent.home)

    def secret(variable: str, key: str) -> str:
        if not re.fullmatch(r"[ -~]+", value := variables.get(variable, "").strip()):
            # Not quoted, in case it is the secret itself that was written there.
            remedy = f"set the variable that its {key} names in {tilde(agent.home.secrets)}, as plain ASCII"
            raise ServerError(f"has no secret; {remedy}")
        return value

    headers = {header: secret(variable, "headers_env") for header, variable in server.headers_env.items()}
    if server.token_env:
        headers["Authorization"] = f"Bearer {secret(server.token_env, 'token_env')}"
    return HttpConnection(server.url, headers, server.timeout.total_seconds())


def _offered(connection: Connection, seconds: float, sleep: Sleep) -> list[Any]:
    tools: list[Any] = []
    place: Values = {}
    for _ in range(MOST_PAGES):
        page = connection.request("tools/list", place, seconds, sleep)
        tools += page["tools"] if isinstance(page.get("tools"), list) else []
        if not page.get("nextCursor"):
            return tools
        place = {"cursor": page["nextCursor"]}
    raise ServerError("lists tools without end")


def _described(name: str, tool: catalog.Listed) -> ToolSpec:
    return ToolSpec(name, tool.description, tool.parameters)


def _stand_in(name: str) -> ToolSpec:
    description = f"The MCP server {name} could not be reached. Try it again: you get its tools, or the cause."
    return ToolSpec(name + SEPARATOR + STAND_IN, description, {"type": "object", "properties": {}})
