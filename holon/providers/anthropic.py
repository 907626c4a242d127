"""Anthropic's Messages API."""

from collections.abc import Iterable

from holon.core.entries import Delivered, Reply, ToolResult, Usage
from holon.core.models import Model
from holon.core.records import Values
from holon.providers.base import (
    ModelError,
    Prompt,
    RawCall,
    RawReply,
    Request,
    native_for,
    prefix_of,
    with_stop_reason,
)
from holon.providers.content import content_of

_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


def request(model: Model, prompt: Prompt) -> Request:
    messages: list[Values] = []
    prefix = prefix_of(prompt)
    for entry in prompt.history:
        role = "assistant" if isinstance(entry, Reply) else "user"
        if blocks := _reply_blocks(model, entry, prefix) if isinstance(entry, Reply) else _user_blocks(entry, prompt):
            if not messages or messages[-1]["role"] != role:
                messages.append({"role": role, "content": []})
            messages[-1]["content"] += blocks
    messages[-1]["content"][-1] |= _CACHE_MARK
    body = {
        "model": model.name,
        "max_tokens": model.max_output_tokens or model.reserved_tokens,
        "stream": True,
        "system": [{"type": "text", "text": prompt.system, **_CACHE_MARK}],
        "tools": [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in prompt.tools
        ],
        "messages": messages,
    }
    if model.reasoning_effort:
        body |= {"thinking": {"type": "adaptive"}, "output_config": {"effort": model.reasoning_effort}}
    headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": model.key} if model.key else {})
    return Request(model.base_url.removesuffix("/v1") + "/v1/messages", headers, body)


def _user_blocks(entry: Delivered | ToolResult, prompt: Prompt) -> list[Values]:
    text, pictures = content_of(entry, prompt)
    blocks: list[Values] = [{"type": "text", "text": text}]
    blocks += [{"type": "image", "source": {"type": "base64", **picture._asdict()}} for picture in pictures]
    if isinstance(entry, Delivered):
        return blocks
    # A result that is marked as an error may hold only text.
    failed = {"is_error": True} if "error" in entry.result and not pictures else {}
    return [{"type": "tool_result", "tool_use_id": entry.call, "content": blocks if pictures else text, **failed}]


def _reply_blocks(model: Model, entry: Reply, prefix: int) -> list[Values]:
    uses = [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in entry.calls]
    # Thinking must keep its place among the rest, and its signature holds only behind what it was written behind.
    if (entry.text or uses) and (native := native_for(model, entry)) and entry.native["prefix"] == prefix:
        return [uses.pop(0) if block["type"] == "tool_use" else dict(block) for block in native]
    return ([{"type": "text", "text": entry.text}] if entry.text else []) + uses


def has_content(event: Values) -> bool:
    return event.get("type") != "ping"


def text_in(event: Values) -> str:
    return (event.get("delta") or {}).get("text") or ""


def read(events: Iterable[Values]) -> RawReply:
    blocks: dict[int, Values] = {}
    usage: Values = {}
    stop_reason = None
    for event in events:
        match event.get("type"):
            case "message_start":
                usage = event["message"].get("usage") or {}
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta" if field := _DELTA_FIELDS.get(event["delta"]["type"]):
                block = blocks[event["index"]]
                block[field] = (block.get(field) or "") + event["delta"][field]
            case "message_delta":
                stop_reason = event["delta"].get("stop_reason") or stop_reason
                usage |= {key: count for key, count in (event.get("usage") or {}).items() if count is not None}
    if stop_reason is None:
        raise ModelError("broke off its reply", is_temporary=True)
    if stop_reason == "refusal":
        raise ModelError("declined the request", is_temporary=False)
    return with_stop_reason(_assemble(list(blocks.values()), usage), stop_reason)


def _assemble(blocks: list[Values], usage: Values) -> RawReply:
    cached = usage.get("cache_read_input_tokens") or 0
    written = usage.get("cache_creation_input_tokens") or 0
    sent = (usage.get("input_tokens") or 0) + written + cached
    replayable = [
        {"type": "tool_use"} if block["type"] == "tool_use" else block
        for block in blocks
        if block["type"] in ("tool_use", "redacted_thinking") or block.get("signature") or block.get("text", "").strip()
    ]
    return RawReply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=[
            RawCall(block.get("id") or "", block["name"], block.get("partial_json") or block.get("input") or {})
            for block in blocks
            if block["type"] == "tool_use"
        ],
        usage=Usage(sent, usage.get("output_tokens") or 0, cached, written) if usage else None,
        native=replayable if any("thinking" in block["type"] for block in replayable) else None,
    )
