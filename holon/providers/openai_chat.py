"""The Chat Completions API, as OpenAI defined it and as many others speak it."""

import json
from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict

from holon.core.entries import Delivered, Reply, ToolResult, Usage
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


def request(model: Model, prompt: Prompt) -> Request:
    messages: list[Values] = [{"role": "system", "content": prompt.system}]
    since_reply: list[Delivered | ToolResult] = []
    for entry in prompt.history:
        if not isinstance(entry, Reply):
            since_reply.append(entry)
        elif entry.text or entry.calls:
            messages += [*_between_replies(since_reply, prompt), _reply(model, entry)]
            since_reply = []
    messages += _between_replies(since_reply, prompt)
    body = {
        "model": model.name,
        "stream": True,
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": asdict(tool)} for tool in prompt.tools],
        "messages": messages,
    }
    if model.max_output_tokens:  # OpenAI has retired the name that the others know
        body["max_completion_tokens" if "api.openai.com" in model.base_url else "max_tokens"] = model.max_output_tokens
    if model.reasoning_effort:
        body["reasoning_effort"] = model.reasoning_effort
    return Request(f"{model.base_url}/chat/completions", bearer(model), body)


def _between_replies(entries: list[Delivered | ToolResult], prompt: Prompt) -> list[Values]:
    """The results, and then one user message: only that can hold an image, and some templates allow no second."""
    messages: list[Values] = []
    parts: list[Values] = []
    for entry in entries:
        text, pictures = content_of(entry, prompt)
        if isinstance(entry, ToolResult):
            messages.append({"role": "tool", "tool_call_id": entry.call, "content": text})
            text = f"What call {entry.call} ({entry.name}) shows, as evidence:" if pictures else ""
        if text:
            parts.append({"type": "text", "text": text})
        parts += [{"type": "image_url", "image_url": {"url": picture.url}} for picture in pictures]
    if any("image_url" in part for part in parts):
        messages.append({"role": "user", "content": parts})
    elif parts:
        messages.append({"role": "user", "content": "\n\n".join(part["text"] for part in parts)})
    return messages


def _reply(model: Model, entry: Reply) -> Values:
    native = native_for(model, entry) or {}
    signatures = native.get("calls") or [{}] * len(entry.calls)
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": as_json(call.arguments)}}
        | extra
        for call, extra in zip(entry.calls, signatures, strict=True)
    ]
    message = {"role": "assistant", "content": entry.text or None, **native.get("message", {})}
    return message | {"tool_calls": calls} if calls else message


def has_content(event: Values) -> bool:
    deltas = map(_delta, event.get("choices") or ())
    return any(value for delta in deltas for key, value in delta.items() if key != "role")


def text_in(event: Values) -> str:
    return "".join(_delta(choice).get("content") or "" for choice in event.get("choices") or ())


def _delta(choice: Values) -> Values:
    return choice.get("delta") or choice.get("message") or {}


def read(events: Iterable[Values]) -> RawReply:
    reply, calls = RawReply(), _Calls()
    reasoning: Values = {}
    finish_reason = None
    for event in events:
        if usage := event.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            reply.usage = Usage(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0, cached)
        for choice in (event.get("choices") or [])[:1]:
            delta = _delta(choice)
            finish_reason = choice.get("finish_reason") or finish_reason
            reply.text += delta.get("content") or delta.get("refusal") or ""
            _add_reasoning(reasoning, delta)
            for fragment in delta.get("tool_calls") or ():
                calls.add(fragment)
    if finish_reason in (None, "error"):
        raise ModelError("broke off its reply", is_temporary=True)
    if finish_reason == "content_filter":
        raise ModelError("declined the request", is_temporary=False)
    reply.calls = calls.calls
    reply.native = {"message": reasoning, "calls": calls.extras} if reasoning or any(calls.extras) else None
    return with_stop_reason(reply, finish_reason)


def _add_reasoning(reasoning: Values, delta: Values) -> None:
    if delta.get("reasoning_content") is not None:
        reasoning["reasoning_content"] = reasoning.get("reasoning_content", "") + delta["reasoning_content"]
    for detail in delta.get("reasoning_details") or ():
        details = reasoning.setdefault("reasoning_details", [])
        last = details[-1] if details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type"))
        if field and not last.get("signature") and all(last.get(key) == detail.get(key) for key in ("type", "index")):
            text = (last.get(field) or "") + (detail.get(field) or "")  # a signature covers the whole text
            last |= {key: value for key, value in detail.items() if value} | {field: text}
        else:
            details.append(detail)


class _Calls:
    """Joins streamed fragments into calls, for servers that omit ids or give parallel calls one index."""

    def __init__(self) -> None:
        self.calls: list[RawCall] = []
        self.extras: list[Values] = []
        self._position_of: dict[Any, int] = {}

    def add(self, fragment: Values) -> None:
        function = fragment.get("function") or {}
        index, call_id, name = fragment.get("index"), fragment.get("id") or "", function.get("name") or ""
        arguments = function.get("arguments") or ""
        position = self._position_of.get(index)
        if position is None or _begins_another(self.calls[position], call_id, name, arguments):
            position = self._position_of[index] = len(self.calls)
            self.calls.append(RawCall())
            self.extras.append({})
        call = self.calls[position]
        call.id, call.name = call.id or call_id, call.name or name
        call.arguments += arguments if isinstance(arguments, str) else as_json(arguments)
        if fragment.get("extra_content"):
            self.extras[position]["extra_content"] = fragment["extra_content"]


def _begins_another(call: RawCall, call_id: str, name: str, arguments: Any) -> bool:
    if not (name and call.name):
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    return _is_whole(call.arguments) and bool(arguments or not call_id)


def _is_whole(arguments: str) -> bool:
    try:
        json.loads(arguments)
    except ValueError:
        return False
    return True
