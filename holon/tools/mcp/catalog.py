"""A server's tools and instructions as the model sees them. They are cached, so that a wake need start no server."""

import re
from hashlib import sha256
from pathlib import Path

import msgspec

from holon.core.masking import masked
from holon.core.mcp_servers import SEPARATOR, McpServer
from holon.core.records import Values
from holon.core.settings import AgentConfig
from holon.core.text import clip
from holon.home import config
from holon.home.layout import Agent
from holon.system import durable
from holon.tools.mcp.connection import Introduction

LONGEST_NAME = 64  # what every model API accepts
LONGEST_DESCRIPTION = 4000
LONGEST_INSTRUCTIONS = 4000
# Model APIs refuse these at the top of a schema. The server still checks the arguments.
_REFUSED_KEYWORDS = ("$schema", "allOf", "anyOf", "oneOf", "not", "enum")


class Listed(msgspec.Struct, frozen=True):
    original: str  # the server's own name for it
    description: str
    parameters: Values


class Catalog(msgspec.Struct, frozen=True):
    settings: str  # a digest of the table under which the server was asked
    introduction: Introduction
    tools: dict[str, Listed]  # by the name that the model calls


def read(agent: Agent, name: str, server: McpServer) -> Catalog | None:
    """None if the server has not been asked since its settings changed."""
    try:
        cached = msgspec.json.decode(_path(agent, name).read_bytes(), type=Catalog)
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return None
    return cached if cached.settings == _digest(repr(server)) else None


def update(
    agent: Agent,
    name: str,
    server: McpServer,
    introduction: Introduction,
    offered: list[Values],
    *,
    is_announced: bool = False,
) -> Catalog:
    """New wording alone is taken up only if the server announces it: any change costs the model's prompt cache."""
    named = {tool["name"]: tool for tool in offered if server.allows(tool["name"])}
    tools = {_name_for_model(name, original): _listed(named[original]) for original in sorted(named)}
    instructions = clip(masked(config.provider_keys(agent.home), introduction.instructions), LONGEST_INSTRUCTIONS)
    latest = Catalog(_digest(repr(server)), Introduction(introduction.release, instructions), tools)
    known = read(agent, name, server)
    if known and (known.tools == tools or not is_announced) and _substance(known) == _substance(latest):
        return known
    durable.write_cache(_path(agent, name), msgspec.json.encode(latest))
    return latest


def instructions(agent: Agent, settings: AgentConfig) -> dict[str, str]:
    """Of each server that has some, and a tool that the agent may use."""
    catalogs = {name: read(agent, name, server) for name, server in sorted(settings.mcp.items())}
    return {
        name: known.introduction.instructions
        for name, known in catalogs.items()
        if known and known.introduction.instructions and any(map(settings.permissions.allows_tool, known.tools))
    }


def _listed(tool: Values) -> Listed:
    schema = tool["inputSchema"] if isinstance(tool.get("inputSchema"), dict) else {}
    parameters = {key: value for key, value in schema.items() if key not in _REFUSED_KEYWORDS}
    parameters |= {"type": "object", "properties": schema.get("properties") or {}}
    return Listed(tool["name"], clip(str(tool.get("description") or tool["name"]), LONGEST_DESCRIPTION), parameters)


def _name_for_model(server: str, tool: str) -> str:
    whole = server + SEPARATOR + tool
    fit = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    return whole if fit == whole and len(whole) <= LONGEST_NAME else f"{fit[: LONGEST_NAME - 9]}_{_digest(tool)[:8]}"


def _substance(known: Catalog) -> tuple[str, dict[str, Values]]:
    return known.introduction.release, {name: tool.parameters for name, tool in known.tools.items()}


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]


def _path(agent: Agent, name: str) -> Path:
    return agent.cache / f"mcp-{name}.json"
