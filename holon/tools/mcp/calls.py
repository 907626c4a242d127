"""Calling a server's tool at most once. Nobody can ask a server whether a call took effect, so none is repeated."""

import json
import os
from typing import Any

from holon.core.errors import HolonError, not_found
from holon.core.masking import masked
from holon.core.mcp_servers import SEPARATOR
from holon.core.records import Values
from holon.core.text import clip
from holon.home import config
from holon.home.layout import Agent
from holon.system import durable
from holon.tools.base import Call
from holon.tools.files import PAGE_CHARACTERS
from holon.tools.mcp import servers
from holon.tools.mcp.connection import RefusedError, ServerError, UndeliveredError

UNKNOWN = "The outcome is unknown, and the call was not repeated; see whether it took effect before you make it again"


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

    call.sleep(0)  # a runner that has been told to leave does so while the call can still be made later
    call.once(lambda _: {"outcome": "unknown"})  # an abort adds this to the result that it records
    wanted = {"name": link.tools[name].original, "arguments": arguments}
    try:
        with servers.dropped_on_failure(server):
            seconds = settings.mcp[server].timeout.total_seconds()
            result = link.connection.request("tools/call", wanted, seconds, call.sleep)
    except RefusedError as error:
        return {"error": f"MCP server {server} {error}"}
    except UndeliveredError as error:
        return {"error": f"not run: MCP server {server} {error}"}
    except ServerError as error:
        return {"error": f"MCP server {server} {error}. {UNKNOWN}", "outcome": "unknown"}
    text = masked(config.provider_keys(call.store.agent.home), _text_of(result))
    return _bounded(call.store.agent, "error" if result.get("isError") else "content", text)


def _text_of(result: Values) -> str:
    blocks = result["content"] if isinstance(result.get("content"), list) else []
    parts = [_shown(block) for block in blocks if isinstance(block, dict)]
    has_text = any(isinstance(block, dict) and block.get("type") == "text" for block in blocks)
    if not has_text and result.get("structuredContent") is not None:  # otherwise the text is a copy of it
        parts.append(json.dumps(result["structuredContent"], ensure_ascii=False))
    return "\n".join(parts)


def _shown(block: Values) -> str:
    inner: Any = block["resource"] if isinstance(block.get("resource"), dict) else block
    if isinstance(inner.get("text"), str):
        return str(inner["text"])
    about = " ".join(str(fact) for fact in (block.get("type"), inner.get("mimeType"), inner.get("uri")) if fact)
    return f"[not shown: {about}]"


def _bounded(agent: Agent, key: str, text: str) -> Values:
    if len(text) <= PAGE_CHARACTERS:
        return {key: text}
    whole = agent.attachments / f"mcp-{os.urandom(6).hex()}.txt"
    try:
        durable.write(whole, text.encode())
    except OSError:  # the call has been made, and must not look as if it had failed
        return {key: clip(text, PAGE_CHARACTERS)}
    return {key: clip(text, PAGE_CHARACTERS), "whole_result": str(whole)}
