"""OpenAI's Responses API, with nothing stored on the server."""

from collections.abc import Iterable

from msgspec.structs import asdict

from holon.core.entries import Delivered, History, Reply, ToolResult, Usage
from holon.core.models import Model
from holon.core.records import Values
from holon.providers.base import (
    ModelError,
    Prompt,
    RawCall,
    RawReply,
    Request,
    as_json,
    bearer,
    native_for,
    with_stop_reason,
)
from holon.providers.content import content_of
from holon.providers.transport import failure_in


def request(model: Model, prompt: Prompt) -> Request:
    body: Values = {
        "model": model.name,
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "instructions": prompt.system,
        "tools": [{"type": "function", **asdict(tool), "strict": False} for tool in prompt.tools],
        "input": [item for entry in prompt.history for item in _items(model, entry, prompt)],
    }
    if model.max_output_tokens:
        body["max_output_tokens"] = model.max_output_tokens
    if model.reasoning_effort:
        body["reasoning"] = {"effort": model.reasoning_effort}
    return Request(f"{model.base_url}/responses", bearer(model), body)


def _user_item(entry: Delivered | ToolResult, prompt: Prompt) -> Values:
    text, pictures = content_of(entry, prompt)
    images = [{"type": "input_image", "image_url": picture.url, "detail": "auto"} for picture in pictures]
    content = [{"type": "input_text", "text": text}, *images] if images else text
    if isinstance(entry, Delivered):
        return {"type": "message", "role": "user", "content": content}
    return {"type": "function_call_output", "call_id": entry.call, "output": content}


def _items(model: Model, entry: History, prompt: Prompt) -> list[Values]:
    if not isinstance(entry, Reply):
        return [_user_item(entry, prompt)]
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": as_json(call.arguments)}
        for call in entry.calls
    ]
    if (entry.text or calls) and (native := native_for(model, entry)):
        return [item | calls.pop(0) if item["type"] == "function_call" else item for item in native]
    return ([{"type": "message", "role": "assistant", "content": entry.text}] if entry.text else []) + calls


def has_content(event: Values) -> bool:
    return event.get("type") not in ("keepalive", "response.in_progress")


def text_in(event: Values) -> str:
    return event["delta"] if event.get("type") == "response.output_text.delta" else ""


def read(events: Iterable[Values]) -> RawReply:
    items: list[Values] = []
    response = None
    for event in events:
        match event.get("type"):
            case "response.output_item.done":
                items.append(event["item"])
            case "response.completed" | "response.incomplete":
                response = event["response"]
            case "response.failed":
                raise failure_in({"error": event["response"].get("error")})
    if response is None:
        raise ModelError("broke off its reply", is_temporary=True)
    reason = (response.get("incomplete_details") or {}).get("reason") or response.get("status") or "completed"
    if reason == "content_filter":
        raise ModelError("declined the request", is_temporary=False)
    return with_stop_reason(_assemble(response.get("output") or items, response), reason)


def _assemble(items: list[Values], response: Values) -> RawReply:
    usage = response.get("usage") or {}
    sent, received = usage.get("input_tokens") or 0, usage.get("output_tokens") or 0
    details = usage.get("input_tokens_details") or {}
    cached, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    replayable = [
        item for item in items if item["type"] in ("message", "function_call") or item.get("encrypted_content")
    ]
    return RawReply(
        text="\n\n".join(part.get("text") or part.get("refusal") or "" for part in parts),
        calls=[
            RawCall(item.get("call_id") or "", item["name"], item.get("arguments") or "")
            for item in items
            if item["type"] == "function_call"
        ],
        usage=Usage(sent, received, cached, written) if usage else None,
        native=replayable if any(item["type"] == "reasoning" or item.get("phase") for item in replayable) else None,
    )
