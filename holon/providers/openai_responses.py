"""OpenAI's Responses API, with nothing stored on the server."""

import json
from collections.abc import Iterable
from datetime import timedelta

from msgspec.structs import asdict

from holon.core.entries import Delivered, History, Reply, ToolResult, Usage
from holon.core.models import Model
from holon.core.records import Values
from holon.providers import failures
from holon.providers.base import (
    Caching,
    Prompt,
    Request,
    endpoint,
    json_text,
    key_headers,
    may_reason,
    native_for,
    reasoning_effort,
)
from holon.providers.billing import with_bill
from holon.providers.content import content_of
from holon.providers.raw_replies import RawCall, RawReply, with_stop_reason

SHORT, LONG = timedelta(minutes=30), timedelta(hours=12)  # the lifetimes of a breakpoint
_SPEAKERS = ("user", "developer")


def request(model: Model, prompt: Prompt) -> Request:
    items = [_items(model, entry, prompt) for entry in prompt.history]
    body: Values = {
        "model": model.name,
        "stream": True,
        "store": False,
        "instructions": prompt.system,
        "tools": [{"type": "function", **asdict(tool), "strict": False} for tool in prompt.tools],
    }
    if may_reason(model, prompt):
        body["include"] = ["reasoning.encrypted_content"]
    if model.max_output_tokens:
        body["max_output_tokens"] = model.max_output_tokens
    if effort := reasoning_effort(model, prompt):
        body["reasoning"] = {"effort": effort}
    if caching := prompt.cache_hints:
        body["prompt_cache_key"] = caching.session
        if model.listed.takes_breakpoints and model.vendor == "openai":
            items = _with_breakpoints(items, caching)
    body["input"] = [item for of_entry in items for item in of_entry]
    return Request(endpoint(model, "/responses"), key_headers(model), body)


def _with_breakpoints(items: list[list[Values]], caching: Caching) -> list[list[Values]]:
    """The server sets one at the request's end, which is of no use if that end is dropped. Only input can hold one."""
    mark = {"mode": "explicit"} | ({"ttl": "12h"} if SHORT <= caching.pause < LONG else {})
    opening = [{"type": "message", "role": "developer", "content": "Begin."}] if 0 in caching.lasting else []
    items = [opening, *items]
    for length in caching.lasting:
        inputs = (
            one for entry in items[length::-1] for one in entry if "output" in one or one.get("role") in _SPEAKERS
        )
        if item := next(inputs, None):
            key = "output" if "output" in item else "content"
            item[key] = [{"type": "input_text", "text": item[key]}] if isinstance(item[key], str) else item[key]
            item[key][-1]["prompt_cache_breakpoint"] = mark
    return items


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
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": json_text(call.arguments)}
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
                error = failures.of_response(200, json.dumps({"error": event["response"].get("error")}))
                error.usage = _assemble([], event["response"]).usage
                raise error
            case None if event.get("object") == "response":  # whole, from a server that does not stream
                response = event
    if response is None:
        raise failures.broken_off()
    reason = (response.get("incomplete_details") or {}).get("reason") or response.get("status") or "completed"
    reply = _assemble(response.get("output") or items, response)
    if reason == "content_filter":
        raise failures.declined(reason, reply.usage)
    return with_stop_reason(reply, reason)


def _assemble(items: list[Values], response: Values) -> RawReply:
    usage = response.get("usage") or {}
    sent, received = usage.get("input_tokens") or 0, usage.get("output_tokens") or 0
    details = usage.get("input_tokens_details") or {}
    cached, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    for_long = (details.get("cache_write_tokens_details") or {}).get("ttl_12h_tokens") or 0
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
        usage=with_bill(Usage(sent, received, cached, written, for_long), usage) if usage else None,
        native=replayable if any(item["type"] == "reasoning" or item.get("phase") for item in replayable) else None,
    )
