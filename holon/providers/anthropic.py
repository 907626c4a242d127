"""Anthropic's Messages API."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from holon.core.entries import Delivered, Reply, ToolResult, Usage
from holon.core.models import Model
from holon.core.records import Values
from holon.providers.base import Prompt, Request, endpoint, key_headers, native_for, prefix_of, reasoning_effort
from holon.providers.billing import with_bill
from holon.providers.cache_marks import marks_for
from holon.providers.content import content_of
from holon.providers.failures import broken_off, declined
from holon.providers.raw_replies import RawCall, RawReply, with_stop_reason

LEAST_BUDGET = 1024
_BUDGETS = {"minimal": LEAST_BUDGET, "low": 2048, "medium": 8192, "high": 16_000, "xhigh": 24_000, "max": 32_000}
_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


def request(model: Model, prompt: Prompt) -> Request:
    marks, most_output = marks_for(prompt), model.max_output_tokens or model.reserved_tokens
    body = {
        "model": model.name,
        "max_tokens": most_output,
        "stream": True,
        "system": [{"type": "text", "text": prompt.system, **marks.after.get(0, {})}],
        "tools": [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in prompt.tools
        ],
        "messages": _messages(model, prompt, marks.after),
        **_thinking(model, prompt, most_output),
    }
    if "/publishers/anthropic" in model.base_url:  # Vertex, which wants the model in the URL
        body["anthropic_version"] = "vertex-2023-10-16"
        url = endpoint(model, f"/models/{body.pop('model')}:streamRawPredict", without="/models")
        return Request(url, key_headers(model), body, marks.short_seconds)
    headers = {"anthropic-version": "2023-06-01"} | key_headers(model, "x-api-key")
    return Request(endpoint(model, "/v1/messages", without="/v1"), headers, body, marks.short_seconds)


def _messages(model: Model, prompt: Prompt, marks: dict[int, Values]) -> list[Values]:
    messages: list[Values] = []
    prefix = prefix_of(prompt)
    for length, entry in enumerate(prompt.history, 1):
        role = "assistant" if isinstance(entry, Reply) else "user"
        if blocks := _reply_blocks(model, entry, prefix) if isinstance(entry, Reply) else _user_blocks(entry, prompt):
            if not messages or messages[-1]["role"] != role:
                messages.append({"role": role, "content": []})
            messages[-1]["content"] += blocks
        if length in marks and messages and "thinking" not in (last := messages[-1]["content"][-1])["type"]:
            last |= marks[length]
    return messages


def _thinking(model: Model, prompt: Prompt, most_output: int) -> Values:
    if not (effort := reasoning_effort(model, prompt)):
        return {}
    needs_budget = model.reasoning == "budget" or "thinking_budget" in prompt.adjustments
    if not needs_budget or "adaptive_thinking" in prompt.adjustments:
        return {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}
    budget = min(_BUDGETS.get(effort, 0), most_output * 3 // 4)
    if budget < LEAST_BUDGET or _goes_on_without_thinking(model, prompt):
        return {}
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


def _goes_on_without_thinking(model: Model, prompt: Prompt) -> bool:
    """With a budget, a run of tool calls must have begun with thinking, which another model's has not."""
    run = list(takewhile(lambda reply: reply.calls, (one for one in prompt.history[::-1] if isinstance(one, Reply))))
    prefix = prefix_of(prompt)
    return bool(run) and not any("thinking" in _reply_blocks(model, reply, prefix)[0]["type"] for reply in run)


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
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    stop_details: Values = {}
    stop_reason = None
    for event in events:
        match event.get("type"):
            case "message":  # whole, from a server that does not stream
                blocks, usage = dict(enumerate(event["content"])), event.get("usage") or {}
                stop_reason, stop_details = event.get("stop_reason"), event.get("stop_details") or {}
            case "message_start":
                usage = event["message"].get("usage") or {}
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta" if field := _DELTA_FIELDS.get(event["delta"]["type"]):
                pieces[event["index"], field].append(event["delta"][field])
            case "message_delta":
                stop_reason = event["delta"].get("stop_reason") or stop_reason
                stop_details = event["delta"].get("stop_details") or stop_details
                usage |= {key: count for key, count in (event.get("usage") or {}).items() if count is not None}
    if stop_reason is None:
        raise broken_off()
    for (index, field), texts in pieces.items():
        blocks[index][field] = (blocks[index].get(field) or "") + "".join(texts)
    reply = _assemble(list(blocks.values()), usage)
    if stop_reason == "refusal":
        raise declined(stop_details.get("explanation") or stop_details.get("category"), reply.usage)
    return with_stop_reason(reply, stop_reason)


def _assemble(blocks: list[Values], usage: Values) -> RawReply:
    cached = usage.get("cache_read_input_tokens") or 0
    written = usage.get("cache_creation_input_tokens") or 0
    for_long = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    sent = (usage.get("input_tokens") or 0) + written + cached
    counted = Usage(sent, usage.get("output_tokens") or 0, cached, written, for_long)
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
        usage=with_bill(counted, usage) if usage else None,
        native=replayable if any("thinking" in block["type"] for block in replayable) else None,
    )
