"""A server's tools as the model sees them. The list is cached, so a wake starts no server that it does not call."""

import re
from fnmatch import fnmatchcase
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from holon.core.mcp_servers import SEPARATOR, McpServer
from holon.core.records import Values
from holon.core.text import clip
from holon.home.layout import Agent
from holon.system import durable

LONGEST_NAME = 64  # what every model API accepts
LONGEST_DESCRIPTION = 4000
# Model APIs refuse these at the top of a schema. The server still checks the arguments.
_REFUSED_KEYWORDS = ("$schema", "allOf", "anyOf", "oneOf", "not", "enum")


class Listed(msgspec.Struct, frozen=True):
    original: str  # the server's own name for it
    description: str
    parameters: Values


Catalog = dict[str, Listed]  # by the name that the model calls


class _Cached(msgspec.Struct):
    settings: str
    tools: Catalog


def read(agent: Agent, name: str, server: McpServer) -> Catalog | None:
    """None if the server has not been asked since its settings changed."""
    try:
        cached = msgspec.json.decode(_path(agent, name).read_bytes(), type=_Cached)
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return None
    return cached.tools if cached.settings == _digest(repr(server)) else None


def update(agent: Agent, name: str, server: McpServer, offered: list[Any]) -> Catalog:
    """New wording or a new order is not taken up: any change costs the model's whole prompt cache."""
    named = {tool["name"]: tool for tool in offered if isinstance(tool, dict) and isinstance(tool.get("name"), str)}
    tools = {
        _name_for_model(name, original): _listed(named[original])
        for original in sorted(named)
        if server.tools is None or any(fnmatchcase(original, pattern) for pattern in server.tools)
    }
    known = read(agent, name, server)
    if known is not None and _signatures(known) == _signatures(tools):
        return known
    durable.write_cache(_path(agent, name), msgspec.json.encode(_Cached(_digest(repr(server)), tools)))
    return tools


def _listed(tool: Values) -> Listed:
    schema = tool["inputSchema"] if isinstance(tool.get("inputSchema"), dict) else {}
    parameters = {key: value for key, value in schema.items() if key not in _REFUSED_KEYWORDS}
    parameters |= {"type": "object", "properties": schema.get("properties") or {}}
    return Listed(tool["name"], clip(str(tool.get("description") or tool["name"]), LONGEST_DESCRIPTION), parameters)


def _name_for_model(server: str, tool: str) -> str:
    whole = server + SEPARATOR + tool
    fit = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    return whole if fit == whole and len(whole) <= LONGEST_NAME else f"{fit[: LONGEST_NAME - 9]}_{_digest(tool)[:8]}"


def _signatures(tools: Catalog) -> dict[str, Values]:
    return {name: tool.parameters for name, tool in tools.items()}


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]


def _path(agent: Agent, name: str) -> Path:
    return agent.cache / f"mcp-{name}.json"
